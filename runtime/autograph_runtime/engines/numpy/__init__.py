"""The NumPy engine: generated Python that calls ufuncs on tiles small enough to stay in cache."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Engine, Program, Tile
from autograph_runtime.engines.numpy.codegen import generate
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.engines.numpy.memory import TileWords
from autograph_runtime.ir import Graph, opcodes
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.recursion import deep_recursion

# A tile's arrays stay in the outer caches. Shorter ones would fit the inner, but the gain is lost
# in calls, in the last turns of loops, and in threads that queue for the GIL.
_LANES = 1 << 17
_LANES_SHARED_LOOP = 1 << 18  # the last turns make short calls, during which other threads wait
_LANES_WITH_CALLS = 1 << 15  # Python objects take several times the memory
_LANES_WITH_MEMORY = 1 << 14  # a lane's every access touches a cache line of its own
# The least that is worth waking a thread for: lanes, and nanoseconds of work.
_THREAD_LANES, _THREAD_WORK = 1 << 14, 400_000


class NumpyProgram(Program):
    """`source` is the generated code."""

    @deep_recursion
    def __init__(self, graph: Graph) -> None:
        run, self.source, most_lanes, self._uses_memory, self._cost = generate(graph)
        types = {op.type for op in operations(graph.root)}
        self._run = np.errstate(all="ignore")(run)
        if opcodes.External in types:
            most_lanes = min(most_lanes, _LANES_WITH_CALLS)
        self._most = max(64, most_lanes)
        self._loops = opcodes.While in types

    def tile_size(self, elements: int, threads: int) -> int:
        useful = min(elements // _THREAD_LANES, int(elements * self._cost / _THREAD_WORK))
        threads = max(1, min(threads, useful))
        lanes = min(self._most, _LANES_SHARED_LOOP if self._loops and threads > 1 else _LANES)
        if self._uses_memory:  # rounding up would leave tiles too short to be worth their threads
            tiles = max(1, elements // (_LANES_WITH_MEMORY * threads)) * threads
            lanes = min(lanes, max(1, -(-elements // tiles)))
        tiles = -(-elements // (lanes * threads)) * threads  # the same number for each
        return -(-elements // tiles) if tiles else 1

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if tile.size:
            memory = TileWords(tile) if self._uses_memory else None
            self._run(Lanes(tile, None, None, tile.size), memory, 0, inputs, outputs)


def compile_graph(graph: Graph) -> NumpyProgram:
    return NumpyProgram(graph)


ENGINE = Engine("numpy", compile_graph, cost=lambda graph: Costs()[graph.root], complete=True)
