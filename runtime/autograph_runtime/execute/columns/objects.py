"""Elements that are Python objects, or that differ in class."""

import enum
from collections.abc import Hashable, Sequence
from functools import cached_property, reduce
from itertools import chain
from operator import attrgetter, countOf, iadd
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any

import numpy as np

from autograph_runtime.errors import an_instance
from autograph_runtime.execute.columns.base import Column, Gathered, InArray, Unfit
from autograph_runtime.execute.columns.compounds import as_compounds
from autograph_runtime.execute.columns.lists import Lists
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.columns.ragged import offsets_of, require_room
from autograph_runtime.execute.columns.text import STRINGS, Strings
from autograph_runtime.execute.elements import Elements, Where, as_numbers, python_items
from autograph_runtime.execute.layout import Either, Fixed, Layout, Unusable, Varying
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause, Kind
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN

MOST_CODES = 16  # distinct values of one class that are traced one by one

_ENUMERABLE = (NoneType, enum.Enum, FunctionType, BuiltinFunctionType, np.ufunc, type)
_CONTAINERS = (tuple, list, dict, set, frozenset, np.ndarray)  # the tracer expects to see inside
_TOO_WIDE = Unusable("an argument is too wide an integer")
_ITEM_CLASSES = (NoneType, bool, int, float, str)
_ODD_ITEM = Cause("an element is a list with an item of an unusual class or size")
_MOST_SEEN = 1 << 14  # lists, which show what a column's lists hold
_LONG_LIST = 50  # items on average, beyond which reading them all may cost far more than the loop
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


class RealLists(InArray):
    """The caller's lists of scalars. They are read tile by tile, as a replay may change them."""

    def __init__(self, lists: np.ndarray, classes: Sequence[type]) -> None:
        super().__init__(lists)
        self._codes = {cls: code for code, cls in enumerate(classes)}

    @cached_property
    def layout(self) -> Layout:
        return self._flattened([]).layout

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        lists = self.items(where)
        try:
            column = self._flattened(lists)
        except (KeyError, OverflowError):
            raise Unfit(np.fromiter(map(self._is_odd, lists), bool), _ODD_ITEM) from None
        return column.inputs(slice(0, len(lists)), memory)

    def _is_odd(self, items: list[Any]) -> bool:
        return any(type(x) not in self._codes or (type(x) is int and not _fit([x])) for x in items)

    def _flattened(self, lists: list[list[Any]]) -> Lists:
        require_room(lengths := np.fromiter(map(len, lists), _INT, len(lists)))
        return Lists(offsets_of(lengths), self._column(reduce(iadd, lists, [])), shared=True)

    def _column(self, items: list[Any]) -> Column:
        first, *others = self._codes
        if not others and first is not NoneType:
            if (numbers := as_numbers(items)) is not None and type(items[0]) is first:
                return Scalars(numbers, Varying(first))
            if countOf(map(type, items), first) == len(items):
                return _scalars(first, items)
        tags = np.fromiter(map(self._codes.__getitem__, map(type, items)), _INT, len(items))
        objects = np.fromiter(items, object, len(items))
        options = [
            Fixed(None) if cls is NoneType else _scalars(cls, np.where(tags == tag, objects, cls()))
            for cls, tag in self._codes.items()
        ]
        return Tagged(tags, options)


def _real_lists(lists: list[list[Any]]) -> Alternative:
    """The classes of the items are judged from some of them. A list with another replays."""
    some = lists[:: -(-len(lists) // _MOST_SEEN)]
    if sum(map(len, some)) > _LONG_LIST * len(some):
        return Unusable(f"the elements are Python lists of over {_LONG_LIST} items on average")
    found = set(map(type, chain.from_iterable(some))) or {float}
    if not found <= {*_ITEM_CLASSES}:
        return Unusable(_ODD_ITEM.reason)
    classes = [cls for cls in _ITEM_CLASSES if cls in found]
    return RealLists(np.fromiter(lists, object, len(lists)), classes)


def _scalars(cls: type, items: list[Any] | np.ndarray) -> Column:
    array = np.fromiter(items, Kind.of(cls).dtype, len(items))
    return Strings(array) if cls is str else Scalars(array, Varying(cls))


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
    if cls is list:
        return _real_lists(members)
    if issubclass(cls, _CONTAINERS):
        return Unusable(f"an element is {an_instance(cls)}")
    if cls is int and not _fit([sample]):
        return as_compounds(int, np.array(members, object)) or _TOO_WIDE
    if cls is str or Kind.of(cls) is not Kind.OBJECT:
        return _scalars(cls, members)
    array = np.fromiter(members, object, len(members))
    return as_compounds(cls, array) or Scalars(array, Varying(cls, sample))
