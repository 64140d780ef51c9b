"""Between real instances of value types and compounds of their machine numbers."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, Self

import numpy as np

from autograph_runtime.execute.value_types import (
    VALUE_TYPES,
    Memory,
    Packed,
    ValueType,
    add_value_type,
)
from autograph_runtime.trace.memory import data
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Compound, Symbol, any_of, type_of

__all__ = [
    "VALUE_TYPES",
    "Compound",
    "Memory",
    "Packed",
    "ValueType",
    "add_value_type",
    "value_type_of",
]


def value_type_of(value: Any) -> ValueType | None:
    """For a real instance or a compound."""
    return VALUE_TYPES.get(type_of(value))


class _Nowhere(Memory):
    """A memory that holds nothing, and says that an address is some int."""

    def read(self, address: int, count: int) -> np.ndarray:
        raise Unstageable("a value that is kept in memory is passed to a function that is run")

    def write(self, words: np.ndarray) -> Any:
        return any_of(int)


class _Constants(_Nowhere):
    def write(self, words: np.ndarray) -> Any:
        pool = _pool.get()
        return data(words.astype(np.int64)) if pool is None else pool.add(words)


class Pool:
    """While it is entered, the words of the constants that are packed go in one table."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []
        self._size = 0

    def __enter__(self) -> Self:
        self._token = _pool.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _pool.reset(self._token)

    def add(self, words: np.ndarray) -> Symbol:
        """A stand-in for their address, whose `sample` is their offset in the table."""
        address = any_of(int)
        address.sample, self._size = self._size, self._size + len(words)
        self._runs.append(words)
        return address

    def address(self) -> Symbol:
        return data(np.concatenate(self._runs, dtype=np.int64))


_pool: ContextVar[Pool | None] = ContextVar("pool", default=None)


def _pack(value: Any, memory: Memory) -> Compound | None:
    value_type = VALUE_TYPES.get(type(value))
    found = None if value_type is None else value_type.pack(value, memory)
    return None if found is None else Compound(type(value), *found.parts, label=found.label)


def packed(value: Any) -> Compound | None:
    """A constant as a compound, or None if it is of no value type or does not fit."""
    return _pack(value, _Constants())


def outline(value: Any) -> Compound | None:
    """What `packed` would give, good for finding a shape only. It emits nothing."""
    return _pack(value, _Nowhere())


def any_like(value: Any) -> list[Compound]:
    """A varying value of a constant's value type, if it has one, to widen a shape with."""
    if (found := outline(value)) is None:
        return []
    return [Compound(found.type, *(any_of(type_of(p)) for p in found.parts), label=found.label)]


def as_numbers(value: Any) -> Compound | None:
    """`packed`, for a value that needs no memory."""
    found = None if getattr(value_type_of(value), "in_memory", False) else outline(value)
    return None if found is None or Symbol in map(type, found.parts) else found


def boxed(value: Any) -> Any:
    """A compound that is kept in memory as one object for each lane. Any other value as it is."""
    box = getattr(value_type_of(value), "box", None) if type(value) is Compound else None
    return value if box is None else box(value)


def unboxed(value: Any) -> Any:
    """The other way: a column of objects as a compound, if its value type can make one."""
    unbox = getattr(value_type_of(value), "unbox", None) if type(value) is Symbol else None
    return value if unbox is None else unbox(value)


def unpacked(compound: Compound, numbers: Sequence[Any]) -> Any:
    """The real instance that `compound` is in a lane whose parts are `numbers`."""
    cls = compound.type
    return VALUE_TYPES[cls].unpack(cls, Packed(numbers, compound.label), _Nowhere())
