"""NumPy's arrays: their operators, attributes and subscripts. `staging.arrays` says what one is."""

import itertools
import math
from collections.abc import Iterable
from functools import partial, reduce
from operator import getitem
from types import GetSetDescriptorType
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import arithmetic, logic, tables
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import function_of
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Mutable,
    Symbol,
    ZeroDim,
    is_number,
    scalar_of,
    type_of,
)

from autograph.staging import arrays, calls, cursors, items, operators, sites
from autograph.staging.arrays import Extent, Window
from autograph.staging.formulas import Formula
from autograph.staging.libraries.numpy import scalars
from autograph.staging.protocol import StagedType
from autograph.staging.types import tuples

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
    "^": np.bitwise_xor,
    "==": np.equal,
    "!=": np.not_equal,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "@": np.matmul,
}
_UNARY_UFUNCS = {"-": np.negative, "+": np.positive, "abs": np.absolute, "~": np.invert}
_POWERS = {-1: np.reciprocal, 0.5: np.sqrt, 2: np.square}  # what `**` calls on an array of floats


class Arrays(StagedType):
    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return _operator(symbol, left, right)

    def unary(self, symbol: str, value: Any) -> Any:
        return _operator(symbol, value)

    def truth(self, value: Any) -> Any:
        return operators.truth(scalar_of(value)) if type(value) is ZeroDim else NotImplemented

    def length(self, value: Any) -> Any:
        return shape[0] if (shape := arrays.shape_of(value)) else NotImplemented

    def contains(self, container: Any, item: Any) -> Any:
        if not is_number(item) or (found := arrays.grid_of(container)) is None:
            return NotImplemented
        return logic.either(*(operators.truth(operators.binary("==", x, item)) for x in found.flat))

    def inplace(self, symbol: str, array: Any, operand: Any) -> Any:
        if type(array) is not Mutable or symbol == "@":
            raise Unstageable(
                "an array that the call did not fill item by item is changed in place"
            )

        def store(result: Any) -> None:
            if type_of(result) is not np.ndarray or arrays.shape_of(result) != arrays.shape_of(
                array
            ):
                raise Unstageable("an array is changed in place by one of another shape")
            self.set_item(array, ..., result)

        split(store, split(partial(_operator, symbol, array), operand))
        return array

    def attribute(self, array: Any, name: str) -> Any:
        if type(vars(np.ndarray).get(name)) is not GetSetDescriptorType:
            return NotImplemented
        if type(array) is np.ndarray and name not in ("shape", "size", "ndim"):
            return pure_call(getattr, (array, name))
        shape = arrays.shape_of(array)
        if name == "dtype":
            return np.dtype(arrays.item_type(array))
        if name == "T" and shape:
            return arrays.view(array, np.transpose)
        known = {"shape": shape, "size": math.prod(shape), "ndim": len(shape)}
        if name not in known:
            raise Unstageable(f"the attribute {name} of an array that varies is not known")
        return known[name]

    def cursor(self, array: Any) -> cursors.Cursor:
        if not (shape := arrays.shape_of(array)):
            raise Unstageable("an array of no dimensions is iterated over")
        if type(array) is Formula:
            array = arrays.local(
                arrays.grid(map(partial(arrays.item_at, array), range(shape[0])), shape)
            )
        if type(array) is Mutable and len(shape) == 1:
            return cursors.Listed(partial(array.get, ITEMS))
        rolls = type(array) is Window or (
            type(array) is np.ndarray and arrays.item_type(array) in NUMBER_KINDS
        )
        return cursors.Computed(shape[0], partial(arrays.item_at, array), rolls)

    def get_item(self, array: Any, key: Any) -> Any:
        if type(array) is np.ndarray and arrays.is_static(key):
            return pure_call(getitem, (array, key))
        if type(array) is ZeroDim and type(key) is tuple and not key:
            return scalar_of(array)
        _move_if_long(array, key, shape := arrays.shape_of(array))
        indexes = _indexes(key)
        if len(shape) == 1 and type(array) is Window and type(key) is slice and key.step is None:
            start, stop, _ = key.indices(shape[0])
            offset = arithmetic.unchecked("+", array.parts[0], start)
            return Window(
                np.ndarray, offset, label=Extent(array.label.flat, (max(stop - start, 0),))
            )
        if not shape or not indexes:
            raise Unstageable("an array of no dimensions is indexed, or one by no index")
        is_basic = all(_is_position(index) or type(index) is slice for index in indexes)
        if type(array) is not Mutable and is_basic and _is_position(indexes[0]):
            part = arrays.item_at(array, items.position(indexes[0], shape[0]))
            if len(indexes) > len(shape):
                raise Unstageable("an array is given too many indexes")
            return (
                self.get_item(part, indexes[1:] if len(indexes) > 2 else indexes[1])
                if indexes[1:]
                else part
            )
        return _select(array, _positions(indexes, shape))

    def set_item(self, array: Any, key: Any, value: Any) -> None:
        if type(array) is not Mutable:
            raise Unstageable("an item of an array that the call did not fill is assigned")
        if type(key) is Symbol and key.kind is Kind.BOOL:  # a mask for the whole array
            cond(
                arithmetic.truth(key),
                *(partial(self.set_item, array, b, value) for b in (True, False)),
            )
            return
        shape, kind = arrays.shape_of(array), Kind.of(arrays.item_type(array))
        _move_if_long(array, key, shape)
        mask = _varying_mask(key)
        indexes = () if mask is not None else _positions(_indexes(key), shape)
        if (given := arrays.grid_of(split(partial(_stored, kind), value))) is None:
            raise Unstageable(
                f"{an_instance(type_of(value))} is stored in an array of {kind.dtype}"
            )
        given = arrays.each(partial(arrays.to_numpy, kind), given)
        found = arrays.grid(_flattened(array.get(ITEMS), len(shape)), shape)
        if mask is not None:
            if given.ndim or mask.shape != shape[: mask.ndim]:
                raise Unstageable("a mask that varies is given several values, or does not fit")
            for place in np.ndindex(mask.shape):
                _assign(found, place, given, scalars.truth(mask[place]))
        else:
            _assign_where_equal(found, indexes, given)
        current().path.heap.write(array, ITEMS, arrays.nested(found))


def _varying_mask(key: Any) -> np.ndarray | None:
    if type_of(key) not in (np.ndarray, list) or arrays.is_static(key):
        return None
    found = arrays.grid_of(key)
    return found if found is not None and type_of(found.flat[0]) is np.bool_ else None


def _assign_where_equal(found: np.ndarray, indexes: tuple[Any, ...], given: np.ndarray) -> None:
    """`found[indexes] = given`, where some of the indexes may vary."""
    varying = [axis for axis, index in enumerate(indexes) if type(index) is Symbol]
    for places in itertools.product(*(range(found.shape[axis]) for axis in varying)):
        fixed = dict(zip(varying, places, strict=True))
        flag = logic.both(*(indexes[axis] == place for axis, place in fixed.items()))
        _assign(found, tuple(fixed.get(axis, i) for axis, i in enumerate(indexes)), given, flag)


def _move_if_long(array: Any, key: Any, shape: tuple[int, ...]) -> None:
    """In variables, an index that varies costs an operation for each item."""
    keys = key if type(key) is tuple else (key,)
    varies = any(type(one) is Symbol and _is_position(one) for one in keys)
    if varies and (math.prod(shape) > tuples.FEW_ITEMS or len(shape) > 1):
        sites.move(array, needed=False)


def _is_position(index: Any) -> bool:
    return type_of(index) in (int, np.int64)


def _indexes(key: Any) -> tuple[Any, ...]:
    """A subscript's parts. Only ints may vary, or a bool that stands alone."""
    return tuple(map(_index, key if type(key) is tuple else (key,)))


def _index(index: Any) -> Any:
    if type_of(index) in (list, np.ndarray) and arrays.is_static(index):
        return real(index)
    is_plain = index is None or index is ... or type(index) is slice or is_number(index)
    if not is_plain or (type(index) is Symbol and not _is_position(index)):
        raise forced(f"an array is indexed by {an_instance(type_of(index))} that varies", index)
    return index


def _positions(indexes: tuple[Any, ...], shape: tuple[int, ...]) -> tuple[Any, ...]:
    """The indexes, with each int counted from the start. Raises IndexError where one is outside."""
    if not all(_is_position(index) or type(index) is slice for index in indexes):
        if not arrays.is_static(indexes):
            raise forced("an index varies beside a bool, a list, None or an ellipsis", indexes)
        return indexes
    if len(indexes) > len(shape):
        raise Unstageable("an array is given too many indexes")
    pairs = zip(indexes, shape, strict=False)
    return tuple(i if type(i) is slice else items.position(i, size) for i, size in pairs)


def _select(array: Any, indexes: tuple[Any, ...]) -> Any:
    for axis, index in enumerate(indexes):
        if type(index) is Symbol:
            keys = (
                (*indexes[:axis], i, *indexes[axis + 1 :])
                for i in range(arrays.shape_of(array)[axis])
            )
            return tables.pick([_select(array, key) for key in keys], index)
    if len(indexes) == len(arrays.shape_of(array)) and all(type(index) is int for index in indexes):
        if type(array) is Mutable:
            return reduce(getitem, indexes, array.get(ITEMS))
    return arrays.view(array, lambda found: found[indexes])


def _stored(kind: Kind, value: Any) -> Any:
    return arrays.to_numpy(kind, value) if is_number(value) else value


def _flattened(nested: Any, depth: int) -> Iterable[Any]:
    return nested if depth == 1 else (x for row in nested for x in _flattened(row, depth - 1))


def _assign(found: np.ndarray, key: tuple[Any, ...], given: np.ndarray, flag: Any) -> None:
    """`found[key] = given` in the lanes where `flag` holds."""
    try:
        old = found[key]
        if type(old) is not np.ndarray:
            found[key] = logic.select(flag, np.broadcast_to(given, ()).item(), old)
        else:
            found[key] = arrays.each(
                partial(logic.select, flag), np.broadcast_to(given, old.shape), old
            )
    except (IndexError, ValueError) as error:
        raise Unstageable(f"items of an array are assigned wrongly: {error}") from None


def _operator(symbol: str, *operands: Any) -> Any:
    ufuncs = _UFUNCS if len(operands) == 2 else _UNARY_UFUNCS
    is_numeric = all(is_number(x) or type_of(x) in (np.ndarray, list, tuple) for x in operands)
    if symbol not in ufuncs or not is_numeric or (arrays.is_static(*operands) and symbol != "@"):
        return pure_call(function_of(symbol, len(operands)), operands)
    if symbol == "**" and type_of(base := operands[0]) is np.ndarray:
        exponent = operands[1]
        if arrays.item_type(base) is np.bool_:  # its square is an int8
            return pure_call(pow, operands)
        if (
            arrays.item_type(base) is np.float64
            and type(exponent) in (int, float)
            and exponent in _POWERS
        ):
            return calls.call(_POWERS[exponent], base)
    return calls.call(ufuncs[symbol], *operands)


TYPES = [Arrays(np.ndarray)]
