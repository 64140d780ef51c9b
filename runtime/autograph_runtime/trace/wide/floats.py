"""Between floats and ints of any number of words, rounding as CPython does."""

from functools import partial
from typing import Any

from autograph_runtime.ir import opcodes as o
from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.wide.arithmetic import (
    absolute,
    add,
    bit_length,
    bitwise,
    equal,
    is_power_of_two,
    less,
    negated_where,
    select,
    shift_left,
    shift_right,
    subtract,
    without_sign,
)
from autograph_runtime.trace.wide.division import divide
from autograph_runtime.trace.wide.words import bounds_of, compute, is_wide, sign_of, within

_FRACTION, _BIAS = 52, 1023  # of a float64
_ENOUGH = _FRACTION + 3  # bits that round rightly, if the last says whether any was dropped


def to_float(a: Any) -> Any:
    if not is_wide(a):
        return logic.to_float(a)
    if bounds_of(a).bits <= 32 + _FRACTION:  # both parts are exact, so only their sum rounds
        return to_float(shift_right(a, 32)) * 2.0**32 + to_float(bitwise(o.And, a, 2**32 - 1))
    excess = compute(o.Max, subtract(bit_length(without_sign(a)), _ENOUGH), 0)
    excess = within(excess, 0, bounds_of(a).bits - _ENOUGH)
    top = within(shift_right(a, excess), -(2**_ENOUGH), 2**_ENOUGH - 1)
    scale = compute(o.BitsFloat, shift_left(add(excess, _BIAS), _FRACTION))
    return to_float(_marked(top, equal(shift_left(top, excess), a))) * scale


def _marked(a: Any, is_exact: Any) -> Any:
    """`a`, made odd where it was rounded down."""
    return bitwise(o.Or, a, select(is_exact, 0, 1))


def _truncated(x: Any) -> Any:
    return compute(o.ToInt, x)


def from_float(x: Any, bits: int, small: Any = _truncated) -> Any:
    """The int of a float whose size is below `2**bits`. `small` converts one that fits a word."""

    def large() -> Any:
        word = compute(o.FloatBits, x)
        digits = bitwise(o.Or, bitwise(o.And, word, 2**_FRACTION - 1), 2**_FRACTION)
        exponent = bitwise(o.And, shift_right(word, _FRACTION), 2 * _BIAS + 1)
        count = within(subtract(exponent, _BIAS + _FRACTION), 0, bits - _FRACTION - 1)
        return negated_where(sign_of(word), shift_left(digits, count))

    return cond(logic.both(abs(x) >= 2.0**63, abs(x) < 2.0**bits), large, partial(small, x))


def true_divide(a: Any, b: Any) -> Any:
    if is_power_of_two(b):
        return to_float(a) * (1 / b)
    extra = bounds_of(b).bits + _ENOUGH
    quotient, rest = divide(shift_left(absolute(a), extra), absolute(b))
    size = to_float(_marked(quotient, equal(rest, 0))) * 2.0**-extra
    return logic.select(less(a, 0) != less(b, 0), -size, size)
