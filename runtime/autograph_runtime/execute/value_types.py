"""Immutable classes whose instances a lane holds as a few machine numbers.

A complex number is two floats, a date one int, and a string an address and a length. Whatever
merges values, calls Python on them or moves them between columns asks here, and knows no class.
"""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograph_runtime.engines import Codec


class Memory:
    """Words that lanes can address: a tile's arena or, while tracing, the graph's constants."""

    def read(self, address: int, count: int) -> np.ndarray:
        raise TypeError("a value that lives in memory is used outside a tile")

    def write(self, words: np.ndarray) -> Any:
        """Store these int64 words, and return their address."""
        return Memory.read(self, 0, 0)

    def codec(self) -> Codec | None:
        """The engine's own way with strings, if it has one."""
        return None


NO_MEMORY = Memory()


class Packed(NamedTuple):
    """The numbers of a value, or a column of each. `label` is what is static, such as a zone."""

    parts: Sequence[Any]
    label: Hashable = None


class ValueType:
    """How a class is packed into numbers. A varying instance is a `Compound` of symbolic ones."""

    parts: tuple[type, ...]  # bool, int or float, for each number
    in_memory = False  # whether some of them are addresses
    dtypes = ""  # the codes of NumPy's dtypes, other than object, that `pack_column` takes

    def parts_under(self, label: Hashable) -> tuple[type, ...]:
        """`parts`, for a type in which they depend on the label."""
        return self.parts

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        """The numbers of a real instance, or None if it does not fit in them."""
        raise NotImplementedError

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        """The real instance."""
        raise NotImplementedError

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        """`pack` for a flat array of instances. None unless all fit, under one label."""
        rows = [packed for value in values.tolist() if (packed := self.pack(value, memory))]
        if len(rows) < len(values) or len({row.label for row in rows}) != 1:
            return None
        columns = zip(*(row.parts for row in rows), strict=True)
        return Packed([*map(np.array, columns, self.parts)], rows[0].label)

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        """`unpack` for columns of numbers, as the array that a call returns."""
        rows = zip(*(column.tolist() for column in packed.parts), strict=True)
        values = (self.unpack(cls, Packed(row, packed.label), memory) for row in rows)
        return np.fromiter(values, object, len(packed.parts[0]))

    def keep(self, parts: Sequence[Any]) -> Sequence[Any]:
        """While tracing: the symbolic parts of a result, made to outlive their lane."""
        return parts


VALUE_TYPES: dict[type, ValueType] = {}  # by exact class


def add_value_type(cls: type, value_type: ValueType) -> None:
    VALUE_TYPES[cls] = value_type
