"""One call on arrays: programs run what they can, and what they leave is replayed or masked."""

import math
import weakref
from collections import Counter
from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any

import numpy as np
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.executable import Job
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.sweep import Sweep
from autograph_runtime.execute.task import fault
from autograph_runtime.execute.tile import Bails
from autograph_runtime.ir import Cause
from autograph_runtime.trace.budget import Budget, OutOfPatience

from autograph.calls import pace, postponement
from autograph.calls.arguments import MISSING, Arguments
from autograph.calls.parameters import Opened, numbers_key
from autograph.calls.replay import MASKABLE, Replayer
from autograph.calls.report import QUICKER, Report, name_of, warn_of_replay
from autograph.calls.traced import Traced
from autograph.calls.traces import TraceCache
from autograph.containers import in_dask_worker

MAY_LOOP = True  # tests turn this off, so that the loop cannot hide a fault of the compiler

DISABLED = Cause("the status is DISABLED")
UNSETTLED = Cause("replayed elements keep changing a value that the function reads")

_MOST_RESTARTS = 4
_COMPILING = 4  # steps of the budget for each operation that is compiled
_WARN_FROM, _WARN_SHARE = 1000, 0.1


class Evaluation:
    """Runs a call, in one block of elements or several. It handles the bails of its own sweeps."""

    traced: Traced | None = None  # the trace in use, and its program
    plan: Plan | None = None
    may_be_warm = False  # whether later calls like this one may go straight to that program
    _progress: Any = None
    _restarts = 0
    _retrace = False
    _left: list[np.ndarray] | None = None  # during a trial, the elements that the program left
    _checking = 0.0  # seconds that it has spent on guards

    def __init__(
        self,
        cache: TraceCache,
        options: Options,
        disabled: bool,
        report: Report | None,
        label: Callable[[int], str] | None,
    ) -> None:
        self._cache, self._options, self._disabled, self._label = cache, options, disabled, label
        self._masking = options.errors == "mask"
        self._fallback = "allow" if disabled else options.fallback
        self._may_loop = MAY_LOOP and self._fallback != "error"
        self._explains = report is not None
        self.report = report or Report(name_of(cache.function))
        self._budget = Budget()
        self._is_counted = False

    def start(self, size: int) -> None:
        self.report.elements += size
        if self._options.progress:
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

    def run(self, arguments: Arguments, results: Results) -> None:
        """Fill `results` for one block."""
        self.arguments, self._results, self._size = arguments, results, arguments.size
        refuses = self._fallback == "error"
        self._replayer = Replayer(self._cache, arguments, results, self._masking, refuses)
        self._replayer.label = self._label
        done = self._loop(0, DISABLED) if self._disabled else 0
        if done < self._size:
            self._cache.open(arguments)
            self._pace = self._cache.pace(self._kind())
            self._pace.next_call()
        while done < self._size:
            done = self._run_from(done)
        if not results.root.pieces:  # no element has shown what the result is like
            if layout := self._cache.preview(arguments, self._masking).executable.layout:
                results.declare(layout, results.root)
        self.report.masked += 0 if results.masked is None else int(results.masked.sum())
        self.report.traces = self._cache.made

    # Choosing between a program and the loop

    def _run_from(self, start: int) -> int:
        """Run one trace for as long as it holds. Return where that ended."""
        if self._restarts > _MOST_RESTARTS:
            return self._loop(start, UNSETTLED)
        if self._may_loop and self._pace.loss and self._takes_loop(self._pace.loss):
            return self._loop_by_choice(start, self._pace.loss)
        watch = pace.Stopwatch()
        if self._restarts:
            self._cache.open(self.arguments)
        traced = None if self._retrace else self._cache.find(self.arguments, self._masking)
        sorting = watch.seconds() / self._size
        if not self._is_counted and (done := self._count(traced, start)) > start:
            return done
        self._retrace = False
        put_off = self._cache.postponement if self._may_loop else None
        if put_off:  # the clock decides, so a program has to give the loop's very bits
            self._options = Options(strict_math=True).over(self._options)
            if traced is None and not put_off.is_over:
                return self._put_off(start, put_off)
        self._budget.patience = (
            postponement.PATIENCE if self._may_loop and not put_off else math.inf
        )
        try:
            traced = traced or self._cache.add(self.arguments, self._masking, self._budget)
        except OutOfPatience:
            self._cache.postponement = postponement.Postponement()
            return start
        self.traced = traced
        if cause := self._hopeless(traced):
            self._retrace = self._would_go_on(cause)
            return start if self._retrace else self._loop(start, cause)
        if traced.replays_dearly:  # the loop may well be quicker, so it must be able to stand in
            self._options = Options(strict_math=True).over(self._options)
        context = get_global_context()
        try:
            if (plan := context.compiled(traced.executable, self._options)) is None:
                plan = context.program(traced.executable, self._options)
                self._budget.spent += _COMPILING * len(plan.graph.operations)
                self._cache.restlessness.seconds = watch.seconds()
        except Exception as error:
            return self._loop(start, fault(error))
        self.plan = plan
        self.report.ran_on(plan)
        if self._may_loop and not self._pace.wins and not self._pace.loss:
            self._pace.wins = not pace.may_lose(plan)
            if not self._pace.wins:
                return self._trial(start, sorting)
        self.may_be_warm = not (self._may_loop and self._pace.loss)
        return self._sweep(start, self._size)

    def _kind(self) -> Hashable:
        """Equal for calls that are about as quick. It does not look at the elements."""
        options, size = self._options, min(self._size, pace.TRIAL).bit_length() // 2
        return size, options.engine, options.strict_math, self._masking, self.arguments.outline()

    def _count(self, traced: Traced | None, start: int) -> int:
        """Count this call towards restlessness. If that rules tracing out, loop for a while."""
        restlessness, self._is_counted = self._cache.restlessness, True
        if traced is not None or not self._may_loop:
            restlessness.streak = 0
            return start
        if not restlessness.missed(self._cache.changing(self.arguments, self._masking)):
            return start
        # From here on the clock decides, so a program has to give the loop's very bits.
        self._options = Options(strict_math=True).over(self._options)
        cause, step, watch = restlessness.cause(), 16, pace.Stopwatch()
        while start < self._size:
            if (
                watch.seconds() * (self._size - start) > restlessness.seconds * max(start, 1)
                and start
            ):
                self.report.remarks[f"It was traced again: {cause.reason.partition(',')[0]}."] = (
                    None
                )
                return start
            stop = min(start + step, self._size)
            self.report.looped += self._loop(start, cause, stop) and stop - start
            start, step = stop, step * 16
        return start

    def _put_off(self, start: int, put_off: postponement.Postponement) -> int:
        """Loop until the elements that are left would repay tracing a large function."""
        step = 16
        while start < self._size and not put_off.is_over:
            watch, stop = pace.Stopwatch(), min(start + step, self._size)
            self._loop(start, postponement.CAUSE, stop)
            self.report.looped += stop - start
            # The first elements are slow, until the code is in cache.
            put_off.looped(watch.seconds(), stop - start, self._size - stop if step > 16 else 0)
            start, step = stop, step * 4
        return start

    def _hopeless(self, traced: Traced) -> Cause | None:
        """Why every element replays, if that is known without running a program."""
        if traced.executable.layout is not None or not traced.bails or self._masking:
            return None
        if traced.has_one_exit:
            return traced.bails[0]
        if not self._may_loop or self._explains:
            return None
        return None if any(c.hints - traced.hints for c in traced.bails) else traced.bails[0]

    def _trial(self, start: int, sorting: float) -> int:
        """Run some elements against the clock, and if need be time the loop on a few of them."""
        assert self.plan and self.traced
        plan, traced, known, report = self.plan, self.traced, self._pace, self.report
        before, calls, replaying = (
            report.counts.copy(),
            report.call_counts.total(),
            self._replayer.seconds,
        )
        self._left, self._checking = [], 0.0
        watch, stop = pace.Stopwatch(), min(start + pace.TRIAL, self._size)
        end = self._sweep(start, stop)
        if self._has_seen_enough():
            stop, self._restarts = end, self._restarts - 1
        seconds, count = watch.seconds() + sorting * (stop - start), stop - start
        left, self._left = self._left, None
        replays = report.counts - before
        plain = not replays and report.call_counts.total() == calls
        if end < stop or self._retrace or not self._trace_holds():
            return end
        if plain and pace.calls_on_arrays(plan):
            known.wins = True
        elif known.is_in_doubt(seconds, count, compiled=plain and plan.engine != "numpy"):
            finished = np.setdiff1d(np.arange(start, stop), np.concatenate([[-1], *left]))
            sample = finished[:: max(len(finished) // pace.SAMPLE, 1)].astype(np.intp)
            each = self._replayer.time_each(sample, seconds / 8) if len(sample) else 0.0
            loop = each * len(finished) + self._replayer.seconds - replaying
            known.traced = weakref.ref(traced)
            known.compare(seconds, max(loop, 1e-9), {c: n / count for c, n in replays.items()})
        self.may_be_warm = known.wins
        return end

    def _takes_loop(self, loss: pace.Loss) -> bool:
        traced = self._pace.traced()
        if traced is None or not traced.guards.may_hold():
            self._pace.loss = None
            return False
        if self._explains and loss.replays:  # the causes of replay are what is worth knowing
            self.report.remarks[f"Other calls are a plain loop, since {loss.reason}."] = None
            return False
        return True

    def _loop_by_choice(self, start: int, loss: pace.Loss) -> int:
        counts, before = self.report.counts, self.report.replayed
        cause = Cause(f"{QUICKER}: {loss.reason}")
        self._loop(start, cause)
        count = self.report.replayed - before
        replays = Counter({c: int(share * count) for c, share in loss.replays.items()})
        counts.update(replays)
        counts[cause] -= replays.total()
        self.report.looped += count - replays.total()
        if (traced := self._pace.traced()) and traced.executable.layout and traced.is_complete:
            self._results.widen(traced.executable.layout, self._results.root)
        return self._size

    # Running

    def _sweep(self, start: int, stop: int) -> int:
        assert self.traced and self.plan
        self._outside = self.traced.guards.inputs()
        job = Job(self.traced.executable, self.plan, self.arguments, self._results, self._outside)
        threads = self._options.threads or (1 if in_dask_worker() else None)
        sweep = Sweep(job, self, get_global_context(), threads, MASKABLE if self._masking else ())
        end = sweep.run(start, stop)
        self.report.call_counts.update(sweep.calls)
        return end

    def _loop(self, start: int, cause: Cause, stop: int | None = None) -> int:
        stop = self._size if stop is None else stop
        self.traced = self.plan = None
        for end, count in self._replayer.loop(start, stop, cause):
            self.report.counts[cause] += count
            self.reached(end)
        return stop

    def settle(self, bails: Bails) -> int | None:
        hinted = [int(at.min()) for at, cause in bails if self._would_go_on(cause)]
        end = min(hinted, default=self._size)
        if pending := [(at, cause) for at, cause in bails if not self._is_masked(cause)]:
            if (
                outdated := self._replayer.replay(pending, end, self._holds_after_replay)
            ) is not None:
                end, self._restarts = outdated, self._restarts + 1
        self._retrace = end in hinted
        for at, cause in bails:
            at = at if end == self._size else at[at < end]
            if self._left is not None:
                self._left.append(at)
            if self._is_masked(cause):
                self._results.mask(at)
            elif len(at):
                self.report.counts[cause] += len(at)
        return end if end < self._size else None

    def reached(self, position: int) -> None:
        self._replayer.keep()
        if self._progress is not None:
            self._progress.update(self.arguments.first + position - self._progress.n)

    def _holds_after_replay(self) -> bool:
        assert self.traced
        began = perf_counter()
        holds = not self.traced.guards.reads_elements and self._trace_holds()
        if holds and self.traced.guards.are_costly:
            self._checking += perf_counter() - began
        return holds and not self._has_seen_enough()

    def _has_seen_enough(self) -> bool:
        return self._left is not None and self._checking > pace.MOST_CHECKING

    def _trace_holds(self) -> bool:
        assert self.traced
        guards, before = self.traced.guards, self._outside
        if not guards.hold() or (before and numbers_key(guards.inputs()) != numbers_key(before)):
            return False
        for column in self.arguments.columns:
            if type(column) is Opened and not column.is_unchanged():
                return False
        return True

    def _would_go_on(self, cause: Cause) -> bool:
        """Whether a new trace would carry on where this one stopped, and can be afforded."""
        traced, budget = self.traced, self._budget
        if not (traced and cause.hints - traced.hints):
            return False
        affordable = not self._may_loop or budget.spent < budget.limit / 2
        return affordable and self._cache.learn(cause.hints)

    def _is_masked(self, cause: Cause) -> bool:
        if self._masking and cause.exception:
            return issubclass(cause.exception, MASKABLE)
        return cause is MISSING
