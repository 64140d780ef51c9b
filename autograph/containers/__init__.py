"""Arguments in, results out: an adapter for each library of labelled or lazy arrays.

An adapter is a module here. It is imported only when one of its library's objects is passed, so
the user has imported that library already.
"""

import importlib
import sys
from typing import Any

from autograph.containers.protocol import Adapter

PLAIN = frozenset({bool, int, float, complex, str, tuple, dict, type(None)})

_ADAPTERS = {
    ("pandas", "Series"): "pandas",
    ("pandas", "Index"): "pandas",
    ("pandas", "ExtensionArray"): "pandas",
    ("polars", "Series"): "polars",
    ("polars", "Expr"): "polars",
    ("xarray", "DataArray"): "xarray",
    ("xarray", "Variable"): "xarray",
    ("dask", "Array"): "dask_array",
    ("dask", "Series"): "dask_series",
}
_TABLES = {
    ("pandas", "DataFrame"),
    ("polars", "DataFrame"),
    ("polars", "LazyFrame"),
    ("xarray", "Dataset"),
    ("dask", "DataFrame"),
}
_PROMISES = {("dask", "Scalar"), ("dask", "Delayed")}
_INSIDE = {("dask_array", "xarray")}  # the second can hold the first


def adapter_name(value: Any, chosen: str | None) -> str | None:
    """The adapter for a call with `value`, given the one `chosen` for its earlier arguments.

    None if `value` is no container.
    """
    for cls in type(value).__mro__:
        kind = str(cls.__module__).partition(".")[0], cls.__name__
        if kind in _TABLES:
            raise TypeError(
                f"a {kind[1]} is not an array: pass its columns, as in f(table['a'], table['b'])"
            )
        if kind in _PROMISES:
            raise TypeError(f"a Dask {kind[1]} cannot be an argument: pass its .compute()")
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


def in_dask_worker() -> bool:
    """Whether this thread is running a task of `distributed`, which has others for other cores."""
    worker = sys.modules.get("distributed.worker")
    return worker is not None and hasattr(getattr(worker, "thread_state", None), "execution_state")


def load_adapter(name: str) -> Adapter:
    return importlib.import_module(f"{__name__}.{name}")
