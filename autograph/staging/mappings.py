"""Dicts and sets under keys that may vary. A set of the trace is a dict whose values are None."""

from collections import OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions, tables
from autograph_runtime.trace.branches import cond, ladder, split
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import ITEMS, Mutable, Symbol, is_tuple, type_of

from autograph.staging import containers, operators, scopes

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
    current().guards.watch_contents(mapping)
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


def lookup(mapping: Any, key: Any, missing: Thunk, wanted: bool = True) -> Any:
    """The value for `key`, or True if it is not `wanted`; `missing()` where there is none."""

    def in_pairs(entries: Pairs, key: Any) -> Any:
        keys, values = [k for k, _ in entries], [v if wanted else True for _, v in entries]
        if type(key) is Symbol and entries and is_static(tuple(keys)) and all(k == k for k in keys):
            _require_hashable(key)
            position = tables.position_of(keys, key)
            return cond(position >= 0, partial(tables.pick, values, position), missing)
        return _find(keys, key, values.__getitem__, missing)

    def in_mapping(key: Any) -> Any:
        if type(mapping) is Mutable or not is_mapping(mapping) or not is_static(key):
            return split(in_pairs, pairs(mapping), key)
        value = scopes.read_entry(mapping, key)
        return missing() if value is scopes.MISSING else value if wanted else True

    return split(in_mapping, key)


def get_item(mapping: Any, key: Any) -> Any:
    def missing() -> Any:
        if type(mapping) is defaultdict:
            raise Unstageable("a defaultdict is read at a missing key, which adds the key")
        raise_key_error(key)

    return lookup(mapping, key, missing)


def raise_key_error(key: Any) -> None:
    exceptions.throw(Mutable(KeyError, {"args": (key,)}))


def _edit(mapping: Any, key: Any, found: Callable[..., Any], missing: Callable[..., Any]) -> Any:
    def apply(entries: Pairs, key: Any) -> Any:
        def commit(edit: Callable[..., Any], *position: int) -> Any:
            changed, result = edit(entries, *position)
            current().heap.write(mapping, ITEMS, changed)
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
