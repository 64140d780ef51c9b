"""One call on arrays: programs run what they can, and what they leave is replayed or masked."""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.execute.context import Context
from autograph_runtime.execute.executable import Job
from autograph_runtime.execute.keys import key_of
from autograph_runtime.execute.notes import element_note
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.slots import Span
from autograph_runtime.execute.sweep import Sweep
from autograph_runtime.execute.task import fault
from autograph_runtime.execute.tile import Bails, Tile
from autograph_runtime.ir import Cause

from autograph.calls import replay
from autograph.calls.arguments import MISSING, Arguments
from autograph.calls.notes import assert_note
from autograph.calls.report import Report, name_of, warn_of_replay
from autograph.calls.traces import TraceCache, Traced
from autograph.containers import in_dask_worker

DISABLED = Cause("the status is DISABLED")
RESTLESS = Cause("replayed elements keep changing a value that the function reads")

_BATCH = 1 << 13  # elements that are turned into Python objects at a time
_MOST_RESTARTS = 4
_WARN_FROM, _WARN_SHARE = 1000, 0.1


class Evaluation:
    """Fills `results`. It handles the bails of its own sweeps."""

    label: Callable[[int], str] | None = None  # names a position in the caller's container
    report: Report | None = None  # made when the first element replays, if it is not given
    _progress: Any = None
    traced: Traced | None = None  # the trace in use, and its program
    plan: Plan | None = None
    _restarts = 0
    _retrace = False

    def __init__(
        self, cache: TraceCache, arguments: Arguments, options: Options, results: Results
    ) -> None:
        self._cache = cache
        self.arguments = arguments
        self._options = options
        self._results = results
        self._size = arguments.size
        self._masking = options.errors == "mask"
        # Kept aside until no engine can write over them.
        self._replayed: list[tuple[np.ndarray, list[Any]]] = []

    def run(self, context: Context, disabled: bool) -> None:
        self._fallback = "allow" if disabled else self._options.fallback
        if self._options.progress:
            from tqdm.auto import tqdm

            self._progress = tqdm(total=self._size, desc=name_of(self._cache.function), unit="")
        try:
            done = self._replay_from(0, DISABLED) if disabled else 0
            while done < self._size:
                done = self._run_from(done, context)
        finally:
            if self._progress is not None:
                self._progress.close()
        if not self._results.root.pieces:  # no element has shown what the result is like
            layout = self._cache.preview(self.arguments, self._masking).executable.layout
            if layout is not None:
                self._results.declare(layout, self._results.root)
        if self.report and self._fallback == "warn":
            if self._size >= _WARN_FROM and self.report.replayed > _WARN_SHARE * self._size:
                warn_of_replay(self.report)

    def _run_from(self, start: int, context: Context) -> int:
        """Run one trace for as long as it holds. Return where that ended."""
        if self._restarts > _MOST_RESTARTS:
            return self._replay_from(start, RESTLESS)
        traced = self.traced = self._cache.get(self.arguments, self._masking, self._retrace)
        self._retrace = False
        if traced.hopeless and not self._masking:
            if not self._would_go_on(traced.hopeless):
                return self._replay_from(start, traced.hopeless)
            self._retrace = True
            return start
        try:
            program = self.plan = context.program(traced.executable, self._options)
        except Exception as error:
            return self._replay_from(start, fault(error))
        if self.report and program.remark:
            self.report.remarks[program.remark] = None
        self._outside = traced.guards.inputs()
        job = Job(traced.executable, program, self.arguments, self._results, self._outside)
        threads = self._options.threads or (1 if in_dask_worker() else None)
        masked = replay.MASKABLE if self._masking else ()
        return Sweep(job, self, context, threads, masked).run(start, self._size)

    def _replay_from(self, start: int, cause: Cause) -> int:
        self.traced = None
        for first in range(start, self._size, _BATCH):
            stop = min(first + _BATCH, self._size)
            if withheld := self.arguments.withheld(slice(first, stop)):
                tile = Tile(first, stop)
                tile.withhold(withheld)
                tile.fail(cause)
                self.settle(tile.bails)
            else:
                self.settle([(np.arange(first, stop), cause)])
            self.reached(stop)
        return self._size

    def settle(self, bails: Bails) -> int | None:
        hinted = [int(at.min()) for at, cause in bails if self._would_go_on(cause)]
        end = min(hinted, default=self._size)
        pending = [(at, cause) for at, cause in bails if not self._is_masked(cause)]
        if pending:
            positions = np.concatenate([at for at, _ in pending])
            positions.sort(kind="stable")  # which is quick on runs that are in order already
            end = self._replay(positions[: positions.searchsorted(end)], pending) or end
        self._retrace = end in hinted
        for at, cause in bails:
            at = at if end == self._size else at[at < end]
            if self._is_masked(cause):
                self._results.mask(at)
            elif len(at):
                self._report().counts[cause] += len(at)
        return end if end < self._size else None

    def reached(self, position: int) -> None:
        results = self._results
        for positions, values in self._replayed:
            if self._masking:
                failed = np.array([value is replay.FAILED for value in values])
                results.mask(positions[failed])
                positions = positions[~failed]
                values = [value for value in values if value is not replay.FAILED]
            if values:
                results.keep(results.take(values, results.root, Span.of(positions)))
        self._replayed = []
        if self._progress is not None:
            self._progress.update(position - self._progress.n)

    def _replay(self, positions: np.ndarray, bails: Bails) -> int | None:
        """Replay these elements. If one of them outdates the trace, return the position after."""
        function = replay.positional(self._cache.function, self.arguments)
        if self._masking:
            function = replay.masking(function)
        if self._fallback == "error":
            function = replay.refusing(function, lambda: _cause_at(batch[len(values)], bails))
        pause = self._trace_holds if self.traced else None
        for first in range(0, len(positions), _BATCH):
            batch = positions[first : first + _BATCH]
            values: list[Any] = []
            try:
                holds = replay.replay(function, self.arguments, batch, values, pause)
            except Exception as error:
                if len(values) < len(batch):
                    error.add_note(self._note(error, int(batch[len(values)])))
                raise
            self._replayed.append((batch[: len(values)], values))
            if not holds:
                self._restarts += 1
                return int(batch[len(values) - 1]) + 1
        return None

    def _trace_holds(self) -> bool:
        assert self.traced
        guards, before = self.traced.guards, self._outside
        if not guards.hold():
            return False
        return not before or key_of(tuple(guards.inputs())) == key_of(tuple(before))

    def _would_go_on(self, cause: Cause) -> bool:
        """Whether a new trace would carry on where this one stopped."""
        traced = self.traced
        return bool(traced and cause.hints - traced.hints and self._cache.learn(cause.hints))

    def _is_masked(self, cause: Cause) -> bool:
        if self._masking and cause.exception:
            return issubclass(cause.exception, replay.MASKABLE)
        return cause is MISSING

    def _report(self) -> Report:
        if self.report is None:
            self.report = Report(name_of(self._cache.function))
            self.report.elements = self._size
        return self.report

    def _note(self, error: Exception, position: int) -> str:
        arguments = self.arguments
        names = self._cache.names(arguments)
        values = [column.shown(position) for column in arguments.columns]
        label = self.label(position) if self.label else ""
        note = element_note(position, arguments.shape, zip(names, values, strict=True), label)
        if isinstance(error, AssertionError):
            note = f"{note}\n{assert_note(error.__traceback__)}".rstrip()
        return note


def _cause_at(position: int, bails: Bails) -> Cause:
    return next(cause for at, cause in bails if position in at)
