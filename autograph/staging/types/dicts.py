"""Dicts, under keys that may vary. One that the trace made is a tuple of pairs, or `Hashed`."""

import collections
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import or_
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace import exceptions, logic, memory, tables
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, ladder, split, usable
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.plain import is_atom_type, is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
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

from autograph.prelude import hashing
from autograph.prelude import sets as prelude
from autograph.staging import (
    attributes,
    calls,
    containers,
    cursors,
    iteration,
    lookup,
    operators,
    sites,
)
from autograph.staging.containers import Items
from autograph.staging.hashed import Hashed
from autograph.staging.protocol import Overloads, StagedType, by_cases

Thunk = Callable[[], Any]
Pairs = tuple[tuple[Any, Any], ...]

_CLASSES = (dict, defaultdict, OrderedDict, Counter)
_FEW_KEYS = 2  # that are worth comparing one by one with a key that varies, to change an entry


class Keyed(Struct):
    """A stand-in with keys and values that can be read, though it is no dict of the trace's."""

    def pairs(self) -> Pairs:
        raise NotImplementedError


def is_mapping(value: Any) -> bool:
    return type_of(value) in _CLASSES


def _is_derived(value: Any) -> bool:
    return issubclass(type_of(value), dict) and not is_mapping(value)


def pairs(mapping: Any) -> Any:
    """The (key, value) pairs as they are now: a tuple, or a choice of tuples."""
    if type(mapping) is Mutable and mapping.type in (dict, set, frozenset):
        return mapping.get(ITEMS)
    if type(mapping) is Hashed:
        return mapping.spelled_out()
    if isinstance(mapping, Keyed):
        return mapping.pairs()
    if not is_mapping(mapping) and type(mapping) not in (set, frozenset):
        raise Unstageable(f"{an_instance(type_of(mapping))} is used as a dict")
    current().assumptions.guards.watch_contents(mapping)
    return tuple(mapping.items() if is_mapping(mapping) else ((key, None) for key in mapping))


def _require_hashable(key: Any) -> None:
    """Refuse keys for which a lookup is more than a search for an equal one."""
    if is_tuple(key):
        for part in key:
            split(_require_hashable, part)
    elif type(key) is Stored and key.type is tuple:
        key.each(lambda _, part: split(_require_hashable, part))
    elif not is_atom_type(cls := type_of(key)):
        if (
            type(key) is Symbol
            or cls.__hash__ is not object.__hash__
            or cls.__eq__ is not object.__eq__
        ):
            raise Unstageable(f"{an_instance(cls)} is used as a key")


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
        if not issubclass(type(mapping), dict) or not is_static(key):
            return split(in_pairs, pairs(mapping), key)
        value = lookup.read_entry(mapping, key)
        return missing() if value is lookup.MISSING else value if wanted else True

    if type(mapping) is Hashed:
        return mapping.look_up(key, missing, wanted)
    return split(in_mapping, key)


def get_item(mapping: Any, key: Any) -> Any:
    def missing() -> Any:
        if method := attributes.users_method(mapping, "__missing__"):
            return calls.call(method, key)
        if issubclass(type(mapping), defaultdict):
            raise Unstageable("a defaultdict is read at a missing key, which adds the key")
        if type_of(mapping) is not defaultdict or mapping.label is None:
            raise_key_error(key)
        store(mapping, key, value := calls.call(mapping.label))
        return value

    return look_up(mapping, key, missing)


def raise_key_error(key: Any) -> None:
    exceptions.throw(Mutable(KeyError, {"args": (key,)}))


def _edit(mapping: Any, key: Any, found: Callable[..., Any], missing: Callable[..., Any]) -> Any:
    def apply(entries: Pairs, key: Any) -> Any:
        def commit(edit: Callable[..., Any], *position: int) -> Any:
            changed, result = edit(entries, *position)
            current().path.heap.write(mapping, ITEMS, changed)
            return result

        keys = tuple(k for k, _ in entries)
        if len(keys) > _FEW_KEYS and not is_static((key, keys)):
            sites.move(mapping, needed=False)
        return _find(keys, key, partial(commit, found), partial(commit, missing))

    containers.require_own(mapping)
    return split(apply, mapping.get(ITEMS), key)


def store(mapping: Any, key: Any, value: Any) -> None:
    if type(mapping) is Hashed:
        return mapping.store(key, value)
    _edit(
        mapping,
        key,
        lambda entries, i: ((*entries[:i], (entries[i][0], value), *entries[i + 1 :]), None),
        lambda entries: ((*entries, (key, value)), None),
    )


def pop(mapping: Any, key: Any, missing: Thunk) -> Any:
    if type(mapping) is Hashed:
        return mapping.pop(key, missing)
    return _edit(
        mapping,
        key,
        lambda entries, i: (entries[:i] + entries[i + 1 :], entries[i][1]),
        lambda entries: (entries, missing()),
    )


def require_own(mapping: Any) -> None:
    if type(mapping) is not Hashed:
        containers.require_own(mapping)


def clear(mapping: Any, /) -> None:
    (Hashed.clear if type(mapping) is Hashed else containers.clear)(mapping)


def empty(cls: type) -> Any:
    """A new dict or set, in variables unless the code that makes it has been moved to memory."""
    if current().path.heap.placement.in_memory(site := sites.here(cls)):
        return Hashed(cls, site)
    return sites.in_variables(cls, (), site)


def _in_memory(cls: type, label: Any = None) -> Hashed:
    current().path.heap.placement.claim(site := sites.here(cls))
    return Hashed(cls, site, label)


def new_dict(*pairs: Any) -> Any:
    return collect_dict(pairs)


def own_keywords(keywords: dict[str, Any]) -> Mutable:
    return Mutable(dict, {ITEMS: tuple(keywords.items())})


def collect_dict(pairs: Any) -> Any:
    _store_all(result := empty(dict), pairs)
    return result


def _store_all(owner: Any, pairs: Any) -> None:
    iteration.for_each(pairs, lambda pair: store(owner, *containers.unpack(pair, 2)), roll=True)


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
            raise Unstageable(f"{an_instance(type_of(one))} is used as a dict")
        if type(one) is Hashed and is_mapping(one):
            _store_all(owner, _view("items", one))
        else:
            _store_all(owner, pairs(one) if is_mapping(one) else one)

    split(merge, source)
    merge(tuple(keywords.items()))


def _dict(source: Any = (), /, **keywords: Any) -> Any:
    _update(result := empty(dict), source, **keywords)
    return result


def _defaultdict(factory: Any = None, /, *source: Any, **keywords: Any) -> Any:
    if factory is not None and calls.call(callable, factory) is not True:
        raise Unstageable("the factory of a defaultdict cannot be called")
    _update(result := _in_memory(defaultdict, factory), *source, **keywords)
    return result


def _counter(*args: Any, **keywords: Any) -> Any:
    calls.call(Counter.__init__, result := _in_memory(Counter), *args, **keywords)
    return result


def _from_keys(cls: Any, keys: Any, value: Any = None, /) -> Any:
    if cls is not dict:
        return NotImplemented
    result = empty(dict)
    iteration.for_each(keys, lambda key: store(result, key, value), roll=True)
    return result


def _copy(owner: Any, /) -> Any:
    if type(owner) is Hashed or current().path.heap.placement.in_memory(site := sites.here(dict)):
        return _dict(owner)
    return sites.in_variables(dict, pairs(owner), site)


def _pop_item(owner: Any, /) -> Any:
    sites.move(owner)
    if type(owner) is not Hashed:
        return NotImplemented
    exceptions.throw_where(owner.length() == 0, KeyError)
    return owner.pop_last()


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

    if type(mapping) is Hashed:
        return mapping.cursor(view)
    first = pairs(mapping)

    def current_items() -> Any:
        now = pairs(mapping)
        if now is not first and not _same_keys(first, now):
            sites.move(mapping)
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
    if type(owner) is OrderedDict or _is_derived(owner):  # its order or length may be its own
        return NotImplemented
    return View(type(getattr({}, name)()), owner, label=(name, id(owner)))


class Views(StagedType):
    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        """The keys act as a set does."""
        is_keys = [type(x) is View and x.label[0] == "keys" for x in (left, right)]
        is_set = [type_of(x) in (set, frozenset) for x in (left, right)]
        if symbol not in (*COMPARISONS, "|", "&", "-", "^") or not all(map(or_, is_keys, is_set)):
            return NotImplemented
        if symbol == "&" and any(is_set):  # the order decides between equal members, as 1 and 1.0
            if frozenset in map(type_of, (left, right)):
                return NotImplemented
            left, right = (right, left) if is_keys[0] else (left, right)
        return operators.binary(symbol, calls.call(set, left), calls.call(set, right))

    def length(self, view: View) -> Any:
        return containers.size(view.parts[0])

    def cursor(self, view: View) -> Any:
        return view_cursor(view.parts[0], view.label[0])

    def contains(self, view: View, item: Any) -> Any:
        if view.label[0] == "keys":
            return operators.compare("in", item, view.parts[0])
        return operators.search(view, item)


class Dicts(StagedType):
    subclasses = True  # whose outside instances are read under a static key, and no more
    methods = {
        dict.get: lambda owner, key, default=None, /: look_up(owner, key, lambda: default),
        dict.__getitem__: get_item,
        dict.pop: _dict_pop,
        dict.setdefault: _setdefault,
        dict.update: _update,
        dict.clear: clear,
        dict.popitem: _pop_item,
        dict.__init__: _update,
        dict.copy: _copy,
        collections._count_elements: partial(calls.call, prelude.count_elements),  # type: ignore[attr-defined]
        **{getattr(dict, name): partial(_view, name) for name in ("keys", "values", "items")},
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        operands = (left, right)
        is_real = all(type(x) is dict for x in operands)
        if is_real or any(type_of(x) not in (dict, defaultdict) for x in operands):
            return NotImplemented
        if symbol == "|" and type_of(left) is type_of(right) is dict:
            _update(result := _dict(left), right)
            return result
        if symbol not in ("==", "!="):
            return NotImplemented
        is_as_long = operators.binary("==", *map(containers.size, operands))
        equal = cond(is_as_long, partial(calls.call, prelude.has_items, right, left), lambda: False)
        return equal if symbol == "==" else logic.negate(equal)

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        if type_of(target) not in (dict, defaultdict):
            return NotImplemented
        require_own(target)
        _update(target, operand)
        return target

    def length(self, mapping: Any) -> Any:
        return NotImplemented if _is_derived(mapping) else containers.size(mapping)

    def cursor(self, mapping: Any) -> Any:
        return view_cursor(mapping, "keys")

    def contains(self, mapping: Any, key: Any) -> Any:
        return look_up(mapping, key, lambda: False, wanted=False)

    def get_item(self, mapping: Any, key: Any) -> Any:
        return get_item(mapping, key)

    def set_item(self, mapping: Any, key: Any, value: Any) -> None:
        store(mapping, key, value)

    def del_item(self, mapping: Any, key: Any) -> None:
        _dict_pop(mapping, key, None if type_of(mapping) is Counter else UNBOUND)


TYPES = [Dicts(*_CLASSES), Views(View)]
OVERLOADS: Overloads = {
    dict: _dict,
    defaultdict: by_cases(_defaultdict, 1),
    Counter: _counter,
    hashing.buffer_at: lambda index, word: memory.load(index, word, int, "text"),
    vars(dict)["fromkeys"]: _from_keys,
}
