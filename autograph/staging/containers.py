"""What tuples, lists, dicts and sets share: their items as a tuple, and changes to that."""

from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.branches import split, usable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Choice, InMemory, Mutable, type_of

from autograph.staging import attributes, iteration, sites

Items = tuple[Any, ...]


def new_list(*items: Any) -> Any:
    return sites.make_list(items)


def contents(sequence: Any) -> Any:
    """The items of a tuple or list as they are now: a tuple, or a choice of tuples."""
    if type(sequence) is Mutable:
        return sequence.get(ITEMS)
    if type(sequence) is Stored:
        return sequence.spelled_out()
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
    return split(lambda one: contents(one if is_sequence(one) else iteration.gather(one)), iterable)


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
        return (
            *items[:star],
            sites.make_list(items[star : star + extra], "starred"),
            *items[star + extra :],
        )

    def unpack_one(one: Any) -> Any:
        if not is_sequence(one):
            one = iteration.gather(one, "unpacked")
        if type(one) is Stored:
            return _unpack_stored(one, count, star)
        return split(assign, contents(one))

    if type(value) is tuple:
        return assign(value)
    return (UNSET,) * count if value is UNSET else split(unpack_one, value)


def _unpack_stored(items: Stored, count: int, star: int | None) -> Items:
    size = items.length()
    exceptions.throw_where(size != count if star is None else size < count - 1, ValueError)
    if star is None:
        return tuple(map(items.at, range(count)))
    (rest := Stored(list, items.family)).allot(extra := size - (count - 1))
    rest.copy_in(0, items, star, extra)
    after = (items.at(size - back) for back in range(count - star - 1, 0, -1))
    return *map(items.at, range(star)), rest, *after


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


def size(container: Any) -> Any:
    if type(container) is Mutable:
        return split(len, container.get(ITEMS))
    if isinstance(container, InMemory):
        return container.length()
    return current().assumptions.read(container, ("len",), partial(len, container))


def clear(container: Any, /) -> None:
    require_own(container)
    current().path.heap.write(container, ITEMS, ())
