"""NumPy arrays inside one element's computation: outside tables, rows, and small local vectors."""

from collections.abc import Callable
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import arithmetic, tables
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, UNARY
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Mutable,
    Struct,
    Symbol,
    ZeroDim,
    is_number,
    type_of,
    unboxed,
)

from autograph.staging import calls, cursors, items
from autograph.staging.formulas import Formula

MAX_UNROLLED = 4096

_UFUNCS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "//": np.floor_divide,
    "%": np.remainder,
    "**": np.power,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "@": np.dot,
}
_UNARY_UFUNCS = {"-": np.negative, "abs": np.absolute, "~": np.invert}


class Flat:
    """A flat table of the graph. It compares by identity, as a symbol does not."""

    def __init__(self, table: Any, cls: type) -> None:
        self.table, self.type = table, cls


class Extent(NamedTuple):
    flat: Flat
    shape: tuple[int, ...]


class Window(Struct):
    """A read-only C-contiguous part of a flat table: its label is an Extent, its part an offset."""


def window(table: Any, cls: type, shape: tuple[int, ...], offset: Any) -> Window:
    return Window(np.ndarray, offset, label=Extent(Flat(table, cls), shape))


def vector(scalars: Any) -> Mutable:
    return Mutable(np.ndarray, {ITEMS: tuple(scalars)})


def _as_window(array: Any) -> Window:
    if type(array) is Window:
        return array
    cls = array.dtype.type
    if cls not in NUMBER_KINDS or not array.ndim or not array.size:
        raise Unstageable(f"an array of {array.dtype} is read at a position that varies")
    current().guards.watch_contents(array)
    return window(tables.table(array.ravel(), cls), cls, array.shape, 0)


def _part(array: Window, index: Any) -> Any:
    """`array[index]`, for a position that exists."""
    (offset,), (flat, (_, *shape)) = array.parts, array.label
    if shape:
        index = arithmetic.unchecked("*", index, int(np.prod(shape)))
    offset = (
        index if type(offset) is int and not offset else arithmetic.unchecked("+", offset, index)
    )
    if shape:
        return Window(np.ndarray, offset, label=Extent(flat, tuple(shape)))
    return current().emit("Lookup", [flat.table, offset], flat.type)


def shape_of(array: Any) -> tuple[int, ...]:
    if type(array) is Window:
        return tuple(array.label.shape)
    if type(array) is ZeroDim:
        return ()
    if type(array) is Formula:
        return tuple(array.label.example.shape)
    if type(array) is np.ndarray:
        return tuple(current().read(array, "shape", partial(getattr, array, "shape")))
    if type(contents := array.get(ITEMS)) is not tuple:
        raise forced("an array's length varies", contents)
    return (len(contents),)


def scalars(array: Any) -> tuple[Any, ...] | None:
    """The items of a short array of one dimension, or None for any other value."""
    if type_of(array) is not np.ndarray or type(array) is Symbol:
        return None
    shape = shape_of(array)
    if len(shape) != 1 or not 0 < shape[0] <= MAX_UNROLLED:
        return None
    if type(array) is Mutable:
        return tuple(array.get(ITEMS))
    if type(array) is Formula:
        return tuple(array.label.evaluate(calls.call, array.parts, i) for i in range(shape[0]))
    if type(array) is Window:
        return tuple(_part(array, i) for i in range(shape[0]))
    current().guards.watch_contents(array)
    return tuple(array) if array.dtype.type in NUMBER_KINDS else None


def cursor(array: Any) -> cursors.Cursor:
    if type(array) is Mutable:
        return cursors.Listed(partial(array.get, ITEMS))
    if type(array) is Formula:
        return cursor(vector(scalars(array)))
    if not (shape := shape_of(array)):
        raise Unstageable("an array of no dimensions is iterated over")
    rolls = type(array) is Window or array.dtype.type in NUMBER_KINDS
    return cursors.Computed(shape[0], partial(_at, array), rolls)


def _at(array: Any, index: Any) -> Any:
    if type(array) is np.ndarray and type(index) is int:
        return pure_call(getitem, (array, index))
    return _part(_as_window(array), index)


def get_item(array: Any, key: Any) -> Any:
    if type(array) is np.ndarray and tables.is_tabular(key):
        return pure_call(getitem, (array, key))
    if type(array) is ZeroDim and type(key) is tuple and not key:
        return unboxed(array)
    if not shape_of(array):
        raise Unstageable("an array of no dimensions is indexed")
    if type(key) is tuple and 0 < len(key) <= len(shape_of(array)):
        if all(type_of(index) in (int, np.int64) for index in key):
            for index in key:
                array = get_item(array, index)
            return array
    if type(key) is slice:
        return _sliced(array, key)
    if type_of(key) not in (int, np.int64):
        raise forced(f"an array is indexed by a {type_of(key).__name__} that varies", key)
    return cursor(array).at(items.position(key, shape_of(array)[0]))


def _sliced(array: Any, bounds: slice) -> Any:
    if type(array) is Window and len(shape_of(array)) == 1 and bounds.step is None:
        start, stop, _ = bounds.indices(shape_of(array)[0])
        offset = arithmetic.unchecked("+", array.parts[0], start)
        return Window(np.ndarray, offset, label=Extent(array.label.flat, (max(stop - start, 0),)))
    if not (chosen := (scalars(array) or ())[bounds]):
        raise Unstageable("a slice of an array is empty, or has several dimensions")
    view = vector(chosen)
    view.frozen = True  # a write to either would have to show in the other
    if type(array) is Mutable:
        array.frozen = True
    return view


def attribute(array: Any, name: str) -> Any:
    if type(array) is np.ndarray and name not in ("shape", "size", "ndim"):
        return pure_call(getattr, (array, name))
    shape = shape_of(array)
    if name == "dtype":
        return np.dtype(array.label.flat.type if type(array) is Window else _item_type(array))
    known = {"shape": shape, "size": int(np.prod(shape)), "ndim": len(shape)}
    if name not in known:
        raise Unstageable(f"the attribute {name} of an array that varies is not known")
    return known[name]


def _item_type(array: Any) -> type:
    if type(array) is ZeroDim:
        return type_of(unboxed(array))
    if type(array) is Formula:
        return type(array.label.example[0])
    shape_of(array)
    return type_of(array.get(ITEMS)[0])


def cast(value: Any, array: Mutable) -> Any:
    """`value` as it would be stored in `array`."""
    return split(partial(to_numpy, Kind.of(_item_type(array))), value)


def to_numpy(kind: Kind, number: Any) -> Any:
    order = list(Kind)
    if not is_number(number) or order.index(arithmetic.kind_of(number)) > order.index(kind):
        raise Unstageable(f"a {type_of(number).__name__} is stored in an array of {kind.dtype}")
    return arithmetic.retype(arithmetic.convert(number, kind), arithmetic.NUMPY_TYPES[kind])


def is_static(*values: Any) -> bool:
    def holds_no_symbol(value: Any) -> bool:
        return tables.is_tabular(value.get(ITEMS) if type(value) is Mutable else value)

    return all(map(holds_no_symbol, values))


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """`function` over numbers and short vectors of one length, or NotImplemented."""
    columns = [(x,) if is_number(x) else scalars(x) for x in operands]
    sizes = {len(column or ()) for column in columns}
    if 0 in sizes or len(sizes - {1}) > 1:
        return NotImplemented
    rows = ([c[i % len(c)] for c in columns if c] for i in range(max(sizes)))
    results = [function(*row) for row in rows]
    return vector(results) if all(type_of(x) in NUMBER_KINDS for x in results) else NotImplemented


def operator(symbol: str, *operands: Any) -> Any:
    ufuncs, plain = (_UFUNCS, BINARY) if len(operands) == 2 else (_UNARY_UFUNCS, UNARY)
    if is_static(*operands) or symbol not in ufuncs:
        return pure_call(plain[symbol], operands)
    return calls.call(ufuncs[symbol], *operands)


def inplace(symbol: str, array: Any, operand: Any) -> Any:
    if type(array) is not Mutable or symbol == "@":
        raise Unstageable("an array that the call did not fill item by item is changed in place")

    def store(result: Any) -> None:
        if (found := scalars(result)) is None or (len(found),) != shape_of(array):
            raise Unstageable("an array is changed in place by one of another shape")
        current().heap.write(array, ITEMS, tuple(cast(item, array) for item in found))

    split(store, split(partial(operator, symbol, array), operand))
    return array
