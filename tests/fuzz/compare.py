"""Runs a case in the ways that its plan names, and compares each with CPython."""

import warnings
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import gast
import numpy as np
from autograph_runtime.engines import Engine, registry, scalar
from autograph_runtime.engines.numpy import loop
from autograph_runtime.execute import context, sweep
from autograph_runtime.execute.planner import Plan
from autograph_runtime.ir.check import check_graph
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.transforms.optimize import PIPELINE, optimize
from fuzz.cases import ENGINES
from fuzz.reference import describe, load, log_of, mismatch, observe, rows_of

from autograph import Context, Options, autograph, convert, get_global_context, set_global_context
from autograph.calls import evaluation
from autograph.converter.passes import DUMP
from autograph.converter.passes.module import dump_module

_MASKED = (ArithmeticError, ValueError, LookupError, AssertionError)
_CHECKED = [check_graph, *(step for rewrite in PIPELINE for step in (rewrite, check_graph))]


class Disagreement(AssertionError):
    """`kind` stays the same while a case is made smaller."""

    def __init__(self, way, problem):
        super().__init__(f"{way}: {problem}")
        self.kind = way, problem.partition(":")[0]


def check(case, ran=None):
    """Raise `Disagreement`, or return the reasons why elements that do not raise were replayed.

    The engines that it was compiled for are added to the set `ran`.
    """
    plan, function = case.plan, load(case.source)
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", SyntaxWarning)
        trial = _Trial(case, function, set() if ran is None else ran)
        vectorized = autograph(function)
        replays = trial.vectorized(plan.engine, vectorized)
        match plan.variant:
            case "converted":
                trial.eager("converted", convert(function))
            case "dumped":
                trial.eager("dumped", _dumped(case.source))
            case "redumped":
                trial.vectorized("redumped", autograph(_dumped(case.source)))
            case "unoptimised":
                trial.vectorized("unoptimised", vectorized, passes=[check_graph])
            case "checked":
                trial.vectorized("checked", vectorized, passes=_CHECKED)
            case "scalar":
                trial.vectorized("scalar", vectorized, engine="scalar")
            case "masked":
                trial.masked(vectorized)
        if change := function.__globals__.get("change"):
            trial.after(change, vectorized)
    return replays


@deep_recursion
def _dumped(source):
    return load(dump_module(gast.parse(source), DUMP), "<dump>")


class _Trial:
    def __init__(self, case, function, ran):
        self.case, self.plan, self.ran = case, case.plan, ran
        self.rows = rows_of(case.arguments)
        self.expected = [observe(function, row, log_of(function)) for row in self.rows]
        self.everything = list(range(len(self.rows)))

    def eager(self, way, function):
        for row, expected in zip(self.rows, self.expected, strict=True):
            got = observe(function, row, log_of(function))
            if str(got) != str(expected):
                raise Disagreement(way, f"outcome: f{row} {got}, but in CPython it {expected}")

    def vectorized(self, way, function, **settings):
        raising = [i for i in self.everything if self.expected[i].error]
        clean = [i for i in self.everything if i not in raising] * self.plan.copies
        with self._configured(**settings):
            if clean:
                self._call(way, function, clean)
            if raising:
                self._call(way, function, self.everything * self.plan.copies)
            for row in raising[1:4]:  # which the first has hidden
                self._call(way, function, [*clean, row, *clean[:3]])
            if not clean:
                return set()
            report = function.explain(*self._arguments(clean))
            self._call(way, function, clean[::-1])  # a warm call takes another path
        return self._reasons(way, report)

    def masked(self, function):
        errors = [outcome.error for outcome in self.expected]
        maskable = [i for i, e in enumerate(errors) if e is None or isinstance(e, _MASKED)]
        with self._configured(errors="mask"):
            if len(maskable) < len(errors):
                self._call("masked", function, self.everything, _MASKED)
            if maskable:
                self._call("masked", function, maskable * self.plan.copies, _MASKED)
                self._reasons("masked", function.explain(*self._arguments(maskable)))

    def after(self, change, function):
        """Change what the function reads, between two calls that share a context."""
        with self._configured():
            self._call("before a change", function, self.everything)
            change()
            changed = _Trial(self.case, function.__wrapped__, self.ran)
            clean = [i for i in self.everything if not changed.expected[i].error]
            for rows in filter(None, [clean * self.plan.copies, self.everything]):
                changed._call("after a change", function, rows)

    def _reasons(self, way, report):
        for line in report.causes:
            if line.internal:
                raise Disagreement(way, f"internal {line.reason}")
        return {line.reason for line in report.causes}

    def _arguments(self, rows):
        return [a[rows] if isinstance(a, np.ndarray) else a for a in self.case.arguments]

    def _call(self, way, function, rows, masked=()):
        arguments = self._arguments(rows)
        got = observe(function, arguments, log_of(function.__wrapped__))
        problem = _problem(got, [self.expected[row] for row in rows], masked)
        if repr(rows_of(arguments)[:50]) != repr([self.rows[row] for row in rows[:50]]):
            problem = "inputs: they were changed"
        if problem:
            raise Disagreement(way, problem) from got.error

    @contextmanager
    def _configured(self, passes=PIPELINE, engine=None, errors="raise"):
        """A new context, which compiles the function's traces afresh."""
        plan, before = self.plan, get_global_context()
        options = Options(
            fallback="allow", threads=plan.threads, strict_math=plan.strict_math, errors=errors
        )
        make_plan = partial(self._compile, engine or plan.engine, passes)
        with ExitStack() as stack:
            stack.callback(set_global_context, before)
            stack.enter_context(patch.object(context, "make_plan", make_plan))
            stack.enter_context(patch.object(evaluation, "MAY_LOOP", False))
            if engine == "scalar":
                registry.register(Engine("scalar", scalar.ScalarProgram))
                stack.callback(registry.unregister, "scalar")
            stack.enter_context(patch.object(sweep, "_forced_tile_size", plan.tile))
            if plan.packing:
                stack.enter_context(patch.multiple(loop, _PACK_ARRAY=0.0, _PACK_ITEM=0.0))
            if plan.width:
                stack.enter_context(
                    patch("autograph_runtime.engines.native.jit._forced_width", plan.width)
                )
            set_global_context(Context(options))
            yield

    def _compile(self, engine, passes, graph, _, strict_math):
        def optimised(keep_subgraphs=False):
            check_graph(made := optimize(graph, strict_math, passes, keep_subgraphs))
            return made

        plan = Plan(optimised(registry.find(engine).takes_subgraphs), engine, optimised)
        assert plan.engine == engine or engine not in ENGINES, plan.remark
        self.ran.add(plan.engine)
        return plan


def _problem(got, outcomes, masked):
    """How a call differs from a loop with these outcomes, or None."""
    stops = (i for i, o in enumerate(outcomes) if o.error and not isinstance(o.error, masked))
    first = next(stops, None)
    if first is None and got.error:
        return f"exception: got {describe(got.error)}, expected none"
    if first is not None:
        outcomes, wanted = outcomes[: first + 1], describe(outcomes[first].error)
        if not got.error or describe(got.error) != wanted:
            return f"no exception: the call {got}, but element {first} raises {wanted}"
        if f"element {first}:" not in "".join(getattr(got.error, "__notes__", ())):
            return f"element: {first} raises first, but the notes are {got.error.__notes__}"
    effects = [effect for outcome in outcomes for effect in outcome.effects]
    if repr(got.effects) != repr(effects):
        return f"effects: got {got.effects}, expected {effects}"
    if first is not None:
        return None
    kept = np.array([outcome.error is None for outcome in outcomes])
    if masked and any((np.ma.getmaskarray(a) == kept).any() for a in _arrays(got.value)):
        return f"mask: got {got.value!r}, expected {~kept}"
    values = [outcome.value for outcome in outcomes if outcome.error is None]
    return mismatch(got.value, values, kept) if values else None


def _arrays(result):
    if isinstance(result, np.ndarray):
        return [result]
    parts = result.values() if isinstance(result, dict) else result
    return [array for part in parts for array in _arrays(part)]
