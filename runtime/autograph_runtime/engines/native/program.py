"""A compiled graph, as Python calls it."""

import os
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.engines.native import jit
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.kernel import write_kernel
from autograph_runtime.engines.native.server import Needs, Server
from autograph_runtime.engines.native.state import LARGEST_GROUP
from autograph_runtime.ir import Graph, Kind

_THREAD_WORK = 3_000_000  # lanes times their work, worth waking a thread for
_TILE_WORK = 50_000_000
_SMALLEST_TILE, _LARGEST_TILE = 1 << 13, 1 << 18
_BULKY_TILE = 1 << 14  # for lanes that hold objects or memory
_LANE_WORK = 8  # one lane takes as long as so many instructions of `costs` for each of its own
_LINE = 64  # bytes

# Fresh memory costs a page fault for every 512 words, which is more than light work on them.
_spare_states: deque[np.ndarray] = deque(maxlen=os.cpu_count() or 1)


def _borrow(words: int) -> np.ndarray:
    try:
        if len(state := _spare_states.pop()) >= words:
            return state
    except IndexError:
        pass
    memory = np.empty(words + _LINE // 8, np.int64)
    return memory[-memory.ctypes.data % _LINE // 8 :]


class NativeProgram:
    def __init__(self, graph: Graph) -> None:
        write_kernel(host := Host(graph, jit.host()))
        self._entry = jit.built_in(host.module, host.target, keep=host.constants)
        self._needs = needs = Needs(graph, host)
        self._words = host.offsets.words + 2 * LARGEST_GROUP
        self._tables = [
            (at, Kind.INT if value.kind is Kind.OBJECT else value.kind)
            for at, value in enumerate(graph.inputs)
            if value.op.attrs["mode"] == "table"
        ]
        self._work = 16 + host.estimates.work(graph.root.operations)
        if host.target.width == 1:
            self._work *= _LANE_WORK
        self._most = min(max(_TILE_WORK // self._work, _SMALLEST_TILE), _LARGEST_TILE)
        if needs.objects is not None or needs.data is not None:
            self._most = _BULKY_TILE
        elif host.call_outs:
            self._most = max(self._most, host.offsets.batch)

    def tile_size(self, elements: int, threads: int) -> int:
        threads = max(1, min(threads, elements * self._work // _THREAD_WORK))
        tiles = -(-elements // (self._most * threads)) * threads
        return -(-elements // tiles) if tiles else 1

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if not (size := tile.size):
            return
        state = _borrow(self._words + size)
        server = Server(self._needs, state, inputs, tile)
        given, taken = inputs, outputs
        if handles := server.handles:
            given, taken = handles.stand_ins(inputs, outputs)
        if self._tables:
            given = list(given)
            for at, kind in self._tables:
                given[at] = readable(given[at], kind)
        if self._entry(state, server.serve, size, *given, *taken):
            server.report()
        if handles:
            handles.fill(outputs, taken)
        _spare_states.append(state)
