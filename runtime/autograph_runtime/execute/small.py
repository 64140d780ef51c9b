"""Runs a brief call with no sweep, on the bet that no element bails and no loop runs long.

Programs have no effects, so a lost bet costs only time: the caller starts again with a sweep.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from operator import itemgetter
from time import monotonic
from typing import Any

import numpy as np

from autograph_runtime.engines import Program, Tile
from autograph_runtime.engines.arena import ArenaOwner
from autograph_runtime.engines.protocol import Run
from autograph_runtime.execute import sweep
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.executable import Executable, InputSource, TileMemory
from autograph_runtime.execute.forms import is_container
from autograph_runtime.execute.layout import Layout, Record, Varying
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.slots import Span
from autograph_runtime.execute.threads import usable_cores, with_callers_settings
from autograph_runtime.execute.tile import POLL_INTERVAL
from autograph_runtime.ir import Cause, Kind, Operation

Reader = Callable[[Sequence[np.ndarray]], Any]

_REST = 8  # calls to sit out after a lost bet
_EXACT = Options(engine="numpy", strict_math=True)  # quick to compile, and on CPython's very paths


class _Lost(BaseException):
    """Unwinds the program."""


class _Bet(ArenaOwner):
    """A tile that gives up where any other would need attention."""

    __slots__ = ("size", "_deadline")

    def __init__(self, size: int) -> None:
        self.size = size
        self._arena = None
        self._deadline = monotonic() + POLL_INTERVAL

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        if len(lanes):
            raise _Lost

    def due(self) -> bool:
        return monotonic() > self._deadline

    def poll(self, first_running: int) -> None:
        raise _Lost

    def hand_on(self, lanes: np.ndarray) -> None:
        raise _Lost

    def before_calls(self) -> None:
        pass

    def count_calls(self, op: Operation, calls: int) -> None:
        pass


class _Shared(Program):
    """A program that has several threads call one self-scheduled `run`."""

    def __init__(self, run: Run, threads: int) -> None:
        self._run, self._others = run, threads - 1

    def tile_size(self, elements: int, threads: int) -> int:
        return elements

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        def work() -> None:
            self._run(inputs, outputs, _Bet(tile.size))

        others, submit = self._others, get_global_context().submit
        helpers = [submit(with_callers_settings(work), others) for _ in range(others)]
        try:
            work()
        finally:
            errors = [helper.exception() for helper in helpers if not helper.cancel()]
        if any(errors):
            raise _Lost


def _in_tiles(plan: Plan, size: int, step: int) -> Run:
    """Self-scheduling for any program: threads take tiles of `step` lanes in turn."""
    waiting = deque([slice(at, min(at + step, size)) for at in range(0, size, step)])

    def run(inputs: Sequence[Any], outputs: Sequence[np.ndarray], whole: Tile) -> None:
        try:
            while where := _take(waiting):
                own, tile = plan.inputs_at(inputs, where), _Bet(where.stop - where.start)
                plan.run(own, [output[where] for output in outputs], tile)
                tile.release()
        finally:
            waiting.clear()  # so that no thread goes on with a bet that is lost

    return run


def _take(waiting: deque[slice]) -> slice | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


class SmallRunner:
    def __init__(self, executable: Executable) -> None:
        self._layout = executable.layout
        self._dtypes = executable.dtypes
        self._read = self._layout and _reader(self._layout, count())
        self._resting = 0

    def program_for(self, plan: Plan, size: int, threads: int | None) -> Program | None:
        """What runs more elements than a small call has."""
        threads = threads or usable_cores()
        if (useful := plan.useful_threads(size, threads)) > 1 and self._read:
            if run := plan.self_scheduled(size, useful):
                return _Shared(run, useful)
        step, threads = sweep.divide(plan, size, threads)
        if size <= min(step, sweep.LARGEST_TILE):
            return plan
        if not self._read:  # only arrays that stand as they are: the others may refer to an arena
            return None
        return _Shared(_in_tiles(plan, size, step), min(threads, -(-size // step)))

    def run(
        self, program: Program, inputs: Sequence[Any], size: int, shape: tuple[int, ...]
    ) -> Any:
        """The call's result, or None if it takes a sweep."""
        if self._resting > 0 or self._layout is None:
            self._resting -= 1
            return None
        outputs = [np.empty(size, dtype) for dtype in self._dtypes]
        try:
            program.run(inputs, outputs, tile := _Bet(size))
        except (_Lost, Exception):  # the sweep meets an engine's fault again, and reports it
            self._resting = _REST
            return None
        if self._read:
            tile.release()
            return self._read(outputs if len(shape) == 1 else [a.reshape(shape) for a in outputs])
        results = Results(size)
        span = Span(0, size)
        results.keep(results.read(self._layout, outputs, results.root, span, TileMemory(tile)))
        tile.release()
        return results.finish(results.root, shape)


def all_finish(
    executable: Executable, source: InputSource, positions: np.ndarray, uniforms: Sequence[Any]
) -> bool:
    """Whether these elements get through the graph, and soon."""
    outputs = [np.empty(len(positions), dtype) for dtype in executable.dtypes]
    tile = _Bet(len(positions))
    try:
        program = get_global_context().program(executable, _EXACT).program
        program.run([*source.inputs(positions, TileMemory(tile)), *uniforms], outputs, tile)
    except (_Lost, Exception):
        return False
    tile.release()
    return True


def _reader(layout: Layout, outputs: Iterator[int]) -> Reader | None:
    """How to get the result, if the outputs are its arrays as they stand."""
    if isinstance(layout, Varying) and Kind.of(layout.type) is not Kind.OBJECT:
        return itemgetter(next(outputs))
    if isinstance(layout, Record) and is_container(layout.form.type):
        parts = [read for part in layout.parts if (read := _reader(part, outputs))]
        if len(parts) == len(layout.parts):
            hold = tuple if layout.form.type is tuple else layout.form.hold
            return lambda arrays: hold([read(arrays) for read in parts])
    return None
