"""What every column does, and the two that hold no elements of their own."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import repeat
from math import prod
from typing import Any

import numpy as np

from autograph_runtime.execute.elements import Elements, Where, count, shifted
from autograph_runtime.execute.layout import Fixed, Layout, Uniform
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN

_UNIFORM: dict[type, Layout] = {int: Uniform(int), float: Uniform(float)}


class Unfit(Exception):
    """Of the elements that inputs were asked for, those in `mask` cannot enter a program."""

    def __init__(self, mask: np.ndarray, cause: Cause) -> None:
        self.mask, self.cause = mask, cause


class Column:
    """Elements in C order. `where` is a run of them, or their positions."""

    shape: tuple[int, ...]
    uniforms: Sequence[Any] = ()  # the number for each Uniform in its layout

    @property
    def layout(self) -> Layout:
        raise NotImplementedError

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        """The graph's inputs for these elements. What they point to is written to `memory`."""
        raise NotImplementedError

    def items(self, where: Where) -> Iterable[Any]:
        """What the original function gets for these elements."""
        raise NotImplementedError

    def outline(self) -> Hashable:
        """As much of its layout as is known without looking at the elements."""
        return self.layout

    def shown(self, position: int) -> Any:
        """What stands for an element in the note on its exception."""
        return next(iter(self.items(slice(position, position + 1))))

    def tables(self) -> Iterator[Any]:
        """The tables that it is or holds."""
        return iter(())

    def take(self, positions: np.ndarray) -> "Column":
        return Gathered(self, positions)

    def broadcast(self, shape: tuple[int, ...]) -> "Column":
        if shape == self.shape:
            return self
        return Gathered(self, np.broadcast_to(np.arange(len(self)).reshape(self.shape), shape))

    def array(self) -> np.ndarray:
        """The elements as a plain NumPy caller gets them."""
        items = self.items(slice(0, len(self)))
        return np.fromiter(items, object, len(self)).reshape(self.shape)

    def __len__(self) -> int:
        return prod(self.shape)


class Same(Column):
    """One value for every element. A number is an input, so that a new one needs no new trace."""

    shape = ()

    def __init__(self, value: Any) -> None:
        self.value = value
        if type(value) is float or (type(value) is int and INT_MIN <= value <= INT_MAX):
            self.uniforms = (value,)

    @property
    def layout(self) -> Layout:
        return _UNIFORM[type(self.value)] if self.uniforms else Fixed(self.value)

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return self.uniforms

    def items(self, where: Where) -> Iterable[Any]:
        return repeat(self.value, count(where))

    def broadcast(self, shape: tuple[int, ...]) -> Column:
        return self


class Gathered(Column):
    """The elements of `values` at these positions."""

    def __init__(self, values: Column, positions: np.ndarray) -> None:
        self.values, self.shape, self.uniforms = values, positions.shape, values.uniforms
        self._positions = Elements(positions, positions.shape)

    @property
    def layout(self) -> Layout:
        return self.values.layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return self.values.inputs(self._positions.take(where), memory)

    def items(self, where: Where) -> Iterable[Any]:
        return self.values.items(self._positions.take(where))

    def tables(self) -> Iterator[Any]:
        return self.values.tables()


class Run(Column):
    """Some consecutive elements of `values`."""

    def __init__(self, values: Column, run: slice) -> None:
        self.values, self.shape, self._start = values, (count(run),), run.start
        self.uniforms = values.uniforms

    @property
    def layout(self) -> Layout:
        return self.values.layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return self.values.inputs(shifted(where, self._start), memory)

    def items(self, where: Where) -> Iterable[Any]:
        return self.values.items(shifted(where, self._start))


class InArray(Column):
    """The elements of an ndarray, as `.item()` gives them."""

    def __init__(self, array: np.ndarray) -> None:
        self._array, self.shape = array, array.shape
        self._elements = Elements(array, array.shape)

    def items(self, where: Where) -> list[Any]:
        return self._elements.items(where)

    def array(self) -> np.ndarray:
        return self._array
