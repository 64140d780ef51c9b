"""Tuples, and what lists share with them. A tuple holds symbolic items as they are."""

from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import exceptions, logic, tables
from autograph_runtime.trace.branches import ladder, split
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import Mutable, Symbol, type_of

from autograph.staging import containers, cursors, items, iteration, operators, sequences, sites
from autograph.staging.containers import Items
from autograph.staging.protocol import Overloads, StagedType, by_cases

FEW_ITEMS = 8  # that are worth choosing among, under an index that varies
_MOST_REPEATED = 1_000  # items in variables


def index(owner: Any, item: Any, /) -> Any:
    def among(found: Items, item: Any) -> Any:
        if operators.can_look_up(found, item):
            position = tables.position_of(found, item)
            exceptions.throw_where(position < 0, ValueError)
            return position
        arms = [(partial(operators.matches, x, item), partial(int, i)) for i, x in enumerate(found)]
        return ladder(arms, lambda: exceptions.throw(exceptions.opaque(ValueError)))

    return split(among, containers.contents(owner), item)


def count(owner: Any, item: Any, /) -> Any:
    return split(
        lambda found: sum(operators.matches(x, item) for x in found), containers.contents(owner)
    )


class Sequences(StagedType):
    subclasses = True

    def make(self, items: Any) -> Any:
        """A new sequence, from a tuple or a choice of tuples."""
        return items

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        a, b = (issubclass(type_of(x), self.classes) for x in (left, right))
        if issubclass(type_of(right if a else left), np.ndarray) or Stored in map(
            type, (left, right)
        ):
            return NotImplemented
        if symbol == "*" and a != b:
            sequence, times = (left, right) if a else (right, left)
            return self.repeated(sequence, times) if is_count(times) else NotImplemented
        if not (a and b and (symbol == "+" or symbol in COMPARISONS)):
            return NotImplemented
        operands = map(containers.contents, (left, right))
        if symbol == "+":
            return self.make(split(tuple.__add__, *operands))
        return split(partial(lexicographic, symbol), *operands)

    def repeated(self, sequence: Any, times: Any) -> Any:
        found, cls = containers.contents(sequence), self.classes[0]
        if type(times) is Symbol or type(found) is not tuple or len(found) * times > _MOST_REPEATED:
            return sequences.repeated(cls, sequence, times)
        return self.make(found * sequences.machine_int(times, "a count"))

    def length(self, sequence: Any) -> Any:
        return len(sequence) if isinstance(sequence, tuple) else containers.size(sequence)

    def cursor(self, sequence: Any) -> Any:
        if type(sequence) is Mutable:
            return sites.cursor(sequence)
        return cursors.Listed(partial(containers.contents, sequence))

    def contains(self, sequence: Any, item: Any) -> Any:
        found = containers.contents(sequence)
        if type(found) is tuple and operators.can_look_up(found, item):
            return tables.position_of(found, item) >= 0
        return operators.search(found, item)

    def get_item(self, sequence: Any, key: Any) -> Any:
        if type(sequence) is tuple and type(key) is int and -len(sequence) <= key < len(sequence):
            return sequence[key]
        if type_of(key) is slice and not static_slice(key):
            sites.move(sequence, needed=False)
            return sequences.sliced(sequences.stored(sequence), key, self.classes[0])
        found = containers.contents(sequence)
        if type(key) is Symbol and is_long(found) and not tables.is_tabular(found):
            sites.move(sequence, needed=False)
        found = split(partial(item_at, key), found)
        return self.make(found) if type_of(key) is slice else found


def item_at(key: Any, found: Items) -> Any:
    return found[key] if type(key) is slice else tables.pick(found, items.position(key, len(found)))


def static_slice(bounds: Any) -> slice | None:
    """The slice, if its bounds are known ints or None."""
    if type(bounds) is not slice:
        return None
    given = (bounds.start, bounds.stop, bounds.step)
    return bounds if all(x is None or is_count(x) for x in given) and bounds.step != 0 else None


def is_long(found: Any) -> bool:
    return type(found) is not tuple or len(found) > FEW_ITEMS


def is_count(value: Any) -> bool:
    return type_of(value) in (bool, int) or issubclass(type_of(value), np.integer)


def lexicographic(symbol: str, left: tuple[Any, ...], right: tuple[Any, ...]) -> Any:
    """Compare two sequences by their first items that differ, or else by their lengths."""

    def differ(a: Any, b: Any) -> Any:
        return logic.negate(operators.matches(a, b))

    def decide(a: Any, b: Any) -> Any:
        return symbol == "!=" if symbol in ("==", "!=") else operators.binary(symbol, a, b)

    arms = [(partial(differ, *p), partial(decide, *p)) for p in zip(left, right, strict=False)]
    return ladder(arms, partial(operators.binary, symbol, len(left), len(right)))


def collect_tuple(iterable: Any = (), /) -> Any:
    items = iterable if containers.is_sequence(iterable) else iteration.gather(iterable)
    return sequences.copied(items, tuple) if type(items) is Stored else containers.contents(items)


def _new_tuple(cls: Any, iterable: Any = (), /) -> Any:
    if cls is not tuple and not hasattr(cls, "_fields"):
        return NotImplemented
    return containers.with_items(partial(tuple.__new__, cls), iterable)


class Tuples(Sequences):
    methods = {tuple.index: index, tuple.count: count}


TYPES = [Tuples(tuple)]
OVERLOADS: Overloads = {
    tuple: by_cases(collect_tuple),
    tuple.__new__: _new_tuple,
    slice: lambda *bounds: items.make_slice(*bounds) if len(bounds) == 3 else NotImplemented,
}
