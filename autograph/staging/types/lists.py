"""Lists in variables: a tuple of items, or a choice of tuples.

What that would take much code for moves the list to memory. See `stored` for such lists.
"""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
from autograph_runtime.trace import tables
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import BINARY
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import ITEMS, Symbol, type_of

from autograph.staging import (
    attributes,
    calls,
    containers,
    items,
    iteration,
    operators,
    sequences,
    sites,
)
from autograph.staging.containers import Items, rewrite
from autograph.staging.lookup import special
from autograph.staging.protocol import Overloads
from autograph.staging.types import tuples


def collect_list(iterable: Any = (), /) -> Any:
    def collect(one: Any) -> Any:
        if type(one) is Stored:
            return sequences.copied(one, list)
        if containers.is_sequence(one):
            return sites.make_list(containers.contents(one))
        return iteration.gather(one, "")

    return split(collect, iterable)


def _extend(owner: Any, iterable: Any, /) -> None:
    def add(more: Items) -> None:
        rewrite(owner, lambda found: (found + more, None))

    def extend(one: Any) -> None:
        if containers.is_sequence(one) and type(one) is not Stored:
            split(add, containers.contents(one))
        else:
            sites.move(owner if type(one) is Stored else None)
            iteration.for_each(one, partial(sites.append, owner), roll=True)

    containers.require_own(owner)
    split(extend, iterable)


def extended(owner: Any, iterable: Any) -> Any:
    """A new list, with more items: a step of `[a, *b, c]`."""
    calls.call(list.extend, owner, iterable)
    return owner


def _append(owner: Any, item: Any, /) -> None:
    containers.require_own(owner)
    sites.append(owner, item)


def _static(owner: Any, number: Any, use: str) -> int:
    """A position or count, without which `owner` has to move to memory."""
    if type(number) is Symbol:
        sites.move(owner)
        raise forced(f"{use} varies", number)
    return int(sequences.machine_int(number, use))


def _insert(owner: Any, index: Any, item: Any, /) -> None:
    def insert(index: Any) -> None:
        at = _static(owner, index, "the position of an insertion")
        rewrite(owner, lambda found: ((*found[:at], item, *found[at:]), None))

    split(insert, index)


def _at_position(owner: Any, index: Any, change: Callable[[Items, Any], tuple[Items, Any]]) -> Any:
    containers.require_own(owner)
    if type(index) is Symbol and tuples.is_long(owner.get(ITEMS)):
        sites.move(owner, needed=False)
    return rewrite(owner, lambda found: change(found, index))


def _pop(owner: Any, index: Any = -1, /) -> Any:
    return split(lambda at: _at_position(owner, at, _without), index)


def _remove(owner: Any, item: Any, /) -> None:
    _pop(owner, tuples.index(owner, item))


def _replaced(found: Items, index: Any, value: Any) -> Items:
    at = items.position(index, len(found))
    if type(at) is not Symbol:
        return *found[:at], value, *found[at + 1 :]
    return tuple(
        cond(at == i, lambda: value, partial(getitem, found, i)) for i in range(len(found))
    )


def _without(found: Items, index: Any) -> tuple[Items, Any]:
    """The other items, and the one at `index`."""
    at = items.position(index, len(found))
    if type(at) is not Symbol:
        return found[:at] + found[at + 1 :], found[at]
    rest = (
        cond(at > i, partial(getitem, found, i), partial(getitem, found, i + 1))
        for i in range(len(found) - 1)
    )
    return tuple(rest), tables.pick(found, at)


def _edit(owner: Any, bounds: Any, edit: Callable[..., None], *rest: Any) -> None:
    def change(fixed: slice, found: Items) -> tuple[Items, None]:
        if fixed.step not in (None, 1) and rest and len(rest[0]) != len(found[fixed]):
            raise Unstageable("an extended slice is assigned the wrong number of items")
        edit(changed := list(found), fixed, *rest)
        return tuple(changed), None

    if (fixed := tuples.static_slice(bounds)) is None:
        sites.move(owner)
        raise forced("a list is changed at a slice that varies", bounds)
    rewrite(owner, partial(change, fixed))


def _change(symbol: str, owner: Any, operand: Any, /) -> Any:
    def repeat(times: Any) -> None:
        if (times := _static(owner, times, "a count")) > tuples.FEW_ITEMS:
            sites.move(owner)
            raise Unstageable("a list that cannot be kept in memory is repeated many times")
        rewrite(owner, lambda found: (found * times, None))

    if symbol == "+":
        _extend(owner, operand)
    else:
        split(repeat, operand)
    return owner


def unless_reflected(symbol: str, target: Any, operand: Any, change: Callable[[], Any]) -> Any:
    """`+=` or `*=`. A list changes itself only if the operand's reflected method has declined."""
    cls, reflected = type_of(operand), f"__{BINARY[symbol].reflected}__"
    if not special(operand, reflected) or (symbol == "*" and cls in (bool, int, np.int64)):
        return change()
    if issubclass(cls, np.ndarray | np.generic):
        return operators.binary(symbol, target, operand)
    if method := attributes.users_method(operand, reflected):
        return operators.unless_declined(calls.call(method, target), change)
    return NotImplemented


class StagedLists(tuples.Sequences):
    methods = {
        list.index: tuples.index,
        list.count: tuples.count,
        list.append: _append,
        list.extend: _extend,
        list.insert: _insert,
        list.pop: _pop,
        list.remove: _remove,
        list.reverse: lambda owner, /: rewrite(owner, lambda found: (found[::-1], None)),
        list.clear: containers.clear,
        list.copy: lambda owner, /: sites.make_list(containers.contents(owner)),
        list.__iadd__: partial(_change, "+"),
        list.__imul__: partial(_change, "*"),
    }

    def make(self, items: Any) -> Any:
        return sites.make_list(items)

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        return unless_reflected(symbol, target, operand, partial(_change, symbol, target, operand))

    def set_item(self, owner: Any, key: Any, value: Any) -> None:
        if type_of(key) is not slice:
            _at_position(owner, key, lambda found, at: (_replaced(found, at, value), None))
            return
        if type(value) is Stored:
            sites.move(owner)
        containers.with_items(partial(_edit, owner, key, list.__setitem__), value)

    def del_item(self, owner: Any, key: Any) -> None:
        if type_of(key) is slice:
            _edit(owner, key, list.__delitem__)
        else:
            _pop(owner, key)


TYPES = [StagedLists(list)]
OVERLOADS: Overloads = {list: collect_list}
