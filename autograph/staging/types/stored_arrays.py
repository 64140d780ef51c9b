"""NumPy arrays in memory: those whose shape varies, or that are written at varying indexes."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.memory import LANE_WORDS
from autograph_runtime.trace import arithmetic, exceptions, logic, loops, memory
from autograph_runtime.trace.branches import bail_where, split, where
from autograph_runtime.trace.memory import plus
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.placement import Site
from autograph_runtime.trace.plain import read_only
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import InMemory, Symbol, any_of, is_number, type_of

from autograph.staging import arrays, cursors, operators, sequences, sites
from autograph.staging.protocol import StagedType

# On arrays these give, item by item, what they give on NumPy's scalars.
_ELEMENTWISE = ("+", "-", "*", "/", *COMPARISONS)


class Items(NamedTuple):
    type: type
    is_whole: bool  # whether they follow one another, in C order


class StoredArray(InMemory):
    """Its parts are its address, shape and strides, which are positive. Its label is `Items`."""

    sites: frozenset[Site]

    @staticmethod
    def new(cls: type, shape: tuple[Any, ...], site: Site) -> "StoredArray":
        """Its items are yet to be put."""
        strides, size = list[Any](), 1
        for length in reversed(shape):
            exceptions.throw_where(length < 0, ValueError)
            bail_where(
                logic.either(length > LANE_WORDS, size > LANE_WORDS), "an array is too large"
            )
            strides, size = [size, *strides], arithmetic.unchecked("*", size, length)
        parts = memory.allocate(size), shape, tuple(strides)
        array = StoredArray(np.ndarray, *parts, label=Items(cls, True))
        array.sites = frozenset([site])
        return array

    @property
    def shape(self) -> tuple[Any, ...]:
        return self.parts[1]  # type: ignore[no-any-return]

    def meet(self, other: "StoredArray") -> None:
        self.sites |= other.sites

    def length(self) -> Any:
        return self.shape[0]

    def pin(self) -> None:
        current().path.heap.placement.pin(self.sites)

    def spelled_out(self) -> NoReturn:
        self.pin()
        raise Unstageable("an array whose shape or indexes vary is used as a whole")

    def refuse(self, flag: Any, reason: str) -> None:
        """Bail, unless this is sure to happen and variables would do instead."""
        if flag is True:
            self.pin()
        bail_where(flag, reason)

    def as_object(self) -> tuple[Symbol, Callable[[Any], Any]] | None:
        self.pin()
        is_vector = len(self.shape) == 1 and self.label.is_whole
        cls = self.label.type
        if is_vector and (found := self.flat(Kind.of(cls).python).as_object()):
            return found[0], lambda text: read_only(np.array(found[1](text), cls))
        return None

    def at(self, indexes: Iterable[Any]) -> Any:
        return memory.load(self.parts[0], self._offset(indexes), self.label.type, "array")

    def put(self, indexes: Iterable[Any], number: Any) -> None:
        kind = Kind.of(self.label.type)
        cast = operators.truth if kind is Kind.BOOL else partial(arrays.to_numpy, kind)
        current().path.heap.note_store(self.parts[0])
        is_other = where(number, lambda one: not is_number(one))
        self.refuse(is_other, "something other than a number is stored in an array")
        word = split(cast, number)
        memory.store(self.parts[0], self._offset(indexes), word, "array")

    def each(self, action: Callable[[tuple[Any, ...]], Any], *done: Any) -> None:
        """`action(indexes)` for each item, in C order."""
        if len(done) == len(self.shape):
            action(done)
        else:
            loops.count(self.shape[len(done)], lambda index: self.each(action, *done, index))

    def fill(self, item: Callable[[tuple[Any, ...]], Any]) -> "StoredArray":
        self.each(lambda indexes: self.put(indexes, item(indexes)))
        return self

    def like(self, cls: type) -> "StoredArray":
        result = StoredArray.new(cls, self.shape, None)
        result.sites = self.sites
        return result

    def flat(self, cls: type) -> Stored:
        """The items, as a list of Python's numbers of this class."""
        (found := sites.in_memory(list, sites.here(("flat", cls)))).expect(any_of(cls))
        size, kind = math.prod(self.shape), Kind.of(cls)
        self.each(
            lambda at: found.append(
                arithmetic.retype(arithmetic.convert(self.at(at), kind), cls), size
            )
        )
        return found

    def part(self, key: Any) -> "StoredArray":
        """The view that a subscript gives, which may have no dimensions."""
        keys = key if type(key) is tuple else (key,)
        if len(keys) > len(self.shape):
            raise Unstageable("an array is given too many indexes")
        firsts, shape, strides = [], [], []
        for one, length, stride in zip(keys, self.shape, self.parts[2], strict=False):
            if type_of(one) is slice:
                first, step, count = sequences.with_window(length, one, lambda *window: window)
                self.refuse(step < 0, "an array whose shape or indexes vary is sliced backwards")
                shape.append(count)
                strides.append(stride * step)
            elif type_of(one) in (int, np.int64):
                first = sequences.position_within(length, one)
            else:
                self.spelled_out()
            firsts.append(first)
        view = self.with_parts(
            [
                plus(self.parts[0], self._offset(firsts)),
                (*shape, *self.shape[len(keys) :]),
                (*strides, *self.parts[2][len(keys) :]),
            ]
        )
        view.label = Items(self.label.type, self.label.is_whole and not shape)
        return view

    def _offset(self, indexes: Iterable[Any]) -> Any:
        offset = 0
        for index, stride in zip(indexes, self.parts[2], strict=False):
            is_unit = type(stride) is int and stride == 1
            offset = plus(offset, index if is_unit else arithmetic.unchecked("*", index, stride))
        return offset


def reader(operand: Any, model: StoredArray) -> Callable[[tuple[Any, ...]], Any]:
    """The item of a number, or of an array with the shape of `model`, at some indexes."""
    if type(operand) is not StoredArray:
        if type_of(operand) is np.ndarray or not is_number(operand):
            model.spelled_out()
        return lambda indexes: operand
    if len(operand.shape) != len(model.shape):
        model.spelled_out()
    differ = (a != b for a, b in zip(operand.shape, model.shape, strict=True))
    model.refuse(logic.either(*differ), "arrays whose shapes vary are broadcast")
    return operand.at


def copied(array: StoredArray) -> StoredArray:
    return array.like(array.label.type).fill(array.at)


def _assign(target: StoredArray, value: Any) -> None:
    """The two may overlap."""
    target.fill(reader(copied(value) if type(value) is StoredArray else value, target))


class StoredArrays(StagedType):
    methods = {
        np.ndarray.copy: copied,
        np.copy: copied,
        np.ndarray.fill: lambda array, x, /: array.each(partial(array.put, number=x)),
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        if symbol == "**" and type(right) is int and right == 2:  # NumPy's own shortcut
            symbol, right = "*", left
        model = left if type(left) is StoredArray else right
        a, b = reader(left, model), reader(right, model)
        classes = [x.label.type if type(x) is StoredArray else type_of(x) for x in (left, right)]
        if symbol not in _ELEMENTWISE or {*classes} <= {bool, np.bool_}:
            model.spelled_out()
        is_float = symbol == "/" or Kind.FLOAT in map(Kind.of, classes)
        cls = np.bool_ if symbol in COMPARISONS else np.float64 if is_float else np.int64
        return model.like(cls).fill(lambda at: operators.binary(symbol, a(at), b(at)))

    def inplace(self, symbol: str, target: StoredArray, operand: Any) -> Any:
        if (result := self.binary(symbol, target, operand)).label.type is not target.label.type:
            target.spelled_out()
        return target.fill(result.at)

    def unary(self, symbol: str, array: StoredArray) -> Any:
        array.spelled_out()

    def truth(self, array: StoredArray) -> Any:
        array.spelled_out()

    def contains(self, array: StoredArray, item: Any) -> Any:
        array.spelled_out()

    def attribute(self, array: StoredArray, name: str) -> Any:
        known: dict[str, Callable[[], Any]] = {
            "shape": lambda: array.shape,
            "size": partial(math.prod, array.shape),
            "ndim": partial(len, array.shape),
            "dtype": partial(np.dtype, array.label.type),
        }
        return known[name]() if name in known else NotImplemented

    def length(self, array: StoredArray) -> Any:
        return array.length()

    def cursor(self, array: StoredArray) -> Any:
        return cursors.Computed(array.length(), partial(self.get_item, array))

    def get_item(self, array: StoredArray, key: Any) -> Any:
        def read(*keys: Any) -> Any:
            return part if (part := array.part(keys)).shape else part.at(())

        return split(read, *(key if type(key) is tuple else (key,)))

    def set_item(self, array: StoredArray, key: Any, value: Any) -> None:
        def write(*keys: Any) -> None:
            if (part := array.part(keys)).shape:
                split(partial(_assign, part), value)
            else:
                part.put((), value)

        split(write, *(key if type(key) is tuple else (key,)))


TYPES = [StoredArrays(StoredArray)]
