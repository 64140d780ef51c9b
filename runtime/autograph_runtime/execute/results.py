"""Collects what tiles compute and what replays return, and makes a call's result of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import countOf
from typing import Any

import numpy as np

from autograph_runtime.execute.columns import Column, Lists, Nullable, Records, Same, Text
from autograph_runtime.execute.columns.joining import join
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.columns.objects import Objects
from autograph_runtime.execute.columns.ragged import runs_at
from autograph_runtime.execute.columns.text import as_text
from autograph_runtime.execute.elements import Where, as_numbers
from autograph_runtime.execute.forms import Form, form_of, is_container
from autograph_runtime.execute.keys import is_gap
from autograph_runtime.execute.layout import (
    Either,
    Encoded,
    Fixed,
    IntOrFloat,
    Layout,
    ListOf,
    Record,
    Varying,
)
from autograph_runtime.execute.reading import read_column
from autograph_runtime.execute.slots import DTYPES, NUMBERS, Mixed, Piece, Slot, Span
from autograph_runtime.execute.value_types import NO_MEMORY, Memory
from autograph_runtime.ir.kinds import EXACT_INT, NUMBER_KINDS

CLASSES: dict[str, type] = {"b": bool, "i": int, "f": float, "c": complex}
_MOST_OUTLINES = 4  # beyond them the result is an object array, so splitting only costs memory
_SAMPLE = 64  # values, among which that many are looked for


class Results:
    """`read` and `take` store values, from any thread. They count once their pieces are kept.

    With `rows`, an ndarray is a sequence of parts, like a tuple. A `typed` result may be a column
    in place of an array. With `scalars`, NumPy's narrow scalars are objects, and not numbers.
    """

    __slots__ = ("root", "typed", "_rows", "_scalars", "_masked", "_pack")

    def __init__(
        self, size: int, rows: bool = False, typed: bool = False, scalars: bool = False
    ) -> None:
        self.root = Slot(size)
        self._rows, self.typed, self._scalars = rows, typed, scalars
        self._masked: np.ndarray | None = None
        self._pack: Callable[..., None] | None = None  # `Codec.pack`, once an engine has shown one

    def blank(self, size: int) -> "Results":
        """Others that store values as these do."""
        return Results(size, self._rows, self.typed, self._scalars)

    def keep(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            piece.slot.pieces.append(piece)

    def mask(self, positions: np.ndarray) -> None:
        """These elements have no result."""
        if self._masked is None:
            self._masked = np.zeros(self.root.size, bool)
        self._masked[positions] = True

    @property
    def masked(self) -> np.ndarray | None:
        return self._masked

    def homes(self, layout: Layout, slot: Slot, first: int = 0) -> Iterator[tuple[int, Slot]]:
        """The outputs that `layout` stores as they are, and the slot of each."""
        if isinstance(layout, Varying | IntOrFloat):
            yield first + layout.width - 1, slot
        elif isinstance(layout, Either | Record):
            parts = [*layout.share(range(first, first + layout.width))]
            slots = slot.parts(layout.form) if isinstance(layout, Record) else [slot] * len(parts)
            for (part, outputs), inner in [*zip(parts, slots, strict=True)][
                type(layout) is Either :
            ]:
                yield from self.homes(part, inner, outputs[0]) if outputs else ()

    def read(
        self,
        layout: Layout,
        outputs: Sequence[np.ndarray],
        slot: Slot,
        span: Span,
        memory: Memory = NO_MEMORY,
    ) -> list[Piece]:
        """Store the results that a tile's outputs hold for the elements of `span`."""
        pieces = []
        match layout:
            case Varying() if outputs[0].dtype.hasobject:
                return self.take(span.select(outputs[0]).tolist(), slot, span)
            case Varying():
                return [_stored(slot, CLASSES[outputs[0].dtype.kind], outputs[0], span)]
            case IntOrFloat():
                return _read_numbers(outputs[0], outputs[1], slot, span)
            case Fixed():
                return self._read_fixed(layout.value, slot, span)
            case Encoded() | ListOf():
                chosen = [span.select(output) for output in outputs]
                column = read_column(layout, chosen, len(chosen[0]), memory)
                if codec := memory.codec():
                    self._pack = codec.pack
                if type(column) is Text:
                    return self._put_some(column, slice(None), slot, span)
                return self._put(column, slot, span)
            case Either():
                for tag, (option, own) in enumerate(layout.share(outputs), -1):
                    if tag >= 0 and (taking := span.within(outputs[0] == tag)):
                        pieces += self.read(option, own, slot, taking, memory)
            case Record(form):
                pieces.append(slot.piece(form, span, object))
                for (part, own), inner in zip(layout.share(outputs), slot.parts(form), strict=True):
                    pieces += self.read(part, own, inner, span, memory)
        return pieces

    def take(self, values: Sequence[Any], slot: Slot, span: Span) -> list[Piece]:
        """Store Python values, one for each element of `span`."""
        if (numbers := as_numbers(values)) is not None:
            return [_listed(slot, type(values[0]), numbers, span)]
        if countOf(map(type, values), cls := type(values[0])) < len(values):
            mixed = _take_numbers(values, slot, span)
            return mixed or self._take_grouped(type, values, slot, span)
        if self.typed and is_gap(values[0]):
            return self._read_fixed(values[0], slot, span)
        if self.typed and cls is str and (text := as_text(values)) is not None:
            return self._put(text, slot, span)
        if cls in DTYPES and cls is not object:
            try:
                return [_listed(slot, cls, values, span)]
            except (OverflowError, UnicodeError):  # a huge int, a lone surrogate
                return [_listed(slot, object, values, span)]
        if cls is np.ndarray and len({value.ndim for value in values}) > 1:
            return self._take_grouped(np.ndim, values, slot, span)
        if self._unwraps(values[0]):
            return self.take([value.item() for value in values], slot, span)
        if not self._splits(cls):
            return [_listed(slot, object, values, span)]
        keys: Any = len if issubclass(cls, tuple | list) else tuple if cls is dict else form_of
        if countOf(map(keys, values), keys(values[0])) < len(values):
            if len({form_of(value).outline for value in values[:_SAMPLE]}) > _MOST_OUTLINES:
                return [_listed(slot, object, values, span)]
            return self._take_grouped(keys, values, slot, span)
        form = form_of(values[0])
        if len(slot.outlines) >= _MOST_OUTLINES and form.outline not in slot.outlines:
            return [_listed(slot, object, values, span)]
        rows = values if issubclass(cls, tuple | list) else map(form.split, values)
        pieces = [slot.piece(form, span, object)]
        flat, parts = list(chain.from_iterable(rows)), slot.parts(form)
        for i, inner in enumerate(parts):
            pieces += self.take(flat[i :: len(parts)], inner, span)
        return pieces

    def declare(self, layout: Layout, slot: Slot) -> None:
        """Give a result with no elements the structure and dtype that is to be expected."""
        nothing = Span(0, 0)
        if isinstance(layout, Either):
            gaps = [a for a in layout.alternatives if isinstance(a, Fixed) and is_gap(a.value)]
            for alternative in dict.fromkeys([*_likely(layout), *(gaps if self.typed else ())]):
                self.declare(alternative, slot)
        elif isinstance(layout, Fixed):
            self.keep(self._read_fixed(layout.value, slot, nothing))
        elif isinstance(layout, Record):
            self.keep([slot.piece(layout.form, nothing, object)])
            for part, inner in zip(layout.parts, slot.parts(layout.form), strict=True):
                self.declare(part, inner)
        elif isinstance(layout, Encoded | ListOf) and self.typed:
            outputs = [np.zeros(0, np.int64)] * layout.width
            self.keep(self.read(layout, outputs, slot, nothing, _Blank()))
        else:
            self.keep([slot.piece(_stored_as(_class_of(layout)), nothing)])

    def widen(self, layout: Layout, slot: Slot) -> None:
        """Make floats of the numbers that a program with this layout would give as floats."""
        if isinstance(layout, Varying) and issubclass(layout.type, float):
            self.declare(layout, slot)
        elif isinstance(layout, Record):
            for part, inner in zip(layout.parts, slot.parts(layout.form), strict=True):
                self.widen(part, inner)

    def common_form(self, slot: Slot) -> Form | None:
        """The form of the container that all elements agree on, if they do."""
        self._split_lists(slot)
        if not slot.outlines:
            return None
        forms = dict.fromkeys(piece.form for piece in slot.pieces)
        if all(isinstance(form, Form) and self._splits(form.type) for form in forms):
            if len({form.outline for form in forms}) == 1:
                return next(iter(forms))
        return None

    def finish(self, slot: Slot, shape: tuple[int, ...], objects: bool = False) -> Any:
        """An array of this shape, or a container of them. With `objects`, an object array."""
        if not objects and (form := self.common_form(slot)):
            return form.hold([self.finish(part, shape) for part in slot.parts(form)])
        is_typed = self.typed and not objects and len(shape) == 1
        if is_typed and (column := self._column(slot)) is not None:
            return column
        cls = object if objects else slot.joined_class()
        if is_typed and cls is object and slot.size:
            return Mixed(slot)
        array = slot.array(cls)
        if self._masked is not None:
            np.copyto(array, np.zeros((), array.dtype), where=self._masked)
        return array if len(shape) == 1 else array.reshape(shape)

    def _column(self, slot: Slot) -> Column | None:
        """The values as a column that says more than an array would, if there is one."""
        gaps = [p for p in slot.pieces if isinstance(p.column, Same) and is_gap(p.column.value)]
        others = [piece for piece in slot.pieces if not any(piece.column is g.column for g in gaps)]
        if gaps and others and len({type(gap.values()[0]) for gap in gaps}) == 1:
            missing = np.zeros(slot.size, bool)
            for gap in gaps:
                missing[gap.span().where()] = True
            slot.pieces, fill = others, self._masked
            self._masked = missing if fill is None else missing | fill
            values = self._nested(slot)
            self._masked = fill
            return Nullable(values, missing, gaps[0].values()[0])
        if gaps or all(piece.column is None for piece in others):
            return None
        if any(isinstance(piece.form, Form) for piece in others):
            return None
        columns = [Objects(p.values()) if p.column is None else p.column for p in others]
        return join([*zip((p.span().where() for p in others), columns, strict=True)], slot.size)

    def _nested(self, slot: Slot) -> np.ndarray | Column:
        """`finish`, with a column in place of a container. Lists beside gaps stay lists."""
        lists = any(isinstance(piece.column, Lists) for piece in slot.pieces)
        form = None if lists else self.common_form(slot)
        if form is not None and form.type is not list:
            return Records(form, [self._nested(part) for part in slot.parts(form)], slot.size)
        if (column := self._column(slot)) is not None:
            return column
        values: np.ndarray = self.finish(slot, (slot.size,), objects=lists or form is not None)
        return values

    def _put(self, column: Column, slot: Slot, span: Span) -> list[Piece]:
        """Store a column that has one value for each element of `span`."""
        cls = str if isinstance(column, Text) else _stored_as(getattr(column, "type", object))
        if isinstance(column, Lists) or (self.typed and cls not in NUMBERS):
            return [slot.piece(cls, span, column=column)]
        if (values := column.array()).dtype == object and len(values):
            if cls is int:  # and some do not fit in int64
                return [_listed(slot, object, values, span)]
            return self.take(values.tolist(), slot, span)
        return [_listed(slot, cls, values, span)]

    def _put_some(self, column: Column, where: Where, slot: Slot, span: Span) -> list[Piece]:
        """Store these elements of a column, with no Python object for a number or a string."""
        if type(column) is Text and self._pack and not self.typed:
            runs = column.data, *runs_at(column.offsets, where)
            if span.mask is not None:
                self._pack(*runs, strings := np.empty(span.size(), DTYPES[str]))
                return [_listed(slot, str, strings, span)]
            with slot.lock:
                self._pack(*runs, slot.store(str)[span.where()])
            return [slot.piece(str, span)]
        if type(column) is Text:
            return self._put(column if isinstance(where, slice) else column.take(where), slot, span)
        if type(column) is Scalars and (cls := CLASSES.get(column.array().dtype.kind)):
            return [_listed(slot, cls, column.array()[where], span)]
        return self.take(list(column.items(where)), slot, span)

    def _split_lists(self, slot: Slot) -> None:
        """Lists that all have one length come back as a tuple does."""
        whole = [(p, p.column) for p in slot.pieces if isinstance(p.column, Lists)]
        split = [piece for piece in slot.pieces if isinstance(piece.form, Form)]
        if not whole or len(whole) + len(split) < len(slot.pieces):
            return
        lengths = {len(piece.form.keys) for piece in split}
        for _, lists in whole:
            own = np.diff(lists.offsets)
            lengths |= {int(own.min()), int(own.max())} if len(own) else {-1, -2}
        if len(lengths) > 1:
            return
        slot.pieces, form = split, Form(list, range(lengths.pop()))
        for piece, lists in whole:
            span = piece.span()
            self.keep([slot.piece(form, span, object)])
            for at, inner in enumerate(slot.parts(form)):
                self.keep(self._put_some(lists.values, lists.offsets[:-1] + at, inner, span))

    def _unwraps(self, value: Any) -> bool:
        return _wraps_python(value) and (not self._scalars or type(value) in NUMBER_KINDS)

    def _splits(self, cls: type) -> bool:
        return self._rows if cls is np.ndarray else is_container(cls)

    def _read_fixed(self, value: Any, slot: Slot, span: Span) -> list[Piece]:
        value = value.item() if self._unwraps(value) else value
        if self._splits(type(value)):
            pieces = [slot.piece(form := form_of(value), span, object, Same(value))]
            for part, inner in zip(form.split(value), slot.parts(form), strict=True):
                pieces += self._read_fixed(part, inner, span)
            return pieces
        cls = type(value) if type(value) in DTYPES else object
        try:
            one = _array([value], cls)
        except (OverflowError, UnicodeError):
            cls, one = object, _array([value], object)
        if self.typed and cls not in NUMBERS:
            return [slot.piece(cls, span, column=Same(value))]
        return [_stored(slot, cls, one, span)]

    def _take_grouped(
        self, key: Callable[[Any], Any], values: Sequence[Any], slot: Slot, span: Span
    ) -> list[Piece]:
        keys = list(map(key, values))
        codes = {group: code for code, group in enumerate(dict.fromkeys(keys))}
        groups = np.fromiter(map(codes.__getitem__, keys), np.intp, len(keys))
        objects, positions, pieces = _array(values, object), span.positions(), []
        for code in codes.values():
            members = (groups == code).nonzero()[0]
            pieces += self.take(objects[members].tolist(), slot, Span.of(positions[members]))
        return pieces


class _Blank(Memory):
    """The memory of no elements."""

    def read(self, address: int, count: int) -> np.ndarray:
        return np.zeros(0, np.int64)


def _stored_as(cls: type) -> type:
    if issubclass(cls, np.number | np.bool_) and np.dtype(cls).char not in "gGm":
        return type(cls(0).item())
    return cls if cls in DTYPES else object


def _wraps_python(value: Any) -> bool:
    """Whether `value` is NumPy's wrapping of a number or string that `.item()` gives exactly."""
    scalar = isinstance(value, np.generic) or (type(value) is np.ndarray and not value.ndim)
    return scalar and value.dtype.kind in "biufcUT" and value.dtype.char not in "gG"


def _array(values: Sequence[Any] | np.ndarray, cls: type) -> np.ndarray:
    if isinstance(values, np.ndarray):
        return values
    if cls is str:
        return np.array(values, np.dtypes.StringDType())
    return np.fromiter(values, DTYPES[cls], len(values))


def _listed(slot: Slot, cls: type, values: Sequence[Any] | np.ndarray, span: Span) -> Piece:
    array, store = _array(values, cls), slot.store(cls)
    with slot.lock:
        store[span.where()] = array
    return slot.piece(cls, span)


def _stored(slot: Slot, cls: type, values: np.ndarray, span: Span) -> Piece:
    """Store an array that covers the whole range of `span`, or one value for all of it."""
    if not slot.holds(values):
        home = slot.store(cls)[span.start : span.stop]
        with slot.lock:
            np.copyto(home, values, where=True if span.mask is None else span.mask)
    return slot.piece(cls, span)


def _read_numbers(is_int: np.ndarray, payload: np.ndarray, slot: Slot, span: Span) -> list[Piece]:
    ints, floats = span.within(is_int), span.within(~is_int)
    if ints is None:
        return [_stored(slot, float, payload.view(float), span)]
    whole = _stored(slot, int, payload, span)
    if floats is None:
        return [whole]
    # The result will be float, so convert while the tile is in cache. Zero's bits need no change.
    store: type = float
    lanes = np.logical_and(ints.mask, payload != 0).nonzero()[0]  # type: ignore[arg-type]
    if len(lanes):
        numbers = payload.take(lanes)
        if -EXACT_INT <= numbers.min() and numbers.max() <= EXACT_INT:
            slot.store(float)[span.start : span.stop][lanes] = numbers.astype(float)
        else:
            store = int
    return [slot.piece(float, floats), slot.piece(int, ints, store)]


def _take_numbers(values: Sequence[Any], slot: Slot, span: Span) -> list[Piece] | None:
    """Store the commonest mixture quickly: floats beside small ints. None for any other."""
    try:
        is_int = np.frombuffer(bytes(map({int: 1, float: 0}.__getitem__, map(type, values))), bool)
        floats = _array(values, float)
    except (KeyError, OverflowError):
        return None
    if np.count_nonzero(is_int & (abs(floats) >= EXACT_INT)):
        return None
    slot.store(float)[span.where()] = floats
    if span.mask is not None:
        is_int, dense = span.mask.copy(), is_int
        is_int[span.mask] = dense
    parts = (int, span.within(is_int)), (float, span.within(~is_int))
    return [slot.piece(cls, part, float) for cls, part in parts if part]


def _class_of(layout: Layout) -> type:
    """The store for most values of this layout. A container counts as a tuple."""
    match layout:
        case Either():
            return _class_of(_likely(layout)[0])
        case Varying(cls) | Encoded(cls) | Record(Form(cls)):
            pass
        case Fixed():
            cls = type(layout.value)
        case ListOf():
            return tuple
        case _:
            return float
    splits = not isinstance(layout, Varying) and (is_container(cls) or cls is np.ndarray)
    return tuple if splits else _stored_as(cls)


def _likely(layout: Either) -> list[Layout]:
    """The alternatives that set the dtype: complex and object wait until such a value occurs."""
    for classes in (NUMBERS[:-1], (complex,), (str,), (tuple,)):
        if found := [a for a in layout.alternatives if _class_of(a) in classes]:
            return found
    return list(layout.alternatives)
