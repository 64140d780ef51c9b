"""Ints that are wider than a machine int, and the methods of all ints."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.arithmetic import convert
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import Symbol, is_number, type_of
from autograph_runtime.trace.wide import arithmetic, floats, operators
from autograph_runtime.trace.wide.words import (
    KEPT_BITS,
    Bounds,
    is_int,
    is_wide,
    joined,
    words_of,
)

from autograph.staging import calls, iteration
from autograph.staging.operators import binary
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases, or_pure

_ORDERS = ("big", "little")


def _varies(value: Any) -> bool:
    return is_wide(value) or (type(value) is Symbol and value.type is int)


def _ints(*values: Any) -> list[Any] | None:
    """These ints and bools as ints, if one of them varies."""
    fit = all(is_int(value) or type_of(value) is bool for value in values)
    return [convert(x, Kind.INT) for x in values] if fit and any(map(_varies, values)) else None


def _of_wide(function: Callable[[Any], Any]) -> Overload:
    return lambda number, /: function(number) if is_wide(number) else NotImplemented


def _of_size(function: Callable[[Any], Any]) -> Overload:
    return lambda n, /: function(arithmetic.absolute(n)) if _varies(n) else NotImplemented


def _modular_power(base: Any, exp: Any, mod: Any) -> Any:
    return operators.modular_power(*ints) if (ints := _ints(base, exp, mod)) else NotImplemented


def _from_bytes(cls: type, data: Any, byteorder: Any = "big", *, signed: Any = False) -> Any:
    is_known = type(byteorder) is str and byteorder in _ORDERS and signed is False
    if cls is not int or not is_known:
        return NotImplemented
    if type_of(data) in (tuple, list) or type(data) is iteration.Iterator:
        data = calls.call(bytes, data)
        if type(data) is bytes:
            return int.from_bytes(data, byteorder)
    if type(data) is not Compound or data.type is not bytes:
        return NotImplemented

    def append(byte: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        return (binary("|", binary("<<", state[0], 8), byte & 255),)

    ordered = data if byteorder == "big" else calls.call(reversed, data)
    return iteration.fold(ordered, append, (0,))[0]


def _to_bytes(
    number: Any, /, length: Any = 1, byteorder: Any = "big", *, signed: Any = False
) -> Any:
    is_known = (type(length), type(byteorder), type(signed)) == (int, str, bool)
    if not (is_known and _varies(number) and 0 < 8 * length <= KEPT_BITS and byteorder in _ORDERS):
        return NotImplemented
    low, high = Bounds.of_bits(8 * length - signed, has_sign=signed)
    is_outside = logic.either(arithmetic.less(number, low), arithmetic.less(high, number))
    exceptions.throw_where(is_outside, OverflowError)
    parts = tuple(arithmetic.shift_right(number, 8 * at) & 255 for at in range(length))
    return calls.call(bytes, parts[::-1] if byteorder == "big" else parts)


class Integers(StagedType, ValueType):
    """As a value type, it holds only the ints that do not fit in a word. A label is `Bounds`."""

    dtypes = "LQ"
    methods = {
        **dict.fromkeys(
            (int, operator.index, round, math.floor, math.ceil, math.trunc), _of_wide(operator.pos)
        ),
        float: _of_wide(floats.to_float),
        int.bit_length: _of_size(arithmetic.bit_length),
        int.bit_count: _of_size(arithmetic.bit_count),
        int.to_bytes: _to_bytes,
    }

    def parts_under(self, label: Any) -> tuple[type, ...]:
        return (int,) * int(label.size)

    def pack(self, value: int, memory: Memory) -> Packed | None:
        if is_number(value) or not is_int(value):
            return None
        bounds = Bounds(value, value).rounded()
        return Packed(words_of(value, bounds.size), bounds)

    def unpack(self, cls: type, packed: Any, memory: Memory) -> int:
        return joined(packed.parts, packed.label)

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        if values.dtype != object:
            words = values.astype(np.uint64, copy=False).view(np.int64)
            return Packed([words], Bounds.of_bits(64, has_sign=False))
        if not all(map(is_int, ends := (values.min(), values.max()))):
            return None
        bounds = Bounds(*ends).rounded()
        unsigned = (values >> 64 * at & 2**64 - 1 for at in range(bounds.size))
        return Packed([words.astype(np.uint64).view(np.int64) for words in unsigned], bounds)

    def unpack_column(self, cls: type, packed: Any, memory: Memory) -> np.ndarray:
        """An int64 array if that holds them all."""
        words, has_sign = [*packed.parts], packed.label.low < 0
        while len(words) > 1:  # drop the words that say nothing
            if has_sign and np.array_equal(words[-1], words[-2] >> 63):
                words.pop()
            elif not words[-1].any():
                words, has_sign = words[:-1], False
            else:
                break
        top: np.ndarray = words.pop()
        if not words and (has_sign or top.min(initial=0) >= 0):
            return top
        numbers = (top if has_sign else top.view(np.uint64)).astype(object)
        for word in reversed(words):
            numbers = numbers << 64 | word.view(np.uint64).astype(object)
        return numbers

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return operators.binary(symbol, left, right)

    def unary(self, symbol: str, value: Any) -> Any:
        return operators.unary(symbol, value)

    def truth(self, value: Any) -> Any:
        return logic.negate(arithmetic.equal(value, 0)) if is_wide(value) else NotImplemented

    def attribute(self, value: Any, name: str) -> Any:
        known = {"real": value, "imag": 0, "numerator": value, "denominator": 1}
        return known.get(name, NotImplemented) if _varies(value) else NotImplemented


TYPES = [Integers(int)]
OVERLOADS: Overloads = {
    vars(int)["from_bytes"]: by_cases(_from_bytes),
    pow: or_pure(pow, _modular_power),
}
