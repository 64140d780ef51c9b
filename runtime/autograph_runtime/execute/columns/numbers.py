"""Arrays of bools, ints and floats."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.base import Column, InArray
from autograph_runtime.execute.elements import Where, contiguous, count
from autograph_runtime.execute.layout import Layout, Unusable, Varying, VaryingVector
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import INT_MAX

_LAYOUTS = {
    **dict.fromkeys("?", Varying(bool)),
    **dict.fromkeys(np.typecodes["AllInteger"], Varying(int)),
    **dict.fromkeys("efd", Varying(float)),
}
_ODD_ROWS = Unusable("only rows of one dimension that hold bools, floats or int64 are vectorized")


def number_layout(array: np.ndarray) -> Varying | None:
    """The layout of an array whose elements all fit a machine number."""
    dtype = array.dtype
    wide = dtype.kind == "u" and dtype.itemsize == 8 and array.max(initial=0) > INT_MAX
    return None if wide else _LAYOUTS.get(dtype.char)


class Scalars(InArray):
    """Elements of one class, which lanes hold as they are."""

    def __init__(self, array: np.ndarray, layout: Varying) -> None:
        super().__init__(array)
        self._layout, self._dtype = layout, Kind.of(layout.type).dtype

    @property
    def layout(self) -> Varying:
        return self._layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return (self._elements.cast(where, self._dtype),)

    def take(self, positions: np.ndarray) -> Column:
        return Scalars(self._elements.take(positions), self._layout)

    def broadcast(self, shape: tuple[int, ...]) -> Column:
        if shape == self.shape:
            return self
        return Scalars(np.broadcast_to(self._array, shape), self._layout)


class Vectors(Column):
    """An array whose last `core` dimensions belong to the element."""

    def __init__(self, array: np.ndarray, core: int) -> None:
        self.shape, inner = array.shape[: array.ndim - core], array.shape[array.ndim - core :]
        item = number_layout(array)
        rows = contiguous(array, Kind.of(item.type).dtype if item else array.dtype)
        self._rows = rows.reshape(len(self), *inner).view()
        self._rows.flags.writeable = False
        self._layout = VaryingVector(item.type, inner[0]) if item and core == 1 else _ODD_ROWS

    @property
    def layout(self) -> Layout:
        return self._layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        if self._layout is _ODD_ROWS:
            return ()
        rows = where.start + np.arange(count(where)) if isinstance(where, slice) else where
        return self._rows.reshape(-1), rows * self._rows.shape[1]

    def items(self, where: Where) -> list[Any]:
        rows = range(len(self))[where] if isinstance(where, slice) else where.tolist()
        return [self._rows[row] for row in rows]
