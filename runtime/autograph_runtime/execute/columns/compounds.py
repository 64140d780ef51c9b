"""Instances of a value type, held as its numbers."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.base import Column
from autograph_runtime.execute.elements import Elements, Where
from autograph_runtime.execute.layout import Encoded, Layout, Varying
from autograph_runtime.execute.value_types import NO_MEMORY, VALUE_TYPES, Memory, Packed
from autograph_runtime.ir import Kind


class Compounds(Column):
    """`parts` has an array for each of the type's numbers."""

    def __init__(self, type: type, parts: Sequence[np.ndarray], label: Hashable = None) -> None:
        self.type, self.parts, self.label = type, parts, label
        self.shape = parts[0].shape
        self._elements = [Elements(part, part.shape) for part in parts]
        self._classes = VALUE_TYPES[type].parts_under(label)

    @property
    def layout(self) -> Layout:
        return Encoded(self.type, self.label, tuple(map(Varying, self._classes)))

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        parts = zip(self._elements, self._classes, strict=True)
        return [part.cast(where, Kind.of(cls).dtype) for part, cls in parts]

    def items(self, where: Where) -> list[Any]:
        return self._unpacked(where).tolist()

    def array(self) -> np.ndarray:
        return self._unpacked(slice(0, len(self))).reshape(self.shape)

    def take(self, positions: np.ndarray) -> Column:
        return Compounds(self.type, [part.take(positions) for part in self._elements], self.label)

    def _unpacked(self, where: Where) -> np.ndarray:
        packed = Packed(Compounds.inputs(self, where, NO_MEMORY), self.label)
        return VALUE_TYPES[self.type].unpack_column(self.type, packed, NO_MEMORY)

    def broadcast(self, shape: tuple[int, ...]) -> Column:
        return Compounds(self.type, [np.broadcast_to(p, shape) for p in self.parts], self.label)


def as_compounds(cls: type, array: np.ndarray) -> Compounds | None:
    """The instances in `array`, if their class is a value type that can hold them all."""
    value_type = VALUE_TYPES.get(cls)
    if value_type is None or value_type.in_memory:
        return None
    if not (packed := value_type.pack_column(array.reshape(-1), NO_MEMORY)):
        return None
    return Compounds(cls, [part.reshape(array.shape) for part in packed.parts], packed.label)
