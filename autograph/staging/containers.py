"""Tuples, lists, dicts and sets as wholes: making them, reading their items, and changing them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import exceptions
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.branches import split, usable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Choice, Mutable, is_number, type_of

from autograph.staging import attributes, iteration, mappings, operators

MAX_ITEMS = 100_000

Items = tuple[Any, ...]


def new_list(*items: Any) -> Mutable:
    return Mutable(list, {ITEMS: items})


def new_set(*items: Any) -> Mutable:
    return collect_set(items)


def new_dict(*pairs: Any) -> Mutable:
    return collect_dict(pairs)


def own_keywords(keywords: dict[str, Any]) -> Mutable:
    return Mutable(dict, {ITEMS: tuple(keywords.items())})


def collect_list(iterable: Any) -> Mutable:
    return Mutable(list, {ITEMS: all_items(iterable)})


def collect_set(iterable: Any) -> Mutable:
    result = Mutable(set, {ITEMS: ()})
    iteration.for_each(iterable, lambda item: mappings.store(result, item, None))
    return result


def collect_dict(pairs: Any) -> Mutable:
    result = Mutable(dict, {ITEMS: ()})
    iteration.for_each(pairs, lambda pair: mappings.store(result, *unpack(pair, 2)))
    return result


def contents(sequence: Any) -> Any:
    """The items of a tuple or list as they are now: a tuple, or a choice of tuples."""
    if type(sequence) is Mutable:
        return sequence.get(ITEMS)
    if isinstance(sequence, list):
        current().guards.watch_contents(sequence)
        return tuple(list.__iter__(sequence))
    return sequence if type(sequence) is tuple else tuple(tuple.__iter__(sequence))


def is_sequence(value: Any) -> bool:
    """Whether this is a tuple or list that iterates as the built-in ones do."""
    cls = type_of(value)
    if cls is tuple or cls is list:
        return True
    return issubclass(type(value), tuple | list) and not attributes.users_method(value, "__iter__")


def all_items(iterable: Any) -> Any:
    """`tuple(iterable)`: a tuple, or a choice of tuples."""

    def gather(one: Any) -> Any:
        return (
            contents(one) if is_sequence(one) else iteration.fold(one, append, ((),), roll=False)[0]
        )

    def append(item: Any, state: Items) -> Items:
        return (split(lambda items: (*items, item), state[0]),)

    return split(gather, iterable)


def with_items(function: Callable[[Items], Any], iterable: Any) -> Any:
    return split(function, all_items(iterable))


def spread(iterable: Any) -> Items:
    """The items for `*iterable`, whose number has to be static."""
    if type(iterable) is tuple:
        return iterable
    items = usable(all_items(iterable))
    if type(items) is Choice:
        raise forced("* spreads a number of items that varies", items)
    return tuple(items)


def spread_pairs(mapping: Any) -> Items:
    pairs = usable(split(mappings.pairs, mapping))
    if type(pairs) is Choice:
        raise forced("** spreads a number of items that varies", pairs)
    return tuple(pairs)


def spread_keywords(mapping: Any) -> dict[str, Any]:
    pairs = spread_pairs(mapping)
    if not all(type(key) is str for key, _ in pairs):
        raise forced("** spreads keys that vary", pairs)
    return dict(pairs)


def unpack(value: Any, count: int, star: int | None = None) -> Any:
    """The values for `count` targets, of which the one at `star` takes a list."""

    def assign(items: Items) -> Items:
        extra = len(items) - count + 1
        if extra < 0 or (star is None and extra != 1):
            exceptions.throw(exceptions.opaque(ValueError))
        if star is None:
            return items
        return *items[:star], new_list(*items[star : star + extra]), *items[star + extra :]

    if type(value) is tuple:
        return assign(value)
    return (UNSET,) * count if value is UNSET else with_items(assign, value)


def rewrite(container: Any, change: Callable[[Items], tuple[Items, Any]]) -> Any:
    """Replace a container's items by the first of what `change` gives, and return the second."""

    def apply(items: Items) -> Any:
        changed, result = change(items)
        current().heap.write(container, ITEMS, changed)
        return result

    require_own(container)
    return split(apply, container.get(ITEMS))


def require_own(container: Any) -> None:
    if type(container) is not Mutable:
        raise Unstageable(f"an outside {type_of(container).__name__} is changed")


def static_int(value: Any, use: str) -> int:
    if type(value := usable(value)) not in (int, bool) and not isinstance(value, np.integer):
        raise forced(f"{use} varies, or is not an int", value)
    if not is_number(number := int(value)):
        raise Unstageable(f"{use} does not fit in 64 bits")
    return number


def repeated(items: Items, count: Any) -> Items:
    count = static_int(count, "the length of a new sequence")
    if len(items) * count > MAX_ITEMS:
        raise Unstageable(f"a sequence has more than {MAX_ITEMS:,} items")
    return items * count


def operator(symbol: str, left: Any, right: Any) -> Any:
    """An operator on tuples or lists, or NotImplemented."""
    a, b = (_family(operand) for operand in (left, right))
    if symbol == "*" and bool(a) != bool(b):
        sequence, count = (left, right) if a else (right, left)
        return _as(a or b, split(lambda items: repeated(items, count), contents(sequence)))
    if a is None or a is not b:
        return NotImplemented
    if symbol == "+":
        return _as(a, split(tuple.__add__, contents(left), contents(right)))
    if symbol in ("==", "!=", "<", "<=", ">", ">="):
        return split(partial(operators.lexicographic, symbol), contents(left), contents(right))
    return NotImplemented


def _family(value: Any) -> type | None:
    return tuple if isinstance(value, tuple) else list if type_of(value) is list else None


def _as(cls: Any, items: Any) -> Any:
    return items if cls is tuple else Mutable(list, {ITEMS: items})
