"""Sorting, and searching what is sorted."""

import bisect
from collections import deque
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions, logic, loops, tables
from autograph_runtime.trace.branches import bail_where, cond, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.memory import minus, plus
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Mutable, is_number, is_tuple, type_of
from autograph_runtime.trace.wide.words import narrowed

from autograph.prelude import sorting
from autograph.staging import attributes, calls, containers, items, sequences, sites
from autograph.staging.containers import Items, rewrite
from autograph.staging.operators import binary, truth
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types import lists, sets

_CHANGED = "a list is changed while it is sorted"
_SEQUENCES = (tuple, list, str, range, np.ndarray, deque, bytearray)
_MOST_IN_NETWORK = 6  # items that vary: the network of comparisons is quadratic


def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    items = lists.collect_list(sets.in_any_order(iterable) if key is None else iterable)
    split(partial(_sort, key=key, reverse=reverse), items)
    return items


def _sort(owner: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    def change(found: Items) -> tuple[Items, None]:
        containers.clear(owner)  # as the key function finds it
        keys = found if key is None else tuple(calls.call(key, item) for item in found)
        if not is_static(keys) and len(keys) > _MOST_IN_NETWORK:
            sites.move(owner, needed=False)
        bail_where(containers.size(owner) != 0, _CHANGED)
        return _each_way(reverse, partial(_arranged, keys, found)), None

    if where(reverse, lambda option: type_of(option) in (bool, int)) is not True:
        raise Unstageable("sorted is given a `reverse` that is not a bool")
    with exceptions.barred():
        if type(owner) is Stored:
            _sort_stored(owner, key, reverse)
        else:
            rewrite(owner, change)


def _each_way(reverse: Any, sort: Callable[[bool], Any]) -> Any:
    return cond(truth(reverse), partial(sort, True), partial(sort, False))


def _arranged(keys: Items, found: Items, backwards: bool) -> Items:
    if is_static(keys):
        return tuple(found[i] for i in pure_call(_order, (keys, backwards)))
    pairs = [*zip(keys, found, strict=True)][:: -1 if backwards else 1]
    return tuple(item for _, item in _network(pairs))[:: -1 if backwards else 1]


def _sort_stored(owner: Stored, key: Any, reverse: Any) -> None:
    def sort(items: Stored, key_of: Callable[[Any], Any], backwards: bool) -> None:
        def before(a: Any, b: Any) -> Any:
            return binary("<", *map(key_of, (b, a) if backwards else (a, b)))

        calls.call(sorting.sort, items, Stored(list, items.family), calls.define(before))

    if key is None:
        if not owner.holds_just(int):
            owner.each(lambda _, item: split(_require_ordered, item))
        _each_way(reverse, partial(sort, owner, lambda item: item))
        return
    items, pairs = sequences.copied(owner, list), sites.in_memory(list, sites.here("keyed"))
    owner.truncate(0)  # as the key function finds it
    items.each(lambda _, item: pairs.append((calls.call(key, item), item), items.length()))
    bail_where(owner.length() != 0, _CHANGED)
    pairs.each(lambda _, pair: split(_require_ordered, pair[0]))
    _each_way(reverse, partial(sort, pairs, itemgetter(0)))
    pairs.each(lambda _, pair: owner.append(pair[1]))


def _order(keys: tuple[Any, ...], backwards: bool) -> tuple[int, ...]:
    return tuple(sorted(range(len(keys)), key=keys.__getitem__, reverse=backwards))


def _network(pairs: list[Any]) -> list[Any]:
    """A stable sort. It agrees with CPython's wherever the keys have a total order."""
    for key, _ in pairs:
        split(_require_ordered, key)
    for end in range(1, len(pairs)):
        for i in range(end, 0, -1):
            current().budget.step()
            low, high = pairs[i - 1 : i + 1]
            swap = truth(binary("<", high[0], low[0]))
            pairs[i - 1 : i + 1] = cond(
                swap, partial(tuple, (high, low)), partial(tuple, (low, high))
            )
    return pairs


def _require_ordered(key: Any) -> None:
    if is_tuple(key):
        for part in key:
            split(_require_ordered, part)
    elif type(key) is Stored:
        key.each(lambda _, part: split(_require_ordered, part))
    elif type(key) is Mutable and key.type is list:
        split(_require_ordered, key.get(ITEMS))
    elif not is_atom_type(type_of(key)):
        raise Unstageable(f"{type_of(key).__name__} objects that vary are sorted")
    elif issubclass(type_of(key), float):
        bail_where(truth(key != key), "a NaN is sorted, and its place depends on the algorithm")


def _is_in_variables(sequence: Any) -> bool:
    return type_of(sequence) in (tuple, list) and type(sequence) is not Stored


def _bisect(side: str, /, a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    if key is None and hi is None and type(lo) is int and lo == 0 and _is_in_variables(a):
        found = containers.contents(a)
        kind = tables.searchable(found, x) if type(found) is tuple else None
        if kind is not None and list(found) == sorted(found):
            at = tables.search(found, x := arithmetic.convert(x, kind), kind, side)
            if kind is Kind.FLOAT:
                return logic.select(truth(x != x), 0 if side == "left" else len(found), at)
            return at
    if not (type_of(a) in _SEQUENCES or is_tuple(a) or attributes.users_method(a, "__getitem__")):
        raise Unstageable(f"bisect is given {an_instance(type_of(a))}")

    def turn(state: loops.State) -> tuple[Any, loops.State]:
        low, high = state
        item = read(middle := plus(low, minus(high, low) >> 1))
        item = item if key is None else calls.call(key, item)
        above = (
            truth(binary("<", item, x))
            if side == "left"
            else logic.negate(truth(binary("<", x, item)))
        )
        low, high = cond(above, lambda: (plus(middle, 1), high), lambda: (low, middle))
        return low < high, (low, high)

    # Comparing numbers runs no code that could shorten the list, so no index needs a check.
    is_whole = type(a) is Stored and key is None and hi is None
    is_inside = is_whole and is_number(x) and a.holds_only(int, float)
    read = a.at if is_inside else partial(items.get_item, a)
    lo, hi = narrowed(lo), items.length(a) if hi is None else narrowed(hi)
    if not all(type_of(bound) is int and is_number(bound) for bound in (lo, hi)):
        raise Unstageable("bisect is given bounds that are not ints of 64 bits")
    exceptions.throw_where(lo < 0, ValueError)
    bail_where(hi < 0, "bisect is given a negative upper bound")
    return loops.loop(lo < hi, turn, (lo, hi))[0]


def _insort(side: str, a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> None:
    at = split(partial(_bisect, side, key=key), a, x if key is None else calls.call(key, x), lo, hi)
    calls.call(attributes.get_attr(a, "insert"), at, x)


OVERLOADS: Overloads = {
    sorted: by_cases(_sorted, 1),
    list.sort: by_cases(_sort, 1),
    bisect.bisect_left: by_cases(partial(_bisect, "left")),
    bisect.bisect_right: by_cases(partial(_bisect, "right")),
    bisect.insort_left: partial(_insort, "left"),
    bisect.insort_right: partial(_insort, "right"),
}
