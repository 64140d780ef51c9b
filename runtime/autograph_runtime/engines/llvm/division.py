"""Python's `//` and `%`. Where the divisor is zero, results are arbitrary and nothing traps."""

from functools import partial
from math import inf

from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.conversions import (
    SHIFTER,
    SMALL_BITS,
    small_to_float,
    small_to_int,
)
from autograph_runtime.engines.llvm.magnitudes import unless_small
from autograph_runtime.engines.llvm.vectors import INT, Vector, bits_of

_MODEST = 49  # bits


def quotient(a: Vector, b: Vector) -> Vector:
    return (_on_ints if a.kind is INT else _on_floats)(a, b, remainder=False)


def remainder(a: Vector, b: Vector) -> Vector:
    return (_on_ints if a.kind is INT else _on_floats)(a, b, remainder=True)


def _on_ints(a: Vector, b: Vector, remainder: bool) -> Vector:
    """No processor divides vectors of ints, but floats are exact for all except the largest."""
    general = partial(_on_large_ints, a, b, remainder)
    if a.group.width == 1:
        return a.group.unless(
            (a | b).shift_right(32) != 0, _on_half_words(a, b, remainder), general
        )
    if b.known is not None and 0 < b.known < 2**_MODEST and a.group.target.has_fma:
        return unless_small(_MODEST, [a], _by_constant(a, b.known, remainder), general)
    x, y = small_to_float(a), small_to_float(b)
    quotient = (x / y).apply("floor")
    if remainder and a.group.target.has_fma:
        usual = small_to_int((-quotient).apply("fma", y, x))
    else:
        usual = small_to_int(x - quotient * y if remainder else quotient)
    return unless_small(SMALL_BITS, [a, b], usual, general)


def _on_half_words(a: Vector, b: Vector, remainder: bool) -> Vector:
    """For one lane, whose operands are in `range(2**32)`."""
    f = a.group.function
    x, y = (f.cast("trunc", operand.parts[0], "i32") for operand in (a, b))
    y = f.intrinsic("i32", "umax.i32", y, Ref("i32", "1"))
    result = f.binary("urem" if remainder else "udiv", x, y)
    return Vector(a.group, INT, [f.cast("zext", result, "i64")])


def _by_constant(a: Vector, b: int, remainder: bool) -> Vector:
    """(a - (b - 1) / 2) / b rounds to the quotient, with more to spare than 1 / b is off by."""
    x = small_to_float(a)
    shifted = (x - (b - 1) / 2).apply("fma", 1 / b, SHIFTER)
    if remainder:
        return small_to_int((shifted - SHIFTER).apply("fma", -b, x))
    return shifted.view(INT) - bits_of(SHIFTER)


def _on_large_ints(a: Vector, b: Vector, remainder: bool) -> Vector:
    divisor = ((b == 0) | (b == -1)).select(1, b)  # these two can trap
    quotient = a.group.instruction(INT, "sdiv {0}, {1.name}", a, divisor)
    rest = a - quotient * divisor
    rounded_up = (rest != 0) & ((rest ^ b) < 0)
    if remainder:
        return rounded_up.select(rest + b, rest)
    return (b == -1).select(-a, rounded_up.select(quotient - 1, quotient))


def fmod(a: Vector, b: Vector) -> Vector:
    if not a.group.target.has_fma:
        return a.group.library("fmod", a, b, exact=True)
    x, y = abs(a), abs(b)
    quotient = (x / y).apply("floor")
    rest = (-quotient).apply("fma", y, x)  # exact, since the quotient is at most one too large
    usual = (rest < 0).select(rest + y, rest).apply("copysign", a)
    hard = (quotient >= 2.0**52) | (y == inf)
    return a.group.unless(hard, usual, lambda: a.group.library("fmod", a, b, exact=True))


def _on_floats(a: Vector, b: Vector, remainder: bool) -> Vector:
    rest, zero = fmod(a, b), a.like(0.0)
    wrong_sign = (rest != 0) & ((rest < 0) ^ (b < 0))
    if remainder:
        return (rest == 0).select(zero.apply("copysign", b), wrong_sign.select(rest + b, rest))
    near = (a - rest) / b
    near = wrong_sign.select(near - 1, near)
    whole = near.apply("floor")
    whole = (near - whole > 0.5).select(whole + 1, whole)
    return (near == 0).select(zero.apply("copysign", a / b), whole)
