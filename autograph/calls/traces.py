"""The traces of one function, reused for as long as what they assumed still holds."""

import gc
import inspect
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from autograph_runtime.execute.columns import Same
from autograph_runtime.execute.executable import Executable
from autograph_runtime.execute.keys import borrows, key_of
from autograph_runtime.execute.layout import Fixed, Layout, Varying
from autograph_runtime.ir import Cause, opcodes
from autograph_runtime.trace.hints import Specialize
from autograph_runtime.trace.results import hides_a_path

from autograph.calls.arguments import Arguments, split
from autograph.staging import stage as staging
from autograph.status import ControlStatusCtx, Status, control_status_ctx

MOST_TRACES = 32  # on a shelf
_EXITS = (opcodes.Bail, opcodes.Raise, opcodes.Assert)
_MOST_HINTS = 256
_MOST_CHANGES = 1024


class Key(NamedTuple):
    """Equal for calls that can share a trace."""

    mask: bool
    keywords: tuple[str, ...]
    layouts: tuple[Layout, ...]

    @staticmethod
    def of(arguments: Arguments, mask: bool) -> "Key":
        return Key(mask, arguments.keywords, tuple(c.layout for c in arguments.columns))

    def borrows(self) -> bool:
        """Whether it holds an object that its owner may expect to be freed."""
        nodes = [node for layout in self.layouts for node in layout.walk()]
        keys = [node.key for node in nodes if isinstance(node, Fixed)]
        classes = [key_of(node.type) for node in nodes if isinstance(node, Varying)]
        return borrows((*keys, *classes))


class Traced:
    """A trace, ready to run."""

    def __init__(self, trace: staging.Trace, hints: frozenset[Hashable]) -> None:
        self.executable = Executable(trace.graph, trace.layout)
        self.warm: dict[Hashable, Any] = {}  # keeps alive the warm calls that use it
        self.guards = trace.guards
        self.hints = hints
        self.specialized = [(at, key_of(v)) for at, v in trace.specialized.items()]
        self.hopeless: Cause | None = None  # why every element replays, if that is known already
        if trace.layout is None:
            exits = [op for op in trace.graph.operations if op.type in _EXITS]
            if len(exits) == 1 and exits[0].type is opcodes.Bail:
                self.hopeless = exits[0].attrs["cause"]

    def is_complete(self) -> bool:
        """Whether every path was traced to its end."""
        operations = self.executable.graph.operations
        return self.executable.layout is not None and not any(map(hides_a_path, operations))

    def static_hints(self) -> frozenset[Hashable]:
        bails = [op for op in self.executable.graph.operations if op.type is opcodes.Bail]
        hints = {hint for op in bails for hint in op.attrs["cause"].hints}
        return frozenset(hint for hint in hints if type(hint) is Specialize)

    def suits(self, values: Sequence[Any]) -> bool:
        """Whether these uniform inputs are the ones that it was specialised on."""
        for position, key in self.specialized:
            if key_of(values[position]) != key:
                return False
        return True


class _Shelf:
    """Traces by the key of their arguments. Threads may race on it: the worst is a retrace."""

    def __init__(self) -> None:
        self.traces: dict[Hashable, tuple[Traced, ...]] = {}
        self.changes: Counter[Hashable] = Counter()  # how often each guard has failed
        self.cycle: _Shelf | None = None

    def find(self, key: Hashable, values: Sequence[Any]) -> Traced | None:
        for traced in self.traces.get(key, ()):
            if traced.suits(values):
                if traced.guards.hold():
                    return traced
                if len(self.changes) > _MOST_CHANGES:
                    self.changes = Counter()
                self.changes.update(traced.guards.changed())
        return None

    def add(self, key: Hashable, values: Sequence[Any], traced: Traced) -> None:
        traces = self.traces.copy()
        others = [other for other in traces.pop(key, ()) if not other.suits(values)]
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
        self._fields: dict[Hashable, list[tuple[Hashable, ...]]] = {}  # read from each table
        self.warm: dict[Hashable, Callable[[], Any]] = {}
        self._shelf = _Shelf()
        self._loans: Callable[[], _Shelf | None] = lambda: None

    def get(self, arguments: Arguments, mask: bool, fresh: bool = False) -> Traced:
        self._open_tables(arguments)
        key, values, shelf = Key.of(arguments, mask), arguments.uniforms, self._shelf
        if key not in shelf.traces and key.borrows():
            shelf = self._loan_shelf()
        traced = None if fresh else shelf.find(key, values)
        if traced is None:
            traced = self._trace(arguments, self.hints, shelf.volatile(), mask)
            shelf.add(Key.of(arguments, mask), values, traced)
        return traced

    def keep_warm(self, classes: Hashable, traced: Traced, call: Any) -> None:
        """File a warm call under its arguments' classes, for as long as its trace is kept."""
        if len(self.warm) > MOST_TRACES:
            self.warm = {}
        traced.warm[classes], self.warm[classes] = call, weakref.ref(call)

    def preview(self, arguments: Arguments, mask: bool, fresh: bool = False) -> Traced:
        """A trace that has followed the hints which running it would be sure to give.

        With `fresh` it is the caller's own, and shared with no call.
        """
        traced = (
            self._trace(arguments, self.hints, mask=mask) if fresh else self.get(arguments, mask)
        )
        while hints := traced.static_hints() - traced.hints:
            traced = self._trace(arguments, traced.hints | hints, mask=mask)
        return traced

    def _trace(
        self,
        arguments: Arguments,
        hints: frozenset[Hashable],
        volatile: frozenset[Hashable] = frozenset(),
        mask: bool = False,
    ) -> Traced:
        key = Key.of(arguments, mask)
        pairs = zip(self.names(arguments), key.layouts, strict=True)
        args, kwargs = split([*pairs], arguments.keywords)
        with ControlStatusCtx(Status.ENABLED, control_status_ctx().options):
            trace = staging.stage(
                self.function,
                args,
                kwargs,
                arguments.uniforms,
                hints=hints,
                volatile=volatile,
                mask=mask,
            )
        if arguments.tables() and Key.of(arguments, mask) != key:  # it has read new fields
            if len(self._fields) > MOST_TRACES:
                self._fields = {}
            self._fields[_outline(arguments)] = [tuple(t.opened) for t in arguments.tables()]
            return self._trace(arguments, hints, volatile, mask)
        return Traced(trace, hints)

    def _open_tables(self, arguments: Arguments) -> None:
        """Open the fields that earlier traces have read from tables like these."""
        if arguments.tables() and (fields := self._fields.get(_outline(arguments))):
            tables = (table for column in arguments.columns for table in column.tables())
            for table, names in zip(tables, fields, strict=False):
                table.open(names)

    def learn(self, hints: frozenset[Hashable]) -> bool:
        """Use these hints in later traces, unless there are too many."""
        if len(known := self.hints | hints) > _MOST_HINTS:
            return False
        self.hints = known
        return True

    @cached_property
    def parameters(self) -> list[str]:
        """The names of the function's positional parameters."""
        try:
            found = inspect.signature(self.function).parameters.values()
        except (TypeError, ValueError):  # many builtins have no signature
            return []
        return [p.name for p in found if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]

    def names(self, arguments: Arguments) -> list[str]:
        """A distinct name for each argument: its parameter's, where there is one."""
        keywords = arguments.keywords
        count = len(arguments.columns) - len(keywords)
        names = self.parameters[:count] + [f"arg{i}" for i in range(len(self.parameters), count)]
        return [*(f"{name}_" if name in keywords else name for name in names), *keywords]

    def _loan_shelf(self) -> _Shelf:
        """The shelf for traces that hold the caller's objects, which may take no weak reference.

        It is garbage on purpose: a cycle in the oldest generation, which lasts until the next full
        collection and then lets the objects go.
        """
        if (shelf := self._loans()) is None:
            shelf = _Shelf()
            shelf.cycle = shelf
            self._loans = weakref.ref(shelf)
            if gc.isenabled():
                gc.collect(1)
        return shelf


def _outline(arguments: Arguments) -> Hashable:
    """What decides which fields are read, as a rule: their names, and any that is passed."""
    tables = [next(column.tables(), None) for column in arguments.columns]
    names = [c.value for c in arguments.columns if isinstance(c, Same) and type(c.value) is str]
    return *(table is not None and (table.row_type, table.names) for table in tables), *names
