"""Runs elements through the original function, in order, on the calling thread."""

import ast
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import cycle, islice
from time import perf_counter
from typing import Any, cast

import numpy as np
from autograph_runtime.errors import FallbackError
from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.elements import Where, count
from autograph_runtime.execute.notes import element_note
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.slots import Span
from autograph_runtime.execute.tile import Bails
from autograph_runtime.ir import Cause

from autograph.calls import pace
from autograph.calls.arguments import Arguments
from autograph.calls.notes import assert_note
from autograph.calls.report import describe
from autograph.calls.traces import TraceCache
from autograph.staging.derivatives.jacobians import NeedsReplay
from autograph.staging.stage import CALLEE

MASKABLE = (ArithmeticError, ValueError, LookupError, AssertionError)

_FAILED = object()  # stands for the result of an element that is masked because it raised
_BATCH = 1 << 12  # elements that are turned into Python objects at a time
_MOVED = 1 << 9  # and that show what that costs, and storing their results

Function = Callable[..., Any]
Check = Callable[[], bool]
Loop = Callable[..., None]  # given a function, its rows, and a list for the `values`


class Replayer:
    """With `refuses`, an element may replay only in order to raise."""

    label: Callable[[int], str] | None = None  # names a position in the caller's container

    def __init__(
        self,
        cache: TraceCache,
        arguments: Arguments,
        results: Results,
        masking: bool,
        refuses: bool,
    ) -> None:
        self._cache, self._arguments, self._results = cache, arguments, results
        self._masking, self._refuses = masking, refuses
        self._function, self._columns = cache.function, arguments.columns[:]
        keywords = arguments.keywords
        if keywords[-1:] == (CALLEE,):
            self._function, keywords = cast(Same, self._columns.pop()).value, keywords[:-1]
        self._loop = _loop_for(len(self._columns), keywords)
        self.seconds = 0.0  # that a loop would have spent on the elements that were replayed
        # Kept aside until no engine can write over them.
        self._done: list[tuple[Where, list[Any]]] = []

    def loop(self, start: int, stop: int, cause: Cause) -> Iterator[tuple[int, int]]:
        """Replay a run of elements. After each batch, give its end and how many were not gaps."""
        for first in range(start, stop, _BATCH):
            where: Where = (run := slice(first, min(first + _BATCH, stop)))
            if masks := [mask for mask, _ in self._arguments.withheld(run)]:
                gaps = np.logical_or.reduce(masks)
                self._results.mask(gaps.nonzero()[0] + first)
                where = (~gaps).nonzero()[0] + first
            if count(where):
                self._batch(where, lambda position: cause, None)
            yield run.stop, count(where)

    def replay(
        self, bails: Bails, end: int, check_for: Callable[[np.ndarray], Check | None]
    ) -> int | None:
        """Replay those before `end`. If one outdates the trace, return the position after it.

        `check_for` gives what finds that out, for a batch of positions.
        """

        def cause_at(position: int) -> Cause:
            return next(cause for at, cause in bails if position in at)

        positions = np.concatenate([at for at, _ in bails])
        positions.sort(kind="stable")  # which is quick on runs that are in order already
        positions = positions[: positions.searchsorted(end)]
        for first in range(0, len(positions), _BATCH):
            batch = positions[first : first + _BATCH]
            if not self._batch(batch, cause_at, check_for(batch)):
                return int(self._done[-1][0][-1]) + 1  # type: ignore[index]
        return None

    def keep(self) -> None:
        """Store the results so far."""
        results = self._results
        for where, values in self._done:
            if self._masking and any(failed := [value is _FAILED for value in values]):
                results.mask(np.r_[where][failed])
                where = np.r_[where][np.logical_not(failed)]
                values = [value for value in values if value is not _FAILED]
            if values:
                span = Span(where.start, where.stop) if isinstance(where, slice) else Span.of(where)
                results.keep(results.take(values, results.root, span))
        self._done = []

    def time_each(self, positions: np.ndarray, patience: float) -> float:
        """What the loop spends on one element. A program must have finished these: so they have
        no effects."""
        values, rows = list[Any](), list(self._rows(positions))
        calling = pace.time_each(partial(self._loop, self._function, values=values), rows, patience)
        first = int(positions[0])
        span = min(int(positions[-1]) + 1 - first, _MOVED)
        fetching = pace.time_more(lambda n: deque(self._rows(slice(first, first + n)), 0), span)
        return calling + fetching + pace.time_more(partial(self._store_aside, values), _MOVED)

    def _store_aside(self, values: list[Any], size: int) -> None:
        results = self._results.blank(size)
        results.take(list(islice(cycle(values), size)), results.root, Span(0, size))

    def _batch(self, where: Where, cause_at: Callable[[int], Cause], holds: Check | None) -> bool:
        """`holds` is asked after each run of consecutive elements whether to go on."""
        function, values = self._function, list[Any]()
        if self._masking:
            function = _masking(function)
        if self._refuses:
            function = _refusing(function, lambda: cause_at(_position(where, len(values))))
        lengths, taken = [count(where)], where
        if not isinstance(where, slice):
            ends = (np.diff(where, append=-1) != 1).nonzero()[0]
            lengths = np.diff(ends, prepend=-1).tolist() if holds else lengths
            taken = slice(int(where[0]), int(where[-1]) + 1) if len(ends) == 1 else where
        began = perf_counter()
        rows = self._rows(taken)
        self.seconds += perf_counter() - began
        try:
            held = self._call_each(function, rows, lengths, values, holds)
        except Exception as error:
            if len(values) < count(where):
                error.add_note(self._note(error, _position(where, len(values))))
            raise
        self._done.append((where if isinstance(where, slice) else where[: len(values)], values))
        return held

    def _call_each(
        self,
        function: Function,
        rows: Iterator[Any],
        lengths: Sequence[int],
        values: list[Any],
        holds: Check | None,
    ) -> bool:
        for length in lengths:
            began = perf_counter()
            self._loop(function, islice(rows, length) if len(lengths) > 1 else rows, values)
            self.seconds += perf_counter() - began
            if holds and not holds():
                return False
        return True

    def _rows(self, where: Where) -> Iterator[Any]:
        columns = [column.items(where) for column in self._columns]
        if len(columns) < 2:
            return iter(columns[0] if columns else [()] * count(where))
        return zip(*columns, strict=True)

    def _note(self, error: Exception, position: int) -> str:
        arguments = self._arguments
        values = [column.shown(position) for column in self._columns]
        named = zip(self._cache.names(arguments), values, strict=False)
        position += arguments.first
        label = self.label(position) if self.label else ""
        note = element_note(position, arguments.shape, named, label)
        if isinstance(error, AssertionError):
            note = f"{note}\n{assert_note(error.__traceback__)}".rstrip()
        return note


@lru_cache(256)
def _loop_for(size: int, keywords: tuple[str, ...]) -> Loop:
    """The loop that a person would write for rows of so many values, the last ones by keyword.

    A call with * or ** would cost twice as much, and `map` would take the function's own
    StopIteration for the end.
    """
    names = ", ".join(f"a{at}" for at in range(size))
    body = f"for ({names}) in rows: values.append(function({names}))"
    tree: Any = ast.parse(f"def loop(function, rows, values):\n {body}")
    call = tree.body[0].body[0].body[0].value.args[0]
    call.keywords = [ast.keyword(name, call.args.pop(size - len(keywords))) for name in keywords]
    defined: dict[str, Loop] = {}
    exec(compile(ast.fix_missing_locations(tree), "<replay>", "exec"), globals(), defined)
    return defined["loop"]


def _position(where: Where, index: int) -> int:
    return where.start + index if isinstance(where, slice) else int(where[index])


def _masking(function: Function) -> Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except MASKABLE:
            return _FAILED

    return call


def _refusing(function: Function, cause: Callable[[], Cause]) -> Function:
    def call(*args: Any, **kwargs: Any) -> Any:
        refusal = 'an element needs replay, but fallback="error"'
        try:
            if function(*args, **kwargs) is _FAILED:
                return _FAILED
        except NeedsReplay as error:
            refusal = str(error)
        raise FallbackError(f"{refusal}\n{describe(cause())}")

    return call


def hide_our_frames(error: Exception) -> None:
    """If `error` came out of a replay, make its traceback start at the user's code."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code is not Replayer._call_each.__code__:
        traceback = traceback.tb_next
    if traceback:
        while traceback and traceback.tb_frame.f_globals is globals():
            traceback = traceback.tb_next
        error.__traceback__ = traceback
