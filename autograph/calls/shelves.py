"""Where a function's traces are kept, and for how long."""

import gc
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from autograph_runtime.execute.keys import borrows, key_of
from autograph_runtime.execute.layout import Fixed, Layout, Varying

from autograph.calls.arguments import Arguments
from autograph.calls.parameters import Opening
from autograph.calls.traced import Traced
from autograph.calls.variables import Variables

MOST_TRACES = 32  # on a shelf
_MOST_CHANGES = 1024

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


class Shelf:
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


class Shelves:
    """One shelf lasts, and the other is lent the caller's objects."""

    def __init__(self) -> None:
        self._own = Shelf()
        self._loans: Callable[[], Shelf | None] = lambda: None

    def opening(self, place: Place) -> Opening | None:
        loans = self._loans()
        return (loans.openings.get(place) if loans else None) or self._own.openings.get(place)

    def keep_opening(self, place: Place, layout: Layout) -> Opening:
        opening = Opening(layout, is_first=self.opening(place) is None)
        shelf = self._loan_shelf() if _borrows([layout]) else self._own
        if loans := self._loans():
            loans.openings.pop(place, None)
        if len(shelf.openings) > MOST_TRACES:
            shelf.openings = {}
        shelf.openings[place] = opening
        return opening

    def of(self, key: Key) -> Shelf:
        borrowed = key not in self._own.traces and _borrows(key.layouts)
        return self._loan_shelf() if borrowed else self._own

    def _loan_shelf(self) -> Shelf:
        """The shelf for traces that hold the caller's objects, which may take no weak reference."""
        if (shelf := self._loans()) is None:
            self._loans = weakref.ref(shelf := keep_until_collected(Shelf()))
        return shelf


def keep_until_collected(holder: T) -> T:
    """Make it garbage on purpose: a cycle in the oldest generation.

    That lasts until the next full collection, and then lets go of the objects that it holds.
    """
    vars(holder)["cycle"] = holder
    if gc.isenabled():
        gc.collect(1)
    return holder


def _borrows(layouts: Sequence[Layout]) -> bool:
    """Whether they hold an object that its owner may expect to be freed."""
    nodes = [node for layout in layouts for node in layout.walk()]
    keys = [node.key for node in nodes if isinstance(node, Fixed)]
    return borrows((*keys, *(key_of(node.type) for node in nodes if isinstance(node, Varying))))
