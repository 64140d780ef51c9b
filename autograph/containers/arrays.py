"""NumPy's own containers, and lists."""

from typing import Any

import numpy as np
from autograph_runtime.execute.elements import python_items
from autograph_runtime.execute.forms import map_leaves


def from_list(values: list[Any]) -> np.ndarray:
    """An array whose elements are the list's own: an int beside a float stays an int."""
    try:
        array = np.array(values, dtype=object)
    except ValueError:  # arrays that agree in some dimensions only
        array = np.fromiter(values, object, len(values))
    items = array.ravel().tolist()
    classes = set(map(type, items))
    if any(issubclass(cls, np.generic) for cls in classes):
        items = [scalar_item(item) if isinstance(item, np.generic) else item for item in items]
        array, classes = np.fromiter(items, object).reshape(array.shape), set(map(type, items))
    if len(classes) == 1 and classes <= {bool, int, float}:
        try:
            return array.astype(classes.pop())
        except OverflowError:
            pass
    return array


def scalar_item(value: np.generic) -> Any:
    return python_items(np.array([value]))[0] if value.dtype.kind in "mM" else value.item()


def unmasked(array: np.ndarray, core: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The data of an ndarray's subclass, and its mask if it has one. A gap masks its whole row."""
    if not isinstance(array, np.ma.MaskedArray):
        return np.asarray(array), None
    data = np.asarray(array.data)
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
