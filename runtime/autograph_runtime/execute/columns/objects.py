"""Elements that are Python objects, or that differ in class."""

import enum
from collections.abc import Hashable, Sequence
from functools import cached_property
from operator import attrgetter
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.base import Column, Gathered, InArray
from autograph_runtime.execute.columns.compounds import as_compounds
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.columns.text import STRINGS, Strings
from autograph_runtime.execute.elements import Elements, Where, python_items
from autograph_runtime.execute.layout import Either, Fixed, Layout, Unusable, Varying
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN

MOST_CODES = 16  # distinct values of one class that are traced one by one

_ENUMERABLE = (NoneType, enum.Enum, FunctionType, BuiltinFunctionType, np.ufunc, type)
_CONTAINERS = (tuple, list, dict, set, frozenset, np.ndarray)  # the tracer expects to see inside
_TOO_WIDE = Unusable("an argument is too wide an integer")
_INT = Kind.INT.dtype

Alternative = Column | Layout  # a layout alone, if it uses no input


class Tagged(Column):
    """Each element takes the alternative that its tag gives the position of."""

    def __init__(self, tags: np.ndarray, alternatives: Sequence[Alternative]) -> None:
        self._tags, self.shape = Elements(tags, tags.shape), tags.shape
        self._alternatives = alternatives
        self._columns = [option for option in alternatives if isinstance(option, Column)]

    @property
    def layout(self) -> Layout:
        options = (a.layout if isinstance(a, Column) else a for a in self._alternatives)
        return Either((Varying(int), *options))

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        others = [found for column in self._columns for found in column.inputs(where, memory)]
        return self._tags.cast(where, _INT), *others


class Coded(Tagged):
    """Positions in a tuple of `categories`."""

    def __init__(self, codes: np.ndarray, categories: Sequence[Any]) -> None:
        super().__init__(codes, [Fixed(category) for category in categories])
        self.codes, self.categories = codes, tuple(categories)

    def items(self, where: Where) -> list[Any]:
        return list(map(self.categories.__getitem__, self._tags.items(where)))

    def array(self) -> np.ndarray:
        strings = all(type(category) is str for category in self.categories)
        return np.fromiter(self.categories, object)[self.codes].astype(
            STRINGS if strings else object
        )


class Objects(InArray):
    """Any array. It is sorted by class when a trace first needs that."""

    @property
    def layout(self) -> Layout:
        return self._sorted.layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return self._sorted.inputs(where, memory)

    def outline(self) -> Hashable:
        return self._array.dtype

    @cached_property
    def _sorted(self) -> Column:
        array = self._array.reshape(-1)
        if array.dtype.kind in "UT" and not hasattr(array.dtype, "na_object"):
            if len(set(array[: 64 * MOST_CODES].tolist())) > MOST_CODES:
                return Strings(array)
        if not (items := python_items(array)):
            sample = 0.0 if array.dtype == object else python_items(np.zeros(1, array.dtype))[0]
            column = _of_one_class([sample])
            return column if isinstance(column, Column) else Tagged(np.zeros(1, _INT), [column])
        groups = _by_class(items)
        if len(groups) == 1 and type(items[0]) is str and not _few_distinct(items):
            return Strings(array)
        tags, alternatives = np.empty(len(items), _INT), list[Alternative]()
        for where, members in groups:
            if distinct := _few_distinct(members):
                codes = {value: code for code, value in enumerate(distinct, len(alternatives))}
                tags[where] = np.fromiter(map(codes.__getitem__, members), _INT, len(members))
                alternatives += map(Fixed, distinct)
                continue
            option = _of_one_class(members)
            if isinstance(option, Column):
                if len(members) == len(items):
                    return option
                positions = np.zeros(len(items), np.intp)
                positions[where] = np.arange(len(members))
                option = Gathered(option, positions)
            tags[where] = len(alternatives)
            alternatives.append(option)
        return Tagged(tags, alternatives)


def _by_class(items: list[Any]) -> list[tuple[Where, list[Any]]]:
    """The groups in a fixed order, so that the order of the elements does not cause a new trace."""
    classes = sorted(set(map(type, items)), key=attrgetter("__qualname__"))
    groups: list[tuple[Where, list[Any]]] = []
    for cls in classes:
        if len(classes) == 1 and (cls is not int or _fit(items)):
            return [(slice(None), items)]
        found = [at for at, item in enumerate(items) if type(item) is cls]
        wide = [at for at in found if not _fit([items[at]])] if cls is int else []
        for group in filter(None, (sorted({*found} - {*wide}) if wide else found, wide)):
            groups.append((np.array(group), [items[at] for at in group]))
    return groups


def _fit(ints: list[int]) -> bool:
    return INT_MIN <= min(ints) and max(ints) <= INT_MAX


def _few_distinct(members: list[Any]) -> list[Any] | None:
    cls = type(members[0])
    if cls is not str and not (issubclass(cls, _ENUMERABLE) and cls.__hash__ is not None):
        return None
    for some in (members[: 4 * MOST_CODES], members):
        if len(distinct := dict.fromkeys(some)) > MOST_CODES:
            return None
    return sorted(distinct, key=repr)


def _of_one_class(members: list[Any]) -> Alternative:
    cls = type(sample := members[0])
    if issubclass(cls, _CONTAINERS):
        return Unusable(f"an element is a {cls.__name__}")
    if cls is int and not _fit([sample]):
        return as_compounds(int, np.array(members, object)) or _TOO_WIDE
    array = np.fromiter(members, Kind.of(cls).dtype, len(members))
    if cls is str:
        return Strings(array)
    if array.dtype != object:
        return Scalars(array, Varying(cls))
    return as_compounds(cls, array) or Scalars(array, Varying(cls, sample))
