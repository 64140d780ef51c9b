"""A compiled graph, as Python calls it."""

import os
from collections import deque
from collections.abc import Sequence
from functools import partial
from time import perf_counter, thread_time
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.engines.native import jit
from autograph_runtime.engines.native.host import Host
from autograph_runtime.engines.native.kernel import write_kernel
from autograph_runtime.engines.native.schedule import Schedule
from autograph_runtime.engines.native.server import Needs, Server
from autograph_runtime.engines.native.state import Field
from autograph_runtime.engines.native.tiers import Tiers
from autograph_runtime.engines.native.workload import FEW, Workload
from autograph_runtime.engines.protocol import Run
from autograph_runtime.ir import Graph, Kind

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
        self._code = Tiers(host.module, host.target, keep=host.constants)
        self._needs = needs = Needs(graph, host)
        self._words = host.offsets.words
        self._tables = [
            (at, Kind.INT if value.kind is Kind.OBJECT else value.kind)
            for at, value in enumerate(graph.inputs)
            if value.op.attrs["mode"] == "table"
        ]
        is_bulky = needs.objects is not None or needs.data is not None
        self._workload = Workload(graph, host, is_bulky)

    def useful_threads(self, elements: int, threads: int) -> int:
        return self._workload.useful_threads(elements, threads)

    def tile_size(self, elements: int, threads: int) -> int:
        return self._workload.tile_size(elements, threads)

    def self_scheduled(self, elements: int, threads: int) -> Run | None:
        least = self._workload.least_claim(elements, threads)
        return partial(self._run_claims, Schedule(threads, least)) if least else None

    def _run_claims(
        self, schedule: Schedule, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile
    ) -> None:
        try:
            self.run(inputs, outputs, tile, schedule)
        except BaseException:
            schedule.cancel()
            raise

    def run(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[np.ndarray],
        tile: Tile,
        schedule: Schedule | None = None,
    ) -> None:
        if not (size := tile.size):
            return
        if (code := self._code).waiting:
            code.optimise_if_hot()
        state = _borrow(self._words)
        # The thread's own time leaves out waits for the GIL, but is dearer to read.
        clock = thread_time if size > FEW else perf_counter
        server = Server(self._needs, state, inputs, tile, clock)
        given, taken = inputs, outputs
        if handles := server.handles:
            given, taken = handles.stand_ins(inputs, outputs)
        if self._tables:
            given = list(given)
            for at, kind in self._tables:
                given[at] = readable(given[at], kind)
        claims = schedule and schedule.join(state)
        began = clock()
        has_given_up = code.entry(state, server.serve, size, claims, *given, *taken)
        seconds = clock() - began
        code.seconds += seconds - server.held
        lanes = int(state[Field.CLAIMED]) if schedule else size
        self._workload.record(lanes, seconds, server.held)
        if self._needs.data is not None and size > FEW:
            self._workload.record_words(size, tile.arena.used - int(state[Field.OWN]))
        if has_given_up:
            server.report()
        if handles:
            handles.fill(outputs, taken)
        _spare_states.append(state)
