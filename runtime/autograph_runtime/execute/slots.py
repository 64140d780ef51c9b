"""Where results are kept until the last element has shown what dtype they need.

Values are written once, at their element's position, into a store for their class. A `Piece`
remembers which elements those were. Ints and floats share their memory, so that the usual
widening happens in place, and usually there is nothing to widen.
"""

import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from autograph_runtime.execute.columns import Column, Same
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.forms import Form
from autograph_runtime.ir.kinds import EXACT_INT

DTYPES: dict[type, np.dtype[Any]] = {
    bool: np.dtype(np.bool_),
    int: np.dtype(np.int64),
    float: np.dtype(np.float64),
    complex: np.dtype(np.complex128),
    str: np.dtypes.StringDType(),
    object: np.dtype(object),
}
NUMBERS = (bool, int, float, complex)


class Span(NamedTuple):
    """The elements from `start` to `stop` that `mask` selects; all of them if it is None."""

    start: int
    stop: int
    mask: np.ndarray | None = None

    @staticmethod
    def of(positions: np.ndarray) -> "Span":
        start, stop = int(positions[0]), int(positions[-1]) + 1
        if stop - start == len(positions):
            return Span(start, stop)
        mask = np.zeros(stop - start, bool)
        mask[positions - start] = True
        return Span(start, stop, mask)

    def within(self, mask: np.ndarray) -> "Span | None":
        """Those of its elements that `mask` selects too, if any."""
        both = mask if self.mask is None else mask & self.mask
        count = np.count_nonzero(both)
        return Span(self.start, self.stop, None if count == len(both) else both) if count else None

    def select(self, values: np.ndarray) -> np.ndarray:
        """Its elements, out of an array that covers its whole range."""
        return values if self.mask is None else values[self.mask]

    def size(self) -> int:
        return self.stop - self.start if self.mask is None else int(np.count_nonzero(self.mask))

    def positions(self) -> np.ndarray:
        if self.mask is None:
            return np.arange(self.start, self.stop)
        return self.mask.nonzero()[0] + self.start

    def where(self) -> slice | np.ndarray:
        return slice(self.start, self.stop) if self.mask is None else self.positions()


class Piece(NamedTuple):
    """Some elements of `slot` have this class or form, and lie in the store of class `store`."""

    slot: "Slot"
    form: Any
    store: type
    start: int
    stop: int
    bits: np.ndarray | None  # the span's mask, packed
    column: Column | None = None  # their values, if those are not in a store

    def span(self) -> Span:
        if self.bits is None:
            return Span(self.start, self.stop)
        mask = np.unpackbits(self.bits, count=self.stop - self.start)
        return Span(self.start, self.stop, mask.view(bool))

    def before(self, stop: int) -> "Piece | None":
        if stop <= self.start:
            return None
        piece = self._replace(stop=min(stop, self.stop))
        if not (count := piece.span().size()):
            return None
        if piece.column is None or isinstance(piece.column, Same):
            return piece
        return piece._replace(column=piece.column.take(np.arange(count)))

    def values(self) -> np.ndarray:
        """One for each of its elements, or one for all."""
        if isinstance(self.column, Same):
            return np.fromiter([self.column.value], object).astype(DTYPES.get(self.form, object))
        if self.column is not None:
            return self.column.array()
        if not isinstance(self.form, Form):
            values = self.slot.store(self.store)[self.span().where()]
            return values.astype(DTYPES[self.form], copy=False)
        index, count = self.span().where(), self.span().size()
        columns = [part.array(object)[index] for part in self.slot.parts(self.form)]
        rows = zip(*columns, strict=True) if columns else [()] * count
        return np.fromiter(map(self.form.build, rows), object, count)


class Slot:
    """One result, or one part of a result, for every element."""

    __slots__ = ("size", "pieces", "outlines", "lock", "_stores")

    def __init__(self, size: int) -> None:
        self.size = size
        self.pieces: list[Piece] = []
        self.outlines: dict[Hashable, dict[Any, Slot]] = {}
        self.lock = threading.Lock()  # a string store has one allocator for all its elements
        self._stores: dict[type, np.ndarray] = {}

    def store(self, cls: type) -> np.ndarray:
        key = int if cls is float else cls
        store = self._stores.get(key)
        if store is None:
            store = self._stores.setdefault(key, np.empty(self.size, DTYPES[cls]))
        return store if key is not int or store.dtype is DTYPES[cls] else store.view(DTYPES[cls])

    def holds(self, array: np.ndarray) -> bool:
        """Whether `array` is a view of a store, which an engine has filled directly."""
        base = array.base
        return base is not None and (
            base is self._stores.get(int) or base is self._stores.get(bool)
        )

    def parts(self, form: Form) -> list["Slot"]:
        slots = self.outlines.get(outline := form.outline)
        if slots is None:
            slots = self.outlines.setdefault(outline, {key: Slot(self.size) for key in form.keys})
        return [slots[key] for key in form.keys]

    def piece(
        self, form: Any, span: Span, store: type | None = None, column: Column | None = None
    ) -> Piece:
        start, stop, mask = span
        bits = None if mask is None else np.packbits(mask)
        return Piece(self, form, store or form, start, stop, bits, column)

    def joined_class(self) -> type:
        """The narrowest class whose dtype holds every value exactly."""
        forms = {piece.form for piece in self.pieces}
        if len(forms) == 1:
            (form,) = forms
            return form if form in DTYPES else object
        if not forms.issubset(NUMBERS):
            return object
        widest: type = max(forms, key=NUMBERS.index, default=float)
        ints = (piece.values() for piece in self.pieces if piece.store is int)
        return widest if widest is int or all(map(floats_hold, ints)) else object

    def array(self, cls: type) -> np.ndarray:
        """Move all the values to the store of `cls`, and return it."""
        joined = self.store(cls)
        for piece in self.pieces:
            if piece.store is not cls or piece.column is not None or isinstance(piece.form, Form):
                # The copy matters: NumPy does not expect a cast from memory to the same memory.
                joined[piece.span().where()] = piece.values().astype(joined.dtype)
        self.pieces = []
        return joined


class Mixed(Column):
    """Results that NumPy has no dtype for. They stay in their slot, as a library may have one."""

    def __init__(self, slot: Slot) -> None:
        self.slot, self.shape = slot, (slot.size,)

    def array(self) -> np.ndarray:
        return self.slot.array(object)

    def items(self, where: Where) -> list[Any]:
        return list(self.array()[where])


def floats_hold(ints: np.ndarray) -> bool:
    """Whether float64 holds each of these exactly."""
    wide = ints[(ints > EXACT_INT) | (ints < -EXACT_INT)]
    return all(float(number) == number for number in wide.tolist())
