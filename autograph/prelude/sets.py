"""The operations of sets and dicts that loop. Equal members may differ, as 1 and 1.0 do, so each
operation keeps the one that CPython's does.
"""

from collections.abc import Iterable, Mapping
from typing import Any

Set = Any  # a set or a frozenset


def members(iterable: Iterable[Any]) -> Iterable[Any]:
    """For a use to which the order of a set makes no difference."""
    return iterable


def new_like(model: Set) -> Set:
    """An empty set to `insert` into. Traced, it has the class of `model`, and an unknown order."""
    return set()


def insert(target: Set, member: Any) -> None:
    target.add(member)


def union(first: Set, /, *others: Iterable[Any]) -> Set:
    result = new_like(first)
    for other in (first, *others):
        for member in members(other):
            insert(result, member)
    return result


def intersection(first: Set, other: Iterable[Any], /) -> Set:
    if isinstance(other, (set, frozenset)) and len(other) > len(first):
        return _chosen(first, first, other, True)
    return _chosen(first, other, first, True)


def difference(first: Set, other: Iterable[Any], /) -> Set:
    return _chosen(first, first, _as_set(other), False)


def symmetric_difference(first: Set, other: Iterable[Any], /) -> Set:
    second = _as_set(other)
    result = _chosen(first, first, second, False)
    for member in members(second):
        if member not in first:
            insert(result, member)
    return result


def issubset(first: Set, other: Iterable[Any], /) -> bool:
    second = _as_set(other)
    return all(member in second for member in members(first))


def issuperset(first: Set, other: Iterable[Any], /) -> bool:
    return all(member in first for member in members(other))


def isdisjoint(first: Set, other: Iterable[Any], /) -> bool:
    return not any(member in first for member in members(other))


def _as_set(iterable: Iterable[Any]) -> Set:
    return iterable if isinstance(iterable, (set, frozenset)) else set(iterable)


def _chosen(model: Set, candidates: Iterable[Any], tested: Set, wanted: bool) -> Set:
    result = new_like(model)
    for member in members(candidates):
        if (member in tested) == wanted:
            insert(result, member)
    return result


def count_elements(counts: dict[Any, Any], iterable: Iterable[Any], /) -> None:
    for item in iterable:
        counts[item] = counts.get(item, 0) + 1


def has_items(mapping: Mapping[Any, Any], other: Mapping[Any, Any], /) -> bool:
    """Whether each key of `other` is in `mapping`, with a value that containers take for equal."""
    return all(key in mapping and mapping[key] in (value,) for key, value in other.items())
