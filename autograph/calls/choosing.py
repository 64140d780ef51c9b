"""Chooses between a program and the plain loop, for each stretch of a call's elements.

    The loop runs if                                 as is found out by
    every element would replay                       the trace
    replays keep outdating the trace                 counting restarts
    every call needs a new trace                     `Restlessness`
    the function is large, and the elements are few  `Postponement`
    the program is slower                            `Pace`

Wherever the clock has a say, programs run under `strict_math`, and so give the loop's very bits.
"""

import math
import weakref
from collections import Counter
from collections.abc import Callable, Hashable

import numpy as np
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.task import fault
from autograph_runtime.ir import Cause
from autograph_runtime.trace.budget import OutOfPatience

from autograph.calls import pace, postponement
from autograph.calls.arguments import Arguments
from autograph.calls.evaluation import Evaluation
from autograph.calls.report import QUICKER
from autograph.calls.traced import Traced
from autograph.calls.warm import Warmth

DISABLED = Cause("the status is DISABLED")
UNSETTLED = Cause("replayed elements keep changing a value that the function reads")

_MOST_RESTARTS = 4
_COMPILING = 4  # steps of the budget for each operation that is compiled
_FIRST_STEP = 16  # elements, which are slow until the code is in cache
_EXACT = Options(strict_math=True)

# Given the seconds that some elements took in the loop, their number, and how many are left.
IsTimeToTrace = Callable[[float, int, int], bool]


class Chooser:
    """Takes an evaluation through its elements. Methods with a `start` say where they ended."""

    _proven: tuple[Traced, Plan] | None = None  # what the last stretch ran on, if that is quicker

    def __init__(self, evaluation: Evaluation, disabled: bool, explains: bool) -> None:
        self._evaluation, self._disabled, self._explains = evaluation, disabled, explains
        self._cache, self._report = evaluation.cache, evaluation.report
        self._may_loop, self._masking = evaluation.may_loop, evaluation.masking
        self._is_counted = False

    @property
    def warm(self) -> Warmth | None:
        """What later calls like this one may go straight to."""
        evaluation = self._evaluation
        if self._proven is None or evaluation.seconds_each == math.inf:
            return None
        return Warmth(*self._proven, evaluation.options, evaluation.seconds_each)

    def run(self, arguments: Arguments, results: Results) -> None:
        """Fill `results` for one block."""
        self.arguments, self._size = arguments, arguments.size
        self._evaluation.begin(arguments, results)
        done = self._loop(0, DISABLED) if self._disabled else 0
        if done < self._size:
            self._cache.open(arguments)
            self._pace = self._cache.pace(self._kind())
            self._pace.next_call(self._size)
        while done < self._size:
            self._proven = None
            done = self._run_from(done)
        self._evaluation.end()

    def _kind(self) -> Hashable:
        """Equal for calls that are about as quick. It does not look at the elements."""
        options, size = self._evaluation.options, min(self._size, pace.TRIAL).bit_length() // 2
        return size, options.engine, options.strict_math, self._masking, self.arguments.outline()

    def _run_from(self, start: int) -> int:
        evaluation = self._evaluation
        if evaluation.restarts > _MOST_RESTARTS:
            self._cache.restlessness.gave_up()
            return self._loop(start, UNSETTLED)
        if self._may_loop and self._pace.loss and self._loss_stands(self._pace.loss):
            return self._loop_after_loss(start, self._pace.loss)
        watch = pace.Stopwatch()
        if evaluation.restarts:
            self._cache.open(self.arguments)
        traced = None if evaluation.retrace else self._cache.find(self.arguments, self._masking)
        finding = watch.seconds() / self._size
        if (done := self._loop_before_tracing(start, is_traced=traced is not None)) > start:
            return done
        if (traced := traced or self._trace()) is None:
            return start
        if cause := self._hopeless(traced):
            self._cache.restlessness.seconds = math.inf  # no such trace repays anything
            evaluation.retrace = evaluation.would_go_on(traced, cause)
            return start if evaluation.retrace else self._loop(start, cause)
        try:
            plan = self._plan(traced, watch)
        except Exception as error:
            return self._loop(start, fault(error))
        if self._may_loop and not self._pace.wins and not self._pace.loss:
            self._pace.wins = not plan.graph.is_exact  # or else the loop could not stand in
            if not self._pace.wins:
                return self._trial(start, traced, plan, finding)
        if not (self._may_loop and self._pace.loss):
            self._proven = traced, plan
        return evaluation.sweep(start, self._size, traced, plan)

    def _loop(self, start: int, cause: Cause) -> int:
        self._evaluation.loop(start, self._size, cause)
        return self._size

    def _be_exact(self) -> None:
        self._evaluation.options = _EXACT.over(self._evaluation.options)

    # Whether to trace

    def _loop_before_tracing(self, start: int, is_traced: bool) -> int:
        restlessness, put_off = self._cache.restlessness, self._cache.postponement
        is_new_call, self._is_counted = not self._is_counted, True
        if is_new_call and (is_traced or not self._may_loop):
            restlessness.settled()
        elif is_new_call and restlessness.missed(
            self._cache.changing(self.arguments, self._masking)
        ):
            self._be_exact()
            done = self._loop_until(start, restlessness.cause(), restlessness.looped)
            if done < self._size:
                self._report.remarks[f"It was traced again: {restlessness.reason}."] = None
            return done
        if put_off and self._may_loop:
            self._be_exact()
            if not is_traced and not put_off.is_over:
                return self._loop_until(start, postponement.CAUSE, put_off.looped)
        return start

    def _loop_until(self, start: int, cause: Cause, is_time_to_trace: IsTimeToTrace) -> int:
        step = _FIRST_STEP
        while start < self._size:
            watch, stop = pace.Stopwatch(), min(start + step, self._size)
            self._report.looped += self._evaluation.loop(start, stop, cause)
            left = self._size - stop if step > _FIRST_STEP else 0
            if is_time_to_trace(watch.seconds(), stop - start, left):
                return stop
            start, step = stop, step * 4
        return start

    def _trace(self) -> Traced | None:
        """None if the function turns out to be so large that tracing is put off."""
        evaluation, cache = self._evaluation, self._cache
        may_put_off = self._may_loop and not cache.postponement
        evaluation.budget.patience = postponement.PATIENCE if may_put_off else math.inf
        evaluation.retrace = False
        try:
            return cache.add(self.arguments, self._masking, evaluation.budget, self._may_loop)
        except OutOfPatience:
            cache.postponement = postponement.Postponement()
            return None

    # Whether to compile

    def _hopeless(self, traced: Traced) -> Cause | None:
        """Why every element replays, if that is known without running a program."""
        if traced.executable.layout is not None or not traced.bails or self._masking:
            return None
        if traced.has_one_exit:
            return traced.bails[0]
        if not self._may_loop or self._explains:
            return None
        return None if any(c.hints - traced.hints for c in traced.bails) else traced.bails[0]

    def _plan(self, traced: Traced, since_tracing: pace.Stopwatch) -> Plan:
        if traced.checks_dearly:
            self._be_exact()
        context, evaluation = get_global_context(), self._evaluation
        if (plan := context.compiled(traced.executable, evaluation.options)) is None:
            plan = context.program(traced.executable, evaluation.options)
            evaluation.budget.spent += _COMPILING * len(plan.graph.operations)
            self._cache.restlessness.seconds = since_tracing.seconds()
        self._report.ran_on(plan)
        return plan

    # Whether the program is quicker

    def _trial(self, start: int, traced: Traced, plan: Plan, finding: float) -> int:
        """Run some elements against the clock. Each also bears `finding` seconds."""
        evaluation, known, report = self._evaluation, self._pace, self._report
        before, calls = report.counts.copy(), report.call_counts.total()
        replaying = evaluation.replayer.seconds
        watch, trial = pace.Stopwatch(), pace.Trial(start, min(start + pace.TRIAL, self._size))
        end = evaluation.sweep(start, trial.stop, traced, plan, trial)
        count = trial.stop - start
        seconds = watch.seconds()
        replaying = (evaluation.replayer.seconds - replaying) * watch.share()
        replays = report.counts - before
        checking = pace.Stopwatch()  # a new trace was not found, but will have to be
        if end < trial.stop or evaluation.retrace or not evaluation.trace_holds():
            return end
        plain = not replays and report.call_counts.total() == calls
        compiled = seconds if plain and plan.engine != "numpy" else 0.0
        seconds += max(finding, checking.seconds() / self._size) * count
        if plain and pace.calls_on_arrays(plan):
            known.wins = True
        elif known.is_in_doubt(seconds, count, compiled):
            if (loop := self._time_loop(trial.finished(), patience=seconds / 8)) is not None:
                known.traced = weakref.ref(traced)
                known.compare(seconds, loop + replaying, {c: n / count for c, n in replays.items()})
        is_safe = plain and plan.is_formula and plan.engine != "numpy"  # on numbers it cannot lose
        if known.wins or (is_safe and not traced.guards.are_costly):
            self._proven = traced, plan
        return end

    def _time_loop(self, positions: np.ndarray, patience: float) -> float | None:
        """The seconds that the loop needs for these elements. None if it is too soon to say."""
        if not len(positions):
            return 0.0
        if len(sample := self._pace.sample(positions)):
            self._pace.loop = self._evaluation.replayer.time_each(sample, patience)
        return None if self._pace.loop is None else self._pace.loop * len(positions)

    def _loss_stands(self, loss: pace.Loss) -> bool:
        traced = self._pace.traced()
        if traced is None or not traced.guards.may_hold():
            self._pace.loss = self._pace.loop = None
            return False
        if self._explains and loss.replays:  # the causes of replay are what is worth knowing
            self._report.remarks[f"Other calls are a plain loop, since {loss.reason}."] = None
            return False
        return True

    def _loop_after_loss(self, start: int, loss: pace.Loss) -> int:
        report, cause = self._report, Cause(f"{QUICKER}: {loss.reason}")
        count = self._evaluation.loop(start, self._size, cause)
        replays = Counter({c: int(share * count) for c, share in loss.replays.items()})
        report.counts.update(replays)
        report.counts[cause] -= replays.total()
        report.looped += count - replays.total()
        if (traced := self._pace.traced()) and traced.executable.layout and traced.is_complete:
            results = self._evaluation.results
            results.widen(traced.executable.layout, results.root)
        return self._size
