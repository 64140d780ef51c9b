"""Iterables seen as functions of a position, which may be symbolic."""

from collections.abc import Callable, Sequence
from typing import Any

from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.trace import logic, tables
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.arithmetic import unchecked
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import Choice


class Cursor:
    def length(self) -> Any:
        raise NotImplementedError

    def at(self, index: Any) -> Any:
        """The item at a position that exists."""
        raise NotImplementedError

    def has(self, index: Any) -> Any:
        return index < self.length()

    def bound(self) -> int | None:
        """The most items that there can be, if that is static."""
        return size if type(size := self.length()) is int else None

    def rolls(self) -> bool:
        """Whether `at` is cheap for a symbolic position, so that a loop need not be unrolled."""
        return True


class Computed(Cursor):
    def __init__(self, size: Any, at: Callable[[Any], Any], rolls: bool = True) -> None:
        self._size, self._at, self._rolls = size, at, rolls

    def length(self) -> Any:
        return self._size

    def at(self, index: Any) -> Any:
        return self._at(index)

    def rolls(self) -> bool:
        return self._rolls


class Listed(Cursor):
    """Over a tuple or a choice of tuples, read anew at each step as a list's iterator does."""

    def __init__(self, items: Callable[[], Any]) -> None:
        self._items = items

    def _options(self) -> list[tuple[Any, ...]]:
        items = self._items()
        options = [option for _, option in items.cases] if type(items) is Choice else [items]
        return [option for option in options if type(option) is tuple]

    def length(self) -> Any:
        return split(len, self._items())

    def has(self, index: Any) -> Any:
        if type(index) is int and index >= self.bound():
            split(len, self._items())  # lanes whose list was too long to keep have to bail
            return False
        return super().has(index)

    def at(self, index: Any) -> Any:
        def item(items: tuple[Any, ...]) -> Any:
            absent = not items or (type(index) is int and index >= len(items))
            return UNSET if absent else tables.pick(items, index)

        return split(item, self._items())

    def bound(self) -> int:
        return max(map(len, self._options()), default=0)

    def rolls(self) -> bool:
        options = self._options()
        return len(options) == 1 and tables.is_numeric(options[0])


class InStored(Cursor):
    """Over a sequence in memory, whose length is read anew at each step."""

    def __init__(self, sequence: Stored) -> None:
        self._sequence = sequence

    def length(self) -> Any:
        return self._sequence.length()

    def at(self, index: Any) -> Any:
        return self._sequence.at(index)

    def bound(self) -> int | None:
        return None


class Ranged(Cursor):
    def __init__(self, start: Any, stop: Any, step: Any) -> None:
        self._start, self._stop, self._step = start, stop, step
        if all(type(x) is int for x in (start, stop, step)):
            self._size = max(0, -((start - stop) // step))
        elif type(step) is int and abs(step) == 1:
            self._size = _difference(stop, start) if step == 1 else _difference(start, stop)
        else:
            self._size = -((start - stop) // step)

    def length(self) -> Any:
        return cond(self._size > 0, lambda: self._size, lambda: 0)

    def has(self, index: Any) -> Any:
        return index < self._size

    def bound(self) -> int | None:
        return self._size if type(self._size) is int else None

    def at(self, index: Any) -> Any:
        offset = (
            index
            if type(self._step) is int and self._step == 1
            else unchecked("*", index, self._step)
        )
        return (
            offset
            if type(self._start) is int and not self._start
            else unchecked("+", self._start, offset)
        )

    def contains(self, number: Any) -> Any:
        index, rest = (number - self._start) // self._step, (number - self._start) % self._step
        return logic.both(rest == 0, index >= 0, index < self._size)


def _difference(a: Any, b: Any) -> Any:
    return a if type(b) is int and b == 0 else a - b


class Shifted(Cursor):
    def __init__(self, inner: Cursor, first: Any) -> None:
        self._inner, self._first = inner, first

    def length(self) -> Any:
        return _difference(self._inner.length(), self._first)

    def has(self, index: Any) -> Any:
        return self._inner.has(_difference(index, -self._first))

    def at(self, index: Any) -> Any:
        return self._inner.at(_difference(index, -self._first))

    def bound(self) -> int | None:
        return self._inner.bound()

    def rolls(self) -> bool:
        return self._inner.rolls()


class Checked(Shifted):
    """Another cursor, with a check before each step."""

    def __init__(self, inner: Cursor, check: Callable[[], None]) -> None:
        super().__init__(inner, 0)
        self.check = check

    def has(self, index: Any) -> Any:
        self.check()
        return self._inner.has(index)


class Joined(Cursor):
    """`combine(index, *items)` over several cursors in step, as far as the shortest goes."""

    def __init__(self, combine: Callable[..., Any], cursors: Sequence[Cursor]) -> None:
        self._combine, self._cursors = combine, cursors

    def length(self) -> Any:
        shortest, *others = [cursor.length() for cursor in self._cursors]
        for size in others:
            shortest = logic.select(size < shortest, size, shortest)
        return shortest

    def has(self, index: Any) -> Any:
        return logic.both(*(cursor.has(index) for cursor in self._cursors))

    def at(self, index: Any) -> Any:
        return self._combine(index, *(cursor.at(index) for cursor in self._cursors))

    def bound(self) -> int | None:
        return min((n for c in self._cursors if (n := c.bound()) is not None), default=None)

    def rolls(self) -> bool:
        return all(cursor.rolls() for cursor in self._cursors)


class Endless(Computed):
    def __init__(self, at: Callable[[Any], Any]) -> None:
        super().__init__(INT_MAX, at)

    def bound(self) -> int | None:
        return None
