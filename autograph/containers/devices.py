"""CuPy arrays and PyTorch tensors on a GPU, which are read through DLPack and stay there."""

import sys
from collections.abc import Sequence
from typing import Any

import cupy
import numpy as np
from autograph_runtime.execute.columns import Column
from autograph_runtime.execute.elements import broadcast
from autograph_runtime.execute.forms import is_container, leaves, map_leaves
from autograph_runtime.execute.layout import Fixed, IntOrFloat, Layout, Record, Varying
from autograph_runtime.ir.kinds import EXACT_INT, INT_MAX

from autograph.containers.protocol import ColumnFunction

_NUMBERS = "?efd" + np.typecodes["AllInteger"]
_LANES = {"b": np.bool_, "i": np.int64, "u": np.int64, "f": np.float64}
# CuPy's own cast flushes subnormal numbers to zero.
_WIDEN = 'double wide; asm("cvt.f64.f32 %0, %1;" : "=d"(wide) : "f"(x)); y = wide;'
_widen = cupy.ElementwiseKernel("float32 x", "float64 y", _WIDEN, "autograph_widen")


class _NeedsHost(Exception):
    """The call has to be made on copies in the host's memory."""


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    given = [*map(_shared, arrays)]
    devices = {array.device.id for array in given if isinstance(array, cupy.ndarray)}
    if len(devices) > 1:
        raise ValueError(f"the arguments are on different GPUs: {sorted(devices)}")
    torch = sys.modules.get("torch")
    as_tensors = torch and any(isinstance(array, torch.Tensor) for array in arrays)

    def returned(array: Any) -> Any:
        if isinstance(array, np.ma.MaskedArray) or array.dtype.kind not in "biufc":
            return array  # the device has no such arrays
        array = cupy.asarray(array)
        return torch.from_dlpack(array) if torch and as_tensors else array

    with cupy.cuda.Device(devices.pop()):
        try:
            result = _on_device(function, given)
        except _NeedsHost:
            result = function.evaluate([_copied(array) for array in given])
        return map_leaves(returned, result)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    return [_copied(_shared(array)) for array in arrays]


def _shared(array: Any) -> Any:
    if isinstance(array, cupy.ndarray | Column):
        return array
    tensor = array.resolve_conj().resolve_neg()  # DLPack has no place for a sign that is pending
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4  # CuPy lacks some of these
    return cupy.from_dlpack(tensor.double() if is_narrow else tensor)


def _copied(array: Any) -> Any:
    return array.get() if isinstance(array, cupy.ndarray) else array


def _on_device(function: ColumnFunction, given: Sequence[Any]) -> Any:
    if not all(type(a) is cupy.ndarray and a.dtype.char in _NUMBERS for a in given):
        raise _NeedsHost
    if (resident := function.resident([np.empty(0, array.dtype) for array in given])) is None:
        raise _NeedsHost
    shape = broadcast([array.shape for array in given])
    columns = [_column(array, shape) for array in given]
    if not (size := len(columns[0])):
        raise _NeedsHost
    outputs = [cupy.empty(size, dtype) for dtype in resident.dtypes]
    left = resident.run(columns, outputs, size)
    if left is None or len(left) == size or (len(left) and resident.may_have_effects):
        raise _NeedsHost
    if len(left):
        _imitate_a_finished_lane(outputs, left)
    result = _read(resident.layout, outputs, size)
    if len(left):
        _finish_on_host(function, columns, left, result)
    return result if len(shape) == 1 else map_leaves(lambda array: array.reshape(shape), result)


def _column(array: Any, shape: tuple[int, ...]) -> Any:
    if array.dtype == np.uint64 and array.size and int(array.max()) > INT_MAX:
        raise _NeedsHost
    if array.data.ptr % array.itemsize:  # a view of bytes, on which the device would fault
        raise _NeedsHost
    if array.dtype == np.float32:
        array = _widen(array)
    if array.shape != shape:
        array = cupy.broadcast_to(array, shape)
    array = cupy.ascontiguousarray(array, _LANES[array.dtype.kind])
    return array if array.ndim == 1 else array.reshape(-1)


def _imitate_a_finished_lane(outputs: Sequence[Any], left: np.ndarray) -> None:
    """What lanes that left have in their outputs is arbitrary, and must not decide a dtype."""
    finished = int(np.setdiff1d(np.arange(len(left) + 1), left)[0])
    for output in outputs:
        output[left] = output[finished]


def _read(layout: Layout, outputs: Sequence[Any], size: int) -> Any:
    match layout:
        case Varying():
            return outputs[0]
        case Fixed() if type(layout.value) in (bool, float) or _is_small_int(layout.value):
            return cupy.full(size, layout.value)
        case IntOrFloat():
            is_int, payload = outputs
            if is_int.all():
                return payload
            ints = cupy.where(is_int, payload, 0)
            if _is_small_int(int(ints.min())) and _is_small_int(int(ints.max())):
                return cupy.where(is_int, ints, payload.view(float))
        case Record(form) if is_container(form.type):
            return form.hold([_read(part, own, size) for part, own in layout.share(outputs)])
    raise _NeedsHost


def _is_small_int(value: Any) -> bool:
    return type(value) is int and abs(value) <= EXACT_INT


def _finish_on_host(
    function: ColumnFunction, columns: Sequence[Any], left: np.ndarray, result: Any
) -> None:
    """The elements have no effects, so a call that is made again shows nothing of this one."""
    try:
        patches = dict(leaves(function.evaluate([column[left].get() for column in columns])))
    except Exception:
        raise _NeedsHost from None  # where the exception's note gives its place in the whole
    arrays = dict(leaves(result))
    if list(patches) != list(arrays):
        raise _NeedsHost
    for path, patch in patches.items():
        array = arrays[path]
        if patch.dtype != array.dtype and not _fits(patch, array.dtype):
            raise _NeedsHost
        array[left] = patch.astype(array.dtype)


def _fits(values: np.ndarray, dtype: np.dtype[Any]) -> bool:
    return np.can_cast(values.dtype, dtype) and values.astype(dtype).tolist() == values.tolist()
