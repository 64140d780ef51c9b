"""NumPy's own containers, and lists."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
from autograph_runtime.execute.elements import python_items
from autograph_runtime.execute.forms import map_leaves

# The ways of indexing that are known to give the numbers that the array's memory holds.
_PLAIN_INDEXING = {cls.__getitem__ for cls in (np.ndarray, np.memmap, np.matrix, np.recarray)}


def from_list(values: list[Any]) -> np.ndarray:
    """An array whose elements are the list's own: an int beside a float stays an int."""
    try:
        shape = np.array(values, dtype=object).shape
    except ValueError:  # arrays that agree in some dimensions only
        shape = (len(values),)
    return _gathered(values, shape)


def _gathered(nested: Any, shape: tuple[int, ...]) -> np.ndarray:
    """What iterating gives, level by level. NumPy's own conversion drops units and masks."""
    items = [nested if shape else nested[()]]
    for _ in shape:
        items = list(chain.from_iterable(map(_members, items)))
    classes, gaps = set(map(type, items)), None
    if type(np.ma.masked) in classes:
        gaps = [item is np.ma.masked for item in items]
        filler = next((item for item in items if item is not np.ma.masked), 0.0)
        items = [filler if gap else item for item, gap in zip(items, gaps, strict=True)]
    if any(issubclass(cls, np.generic | np.ndarray) for cls in classes):
        items = list(map(_unwrapped, items))
        classes = set(map(type, items))
    array = np.fromiter(items, object, len(items))
    if len(classes) == 1 and classes <= {bool, int, float}:
        with suppress(OverflowError):
            array = array.astype(classes.pop())
    return (array if gaps is None else np.ma.MaskedArray(array, gaps)).reshape(shape)


def _members(sequence: Any) -> Any:
    if not hasattr(sequence, "__array__"):
        return sequence
    array = np.asanyarray(sequence)
    if not _is_plain(array):
        return array
    return python_items(np.asarray(array)) if array.ndim == 1 else np.asarray(array)


def _unwrapped(item: Any) -> Any:
    if type(item) is np.ndarray and not item.ndim:
        item = item[()]
    return scalar_item(item) if isinstance(item, np.generic) else item


def _is_plain(array: np.ndarray) -> bool:
    cls = type(array)
    return cls.__getitem__ in _PLAIN_INDEXING and cls.__iter__ is np.ndarray.__iter__


def _bare(array: np.ndarray) -> np.ndarray:
    return np.asarray(array if _is_plain(array) else _gathered(array, array.shape))


def scalar_item(value: np.generic) -> Any:
    return python_items(np.array([value]))[0] if value.dtype.kind in "mM" else value.item()


def unmasked(array: np.ndarray, core: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The elements of a subclass of ndarray, and its mask if any. A gap masks its whole row."""
    if not isinstance(array, np.ma.MaskedArray):
        return _bare(array), None
    data = _bare(array.data)
    mask: Any = np.ma.getmaskarray(array)
    if mask.dtype.names:
        mask = np.ascontiguousarray(mask).view(bool).reshape(*mask.shape, -1).any(-1)
    if data.dtype.kind not in "biufc" and mask.any():
        # What lies under the mask must not count among the classes of the elements, nor be refused.
        first, data = np.unravel_index(mask.argmin(), mask.shape), data.copy()
        data[mask] = np.zeros(1, data.dtype) if mask[first] else data[(*first, None)]
    return data, mask.any(tuple(range(-core, 0))) if core else mask


def masked(result: Any, mask: np.ndarray | None, shape: tuple[int, ...]) -> Any:
    def apply(array: np.ndarray) -> np.ndarray:
        full = np.zeros(array.shape, bool)
        if mask is not None:
            full[...] = mask.reshape(shape + (1,) * (array.ndim - len(shape)))
        return np.ma.MaskedArray(array, full)

    return map_leaves(apply, result)
