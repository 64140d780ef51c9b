"""Dicts, under keys that may vary. One that the trace made holds a tuple of pairs."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions, tables
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, ladder, split, usable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    Compound,
    Mutable,
    Struct,
    Symbol,
    is_tuple,
    same,
    type_of,
)

from autograph.staging import containers, cursors, iteration, lookup, operators
from autograph.staging.containers import Items
from autograph.staging.protocol import Overloads, StagedType

Thunk = Callable[[], Any]
Pairs = tuple[tuple[Any, Any], ...]


def is_mapping(value: Any) -> bool:
    return type_of(value) in (dict, defaultdict, OrderedDict)


def pairs(mapping: Any) -> Any:
    """The (key, value) pairs as they are now: a tuple, or a choice of tuples."""
    if type(mapping) is Mutable and mapping.type in (dict, set):
        return mapping.get(ITEMS)
    if not is_mapping(mapping) and type(mapping) not in (set, frozenset):
        raise Unstageable(f"a {type_of(mapping).__name__} is used as a dict")
    current().assumptions.guards.watch_contents(mapping)
    return tuple(mapping.items() if is_mapping(mapping) else ((key, None) for key in mapping))


def _require_hashable(key: Any) -> None:
    """Refuse keys for which a lookup is more than a search for an equal one."""
    if is_tuple(key):
        for part in key:
            split(_require_hashable, part)
    elif not is_atom_type(cls := type_of(key)):
        if (
            type(key) is Symbol
            or cls.__hash__ is not object.__hash__
            or cls.__eq__ is not object.__eq__
        ):
            raise Unstageable(f"a {cls.__name__} is used as a key")


def _find(keys: Sequence[Any], key: Any, found: Callable[[Any], Any], missing: Thunk) -> Any:
    """`found(position)` where `key` is among `keys`, and `missing()` elsewhere."""
    _require_hashable(key)
    if is_static(key) and is_static(tuple(keys)):
        return found(keys.index(key)) if key in keys else missing()
    arms = [(partial(operators.matches, k, key), partial(found, i)) for i, k in enumerate(keys)]
    return ladder(arms, missing)


def look_up(mapping: Any, key: Any, missing: Thunk, wanted: bool = True) -> Any:
    """The value for `key`, or True if it is not `wanted`; `missing()` where there is none."""

    def in_pairs(entries: Pairs, key: Any) -> Any:
        keys, values = [k for k, _ in entries], [v if wanted else True for _, v in entries]
        is_scalar = type(key) in (Symbol, Compound)
        if is_scalar and entries and is_static(tuple(keys)) and all(k == k for k in keys):
            _require_hashable(key)
            position = tables.position_of(keys, key)
            return cond(position >= 0, partial(tables.pick, values, position), missing)
        return _find(keys, key, values.__getitem__, missing)

    def in_mapping(key: Any) -> Any:
        if type(mapping) is Mutable or not is_mapping(mapping) or not is_static(key):
            return split(in_pairs, pairs(mapping), key)
        value = lookup.read_entry(mapping, key)
        return missing() if value is lookup.MISSING else value if wanted else True

    return split(in_mapping, key)


def get_item(mapping: Any, key: Any) -> Any:
    def missing() -> Any:
        if type(mapping) is defaultdict:
            raise Unstageable("a defaultdict is read at a missing key, which adds the key")
        raise_key_error(key)

    return look_up(mapping, key, missing)


def raise_key_error(key: Any) -> None:
    exceptions.throw(Mutable(KeyError, {"args": (key,)}))


def _edit(mapping: Any, key: Any, found: Callable[..., Any], missing: Callable[..., Any]) -> Any:
    def apply(entries: Pairs, key: Any) -> Any:
        def commit(edit: Callable[..., Any], *position: int) -> Any:
            changed, result = edit(entries, *position)
            current().path.heap.write(mapping, ITEMS, changed)
            return result

        return _find([k for k, _ in entries], key, partial(commit, found), partial(commit, missing))

    containers.require_own(mapping)
    return split(apply, mapping.get(ITEMS), key)


def store(mapping: Any, key: Any, value: Any) -> None:
    _edit(
        mapping,
        key,
        lambda entries, i: ((*entries[:i], (entries[i][0], value), *entries[i + 1 :]), None),
        lambda entries: ((*entries, (key, value)), None),
    )


def pop(mapping: Any, key: Any, missing: Thunk) -> Any:
    return _edit(
        mapping,
        key,
        lambda entries, i: (entries[:i] + entries[i + 1 :], entries[i][1]),
        lambda entries: (entries, missing()),
    )


def new_dict(*pairs: Any) -> Mutable:
    return collect_dict(pairs)


def own_keywords(keywords: dict[str, Any]) -> Mutable:
    return Mutable(dict, {ITEMS: tuple(keywords.items())})


def collect_dict(pairs: Any) -> Mutable:
    result = Mutable(dict, {ITEMS: ()})
    iteration.for_each(pairs, lambda pair: store(result, *containers.unpack(pair, 2)))
    return result


def spread_pairs(mapping: Any) -> Items:
    found = usable(split(pairs, mapping))
    if type(found) is Choice:
        raise forced("** spreads a number of items that varies", found)
    return tuple(found)


def spread_keywords(mapping: Any) -> dict[str, Any]:
    pairs = spread_pairs(mapping)
    if not all(type(key) is str for key, _ in pairs):
        raise forced("** spreads keys that vary", pairs)
    return dict(pairs)


def _update(owner: Any, source: Any = (), /, **keywords: Any) -> None:
    def merge(one: Any) -> None:
        if not is_mapping(one) and hasattr(type_of(one), "keys"):
            raise Unstageable(f"a {type_of(one).__name__} is used as a dict")
        given = pairs(one) if is_mapping(one) else one
        iteration.for_each(given, lambda pair: store(owner, *containers.unpack(pair, 2)))

    split(merge, source)
    merge(tuple(keywords.items()))


def _dict(source: Any = (), /, **keywords: Any) -> Mutable:
    _update(result := new_dict(), source, **keywords)
    return result


def _dict_pop(owner: Any, key: Any, default: Any = UNBOUND, /) -> Any:
    return pop(owner, key, lambda: raise_key_error(key) if default is UNBOUND else default)


def _setdefault(owner: Any, key: Any, default: Any = None, /) -> Any:
    def add() -> Any:
        store(owner, key, default)
        return default

    return look_up(owner, key, add)


def view_cursor(mapping: Any, view: str) -> cursors.Cursor:
    def project(pairs: Any) -> Any:
        return pairs if view == "items" else tuple(pair[view == "values"] for pair in pairs)

    first = pairs(mapping)

    def current_items() -> Any:
        now = pairs(mapping)
        if now is not first and not _same_keys(first, now):
            raise Unstageable("a dict's keys may change while it is iterated over")
        return split(project, now)

    return cursors.Listed(current_items)


def _same_keys(before: Any, now: Any) -> bool:
    if type(before) is not tuple or type(now) is not tuple or len(before) != len(now):
        return False
    return all(same(old[0], new[0]) for old, new in zip(before, now, strict=True))


class View(Struct):
    """The keys, values or items of its one part. Views of different dicts do not merge."""


def _view(name: str, owner: Any, /) -> Any:
    if type(owner) is OrderedDict:  # whose own order may not be that of the dict inside it
        return NotImplemented
    return View(type(getattr({}, name)()), owner, label=(name, id(owner)))


class Views(StagedType):
    def length(self, view: View) -> Any:
        return containers.size(view.parts[0])

    def cursor(self, view: View) -> Any:
        return view_cursor(view.parts[0], view.label[0])

    def contains(self, view: View, item: Any) -> Any:
        if view.label[0] == "keys":
            return operators.compare("in", item, view.parts[0])
        return operators.search(view, item)


class Dicts(StagedType):
    methods = {
        dict.get: lambda owner, key, default=None, /: look_up(owner, key, lambda: default),
        dict.__getitem__: get_item,
        dict.pop: _dict_pop,
        dict.setdefault: _setdefault,
        dict.update: _update,
        dict.clear: containers.clear,
        dict.copy: lambda owner, /: Mutable(dict, {ITEMS: pairs(owner)}),
        **{getattr(dict, name): partial(_view, name) for name in ("keys", "values", "items")},
    }

    def length(self, mapping: Any) -> Any:
        return containers.size(mapping)

    def cursor(self, mapping: Any) -> Any:
        return view_cursor(mapping, "keys")

    def contains(self, mapping: Any, key: Any) -> Any:
        return look_up(mapping, key, lambda: False, wanted=False)

    def get_item(self, mapping: Any, key: Any) -> Any:
        return get_item(mapping, key)

    def set_item(self, mapping: Any, key: Any, value: Any) -> None:
        store(mapping, key, value)

    def del_item(self, mapping: Any, key: Any) -> None:
        _dict_pop(mapping, key)


TYPES = [Dicts(dict, defaultdict, OrderedDict), Views(View)]
OVERLOADS: Overloads = {dict: _dict}
