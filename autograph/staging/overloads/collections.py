"""The constructors and methods of tuples, lists, dicts and sets."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions, tables
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import ladder, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Mutable, type_of

from autograph.staging import containers, items, iteration, mappings, operators
from autograph.staging.containers import Items, rewrite
from autograph.staging.overloads import aggregates
from autograph.staging.overloads.base import Overloads, by_cases

_VIEWS = {view: type(getattr({}, view)()) for view in ("keys", "values", "items")}


def _changing(change: Callable[..., Items]) -> Callable[..., None]:
    """A method that returns None, from a function of the old items that gives the new ones."""
    return lambda owner, /, *args: rewrite(owner, lambda found: (change(found, *args), None))


def _extend(owner: Any, iterable: Any, /) -> None:
    containers.require_own(owner)
    if containers.is_sequence(iterable):
        split(partial(_changing(tuple.__add__), owner), containers.contents(iterable))
    else:
        iteration.for_each(iterable, partial(_append, owner))


def _append(owner: Any, item: Any, /) -> None:
    rewrite(owner, lambda found: ((*found, item), None))


def _insert(owner: Any, index: Any, item: Any, /) -> None:
    at = containers.static_int(index, "the position of an insertion")
    rewrite(owner, lambda found: ((*found[:at], item, *found[at:]), None))


def _index(owner: Any, item: Any, /) -> Any:
    def among(found: Items, item: Any) -> Any:
        if operators.can_look_up(found, item):
            position = tables.position_of(found, item)
            exceptions.throw_where(position < 0, ValueError)
            return position
        arms = [(partial(operators.matches, x, item), partial(int, i)) for i, x in enumerate(found)]
        return ladder(arms, lambda: exceptions.throw(exceptions.opaque(ValueError)))

    return split(among, containers.contents(owner), item)


def _count(owner: Any, item: Any, /) -> Any:
    return split(
        lambda found: sum(operators.matches(x, item) for x in found), containers.contents(owner)
    )


def _pop(owner: Any, index: Any = -1, /) -> Any:
    return split(lambda at: rewrite(owner, lambda found: items.without(found, at)), index)


def _remove(owner: Any, item: Any, /) -> None:
    _pop(owner, _index(owner, item))


def _sort(owner: Any, /, *, key: Any = None, reverse: Any = False) -> None:
    def change(found: Items) -> tuple[Items, None]:
        _clear(owner)  # as the key function finds it
        with exceptions.handled_by((exceptions.Handler((BaseException,), None),)):
            return aggregates.sorted_items(found, key, reverse), None

    rewrite(owner, change)


def _returning_owner(method: Callable[..., Any]) -> Callable[..., Any]:
    def inplace(owner: Any, operand: Any, /) -> Any:
        method(owner, operand)
        return owner

    return inplace


def _new_tuple(cls: Any, iterable: Any = (), /) -> Any:
    if cls is not tuple and not hasattr(cls, "_fields"):
        return NotImplemented
    return containers.with_items(partial(tuple.__new__, cls), iterable)


def _update(owner: Any, source: Any = (), /, **keywords: Any) -> None:
    def merge(one: Any) -> None:
        if not mappings.is_mapping(one) and hasattr(type_of(one), "keys"):
            raise Unstageable(f"a {type_of(one).__name__} is used as a dict")
        pairs = mappings.pairs(one) if mappings.is_mapping(one) else one
        iteration.for_each(pairs, lambda pair: mappings.store(owner, *containers.unpack(pair, 2)))

    split(merge, source)
    merge(tuple(keywords.items()))


def _dict(source: Any = (), /, **keywords: Any) -> Mutable:
    _update(result := containers.new_dict(), source, **keywords)
    return result


def _dict_pop(owner: Any, key: Any, default: Any = UNBOUND, /) -> Any:
    return mappings.pop(
        owner, key, lambda: mappings.raise_key_error(key) if default is UNBOUND else default
    )


def _setdefault(owner: Any, key: Any, default: Any = None, /) -> Any:
    def add() -> Any:
        mappings.store(owner, key, default)
        return default

    return mappings.lookup(owner, key, add)


def _view(name: str) -> Callable[[Any], Any]:
    def view(owner: Any, /) -> Any:
        if type(owner) is OrderedDict:  # whose own order may not be that of the dict inside it
            return NotImplemented
        return iteration.View(_VIEWS[name], owner, label=name)

    return view


def _or_empty(collect: Callable[[Any], Any]) -> Callable[..., Any]:
    return lambda iterable=(), /: collect(iterable)


def _clear(owner: Any, /) -> None:
    containers.require_own(owner)
    current().heap.write(owner, ITEMS, ())


_METHODS: Overloads = {
    tuple.index: _index,
    tuple.count: _count,
    list.index: _index,
    list.count: _count,
    list.append: _append,
    list.extend: _extend,
    list.insert: _insert,
    list.pop: _pop,
    list.remove: _remove,
    list.reverse: lambda owner, /: rewrite(owner, lambda found: (found[::-1], None)),
    list.sort: _sort,
    list.clear: _clear,
    list.copy: lambda owner, /: Mutable(list, {ITEMS: containers.contents(owner)}),
    list.__iadd__: _returning_owner(_extend),
    list.__imul__: _returning_owner(_changing(containers.repeated)),
    dict.get: lambda owner, key, default=None, /: mappings.lookup(owner, key, lambda: default),
    dict.__getitem__: mappings.get_item,
    dict.pop: _dict_pop,
    dict.setdefault: _setdefault,
    dict.update: _update,
    dict.clear: _clear,
    dict.copy: lambda owner, /: Mutable(dict, {ITEMS: mappings.pairs(owner)}),
    **{getattr(dict, name): _view(name) for name in _VIEWS},
    set.add: lambda owner, item, /: mappings.store(owner, item, None),
    set.discard: lambda owner, item, /: mappings.pop(owner, item, lambda: None),
}

OVERLOADS: Overloads = {
    **{method: by_cases(overload, 1) for method, overload in _METHODS.items()},
    len: lambda value, /: items.length(value),
    tuple: _or_empty(containers.all_items),
    tuple.__new__: _new_tuple,
    list: _or_empty(containers.collect_list),
    set: _or_empty(containers.collect_set),
    dict: _dict,
    slice: lambda *bounds: items.make_slice(*bounds) if len(bounds) == 3 else NotImplemented,
}
