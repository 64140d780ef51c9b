"""The elements of a broadcast array, in C order, without ever copying the whole of it."""

import marshal
from collections.abc import Sequence
from typing import Any

import numpy as np

Where = slice | np.ndarray  # a run of elements, or their positions

# How version 2 of `marshal` writes a number of exactly this class: a code, and then its bytes.
_MARSHALLED = {
    float: (ord("g"), np.dtype([("code", "u1"), ("number", "<f8")])),
    int: (ord("i"), np.dtype([("code", "u1"), ("number", "<i4")])),
}
_HEADER = 5  # bytes before a list's items
_MANY = 256  # items, which repay the fixed costs of that


class Elements:
    __slots__ = ("array",)

    def __init__(self, array: np.ndarray, shape: tuple[int, ...]) -> None:
        if array.shape != shape:
            array = np.broadcast_to(array, shape)
        self.array = array.reshape(-1) if array.ndim != 1 and array.flags.c_contiguous else array

    def take(self, where: Where) -> np.ndarray:
        """A flat array of these elements: a view, where that is possible."""
        array = self.array
        if array.ndim == 1:
            return array[where]
        if not isinstance(where, slice):
            return array[np.unravel_index(where, array.shape)]
        taken = np.empty(where.stop - where.start, array.dtype)
        _copy_run(array, where.start, taken)
        return taken

    def cast(self, where: Where, dtype: np.dtype[Any]) -> np.ndarray:
        return contiguous(self.take(where), dtype)

    def items(self, where: Where) -> list[Any]:
        return python_items(self.take(where))


def broadcast(shapes: Sequence[tuple[int, ...]]) -> tuple[int, ...]:
    if shapes and shapes.count(shapes[0]) == len(shapes):
        return shapes[0]
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = ", ".join(map(str, shapes))
        raise ValueError(f"arrays of shapes {listed} cannot be broadcast together") from None


def count(where: Where) -> int:
    return where.stop - where.start if isinstance(where, slice) else len(where)


def shifted(where: Where, by: int) -> Where:
    return slice(where.start + by, where.stop + by) if isinstance(where, slice) else where + by


def contiguous(array: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """`array` as engines want it: of this dtype, contiguous and aligned."""
    if array.dtype == dtype and (flags := array.flags).c_contiguous and flags.aligned:
        return array
    with np.errstate(all="ignore"):  # widening a signalling NaN sets a flag
        return array.astype(dtype, order="C")


def python_items(array: np.ndarray) -> list[Any]:
    """What `.item()` gives for each element, except that a time is never a bare int."""
    if array.dtype.kind not in "mM":
        return array.tolist()
    coarse = array
    if np.datetime_data(array.dtype)[0] in ("ns", "ps", "fs", "as"):
        coarse = array.astype(f"{array.dtype.kind}8[us]")
        inexact = (coarse.astype(array.dtype) != array) & ~np.isnat(array)
        if inexact.any():
            raise _unfit_time(array[inexact][0])
    items: list[Any] = coarse.tolist()
    if int in set(map(type, items)):
        raise _unfit_time(array[list(map(type, items)).index(int)])
    return items


def as_numbers(items: Sequence[Any]) -> np.ndarray | None:
    """Many floats, or many small ints, as an array. None for any other items.

    `marshal` checks their classes and unboxes them in one pass, several times as fast as NumPy.

    >>> as_numbers([0.5] * 1000).sum(), as_numbers([0.5, 1, 0.5] * 1000)
    (np.float64(500.0), None)
    """
    if len(items) < _MANY or (cls := type(items[0])) not in _MARSHALLED:
        return None
    if any(type(item) is not cls for item in items[:: len(items) // 8]):
        return None
    code, record = _MARSHALLED[cls]
    try:
        data = marshal.dumps(items, 2)  # type: ignore[arg-type]
    except ValueError:
        return None
    if len(data) != _HEADER + len(items) * record.itemsize:
        return None
    records = np.frombuffer(data, record, offset=_HEADER)
    return records["number"] if (records["code"] == code).all() else None


def _unfit_time(value: np.generic) -> ValueError:
    holder = "datetime" if value.dtype.kind == "M" else "timedelta"
    return ValueError(f"Python's {holder} cannot hold {value!r} exactly; round or convert it first")


def _copy_run(source: np.ndarray, start: int, out: np.ndarray) -> None:
    """Fill `out` from position `start` on: part of a row, whole rows, and part of a row."""
    if source.ndim == 1:
        out[:] = source[start : start + len(out)]
        return
    width = source.size // len(source)
    row, offset = divmod(start, width)
    if offset:
        _copy_run(source[row], offset, out[: width - offset])
        row, out = row + 1, out[width - offset :]
    rows, rest = divmod(len(out), width)
    out[: rows * width].reshape(rows, *source.shape[1:])[...] = source[row : row + rows]
    if rest:
        _copy_run(source[row + rows], 0, out[rows * width :])
