"""Floored division of ints of any number of words."""

from collections.abc import Callable
from functools import partial, wraps
from operator import floordiv
from typing import Any

from autograph_runtime.ir import opcodes as o
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.wide.arithmetic import (
    absolute,
    add,
    bitwise,
    equal,
    is_power_of_two,
    less,
    multiply,
    negated_where,
    select,
    shift_right,
    subtract,
    without_sign,
)
from autograph_runtime.trace.wide.words import (
    Bounds,
    bounds_of,
    compute,
    from_words,
    sign_of,
    within,
    words_of,
)

_WORD = 2**64


def divide(a: Any, b: Any) -> tuple[Any, Any]:
    """`divmod(a, b)`."""
    exceptions.throw_where(equal(b, 0), ZeroDivisionError)
    (low, high), sign = bounds_of(b), sign_of(b)
    a, b = negated_where(sign, a), within(absolute(b), 1, max(-low, high))
    quotient, rest = (_by_constant if type(b) is int else _by_variable)(a, b)
    quotient = within(quotient, *Bounds.around(x // y for x in bounds_of(a) for y in bounds_of(b)))
    rest = negated_where(sign, within(rest, 0, bounds_of(b).high - 1))
    return quotient, within(rest, min(low + 1, 0), max(high - 1, 0))


def _by_constant(a: Any, b: int) -> tuple[Any, Any]:
    """Barrett's reduction: a product with the reciprocal is at most one off the quotient."""
    if is_power_of_two(b):
        return shift_right(a, b.bit_length() - 1), bitwise(o.And, a, b - 1)
    bounds = bounds_of(a)
    guess = shift_right(multiply(a, 2**bounds.bits // b), bounds.bits)
    rest = within(subtract(a, multiply(guess, b)), -b if bounds.low < 0 else 0, 2 * b - 1)
    under, fits = less(rest, 0), less(rest, b)
    quotient = add(guess, select(under, -1, select(fits, 0, 1)))
    return quotient, select(under, add(rest, b), select(fits, rest, subtract(rest, b)))


def _by_variable(a: Any, b: Any) -> tuple[Any, Any]:
    def by_python() -> tuple[Any, Any]:
        quotient = in_python(floordiv, Bounds.of_bits(bounds_of(a).bits), a, b)
        return quotient, within(subtract(a, multiply(quotient, b)), 0, bounds_of(b).high)

    return cond(less(b, _WORD), lambda: _by_word(a, within(b, 1, _WORD - 1)), by_python)


def _by_word(a: Any, b: Any) -> tuple[Any, Any]:
    """Long division. A negative `a` is inverted, since `a // b` is `~(~a // b)`."""
    size, sign, (divisor,) = without_sign(a), within(sign_of(a), -1, 0), words_of(b)
    digits, rest, words = list[Any](), 0, words_of(size)
    for word in reversed(words):
        is_small = len(digits) + 1 < len(words) and logic.both(
            compute(o.Equal, rest, 0), compute(o.UnsignedLess, word, divisor)
        )
        digit = cond(is_small, lambda: 0, partial(compute, o.LongQuotient, rest, word, divisor))
        rest = compute(o.WrapSub, word, compute(o.WrapMul, digit, divisor))
        digits.insert(0, digit)
    quotient = from_words(digits, Bounds(0, bounds_of(size).high))
    rest = compute(o.WrapAdd, compute(o.Xor, rest, sign), compute(o.And, divisor, sign))
    return bitwise(o.Xor, quotient, sign), from_words([rest], Bounds(0, bounds_of(b).high - 1))


def in_python(function: Callable[..., int], bounds: Bounds, *args: Any) -> Any:
    """Call CPython in each lane, for an int that is sure to be within `bounds`."""

    @wraps(function)
    def as_words(*numbers: int) -> tuple[int, ...]:
        return tuple(words_of(function(*numbers), bounds.size))

    return from_words(mapped(as_words, args, example=(0,) * bounds.size), bounds)
