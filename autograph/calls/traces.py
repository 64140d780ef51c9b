"""The traces of one function, reused for as long as what they assumed still holds."""

import gc
import inspect
import math
import operator
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.keys import borrows, key_of
from autograph_runtime.execute.layout import Fixed, Layout, Varying
from autograph_runtime.trace.budget import Budget
from autograph_runtime.trace.hints import PastEffects

from autograph.calls.arguments import Arguments, split
from autograph.calls.pace import Pace
from autograph.calls.parameters import Opened, Opening, open_argument
from autograph.calls.postponement import Postponement
from autograph.calls.restless import Restlessness
from autograph.calls.traced import Traced
from autograph.calls.variables import Variables
from autograph.signatures import signature_of
from autograph.staging import stage as staging
from autograph.status import ControlStatusCtx, Status, control_status_ctx

MOST_TRACES = 32  # on a shelf
_MOST_HINTS = 256
_MOST_CHANGES = 1024
_ATOMS = (type(None), bool, int, float, str, bytes)

Place = tuple[int, type]  # an argument's position and class
T = TypeVar("T")


class Key(NamedTuple):
    """Equal for calls that can share a trace."""

    mask: bool
    keywords: tuple[str, ...]
    layouts: tuple[Layout, ...]

    @staticmethod
    def of(arguments: Arguments, mask: bool) -> "Key":
        return Key(mask, arguments.keywords, tuple(c.layout for c in arguments.columns))


class _Shelf:
    """What is kept from call to call. Threads may race on it: the worst is another trace."""

    def __init__(self) -> None:
        self.traces: dict[Key, tuple[Traced, ...]] = {}
        self.openings: dict[Place, Opening] = {}
        self.changes: Counter[Hashable] = Counter()  # how often each guard has failed
        self.variables = Variables()

    def find(self, key: Key, uniforms: Sequence[Any]) -> Traced | None:
        for traced in self.traces.get(key, ()):
            if traced.suits(uniforms):
                if traced.guards.hold():
                    return traced
                if len(self.changes) > _MOST_CHANGES:
                    self.changes, self.variables = Counter(), Variables()
                self.changes.update(changed := traced.guards.changed())
                for variable in changed & traced.guards.variables.keys():
                    self.variables.note_change(variable, traced.guards.variables[variable])
        return None

    def add(self, key: Key, uniforms: Sequence[Any], traced: Traced) -> None:
        traces = self.traces.copy()
        others = [other for other in traces.pop(key, ()) if not other.suits(uniforms)]
        traces[key] = (traced, *others[: MOST_TRACES - 1])
        while sum(map(len, traces.values())) > MOST_TRACES:
            del traces[next(iter(traces))]
        self.traces = traces

    def volatile(self) -> frozenset[Hashable]:
        return frozenset(key for key, count in list(self.changes.items()) if count > 1)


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
        self._shelf = _Shelf()
        self._loans: Callable[[], _Shelf | None] = lambda: None

    def find(self, arguments: Arguments, mask: bool) -> Traced | None:
        """The trace for these arguments, once they are opened, if there is one."""
        key = Key.of(arguments, mask)
        return self._shelf_for(key).find(key, arguments.uniforms)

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
        traced, variables = trace(), self._shelf_for(Key.of(arguments, mask)).variables
        if traced.flaws(may_replay)[0] and (keys := variables.opened().keys()):
            variables.sealed |= keys
            if (closed := trace()).flaws(may_replay)[0] < traced.flaws(may_replay)[0]:
                traced = closed
            else:
                variables.sealed -= keys
        if any(traced.flaws(may_replay)) and _opened(arguments):
            traced = self._unless_better_closed(traced, arguments, trace, may_replay)
        key = Key.of(arguments, mask)
        self._shelf_for(key).add(key, arguments.uniforms, traced)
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
        if not (earlier := self._shelf_for(key).traces.get(key)):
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
        shelf = self._shelf_for(key)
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
            opening = self._opening(place)
            if (opened := opening and opening.column(value)) is None:
                layout = open_argument(value, opening.layout if opening else None)
                opened = self._keep_opening(place, layout).column(value)
            arguments.columns[at] = opened or Same(value)

    def _open_changed_arrays(self, arguments: Arguments, mask: bool) -> None:
        """An array that was taken for a constant, and has been written to, becomes an input."""
        key = Key.of(arguments, mask)
        if not any(not t.guards.hold() for t in self._shelf_for(key).traces.get(key, ())):
            return
        for at, column in enumerate(arguments.columns):
            if isinstance(column, Opened) and type(value := column.value) is np.ndarray:
                opening = self._keep_opening((at, np.ndarray), open_argument(value, Fixed(None)))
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
            self._keep_opening((at, type(column.value)), Fixed(column.value))
            if replays:
                self._sealed.add((at, type(column.value)))
        return closed

    def _opening(self, place: Place) -> Opening | None:
        loans = self._loans()
        return (loans.openings.get(place) if loans else None) or self._shelf.openings.get(place)

    def _keep_opening(self, place: Place, layout: Layout) -> Opening:
        opening = Opening(layout, is_first=self._opening(place) is None)
        shelf = self._loan_shelf() if _borrows([layout]) else self._shelf
        if loans := self._loans():
            loans.openings.pop(place, None)
        if len(shelf.openings) > MOST_TRACES:
            shelf.openings = {}
        shelf.openings[place] = opening
        return opening

    def _shelf_for(self, key: Key) -> _Shelf:
        borrowed = key not in self._shelf.traces and _borrows(key.layouts)
        return self._loan_shelf() if borrowed else self._shelf

    def _loan_shelf(self) -> _Shelf:
        """The shelf for traces that hold the caller's objects, which may take no weak reference."""
        if (shelf := self._loans()) is None:
            self._loans = weakref.ref(shelf := keep_until_collected(_Shelf()))
        return shelf


def keep_until_collected(holder: T) -> T:
    """Make it garbage on purpose: a cycle in the oldest generation.

    That lasts until the next full collection, and then lets go of the objects that it holds.
    """
    vars(holder)["cycle"] = holder
    if gc.isenabled():
        gc.collect(1)
    return holder


def _argument(name: str) -> str:
    return "the decorated function" if name == staging.CALLEE else f"the argument {name}"


def _borrows(layouts: Sequence[Layout]) -> bool:
    """Whether they hold an object that its owner may expect to be freed."""
    nodes = [node for layout in layouts for node in layout.walk()]
    keys = [node.key for node in nodes if isinstance(node, Fixed)]
    return borrows((*keys, *(key_of(node.type) for node in nodes if isinstance(node, Varying))))


def _opened(arguments: Arguments) -> dict[int, Opened]:
    found = ((at, c) for at, c in enumerate(arguments.columns) if isinstance(c, Opened))
    return {at: column for at, column in found if not isinstance(column.layout, Fixed)}


def _outline(arguments: Arguments) -> Hashable:
    """What decides which fields are read, as a rule: their names, and any that is passed."""
    tables = [next(column.tables(), None) for column in arguments.columns]
    names = [c.value for c in arguments.columns if isinstance(c, Same) and type(c.value) is str]
    return *(table is not None and (table.row_type, table.names) for table in tables), *names
