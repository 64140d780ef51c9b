"""The traces of one function, reused for as long as what they assumed still holds."""

import inspect
import math
import operator
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.layout import Fixed
from autograph_runtime.trace.budget import Budget
from autograph_runtime.trace.hints import PastEffects

from autograph.calls.arguments import Arguments, split
from autograph.calls.pace import Pace
from autograph.calls.parameters import Opened, open_argument
from autograph.calls.postponement import Postponement
from autograph.calls.restless import Restlessness
from autograph.calls.shelves import MOST_TRACES, Key, Place, Shelves
from autograph.calls.traced import Traced
from autograph.calls.variables import Variables
from autograph.signatures import signature_of
from autograph.staging import stage as staging
from autograph.status import ControlStatusCtx, Status, control_status_ctx

_MOST_HINTS = 256
_ATOMS = (type(None), bool, int, float, str, bytes)


class TraceCache:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.hints: frozenset[Hashable] = frozenset()
        self.made = 0  # traces, in all
        self.restlessness = Restlessness()
        self.postponement: Postponement | None = None  # once a trace has turned out large
        self.warm: dict[Hashable, Callable[[], Any]] = {}
        self._paces: dict[Hashable, Pace] = {}
        self._fields: dict[Hashable, list[tuple[Hashable, ...]]] = {}  # read from each table
        self._sealed: set[Place] = set()  # arguments that trace worse when they are opened
        self._last: Sequence[int] = ()  # the hash of each layout that was traced last
        self._shelves = Shelves()

    def find(self, arguments: Arguments, mask: bool) -> Traced | None:
        """The trace for these arguments, once they are opened, if there is one."""
        key = Key.of(arguments, mask)
        return self._shelves.of(key).find(key, arguments.uniforms)

    def add(
        self,
        arguments: Arguments,
        mask: bool,
        budget: Budget | None = None,
        may_replay: bool = False,
    ) -> Traced:
        """Trace for these arguments, once they are opened. The work is added to `budget`."""
        before = [*arguments.columns]
        self._open_changed_arrays(arguments, mask)
        trace = partial(self._trace, arguments, self.hints, mask, budget)
        traced = trace()
        if traced.flaws(may_replay)[0]:
            variables = self._shelves.of(Key.of(arguments, mask)).variables
            traced = _unless_better_sealed(traced, variables, trace, may_replay)
        if any(traced.flaws(may_replay)) and _opened(arguments):
            traced = self._unless_better_closed(traced, arguments, trace, may_replay)
        key = Key.of(arguments, mask)
        self._shelves.of(key).add(key, arguments.uniforms, traced)
        self._last = [hash(column.layout) for column in before]
        return traced

    def preview(self, arguments: Arguments, mask: bool, fresh: bool = False) -> Traced:
        """A trace that has followed the hints which running it would be sure to give.

        With `fresh` it is the caller's own, and shared with no call.
        """
        if fresh:
            traced = self._trace(arguments, self.hints, mask)
        else:
            self.open(arguments)
            traced = self.find(arguments, mask) or self.add(arguments, mask)
        while hints := traced.static_hints() - traced.hints:
            traced = self._trace(arguments, traced.hints | hints, mask)
        return traced

    def past_effects(self, traced: Traced, arguments: Arguments, mask: bool) -> Traced:
        """A trace like one that holds for these arguments, which leaves out the known effects."""
        return self._trace(arguments, traced.hints | {PastEffects()}, mask)

    def learn(self, hints: frozenset[Hashable]) -> bool:
        """Use these hints in later traces, unless there are too many."""
        if len(known := self.hints | hints) > _MOST_HINTS:
            return False
        self.hints = known
        return True

    def changing(self, arguments: Arguments, mask: bool) -> Iterator[str]:
        """The names of what keeps these arguments from using an earlier trace."""
        key, names = Key.of(arguments, mask), self.names(arguments)
        if not (earlier := self._shelves.of(key).traces.get(key)):
            pairs = zip(names, key.layouts, self._last, strict=False)
            yield from (_argument(name) for name, now, then in pairs if hash(now) != then)
        elif not earlier[0].suits(arguments.uniforms):
            owners = [n for n, c in zip(names, arguments.columns, strict=True) for _ in c.uniforms]
            yield from (_argument(owners[at]) for at in earlier[0].specialized)
        else:
            changed = (name for _, name in earlier[0].guards.changed() if type(name) is str)
            yield from sorted(changed) or ["a table"]

    def pace(self, kind: Hashable) -> Pace:
        if len(self._paces) > MOST_TRACES:
            self._paces = {}
        return self._paces.get(kind) or self._paces.setdefault(kind, Pace())

    def keep_warm(self, classes: Hashable, traced: Traced, call: Any) -> None:
        """File a warm call under its arguments' classes, for as long as its trace is kept."""
        if len(self.warm) > MOST_TRACES:
            self.warm = {}
        traced.warm[classes], self.warm[classes] = call, weakref.ref(call)

    @cached_property
    def signature(self) -> Sequence[inspect.Parameter]:
        try:
            return list(signature_of(self.function).parameters.values())
        except (TypeError, ValueError):  # many builtins have none
            return []

    @cached_property
    def parameters(self) -> list[str]:
        """The names of the function's positional parameters."""
        found = self.signature
        return [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]

    @cached_property
    def takes_out(self) -> bool:
        """Whether the function itself accepts a keyword `out`."""
        named = (p for p in self.signature if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
        return any(p.name == "out" for p in named) or any(
            p.kind is p.VAR_KEYWORD for p in self.signature
        )

    def names(self, arguments: Arguments) -> list[str]:
        """A distinct name for each argument: its parameter's, where there is one."""
        keywords = arguments.keywords
        count = len(arguments.columns) - len(keywords)
        names = self.parameters[:count] + [f"arg{i}" for i in range(len(self.parameters), count)]
        return [*(f"{name}_" if name in keywords else name for name in names), *keywords]

    def _trace(
        self,
        arguments: Arguments,
        hints: frozenset[Hashable],
        mask: bool,
        total: Budget | None = None,
    ) -> Traced:
        key = Key.of(arguments, mask)
        budget = Budget(patience=total.patience if total else math.inf)
        args, kwargs = split([*zip(self.names(arguments), key.layouts, strict=True)], key.keywords)
        shelf = self._shelves.of(key)
        with ControlStatusCtx(Status.ENABLED, control_status_ctx().options):
            trace = staging.stage(
                self.function,
                args,
                kwargs,
                arguments.uniforms,
                hints=hints,
                volatile=shelf.volatile(),
                variables=shelf.variables.opened(),
                mask=mask,
                budget=budget,
            )
        if total:
            total.spent += budget.spent
        if arguments.tables() and Key.of(arguments, mask) != key:  # it has read new fields
            if len(self._fields) > MOST_TRACES:
                self._fields = {}
            self._fields[_outline(arguments)] = [tuple(t.opened) for t in arguments.tables()]
            return self._trace(arguments, hints, mask, total)
        self.made += 1
        return Traced(trace, hints)

    def open(self, arguments: Arguments) -> None:
        """Open plain arguments, and the fields that traces have read from tables like these."""
        if arguments.tables() and (fields := self._fields.get(_outline(arguments))):
            tables = (table for column in arguments.columns for table in column.tables())
            for table, names in zip(tables, fields, strict=False):
                table.open(names)
        for at, column in enumerate(arguments.columns):
            if not isinstance(column, Same) or type(value := column.value) in _ATOMS:
                continue
            if (place := (at, type(value))) in self._sealed:
                continue
            opening = self._shelves.opening(place)
            if (opened := opening and opening.column(value)) is None:
                layout = open_argument(value, opening.layout if opening else None)
                opened = self._shelves.keep_opening(place, layout).column(value)
            arguments.columns[at] = opened or Same(value)

    def _open_changed_arrays(self, arguments: Arguments, mask: bool) -> None:
        """An array that was taken for a constant, and has been written to, becomes an input."""
        key = Key.of(arguments, mask)
        if not any(not t.guards.hold() for t in self._shelves.of(key).traces.get(key, ())):
            return
        for at, column in enumerate(arguments.columns):
            if isinstance(column, Opened) and type(value := column.value) is np.ndarray:
                opening = self._shelves.keep_opening(
                    (at, np.ndarray), open_argument(value, Fixed(None))
                )
                arguments.columns[at] = opening.column(value) or column

    def _unless_better_closed(
        self, traced: Traced, arguments: Arguments, trace: Callable[[], Traced], may_replay: bool
    ) -> Traced:
        """Go back to constants if inputs have made lanes replay, or call Python needlessly."""
        opened = _opened(arguments)
        for at, column in opened.items():
            arguments.columns[at] = Same(column.value)
        closed = trace()
        replays, slower = map(operator.gt, traced.flaws(may_replay), closed.flaws(may_replay))
        if not replays and not (slower and all(c.opening.is_first for c in opened.values())):
            for at, column in opened.items():
                arguments.columns[at] = column
            return traced
        for at, column in opened.items():
            self._shelves.keep_opening((at, type(column.value)), Fixed(column.value))
            if replays:
                self._sealed.add((at, type(column.value)))
        return closed


def _unless_better_sealed(
    traced: Traced, variables: Variables, trace: Callable[[], Traced], may_replay: bool
) -> Traced:
    """Take outside variables for constants again, if opening them has made lanes replay."""
    if keys := {*variables.opened()}:
        variables.sealed |= keys
        if (closed := trace()).flaws(may_replay)[0] < traced.flaws(may_replay)[0]:
            return closed
        variables.sealed -= keys
    return traced


def _argument(name: str) -> str:
    return "the decorated function" if name == staging.CALLEE else f"the argument {name}"


def _opened(arguments: Arguments) -> dict[int, Opened]:
    found = ((at, c) for at, c in enumerate(arguments.columns) if isinstance(c, Opened))
    return {at: column for at, column in found if not isinstance(column.layout, Fixed)}


def _outline(arguments: Arguments) -> Hashable:
    """What decides which fields are read, as a rule: their names, and any that is passed."""
    tables = [next(column.tables(), None) for column in arguments.columns]
    names = [c.value for c in arguments.columns if isinstance(c, Same) and type(c.value) is str]
    return *(table is not None and (table.row_type, table.names) for table in tables), *names
