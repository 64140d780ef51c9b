"""Calls of recursive blocks, within a bounded amount of memory."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines.numpy.codegen.stragglers import FEW, Stragglers
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.engines.numpy.memory import TileWords

# Every level holds a workspace, so deeper calls take fewer lanes at a time. These bytes add up to
# about 20 MB at the greatest depth.
TOP_LEVEL_BYTES, _LEAST_BYTES = 5 << 20, 40 << 10


class RecursiveBlock:
    """A recursive block in both its forms. The generator fills in the rest once it is known."""

    function: Callable[..., None]
    lane_bytes: int

    def __init__(self, stragglers: Stragglers, varies: list[bool]) -> None:
        self._stragglers, self._varies = stragglers, varies

    def __call__(
        self,
        lanes: Lanes,
        memory: TileWords,
        depth: int,
        inputs: Sequence[Any],
        outputs: Sequence[np.ndarray],
    ) -> None:
        if not lanes.alive:
            return
        if lanes.tile.due():
            lanes.poll()
        if lanes.alive <= FEW and self._stragglers.ready():
            self._stragglers.finish(lanes.fork(), memory, depth, inputs, outputs)
            return
        most = max(_LEAST_BYTES, TOP_LEVEL_BYTES / (1 + depth) ** 1.5) // self.lane_bytes + FEW
        if lanes.size <= min(most, 2 * lanes.alive):
            self.function(lanes.fork(), memory, depth, inputs, outputs)
            return
        for index in np.array_split(lanes.positions(), int(-(-lanes.alive // most))):
            own = [a[index] if cut else a for a, cut in zip(inputs, self._varies, strict=True)]
            results = [np.empty(len(index), output.dtype) for output in outputs]
            self.function(Lanes(lanes.tile, lanes, index, len(index)), memory, depth, own, results)
            for output, result in zip(outputs, results, strict=True):
                output[index] = result
