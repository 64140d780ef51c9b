"""Python objects in native code, which only passes them on: each is an index into an array."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.ir import Kind, Value

MOST_OBJECTS = 1 << 22  # that a run holds. None is let go before its end


class Handles:
    def __init__(self, constants: np.ndarray, inputs: Sequence[Value]) -> None:
        self._objects, self.count, self._inputs = constants, len(constants), inputs

    def add(self, objects: np.ndarray) -> np.ndarray:
        start, self.count = self.count, self.count + len(objects)
        if self.count > len(self._objects):
            earlier, self._objects = self._objects[:start], np.empty(2 * self.count, object)
            self._objects[:start] = earlier
        self._objects[start : self.count] = objects
        return np.arange(start, self.count)

    def objects(self, handles: np.ndarray) -> np.ndarray:
        """A lane that was given up has an arbitrary handle, and gets an arbitrary object."""
        return self._objects.take(handles, mode="clip")

    def stand_ins(
        self, inputs: Sequence[Any], outputs: Sequence[np.ndarray]
    ) -> tuple[list[Any], list[np.ndarray]]:
        """What native code reads and writes in their place."""
        given = list(inputs)
        for at, value in enumerate(self._inputs):
            if value.kind is Kind.OBJECT and value.op.attrs["mode"] == "uniform":
                given[at] = self.add(np.fromiter([given[at]], object)).item()
            elif value.kind is Kind.OBJECT:
                given[at] = self.add(given[at])
        return given, [np.empty(len(a), np.int64) if a.dtype.hasobject else a for a in outputs]

    def fill(self, outputs: Sequence[np.ndarray], stand_ins: Sequence[np.ndarray]) -> None:
        for output, stand_in in zip(outputs, stand_ins, strict=True):
            if output is not stand_in:
                output[:] = self.objects(stand_in)
