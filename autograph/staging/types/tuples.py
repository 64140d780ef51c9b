"""Tuples, and what lists share with them. A tuple holds symbolic items as they are."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import exceptions, logic, tables
from autograph_runtime.trace.branches import ladder, split
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Symbol, type_of

from autograph.staging import containers, cursors, items, operators
from autograph.staging.containers import Items
from autograph.staging.protocol import Overloads, StagedType

MAX_ITEMS = 100_000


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
        if issubclass(type_of(right if a else left), np.ndarray):
            return NotImplemented
        if symbol == "*" and a != b:
            sequence, times = (left, right) if a else (right, left)
            return self.make(split(partial(repeated, times=times), containers.contents(sequence)))
        if not (a and b and (symbol == "+" or symbol in COMPARISONS)):
            return NotImplemented
        operands = map(containers.contents, (left, right))
        if symbol == "+":
            return self.make(split(tuple.__add__, *operands))
        return split(partial(lexicographic, symbol), *operands)

    def length(self, sequence: Any) -> Any:
        return len(sequence) if isinstance(sequence, tuple) else containers.size(sequence)

    def cursor(self, sequence: Any) -> Any:
        return cursors.Listed(partial(containers.contents, sequence))

    def contains(self, sequence: Any, item: Any) -> Any:
        found = containers.contents(sequence)
        if type(found) is tuple and operators.can_look_up(found, item):
            return tables.position_of(found, item) >= 0
        return operators.search(found, item)

    def get_item(self, sequence: Any, key: Any) -> Any:
        if type(sequence) is tuple and type(key) is int and -len(sequence) <= key < len(sequence):
            return sequence[key]
        found = split(partial(item_at, key), containers.contents(sequence))
        return self.make(found) if type_of(key) is slice else found


def item_at(key: Any, found: Items) -> Any:
    if type_of(key) is slice:
        return with_slice(found.__getitem__, key, len(found))
    return tables.pick(found, items.position(key, len(found)))


def with_slice(function: Callable[[slice], Any], bounds: Any, size: int) -> Any:
    """Call `function` with a static slice: one for each value that a varying bound can have."""
    if type(bounds) is slice:
        return function(bounds)
    return split(partial(_fix_bounds, function, size), *bounds.parts)


def _fix_bounds(function: Callable[[slice], Any], size: int, *bounds: Any) -> Any:
    varying = [i for i, bound in enumerate(bounds) if type(bound) is Symbol]
    if not varying:
        return function(slice(*bounds))
    at, bound = varying[0], bounds[varying[0]]
    if varying[-1] == 2 or bound.type is not int or size ** len(varying) > 256:
        raise forced("a long sequence is sliced at bounds that vary", *bounds)

    def fixed(value: int) -> Any:
        return _fix_bounds(function, size, *bounds[:at], value, *bounds[at + 1 :])

    arms = [(partial(bound.__le__, i), partial(fixed, i)) for i in range(-size - 1, size)]
    return ladder(arms, partial(fixed, size))


def repeated(found: Items, times: Any) -> Items:
    times = containers.static_int(times, "the length of a new sequence")
    if len(found) * times > MAX_ITEMS:
        raise Unstageable(f"a sequence has more than {MAX_ITEMS:,} items")
    return found * times


def lexicographic(symbol: str, left: tuple[Any, ...], right: tuple[Any, ...]) -> Any:
    """Compare two sequences by their first items that differ, or else by their lengths."""

    def differ(a: Any, b: Any) -> Any:
        return logic.negate(operators.matches(a, b))

    def decide(a: Any, b: Any) -> Any:
        return symbol == "!=" if symbol in ("==", "!=") else operators.binary(symbol, a, b)

    arms = [(partial(differ, *p), partial(decide, *p)) for p in zip(left, right, strict=False)]
    return ladder(arms, partial(operators.binary, symbol, len(left), len(right)))


def _new_tuple(cls: Any, iterable: Any = (), /) -> Any:
    if cls is not tuple and not hasattr(cls, "_fields"):
        return NotImplemented
    return containers.with_items(partial(tuple.__new__, cls), iterable)


class Tuples(Sequences):
    methods = {tuple.index: index, tuple.count: count}


TYPES = [Tuples(tuple)]
OVERLOADS: Overloads = {
    tuple: lambda iterable=(), /: containers.all_items(iterable),
    tuple.__new__: _new_tuple,
    slice: lambda *bounds: items.make_slice(*bounds) if len(bounds) == 3 else NotImplemented,
}
