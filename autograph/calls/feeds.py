"""How each argument reaches the tracer, the engine and the original function."""

import enum
from collections.abc import Iterable, Sequence
from itertools import repeat
from types import BuiltinFunctionType, FunctionType, NoneType
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.execute.elements import Elements, Where, chunks, contiguous, python_items
from autograph_runtime.ir import Cause, Kind
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.trace import inputs
from autograph_runtime.trace.values import Poison

from autograph.calls.keys import key_of

MISSING = Cause("the element is missing")
TOO_WIDE = Cause("an argument does not fit in 64 bits")
ODD_ROWS = Cause("only rows of one dimension that hold bools, floats or int64 are vectorized")

_INT, _FLOAT = Kind.INT.dtype, Kind.FLOAT.dtype
NUMBERS: dict[str, tuple[type, np.dtype[Any]]] = {
    **dict.fromkeys("?", (bool, Kind.BOOL.dtype)),
    **dict.fromkeys(np.typecodes["AllInteger"], (int, _INT)),
    **dict.fromkeys("efd", (float, _FLOAT)),
}
_ENUMERABLE = (NoneType, enum.Enum, FunctionType, BuiltinFunctionType, np.ufunc, type)
_CONTAINERS = (tuple, list, dict, set, frozenset, np.ndarray)  # the tracer expects to see inside
MOST_CODES = 16  # distinct values of one class that are traced one by one


class Categorical(NamedTuple):
    """A column given as positions in `categories`. The codes may be a masked array."""

    codes: np.ndarray
    categories: tuple[Any, ...]


class Feed:
    """One argument of a call."""

    __slots__ = ()
    key: Any  # equal for feeds that can share a trace
    picky = False  # whether `unfit` has anything to say

    def spec(self, name: str) -> Any:
        """The argument as the tracer takes it."""
        raise NotImplementedError

    def inputs(self, where: Where) -> Sequence[Any]:
        """The inputs of the graph that it supplies for these elements."""
        raise NotImplementedError

    def items(self, where: Where) -> Iterable[Any]:
        """What the original function gets for these elements."""
        raise NotImplementedError

    def unfit(self, where: slice) -> tuple[np.ndarray, Cause]:
        """A mask of the elements that `inputs` cannot supply, and why."""
        raise NotImplementedError


class Plain(Feed):
    """The same value for every element. A number is an input, so a new one does not retrace."""

    __slots__ = ("key", "value", "uniforms")

    def __init__(self, value: Any) -> None:
        cls = type(value)
        self.value = value
        uniform = cls is float or (cls is int and INT_MIN <= value <= INT_MAX)
        self.uniforms = (value,) if uniform else ()
        self.key = ("uniform", cls) if uniform else key_of(value)

    def spec(self, name: str) -> Any:
        return inputs.Uniform(name, self.value) if self.uniforms else self.value

    def inputs(self, where: Where) -> Sequence[Any]:
        return self.uniforms

    def items(self, where: Where) -> Iterable[Any]:
        return repeat(self.value, _count(where))


class ArrayFeed(Feed):
    __slots__ = ("key", "_elements")
    _elements: Elements

    def items(self, where: Where) -> list[Any]:
        return self._elements.items(where)


class Numbers(ArrayFeed):
    __slots__ = ("picky", "_class", "_dtype")

    def __init__(self, array: np.ndarray, shape: tuple[int, ...]) -> None:
        dtype = array.dtype
        self._elements = Elements(array, shape)
        self._class, self._dtype = NUMBERS[dtype.char]
        self.key = self._class
        self.picky = dtype.kind == "u" and dtype.itemsize == 8

    def spec(self, name: str) -> Any:
        return inputs.Varying(name, self._class)

    def inputs(self, where: Where) -> Sequence[Any]:
        return (contiguous(self._elements.take(where), self._dtype),)

    def unfit(self, where: slice) -> tuple[np.ndarray, Cause]:
        return self._elements.take(where) > INT_MAX, TOO_WIDE


class Complexes(ArrayFeed):
    def __init__(self, array: np.ndarray, shape: tuple[int, ...]) -> None:
        self._elements = Elements(array, shape)
        self.key = complex

    def spec(self, name: str) -> Any:
        return inputs.Pair(name)

    def inputs(self, where: Where) -> Sequence[Any]:
        values = self._elements.take(where)
        values = values.astype(complex) if values.dtype == object else values
        return contiguous(values.real, _FLOAT), contiguous(values.imag, _FLOAT)


class Codes(ArrayFeed):
    def __init__(self, column: Categorical, shape: tuple[int, ...]) -> None:
        self._elements = Elements(np.asarray(column.codes), shape)
        self._categories = column.categories
        self.key = "codes", key_of(column.categories)

    def spec(self, name: str) -> Any:
        return inputs.Coded(name, self._categories)

    def inputs(self, where: Where) -> Sequence[Any]:
        return (self._elements.cast(where, _INT),)

    def items(self, where: Where) -> list[Any]:
        return [self._categories[code] for code in self._elements.items(where)]


class Census:
    """What an array of objects holds: a sample of each class, and the values of the small ones."""

    def __init__(self, array: np.ndarray) -> None:
        self.samples: dict[type, Any] = {}
        self.values: dict[type, dict[Any, None]] = {}
        self.wide = False  # whether an int is beyond int64
        for chunk in chunks(array):
            items = python_items(chunk)
            classes = set(map(type, items))
            for cls in classes:
                self._add(cls, [x for x in items if type(x) is cls] if len(classes) > 1 else items)
        if not self.samples:
            sample = 0.0 if array.dtype == object else python_items(np.zeros(1, array.dtype))[0]
            self.samples[type(sample)] = sample

    def _add(self, cls: type, items: list[Any]) -> None:
        if cls not in self.samples:
            self.samples[cls] = items[0]
            if cls is str or (issubclass(cls, _ENUMERABLE) and cls.__hash__ is not None):
                self.values[cls] = {}
        if cls in self.values:
            self.values[cls].update(dict.fromkeys(items))
            if len(self.values[cls]) > MOST_CODES:
                del self.values[cls]
        elif cls is int:
            self.wide = self.wide or min(items) < INT_MIN or max(items) > INT_MAX


class Objects(ArrayFeed):
    """Strings, times and objects. Each element takes an alternative: its class, or its value."""

    def __init__(self, array: np.ndarray, shape: tuple[int, ...], census: Census) -> None:
        self._elements = Elements(array, shape)
        self.picky = census.wide
        # In a fixed order, so that the order of the elements does not cause a retrace.
        classes = sorted(census.samples, key=lambda cls: cls.__qualname__)
        self._samples = {cls: census.samples[cls] for cls in classes if cls not in census.values}
        self._values = tuple(v for c in classes for v in sorted(census.values.get(c, ()), key=repr))
        self._class_tags = {cls: tag for tag, cls in enumerate(self._samples)}
        self._value_tags: dict[type, dict[Any, int]] = {cls: {} for cls in census.values}
        for tag, value in enumerate(self._values, len(self._samples)):
            self._value_tags[type(value)][value] = tag
        self._tagged = len(self._samples) != 1 or bool(self._values)
        self._tagged |= any(issubclass(cls, _CONTAINERS) for cls in self._samples)
        self.key = "objects", key_of(tuple(self._samples)), key_of(self._values)

    def spec(self, name: str) -> Any:
        varying = [
            Poison(f"an element is a {cls.__name__}")
            if issubclass(cls, _CONTAINERS)
            else inputs.Varying(name, cls, sample if Kind.of(cls) is Kind.OBJECT else None)
            for cls, sample in self._samples.items()
        ]
        if not varying:
            return inputs.Coded(name, self._values)
        return inputs.Tagged(name, (*varying, *self._values)) if self._tagged else varying[0]

    def inputs(self, where: Where) -> Sequence[Any]:
        items = self.items(where)
        if not self._tagged:
            return [np.fromiter(items, Kind.of(cls).dtype, len(items)) for cls in self._samples]
        columns = [tags := self._tags(items)]
        for tag, (cls, sample) in enumerate(self._samples.items()):
            if issubclass(cls, _CONTAINERS):
                continue
            column = np.zeros(len(items), Kind.of(cls).dtype)
            if column.dtype == object:
                column[:] = np.fromiter([sample], object)
            lanes = (tags == tag).nonzero()[0]
            column[lanes] = np.fromiter(map(items.__getitem__, lanes.tolist()), column.dtype)
            columns.append(column)
        return columns

    def unfit(self, where: slice) -> tuple[np.ndarray, Cause]:
        wide = [type(x) is int and not INT_MIN <= x <= INT_MAX for x in self.items(where)]
        return np.array(wide), TOO_WIDE

    def _tags(self, items: list[Any]) -> np.ndarray:
        by_class, by_value = self._class_tags, self._value_tags
        if not by_class and len(by_value) == 1:
            (only,) = by_value.values()
            return np.fromiter(map(only.__getitem__, items), _INT, len(items))
        tags = [by_class[c] if (c := type(x)) in by_class else by_value[c][x] for x in items]
        return np.array(tags, _INT)


class Rows(Feed):
    """An array whose last `core` dimensions belong to the element."""

    def __init__(self, array: np.ndarray, core: int, shape: tuple[int, ...]) -> None:
        outer, inner = array.shape[: array.ndim - core], array.shape[array.ndim - core :]
        self._class, dtype = NUMBERS.get(array.dtype.char, (object, array.dtype))
        if array.dtype.kind == "u" and array.max(initial=0) > INT_MAX:
            self._class, dtype = object, array.dtype
        numbers = np.arange(np.prod(outer, dtype=int)).reshape(outer)
        self._numbers = Elements(numbers, shape)
        self._rows = contiguous(array, dtype).reshape(numbers.size, *inner).view()
        self._rows.flags.writeable = False
        self.picky = core > 1 or self._class is object
        self.key = "rows", self._class, inner

    def spec(self, name: str) -> Any:
        return None if self.picky else inputs.Rows(name, self._class, self._rows.shape[1])

    def inputs(self, where: Where) -> Sequence[Any]:
        offsets = self._numbers.cast(where, _INT) * self._rows.shape[1]
        return self._rows.reshape(-1), offsets

    def items(self, where: Where) -> Iterable[Any]:
        return [self._rows[number] for number in self._numbers.items(where)]

    def unfit(self, where: slice) -> tuple[np.ndarray, Cause]:
        return np.ones(_count(where), bool), ODD_ROWS


def array_feed(array: np.ndarray, shape: tuple[int, ...]) -> Feed:
    if (code := array.dtype.char) in NUMBERS:
        return Numbers(array, shape)
    if code in "FD":
        return Complexes(array, shape)
    census = Census(array)
    if census.samples.keys() == {complex}:
        return Complexes(array, shape)
    return Objects(array, shape, census)


class Arguments:
    """The feeds of one call, positional and then by keyword: the source of a graph's inputs."""

    __slots__ = ("feeds", "keywords", "shape", "missing")

    def __init__(
        self,
        feeds: list[Feed],
        keywords: tuple[str, ...],
        shape: tuple[int, ...],
        missing: Sequence[Elements] = (),
    ) -> None:
        self.feeds = feeds
        self.keywords = keywords
        self.shape = shape
        self.missing = missing  # masks of the elements that are not to be evaluated

    def inputs(self, where: Where) -> list[Any]:
        found: list[Any] = []
        for feed in self.feeds:
            found += feed.inputs(where)
        return found

    def withheld(self, where: slice) -> list[tuple[np.ndarray, Cause]]:
        masks = [(mask.take(where), MISSING) for mask in self.missing] if self.missing else []
        for feed in self.feeds:
            if feed.picky:
                masks.append(feed.unfit(where))
        return masks

    def split(self, values: Sequence[Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        """One value for each feed, as `args` and `kwargs`."""
        count = len(values) - len(self.keywords)
        return values[:count], dict(zip(self.keywords, values[count:], strict=True))


def _count(where: Where) -> int:
    return where.stop - where.start if isinstance(where, slice) else len(where)
