"""A compiled graph, as Python calls it."""

import os
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.engines.native import jit, requests
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.kernel import write_kernel
from autograph_runtime.engines.native.server import Needs, Server
from autograph_runtime.engines.native.state import Field
from autograph_runtime.ir import Graph, Kind

_THREAD_WORK = 3_000_000  # lanes times their work, worth waking a thread for
_TILE_WORK = 100_000_000
_SHARES = 4  # tiles for each thread, where the work is known to be heavy
_FEW = 1 << 10  # lanes, which a mere estimate of their work does not split
_MANY = 1 << 15  # lanes. With fewer, threads that call Python just queue for the GIL.
_SMALLEST_TILE, _LARGEST_TILE = 1 << 13, 1 << 20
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
        self._words = host.offsets.words
        self._tables = [
            (at, Kind.INT if value.kind is Kind.OBJECT else value.kind)
            for at, value in enumerate(graph.inputs)
            if value.op.attrs["mode"] == "table"
        ]
        self._lane_work = _LANE_WORK if host.target.width == 1 else host.target.width
        work = host.estimates.work(graph.root.operations)
        in_python = host.estimates.work(call_out.op for call_out in host.call_outs)
        scale = _LANE_WORK if host.target.width == 1 else 1
        self._estimate = (16 + work) * scale
        self._own_estimate = (16 + max(work - in_python, 0)) * scale
        self._counted = 0  # the work of a lane in the last run, if that was a long one
        is_bulky = needs.objects is not None or needs.data is not None
        self._most = _BULKY_TILE if is_bulky else _LARGEST_TILE
        self._least = host.offsets.batch if host.call_outs else _SMALLEST_TILE

    def tile_size(self, elements: int, threads: int) -> int:
        if elements <= _FEW and not self._counted:
            return max(elements, 1)
        work = self._counted or (self._estimate if elements >= _MANY else self._own_estimate)
        threads = max(1, min(threads, elements * work // _THREAD_WORK))
        most = min(max(_TILE_WORK // self._estimate, self._least), self._most)
        each = -(-elements // (most * threads))
        if threads > 1:  # so that a thread which is late or slow is left with less
            each = max(each, min(elements * self._counted // (threads * _THREAD_WORK), _SHARES))
        return -(-elements // (each * threads)) if each else 1

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if not (size := tile.size):
            return
        state = _borrow(self._words)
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
        if server.spent or self._counted:
            work = (server.spent + requests.FUEL - int(state[Field.FUEL])) * self._lane_work
            self._counted = work // size if work > 2 * _THREAD_WORK else 0
        _spare_states.append(state)
