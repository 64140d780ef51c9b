"""Sorting, and searching what is sorted."""

import bisect
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions, logic, loops, tables
from autograph_runtime.trace.branches import bail_where, cond, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, is_tuple, type_of

from autograph.staging import attributes, calls, containers, items
from autograph.staging.containers import Items, rewrite
from autograph.staging.operators import binary, truth
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types import dicts, lists

_MAX_SORTED = 32  # items that vary; the network of comparisons is quadratic


def sorted_items(iterable: Any, key: Any = None, reverse: Any = False) -> Any:
    def arrange(found: tuple[Any, ...]) -> tuple[Any, ...]:
        keys = found if key is None else tuple(calls.call(key, item) for item in found)

        def ordered(backwards: bool) -> tuple[Any, ...]:
            if is_static(keys):
                order = pure_call(_order, (keys, backwards))
                return tuple(found[i] for i in order)
            pairs = [*zip(keys, found, strict=True)][:: -1 if backwards else 1]
            return tuple(item for _, item in _network(pairs))[:: -1 if backwards else 1]

        result: tuple[Any, ...] = cond(
            truth(reverse), partial(ordered, True), partial(ordered, False)
        )
        return result

    if where(reverse, lambda option: type_of(option) in (bool, int)) is not True:
        raise Unstageable("sorted is given a `reverse` that is not a bool")
    if type(iterable) is Mutable and iterable.type is set and key is None:
        iterable = split(lambda pairs: tuple(k for k, _ in pairs), dicts.pairs(iterable))
    return containers.with_items(arrange, iterable)


def _order(keys: tuple[Any, ...], backwards: bool) -> tuple[int, ...]:
    return tuple(sorted(range(len(keys)), key=keys.__getitem__, reverse=backwards))


def _network(pairs: list[Any]) -> list[Any]:
    """A stable sort. It agrees with CPython's wherever the keys have a total order."""
    if len(pairs) > _MAX_SORTED:
        raise Unstageable(f"more than {_MAX_SORTED} items that vary are sorted")
    for key, _ in pairs:
        split(_require_ordered, key)
    with exceptions.barred():
        for end in range(1, len(pairs)):
            for i in range(end, 0, -1):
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
    elif not is_atom_type(type_of(key)):
        raise Unstageable(f"{type_of(key).__name__} objects that vary are sorted")
    elif issubclass(type_of(key), float):
        bail_where(truth(key != key), "a NaN is sorted, and its place depends on the algorithm")


def _bisect(side: str, /, a: Any, x: Any, lo: Any = 0, hi: Any = None, *, key: Any = None) -> Any:
    if key is None and hi is None and type(lo) is int and lo == 0 and type_of(a) in (tuple, list):
        found = containers.contents(a)
        kind = tables.searchable(found, x) if type(found) is tuple else None
        if kind is not None and list(found) == sorted(found):
            at = tables.search(found, x := arithmetic.convert(x, kind), kind, side)
            if kind is Kind.FLOAT:
                return logic.select(truth(x != x), 0 if side == "left" else len(found), at)
            return at
    if type_of(a) not in (tuple, list, str, range, np.ndarray) and not is_tuple(a):
        if not attributes.users_method(a, "__getitem__"):
            raise Unstageable(f"bisect is given a {type_of(a).__name__}")

    def turn(state: loops.State) -> tuple[Any, loops.State]:
        low, high = state
        item = items.get_item(a, middle := (low + high) // 2)
        item = item if key is None else calls.call(key, item)
        above = (
            truth(binary("<", item, x))
            if side == "left"
            else logic.negate(truth(binary("<", x, item)))
        )
        low, high = cond(above, lambda: (middle + 1, high), lambda: (low, middle))
        return low < high, (low, high)

    hi = items.length(a) if hi is None else hi
    if type_of(lo) is not int or type_of(hi) is not int:
        raise Unstageable("bisect is given bounds that are not ints")
    exceptions.throw_where(lo < 0, ValueError)
    bail_where(hi < 0, "bisect is given a negative upper bound")
    return loops.loop(lo < hi, turn, (lo, hi))[0]


def _sort(owner: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    def change(found: Items) -> tuple[Items, None]:
        containers.clear(owner)  # as the key function finds it
        with exceptions.barred():
            return sorted_items(found, key, reverse), None

    rewrite(owner, change)


def _sorted(iterable: Any, /, *, key: Any = None, reverse: Any = False) -> Any:
    return lists.collect_list(sorted_items(iterable, key, reverse))


OVERLOADS: Overloads = {
    sorted: _sorted,
    list.sort: by_cases(_sort, 1),
    bisect.bisect_left: by_cases(partial(_bisect, "left")),
    bisect.bisect_right: by_cases(partial(_bisect, "right")),
}
