"""An array of random streams, which holds no memory."""

import operator
from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Built, Layout, Uniform, Varying
from autograph_runtime.execute.value_types import Memory

from autograph.prelude.stream import Stream, key_of
from autograph.staging.libraries.streams import new_stream

Axis = range | np.ndarray  # an element's index is the sum of one item from each axis


def streams(seed: int, shape: int | Sequence[int]) -> "Streams":
    """An array whose element i, in C order, is a fresh `Stream(seed, index=i)`.

    >>> first, second = streams(seed=42, shape=2)
    >>> second.random() == streams(42, 10**15)[1].random()
    True
    """
    try:
        sizes = [*map(operator.index, shape if isinstance(shape, Sequence) else [shape])]
        low, high = key_of(operator.index(seed))
    except TypeError:
        raise TypeError("streams takes an int as its seed, and ints as its shape") from None
    if min(sizes, default=0) < 0 or prod(size or 1 for size in sizes) >= 2**63:
        raise ValueError(f"streams cannot have the shape {tuple(sizes)}")
    strides = [prod(size or 1 for size in sizes[axis + 1 :]) for axis in range(len(sizes))]
    axes = [range(0, size * step, step) for size, step in zip(sizes, strides, strict=True)]
    return Streams(high << 32 | low, 0, axes)


class Streams(Column):
    """What `streams` gives. It is indexed as an ndarray is, and makes each element anew."""

    dtype = np.dtype(object)
    layout: Layout = Built(new_stream, (Uniform(int), Uniform(int), Varying(int)))

    def __init__(self, seed: int, offset: int, axes: Sequence[Axis]) -> None:
        self.seed, self._offset, self._axes = seed, offset, tuple(axes)
        self.shape = tuple(map(len, axes))
        self.ndim, self.size = len(axes), prod(self.shape)
        self.uniforms = key_of(seed)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("streams of no dimensions have no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        indexes = list(key) if isinstance(key, tuple) else [key]
        taken = sum(index is not None and index is not ... for index in indexes)
        if taken > self.ndim:
            raise IndexError(f"too many indexes for streams of {self.ndim} dimensions")
        gap = next((i for i, index in enumerate(indexes) if index is ...), len(indexes))
        is_whole = gap == len(indexes)
        indexes[gap : gap + 1] = [slice(None)] * (self.ndim - taken)
        offset, axes, remaining = self._offset, list[Axis](), iter(self._axes)
        for index in indexes:
            if index is None:
                axes.append(range(1))
            elif isinstance(index, slice):
                axes.append(next(remaining)[index])
            elif isinstance(index, int | np.integer) and not isinstance(index, bool):
                offset += int(next(remaining)[int(index)])
            elif taken == 1:
                axes.append(_chosen(next(remaining), np.asarray(index)))
            else:
                raise IndexError("streams take ints and slices, or one mask or list of positions")
        return (
            Stream(self.seed, offset) if is_whole and not axes else Streams(self.seed, offset, axes)
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Real generators, which keep their state from call to call, and so are replayed."""
        return self.array()

    def __array_function__(self, *call: Any) -> Any:
        """Having this, the blocks that Dask cuts from it stay as they are."""
        return NotImplemented

    def __repr__(self) -> str:
        return f"<streams of seed {self.seed} and shape {self.shape}>"

    # As a column

    def broadcast(self, shape: tuple[int, ...]) -> Column:
        axes = [range(1)] * (len(shape) - self.ndim) + [*self._axes]
        stretched = (
            axis if len(axis) == size else np.broadcast_to(axis[0], size)
            for axis, size in zip(axes, shape, strict=True)
        )
        return _Flat(self.seed, self._offset, [*stretched])

    def array(self) -> np.ndarray:
        return np.fromiter(self.items(slice(0, self.size)), object, self.size).reshape(self.shape)

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return *self.uniforms, self._indexes(where)

    def items(self, where: Where) -> Iterator[Stream]:
        return (Stream(self.seed, index) for index in self._indexes(where).tolist())

    def _indexes(self, where: Where) -> np.ndarray:
        places = np.arange(where.start, where.stop) if isinstance(where, slice) else where
        along = np.unravel_index(places, self.shape) if self.ndim > 1 else [places]
        return sum(map(_at, self._axes, along), np.full(len(places), self._offset))


class _Flat(Streams):
    """An argument of a call, whose length counts all of its elements, as any column's does."""

    __len__ = Column.__len__


def _chosen(axis: Axis, index: np.ndarray) -> np.ndarray:
    if index.ndim != 1 or (index.size and index.dtype.kind not in "biu"):
        raise IndexError("streams take ints and slices, or one mask or list of positions")
    if index.dtype == bool:
        if len(index) != len(axis):
            raise IndexError(f"a mask of length {len(index)} does not fit {len(axis)} streams")
        index = index.nonzero()[0]
    if index.size and not -len(axis) <= index.min() <= index.max() < len(axis):
        raise IndexError(f"a position is outside {len(axis)} streams")
    return _at(axis, index.astype(np.int64) % max(len(axis), 1))


def _at(axis: Axis, places: np.ndarray) -> np.ndarray:
    return axis.start + places * axis.step if isinstance(axis, range) else axis[places]
