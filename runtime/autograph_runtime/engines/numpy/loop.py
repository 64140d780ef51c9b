"""The lanes that are still taking turns of a loop."""

from typing import Any

import numpy as np

from autograph_runtime.engines.numpy.arrays import count
from autograph_runtime.engines.numpy.lanes import Lanes

# Packing, in the nanoseconds of `analysis.costs`: for each array, and for each item that moves.
_PACK_ARRAY, _PACK_ITEM = 2000.0, 1.0


class Loop(Lanes):
    """A loop works on its own copies of arrays, so that it can pack them in place."""

    __slots__ = ("_cost", "_arrays", "_wasted", "homes")

    def __init__(self, parent: Lanes, go: Any, cost: float, arrays: int) -> None:
        if go is False or not parent.alive:
            index = np.arange(0)
        elif go is True:
            index = parent.positions()
        else:
            index = (go if parent.live is None else go & parent.live).nonzero()[0]
        super().__init__(parent.tile, parent, index, len(index))
        self._cost, self._arrays, self._wasted = cost, arrays + 1, 0.0

    def load(self, values: Any, buffer: np.ndarray) -> np.ndarray:
        """Fill `buffer` from an array of the parent's, or with a uniform value."""
        if isinstance(values, np.ndarray) and values.ndim and len(values) != self.size:
            return values.take(self.index, None, buffer, "wrap")
        buffer[...] = values
        return buffer

    def finished(self, go: np.ndarray) -> np.ndarray | None:
        """Retire the lanes that stop at this turn, and return their positions if there are any.

        `homes` is then their positions in the parent.
        """
        if self.live is None:
            if count(go) == self.size:
                return None
            positions = (~go).nonzero()[0]
            self.live = go.copy()
        else:
            positions = (self.live > go).nonzero()[0]
            if not len(positions):
                return None
            self.live = self.live & go
        self.alive -= len(positions)
        self.homes = self.index[positions]
        return positions

    def should_pack(self) -> bool:
        """Begin a turn. True once idle items have wasted as much time as packing takes."""
        if self.tile.due():
            self.poll()
        idle = self.size - self.alive
        self._wasted += idle * self._cost
        moving = idle * self.alive / self.size
        return self._wasted > self._arrays * (_PACK_ARRAY + moving * _PACK_ITEM)

    def pack(self, *arrays: np.ndarray) -> list[np.ndarray]:
        """Move the last live items into the idle places, which costs nothing for the others."""
        size = self.alive
        holes = (~self.live[:size]).nonzero()[0]
        movers = self.live[size:].nonzero()[0]
        packed = []
        for array in (*arrays, self.index):
            array[holes] = array[size:][movers]
            packed.append(array[:size])
        self.index, self.size, self.live, self._wasted = packed.pop(), size, None, 0.0
        return packed
