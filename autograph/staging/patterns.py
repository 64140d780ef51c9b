"""The parts of `match` that ordinary comparisons and subscripts cannot express."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import cond, only, split, where
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import type_of

from autograph.staging import attributes, calls, containers, items, sequences
from autograph.staging.types import dicts, lists

# Classes whose one positional pattern matches the subject itself.
_MATCH_SELF = (bool, bytearray, bytes, dict, float, frozenset, int, list, set, str, tuple)


def is_sequence(subject: Any) -> Any:
    def test(option: Any) -> bool:
        cls = type_of(option)
        return issubclass(cls, Sequence) and not issubclass(cls, str | bytes | bytearray)

    return where(subject, test)


def is_mapping(subject: Any) -> Any:
    return calls.is_instance(subject, Mapping)


def match_class(subject: Any, cls: Any, positional: int, keywords: tuple[str, ...]) -> Any:
    """The values for a class pattern's sub-patterns, or None where it does not match."""

    def values(one: Any) -> Any:
        if not calls.is_instance(one, cls):
            return None
        names = attributes.get_attr(cls, "__match_args__", lambda: None)
        itself = (one,) if positional and names is None and issubclass(cls, _MATCH_SELF) else ()
        names = (*(names or ())[: positional - len(itself)], *keywords)
        if len(set(names)) + len(itself) != positional + len(keywords):
            raise Unstageable("a class pattern's sub-patterns do not fit the class")
        return _all_found(partial(attributes.get_attr, one), names, itself)

    return split(values, subject)


def match_keys(subject: Any, keys: tuple[Any, ...]) -> Any:
    """The values at `keys`, or None where one is missing."""
    if not is_static(keys) or len(set(keys)) != len(keys):
        raise Unstageable("a mapping pattern's keys vary or repeat")
    return split(lambda one: _all_found(partial(dicts.look_up, one), keys, ()), subject)


def _all_found(find: Any, keys: tuple[Any, ...], found: tuple[Any, ...]) -> Any:
    if not keys:
        return found
    value = find(keys[0], lambda: UNBOUND)

    def rest() -> Any:
        return _all_found(find, keys[1:], (*found, only(value, lambda v: v is not UNBOUND)))

    return cond(where(value, lambda v: v is UNBOUND), lambda: None, rest)


def match_rest(subject: Any, keys: tuple[Any, ...]) -> Any:
    rest = dicts.collect_dict(split(dicts.pairs, subject))
    for key in keys:
        items.del_item(rest, key)
    return rest


def star_items(subject: Any, start: int, after: int) -> Any:
    def middle(found: tuple[Any, ...]) -> Any:
        return found[start : len(found) - after]

    if type(subject) is Stored:
        return sequences.sliced(subject, slice(start, -after or None), list)
    return lists.collect_list(containers.with_items(middle, subject))
