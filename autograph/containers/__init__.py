"""Arguments in, results out: an adapter for each library of labelled or lazy arrays.

An adapter is a module here. It is imported only when one of its library's objects is passed, so
the user has imported that library already.
"""

import importlib
import sys
from importlib.util import find_spec
from typing import Any

from autograph.containers.protocol import Adapter

PLAIN = frozenset({bool, int, float, complex, str, tuple, dict, type(None)})

_ADAPTERS = {
    ("pandas", "Series"): "pandas",
    ("pandas", "Index"): "pandas",
    ("pandas", "ExtensionArray"): "pandas",
    ("pandas", "DataFrame"): "pandas",
    ("polars", "DataFrame"): "polars",
    ("polars", "Series"): "polars",
    ("polars", "Expr"): "polars",
    ("xarray", "DataArray"): "xarray",
    ("xarray", "Variable"): "xarray",
    ("dask", "Array"): "dask_array",
    ("dask", "Series"): "dask_frame",
    ("dask", "DataFrame"): "dask_frame",
}
_REFUSED = {
    ("polars", "LazyFrame"): "a LazyFrame is a query: use f(pl.struct(pl.all())) inside it",
    (
        "xarray",
        "Dataset",
    ): "a Dataset is not an array: pass its variables, as in f(ds['a'], ds['b'])",
    ("dask", "Scalar"): "a Dask Scalar cannot be an argument: pass its .compute()",
    ("dask", "Delayed"): "a Dask Delayed cannot be an argument: pass its .compute()",
}
_INSIDE = {("dask_array", "xarray")}  # the second can hold the first


def adapter_name(value: Any, chosen: str | None) -> str | None:
    """The adapter for a call with `value`, given the one `chosen` for its earlier arguments.

    None if `value` is no container.
    """
    for cls in type(value).__mro__:
        kind = str(cls.__module__).partition(".")[0], cls.__name__
        if kind in _REFUSED:
            raise TypeError(_REFUSED[kind])
        if name := _ADAPTERS.get(kind):
            if chosen in (None, name) or (chosen, name) in _INSIDE:
                return name
            if (name, chosen) in _INSIDE:
                return chosen
            first, second = (str(adapter).replace("_", " ") for adapter in (chosen, name))
            raise TypeError(
                f"one call cannot mix {first} and {second} containers, whose labels need not agree:"
                " convert one to the other, or to a NumPy array"
            )
    return None


def lone_adapter_name(value: Any) -> str | None:
    """The adapter for a value that counts as an array only if the call has no other kind."""
    pa, cupy, torch = map(sys.modules.get, ("pyarrow", "cupy", "torch"))
    if pa and isinstance(value, pa.Array | pa.ChunkedArray | pa.Table | pa.RecordBatch):
        return "arrow"
    if torch and isinstance(value, torch.Tensor) and value.is_cuda and not value.requires_grad:
        return "devices" if find_spec("cupy") else None
    return "devices" if cupy and isinstance(value, cupy.ndarray) else None


def in_dask_worker() -> bool:
    """Whether this thread is running a task of `distributed`, which has others for other cores."""
    worker = sys.modules.get("distributed.worker")
    return worker is not None and hasattr(getattr(worker, "thread_state", None), "execution_state")


def load_adapter(name: str) -> Adapter:
    return importlib.import_module(f"{__name__}.{name}")
