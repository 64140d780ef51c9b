"""What tuples, lists, dicts and sets share: their items as a tuple, and changes to that."""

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

from autograph.staging import attributes, iteration

Items = tuple[Any, ...]


def new_list(*items: Any) -> Mutable:
    return Mutable(list, {ITEMS: items})


def contents(sequence: Any) -> Any:
    """The items of a tuple or list as they are now: a tuple, or a choice of tuples."""
    if type(sequence) is Mutable:
        return sequence.get(ITEMS)
    if isinstance(sequence, list):
        current().assumptions.guards.watch_contents(sequence)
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
    return split(lambda one: contents(one) if is_sequence(one) else iteration.gather(one), iterable)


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
        current().path.heap.write(container, ITEMS, changed)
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


def size(container: Any) -> Any:
    if type(container) is Mutable:
        return split(len, container.get(ITEMS))
    return current().assumptions.read(container, ("len",), partial(len, container))


def clear(container: Any, /) -> None:
    require_own(container)
    current().path.heap.write(container, ITEMS, ())
