"""Lists. One that the trace made holds its items as a tuple, or a choice of tuples."""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any

import numpy as np
from autograph_runtime.trace import tables
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.operators import BINARY
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import ITEMS, Mutable, Symbol, type_of

from autograph.staging import attributes, calls, containers, items, iteration, operators
from autograph.staging.containers import Items, rewrite
from autograph.staging.lookup import special
from autograph.staging.protocol import Overloads
from autograph.staging.types import tuples


def collect_list(iterable: Any = (), /) -> Mutable:
    return Mutable(list, {ITEMS: containers.all_items(iterable)})


def _extend(owner: Any, iterable: Any, /) -> None:
    def add(more: Items) -> None:
        rewrite(owner, lambda found: (found + more, None))

    containers.require_own(owner)
    if containers.is_sequence(iterable):
        split(add, containers.contents(iterable))
    else:
        iteration.for_each(iterable, partial(_append, owner))


def _append(owner: Any, item: Any, /) -> None:
    rewrite(owner, lambda found: ((*found, item), None))


def _insert(owner: Any, index: Any, item: Any, /) -> None:
    at = containers.static_int(index, "the position of an insertion")
    rewrite(owner, lambda found: ((*found[:at], item, *found[at:]), None))


def _pop(owner: Any, index: Any = -1, /) -> Any:
    return split(lambda at: rewrite(owner, lambda found: _without(found, at)), index)


def _remove(owner: Any, item: Any, /) -> None:
    _pop(owner, tuples.index(owner, item))


def _replaced(found: Items, index: Any, value: Any) -> Items:
    at = items.position(index, len(found))
    if type(at) is not Symbol:
        return *found[:at], value, *found[at + 1 :]
    return tuple(
        cond(at == i, lambda: value, partial(getitem, found, i)) for i in range(len(found))
    )


def _edit(container: Any, edit: Callable[..., None], bounds: Any, *rest: Any) -> None:
    def change(found: Items) -> tuple[Items, None]:
        def apply(fixed: slice) -> Items:
            if fixed.step is not None and rest and len(rest[0]) != len(found[fixed]):
                raise Unstageable("an extended slice is assigned the wrong number of items")
            edit(changed := list(found), fixed, *rest)
            return tuple(changed)

        return tuples.with_slice(apply, bounds, len(found)), None

    rewrite(container, change)


def _without(found: Items, index: Any) -> tuple[Items, Any]:
    """The other items, and the one at `index`."""
    at = items.position(index, len(found))
    rest = (
        cond(at > i, partial(getitem, found, i), partial(getitem, found, i + 1))
        for i in range(len(found) - 1)
    )
    return tuple(rest), tables.pick(found, at)


def _change(symbol: str, owner: Any, operand: Any, /) -> Any:
    if symbol == "+":
        _extend(owner, operand)
    else:
        rewrite(owner, lambda found: (tuples.repeated(found, operand), None))
    return owner


class Lists(tuples.Sequences):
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
        list.copy: lambda owner, /: Mutable(list, {ITEMS: containers.contents(owner)}),
        list.__iadd__: partial(_change, "+"),
        list.__imul__: partial(_change, "*"),
    }

    def make(self, items: Any) -> Any:
        return Mutable(list, {ITEMS: items})

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        """A list changes itself only if the operand's reflected method has declined."""
        cls, reflected = type_of(operand), f"__{BINARY[symbol].reflected}__"
        change = partial(_change, symbol, target, operand)
        if not special(operand, reflected) or (symbol == "*" and cls in (bool, int, np.int64)):
            return change()
        if issubclass(cls, np.ndarray | np.generic):
            return operators.binary(symbol, target, operand)
        if method := attributes.users_method(operand, reflected):
            return operators.unless_declined(calls.call(method, target), change)
        return NotImplemented

    def set_item(self, owner: Any, key: Any, value: Any) -> None:
        if type_of(key) is slice:
            containers.with_items(lambda new: _edit(owner, list.__setitem__, key, new), value)
        else:
            rewrite(owner, lambda found: (_replaced(found, key, value), None))

    def del_item(self, owner: Any, key: Any) -> None:
        if type_of(key) is slice:
            _edit(owner, list.__delitem__, key)
        else:
            _pop(owner, key)


TYPES = [Lists(list)]
OVERLOADS: Overloads = {list: collect_list}
