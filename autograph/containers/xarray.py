"""xarray: DataArrays broadcast by dimension name, and keep their coordinates."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from autograph_runtime.execute.elements import broadcast
from autograph_runtime.execute.forms import leaves, with_leaves
from autograph_runtime.execute.notes import shown
from autograph_runtime.execute.slots import floats_hold

from autograph.containers import adapter_name, load_adapter
from autograph.containers.protocol import Adapter, ColumnFunction
from autograph.conventions import Dimensions


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    template, bare, dimensions = _unlabel(function.cores, arrays)
    if inner := _inner_adapter(bare):
        result = inner.apply(function, bare)
    else:
        result = function.evaluate(bare, lambda at: _label(template, at))
    parts = [array for _, array in leaves(result)]
    labelled = [
        _labelled(arrays, template, _filled(part), [dimensions.get(name, name) for name in core])
        for part, core in zip(parts, function.result_cores or [()] * len(parts), strict=True)
    ]
    return with_leaves(result, labelled)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    _, bare, _ = _unlabel(function.cores, arrays)
    return inner.samples(function, bare) if (inner := _inner_adapter(bare)) else bare


def _inner_adapter(bare: Sequence[Any]) -> Adapter | None:
    name = next(filter(None, (adapter_name(array, None) for array in bare)), None)
    return load_adapter(name) if name else None


def _unlabel(
    cores: Sequence[Dimensions], arrays: Sequence[Any]
) -> tuple[Any, list[Any], dict[str, Any]]:
    """Let xarray align and transpose the arguments.

    Returns a result's labels around no real data, the bare arrays, and xarray's name for each of
    the signature's dimensions.
    """
    named = [_core_dimensions(a, core) for a, core in zip(arrays, cores, strict=True)]
    bare: list[Any] = []

    def capture(*arrays: Any) -> np.ndarray:
        bare.extend(arrays)
        shapes = [a.shape[: a.ndim - len(core)] for a, core in zip(arrays, cores, strict=True)]
        return np.broadcast_to(False, broadcast(shapes))

    template = xr.apply_ufunc(
        capture, *arrays, input_core_dims=named, join="exact", dask="allowed", keep_attrs=True
    )
    pairs = (zip(core, dims, strict=False) for core, dims in zip(cores, named, strict=True))
    return template, bare, {name: dim for pair in pairs for name, dim in pair}


def _core_dimensions(array: Any, core: tuple[str, ...]) -> tuple[Any, ...]:
    """The dimensions that the signature names, if the array has them, or else its last ones."""
    dims = getattr(array, "dims", ())
    return core if set(core) <= set(dims) else dims[max(len(dims) - len(core), 0) :]


def _labelled(arrays: Sequence[Any], template: Any, data: Any, core: Sequence[Any]) -> Any:
    dims = (*template.dims, *core)
    if isinstance(template, xr.Variable):
        return xr.Variable(dims, data)
    result = xr.DataArray(data, coords=template.coords, dims=dims).rename(template.name)
    for array in arrays:
        for dim in core:
            if (
                isinstance(array, xr.DataArray)
                and dim in array.indexes
                and dim not in result.coords
            ):
                result = result.assign_coords({dim: array.coords[dim].variable})
    return result


def _label(template: Any, position: int) -> str:
    indexes = getattr(template, "indexes", {})
    index = zip(template.dims, np.unravel_index(position, template.shape), strict=True)
    labels = {d: indexes[d][i : i + 1].tolist()[0] if d in indexes else int(i) for d, i in index}
    return ", ".join(f"{dim}={shown(label)}" for dim, label in labels.items())


def _filled(array: Any) -> Any:
    """xarray has no mask: what is missing is NaN, in a dtype that can hold it."""
    if isinstance(array, np.ndarray):
        if not np.ma.is_masked(array):
            return np.asarray(array)
        exact = array.dtype.kind not in "iu" or floats_hold(np.asarray(array))
        return _with_nan(array, _holder(array.dtype) if exact else np.dtype(object))
    if not np.ma.isMA(array._meta):
        return array
    dtype = _holder(array.dtype)
    return array.map_blocks(_with_nan, dtype, meta=np.empty((0,) * array.ndim, dtype))


def _holder(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype.kind in "fc" else np.dtype(float if dtype.kind in "iu" else object)


def _with_nan(array: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    data = np.asarray(array)
    if data.dtype.kind in "iu" and dtype.kind == "f" and not floats_hold(data):
        raise ValueError("an int is too large for float64, which NaN needs; use otypes=[object]")
    data = data.astype(dtype)
    data[np.ma.getmaskarray(array)] = np.nan
    return data
