"""Sequences in the memory that a lane owns.

A sequence is the address of a header, so its aliases see it change. The header holds its length,
the number of words that it has room for, and their address. An item is the words of its flattened
shape. Nothing here checks an index.
"""

import struct
from collections.abc import Callable, Iterable
from functools import partial
from types import MethodType
from typing import Any

import numpy as np

from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Cause, Kind, opcodes
from autograph_runtime.ir.nodes import clock
from autograph_runtime.trace import loops, memory, value_types
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.arithmetic import convert, primitive
from autograph_runtime.trace.branches import cond, ladder, split
from autograph_runtime.trace.memory import minus, plus, times
from autograph_runtime.trace.merging import settle
from autograph_runtime.trace.placement import Site
from autograph_runtime.trace.shapes import Shape, never, shape_of
from autograph_runtime.trace.signals import Leave, Retrace, Unstageable, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    InMemory,
    Mutable,
    Struct,
    Symbol,
    any_of,
    is_number,
    is_tuple,
    type_of,
)

READ_ONLY = "read-only"  # the label of a list that stands for one of the caller's

_LENGTH, _ROOM, _ADDRESS = range(3)
_REGIONS = ("length", "room", "address")
_SPARE = 10  # items of room beyond the doubling, so that a short list grows once
_FEW = 4  # items that are stored one by one
_MOST_EXAMPLES = 24
_MOST_SPELLED_OUT = 16
_TAGS = (bool, int, float)
_TAGGED = np.dtype([("tag", "u1"), ("word", "<i8")])


class _Unstorable(Exception):
    pass


class Family:
    """Sequences that may stand for one another, and so lay out their items alike.

    The layout widens as items are stored. If code has been traced for the old one, the trace starts
    again. Families that meet become one, as in union-find.
    """

    def __init__(self, site: Site) -> None:
        self.sites = {site}
        self.writes = 0  # that have been traced
        self.read_at = 0  # by the clock of values
        self._parent = self
        self._examples: list[Any] = []
        self._shape: Shape | None = None
        self._used_in = -1  # the last attempt that relied on the layout

    @staticmethod
    def at(site: Site, role: str = "") -> "Family":
        return current().path.heap.placement.families.setdefault((site, role), Family(site)).root()

    def root(self) -> "Family":
        while self._parent is not self:
            self = self._parent
        return self

    def shape(self) -> Shape | None:
        """The layout of an item, or None while none has been stored."""
        self._used_in = current().path.heap.placement.attempt
        return self._shape

    def admit(self, item: Any) -> None:
        if self._shape is not None and is_number(item) and self._shape.is_just(type_of(item)):
            return
        try:
            example = _example(item, self)
            if len(self._examples) > _MOST_EXAMPLES or _needs_objects([*self._examples, example]):
                raise _Unstorable
        except _Unstorable:
            current().path.heap.placement.forbid(self.sites)
            raise Unstageable("a container of varying size holds what cannot be kept") from None
        if self.root()._widen([example]):
            raise Retrace

    def words(self, item: Any) -> list[Any]:
        self.admit(item := _in_words(settle(item)))
        shape = self.root().shape()
        assert shape is not None
        return shape.flatten(item)

    def join(self, other: "Family") -> None:
        if other is self:
            return
        other._parent = self
        self.sites |= other.sites
        self.writes, self.read_at = self.writes + other.writes, max(self.read_at, other.read_at)
        stale = self._widen(other._examples)
        if stale or other._is_outdated_by((root := self.root())._shape):
            raise Retrace
        root._used_in = max(root._used_in, other._used_in)

    def _widen(self, examples: list[Any]) -> bool:
        """Cover these too. True if code has been traced for a layout that does not."""
        wider = shape_of([*self._examples, *examples], never) if examples else self._shape
        if _signature(wider) == _signature(self._shape):
            return False
        outdated = self._is_outdated_by(wider)
        self._examples, self._shape = [*self._examples, *examples], wider
        if self._parent is not self:  # what it holds has joined it to another
            outdated |= self.root()._widen(self._examples)
        return outdated

    def _is_outdated_by(self, shape: Shape | None) -> bool:
        is_used = self._used_in == current().path.heap.placement.attempt
        return is_used and _signature(shape) != _signature(self._shape)


def _needs_objects(examples: list[Any]) -> bool:
    return Kind.OBJECT in map(Kind.of, shape_of(examples, never).types)


def _signature(shape: Shape | None) -> Any:
    return shape and (shape.signature,)


def _example(value: Any, family: Family) -> Any:
    """A value of the same form, which belongs to no trace and varies wherever it can."""
    example, cls, heap = partial(_example, family=family), type(value), current().path.heap
    if cls is int and not value:
        return value  # as in `[0] * n`: kept static, it is known to be exact among floats
    if is_number(value):
        return any_of(type_of(value))
    if cls is Choice:
        cases = [(any_of(bool), example(option)) for _, option in value.cases]
        return Choice(cases, None if value.as_float is None else any_of(float))
    if is_tuple(value):
        return tuple.__new__(cls, [*map(example, value)])
    if isinstance(value, Struct) and not heap.made(value.label):
        return value.with_parts(map(example, value.parts))
    if isinstance(value, Mutable):
        if _is_record(value):
            fields: Any = {ITEMS: tuple((key, example(field)) for key, field in value.get(ITEMS))}
        elif cls is not Mutable or ITEMS in value.fields:
            heap.placement.move(value.sites)
            raise _Unstorable
        else:
            fields = {name: example(field) for name, field in value.fields.items()}
        heap.placement.copied |= value.sites
        value.frozen, value.holders = True, value.holders | family.sites
        return value.with_fields(fields)
    if isinstance(value, Symbol | Struct | MethodType | slice) or heap.made(value):
        raise _Unstorable
    return next(iter(value_types.any_like(value)), value)


def _is_record(value: Mutable) -> bool:
    """Whether this is a dict that only names its fields. One that is changed later moves then."""
    pairs = value.get(ITEMS) if value.type is dict else None
    return type(pairs) is tuple and bool(pairs) and all(type(key) is str for key, _ in pairs)


def _in_words(value: Any) -> Any:
    """`value`, with objects that have a form in memory, such as strings, in that form."""
    if type(value) is Choice:
        return value.with_options(_in_words)
    if is_tuple(value):
        return tuple.__new__(type(value), [*map(_in_words, value)])
    return value_types.unboxed(value)


def _tagged(number: Any) -> tuple[int, Any]:
    cls = type_of(number)
    word = primitive(opcodes.FloatBits, number) if cls is float else convert(number, Kind.INT)
    return _TAGS.index(cls), word


def _untagged(text: str) -> list[Any]:
    data = text.encode("latin-1")
    codes = data[:: _TAGGED.itemsize].translate(b"?qd".ljust(256)).decode()
    layout = "".join("x?7x" if code == "?" else "x" + code for code in codes)
    return list(struct.unpack("<" + layout, data))


def _constant_class(items: tuple[Any, ...]) -> type | None:
    cls = type(items[0])
    alike = cls in (int, float) and all(type(item) is cls and is_number(item) for item in items)
    return cls if alike else None


class Stored(InMemory):
    """Its one part is the address of its header. Its label is static, as a deque's `maxlen` is."""

    def __init__(self, cls: type, family: Family, label: Any = None) -> None:
        """A new, empty sequence."""
        super().__init__(cls, memory.allocate(len(_REGIONS)), label=label)
        self._family = family
        for field in (_LENGTH, _ROOM, _ADDRESS):
            self._set(field, 0)

    @property
    def family(self) -> Family:
        return self._family.root()

    @property
    def sites(self) -> Iterable[Site]:
        return self.family.sites

    def meet(self, other: "Stored") -> None:
        self.family.join(other.family)

    def length(self) -> Symbol:
        return self._get(_LENGTH)

    def address(self) -> Symbol:
        """Of the items, until the sequence grows."""
        return self._get(_ADDRESS)

    def at(self, index: Any) -> Any:
        if (shape := self.family.shape()) is None:  # no lane gets here, or it would have a shape
            cause = Cause("an item is read where none was stored", current_source())
            current().builder.stop(opcodes.Raise, cause)
            raise Leave
        address, start = self.address(), times(index, len(shape.types))
        return shape.build(
            memory.load(address, plus(start, offset), cls, "items")
            for offset, cls in enumerate(shape.types)
        )

    def put(self, index: Any, item: Any) -> None:
        self._put(index, self.family.words(item))

    def expect(self, item: Any) -> None:
        """Widen the layout for an item that is about to be stored, before any code relies on it."""
        self.family.admit(_in_words(settle(item)))

    def append(self, item: Any, reserve: Any = None) -> None:
        """If there is no room, make it for `reserve` items, or else by doubling."""
        words, length = self.family.words(item), self.length()
        self.resize(plus(length, 1), reserve)
        self._put(length, words)

    def assign(self, items: tuple[Any, ...]) -> None:
        """Fill a sequence that is empty."""
        for item in items:
            self.expect(item)
        if items:
            self.allot(len(items))
        if len(items) > _FEW and all(item is items[0] for item in items):
            self.fill(0, len(items), items[0])
        elif len(items) > _FEW and (cls := _constant_class(items)) and self.holds_just(cls):
            memory.copy(self.address(), memory.data(np.array(items, cls)), len(items), "items")
        else:
            for index, item in enumerate(items):
                self.put(index, item)

    def fill(self, start: Any, count: Any, item: Any) -> None:
        if len(words := self.family.words(item)) == 1:
            memory.fill(plus(self._written(), start), count, words[0], "items")
        elif words:
            loops.count(count, lambda i: self._put(plus(start, i), words))

    def allot(self, length: Any) -> None:
        """Forget the items, and make room for just so many, which are yet to be put."""
        self._set(_ROOM, room := times(length, self._width()))
        self._set(_ADDRESS, memory.allocate(room))
        self._set(_LENGTH, length)

    def resize(self, length: Any, reserve: Any = None) -> None:
        """Set the length, which is below 2**40. Any new items are yet to be put."""
        width = self._width()

        def grow() -> None:
            room = times(plus(times(length, 2), _SPARE) if reserve is None else reserve, width)
            address = memory.allocate(room)
            memory.copy(address, self.address(), times(self.length(), width), "items")
            self._set(_ROOM, room)
            self._set(_ADDRESS, address)

        if width:
            cond(self._get(_ROOM) < times(length, width), grow)
        self._set(_LENGTH, length)

    def truncate(self, length: Any) -> None:
        self._set(_LENGTH, length)

    def drop(self, count: Any) -> None:
        """Forget the first items, at constant cost."""
        words = times(count, self._width())
        self._set(_ADDRESS, plus(self.address(), words))
        self._set(_ROOM, minus(self._get(_ROOM), words))
        self._set(_LENGTH, minus(self.length(), count))

    def copy_in(self, to: Any, source: "Stored", start: Any, count: Any) -> None:
        """Overwrite items with those of `source`, which this has met, and may be."""
        width = self._width()
        target = plus(self._written(), times(to, width))
        origin = plus(source.address(), times(start, width))
        memory.copy(target, origin, times(count, width), "items")

    def each(self, action: Callable[[Any, Any], Any]) -> None:
        """`action(index, item)` for the items that there are now, in a loop."""
        loops.count(self.length(), lambda index: action(index, self.at(index)))

    def holds_just(self, cls: type) -> bool:
        """Whether each item is one word: a number of this class."""
        shape = self.family.shape()
        return shape is not None and shape.is_just(cls)

    def holds_only(self, *classes: type) -> bool:
        """Whether each item is a number of one of these classes."""
        shape = self.family.shape()
        return shape is not None and shape.is_among(classes)

    def pin(self) -> None:
        """Trace again with this in variables, if memory was only a way to save code."""
        current().path.heap.placement.pin(self.sites)

    def spelled_out(self) -> Any:
        """The items as a choice of tuples, for code that wants each in a variable."""
        self.pin()
        length, shape = self.length(), self.family.shape()
        if shape is not None and bool in shape.types and not shape.is_just(bool):
            raise Unstageable(f"{an_instance(self.type)} of varying length and items is used whole")

        def items(count: int) -> tuple[Any, ...]:
            return tuple(map(self.at, range(count)))

        def too_long() -> None:
            raise Unstageable(
                f"{an_instance(self.type)} of varying length is too long for this use"
            )

        counts = range(_MOST_SPELLED_OUT + 1)
        return ladder([(partial(length.__eq__, n), partial(items, n)) for n in counts], too_long)

    def as_object(self) -> tuple[Symbol, Callable[[str], Any]] | None:
        """Numbers go to Python as one string: for each a tag, and a character for each byte."""
        self.pin()
        if not self.holds_only(*_TAGS):
            return None
        points = memory.allocate(size := times(self.length(), _TAGGED.itemsize))

        def write(index: Any, item: Any) -> None:
            tag, word = split(_tagged, item)
            bits = (primitive(opcodes.UnsignedShift, word, 8 * at) & 255 for at in range(8))
            for at, point in enumerate([tag, *bits]):
                memory.store(points, plus(times(index, _TAGGED.itemsize), at), point, "text")

        self.each(write)
        string, container = current().builder.emit(opcodes.Decode, [points, size], str), self.type
        cls = next(filter(self.holds_just, _TAGS), float)
        words = np.array([1, 2, 4], float if cls is float else np.int64).view(np.int64)
        sample = np.array([(_TAGS.index(cls), word) for word in words], _TAGGED)
        string.sample = sample.tobytes().decode("latin-1")
        return string, lambda text: container(_untagged(text))

    def _put(self, index: Any, words: list[Any]) -> None:
        address, start = self._written(), times(index, len(words))
        for offset, word in enumerate(words):
            if word is not UNSET:
                memory.store(address, plus(start, offset), word, "items")

    def _written(self) -> Symbol:
        """The address of the items, which are about to change."""
        self._note_store()
        return self.address()

    def _note_store(self) -> None:
        if self.label == READ_ONLY:
            raise Unstageable("an outside list is changed")
        self.family.writes += 1
        current().path.heap.note_store(self.parts[0], is_counted=self.type is list)

    def _width(self) -> int:
        return 0 if (shape := self.family.shape()) is None else len(shape.types)

    def _get(self, field: int) -> Symbol:
        self.family.read_at = next(clock)
        return memory.load(self.parts[0], field, int, _REGIONS[field])

    def _set(self, field: int, word: Any) -> None:
        self._note_store()
        memory.store(self.parts[0], field, word, _REGIONS[field])
