"""One call on arrays: programs run what they can, and what they leave is replayed or masked."""

import math
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.executable import Job
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.sweep import Sweep
from autograph_runtime.execute.tile import Bails
from autograph_runtime.ir import Cause
from autograph_runtime.trace.budget import Budget

from autograph.calls import rehearsal
from autograph.calls.arguments import MISSING, Arguments
from autograph.calls.pace import Trial
from autograph.calls.parameters import Opened, numbers_key
from autograph.calls.replay import MASKABLE, Check, Replayer
from autograph.calls.report import Report, name_of, warn_of_replay
from autograph.calls.traced import Traced
from autograph.calls.traces import TraceCache
from autograph.containers import in_dask_worker

MAY_LOOP = True  # tests turn this off, so that the loop cannot hide a fault of the compiler

_WARN_FROM, _WARN_SHARE = 1000, 0.1


def threads_for(options: Options) -> int | None:
    """None for as many as there are cores."""
    return options.threads or (1 if in_dask_worker() else None)


class Evaluation:
    """Runs stretches of elements as a `Chooser` says. It handles the bails of its own sweeps."""

    restarts = 0  # how often a replay has outdated the trace
    retrace = False  # whether the last sweep ended for a trace that knows more
    seconds_each = math.inf  # that the last sweep took for an element, if none of them bailed
    _progress: Any = None

    def __init__(
        self,
        cache: TraceCache,
        options: Options,
        allows_replay: bool,
        report: Report | None,
        label: Callable[[int], str] | None,
    ) -> None:
        self.cache, self.options, self._label = cache, options, label
        self.masking = options.errors == "mask"
        self._fallback = "allow" if allows_replay else options.fallback
        self.may_loop = MAY_LOOP and options.fallback != "error"
        self.report = report or Report(name_of(cache.function))
        self.budget = Budget()

    # The whole call

    def open(self, size: int) -> None:
        self.report.elements += size
        if self.options.progress:
            from tqdm.auto import tqdm

            self._progress = tqdm(total=size, desc=self.report.name, unit="")

    def close(self) -> None:
        if self._progress is not None:
            self._progress.close()

    def warn(self) -> None:
        report = self.report
        if self._fallback == "warn" and report.elements >= _WARN_FROM:
            if report.replayed - report.looped > _WARN_SHARE * report.elements:
                warn_of_replay(report)

    # A block of its elements

    def begin(self, arguments: Arguments, results: Results) -> None:
        self._arguments, self.results = arguments, results
        refuses = self._fallback == "error"
        self.replayer = Replayer(self.cache, arguments, results, self.masking, refuses)
        self.replayer.label = self._label

    def end(self) -> None:
        results = self.results
        if not results.root.pieces:  # no element has shown what the result is like
            if layout := self.cache.preview(self._arguments, self.masking).executable.layout:
                results.declare(layout, results.root)
        self.report.masked += 0 if results.masked is None else int(results.masked.sum())
        self.report.traces = self.cache.made

    # A stretch of the block

    def loop(self, start: int, stop: int, cause: Cause) -> int:
        """Return how many elements the function was called for."""
        calls = 0
        for end, count in self.replayer.loop(start, stop, cause):
            calls += count
            self.reached(end)
        self.report.counts[cause] += calls
        return calls

    def sweep(
        self, start: int, stop: int, traced: Traced, plan: Plan, trial: Trial | None = None
    ) -> int:
        """Run a program for as long as its trace holds. Return where that ended."""
        self._traced, self._trial, self._outside = traced, trial, traced.guards.inputs()
        job = Job(traced.executable, plan, self._arguments, self.results, self._outside)
        threads, began, self._has_bails = threads_for(self.options), perf_counter(), False
        sweep = Sweep(job, self, get_global_context(), threads, MASKABLE if self.masking else ())
        end = sweep.run(start, stop)
        seconds = math.inf if self._has_bails else max(perf_counter() - began, 1e-6)
        self.seconds_each = seconds / (stop - start)
        self.report.call_counts.update(sweep.calls)
        return end

    def settle(self, bails: Bails) -> int | None:
        size, trial, self._has_bails = self._arguments.size, self._trial, True
        hinted = [int(at.min()) for at, cause in bails if self.would_go_on(self._traced, cause)]
        end = min(hinted, default=size)
        pending = [(at, cause) for at, cause in bails if not self._is_masked(cause)]
        if pending and (stop := self.replayer.replay(pending, end, self._check_for)) is not None:
            end = stop
            if trial and trial.has_seen_enough:
                trial.stop = stop
            else:
                self.restarts += 1
        self.retrace = end in hinted
        for at, cause in bails:
            at = at if end == size else at[at < end]
            if trial:
                trial.left.append(at)
            if self._is_masked(cause):
                self.results.mask(at)
            elif len(at):
                self.report.counts[cause] += len(at)
        return end if end < size else None

    def reached(self, position: int) -> None:
        self.replayer.keep()
        if self._progress is not None:
            self._progress.update(self._arguments.first + position - self._progress.n)

    def trace_holds(self) -> bool:
        """Whether all is as the last sweep's trace assumed."""
        return self._traced.guards.hold() and self._inputs_hold()

    def would_go_on(self, traced: Traced, cause: Cause) -> bool:
        """Whether a new trace would carry on where this one stopped, and can be afforded."""
        if not cause.hints - traced.hints:
            return False
        affordable = not self.may_loop or self.budget.spent < self.budget.limit / 2
        return affordable and self.cache.learn(cause.hints)

    def _inputs_hold(self) -> bool:
        before = self._outside
        if before and numbers_key(self._traced.guards.inputs()) != numbers_key(before):
            return False
        return all(c.is_unchanged() for c in self._arguments.columns if type(c) is Opened)

    def _check_for(self, positions: np.ndarray) -> Check | None:
        """What tells whether the sweep goes on, after each replay of these elements."""
        traced, arguments = self._traced, self._arguments
        past_effects = partial(self.cache.past_effects, traced, arguments, self.masking)
        if traced.guards.reads_elements or not self.may_loop:
            return self._goes_on
        if not rehearsal.are_harmless(positions, arguments, traced, past_effects):
            return self._goes_on
        has_inputs = self._outside or Opened in map(type, arguments.columns)
        return self._inputs_hold if has_inputs else None  # they could hold what is written

    def _goes_on(self) -> bool:
        """Whether the sweep does, after a replay."""
        guards, began = self._traced.guards, perf_counter()
        if guards.reads_elements or not self.trace_holds():
            return False
        if self._trial and guards.are_costly:
            self._trial.checking += perf_counter() - began
            return not self._trial.has_seen_enough
        return True

    def _is_masked(self, cause: Cause) -> bool:
        if self.masking and cause.exception:
            return issubclass(cause.exception, MASKABLE)
        return cause is MISSING
