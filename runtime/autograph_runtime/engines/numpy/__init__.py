"""The default engine: generated Python that calls ufuncs on tiles small enough to stay in cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.limits import MAX_DEPTH
from autograph_runtime.engines.numpy.codegen import generate
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.graph import Graph
from autograph_runtime.recursion import deep_recursion

_TILE_BYTES = 10 << 20  # of workspace
_LANES_ALONE = 1 << 17
_LANES_IN_THREADS = 1 << 17  # with shorter ufunc calls, threads queue for the GIL
_THREAD_WORK = 400_000  # nanoseconds of work that are worth waking a thread for


class NumpyProgram:
    def __init__(self, graph: Graph) -> None:
        with deep_recursion():
            generator = generate(graph)
            self._cost = 1 + generator.costs[graph.root]
        self.source = generator.module.load()
        self._run = np.errstate(all="ignore")(generator.module.namespace["run"])
        *callees, own = generator.lane_bytes
        lane_bytes = 16 + own + (16 + max(callees)) * MAX_DEPTH // 2 if callees else 16 + own
        self._most_lanes = max(64, _TILE_BYTES // lane_bytes)

    def tile_size(self, elements: int, threads: int) -> int:
        threads = max(1, min(threads, int(elements * self._cost / _THREAD_WORK)))
        if threads > 1 and elements < threads * _LANES_ALONE // 2:
            threads = 1
        most = min(self._most_lanes, _LANES_IN_THREADS if threads > 1 else _LANES_ALONE)
        tiles = -(-elements // (most * threads)) * threads
        return -(-elements // tiles) if tiles else 1

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if tile.size:
            self._run(Lanes(tile, None, None, tile.size), 0, inputs, outputs)


def compile_graph(graph: Graph) -> NumpyProgram:
    return NumpyProgram(graph)
