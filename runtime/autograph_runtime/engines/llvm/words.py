"""Operations on ints as unsigned words, which are the parts of wide arithmetic."""

from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.conversions import small_to_float, small_to_int
from autograph_runtime.engines.llvm.vectors import INT, Vector

_LOW = 2**32 - 1


def high_product(a: Vector, b: Vector) -> Vector:
    group, f = a.group, a.group.function
    if group.width == 1:
        x, y = (f.cast("zext", factor.parts[0], "i128") for factor in (a, b))
        high = f.cast("trunc", f.binary("lshr", f.binary("mul", x, y), 64), "i64")
        return Vector(group, INT, [high])
    # Vector units multiply 32 bits by 32.
    a_high, a_low, b_high, b_low = a.shift_right(32), a & _LOW, b.shift_right(32), b & _LOW
    middle = a_high * b_low + (a_low * b_low).shift_right(32)
    carry = (a_low * b_high + (middle & _LOW)).shift_right(32)
    return a_high * b_high + middle.shift_right(32) + carry


def bit_length(a: Vector) -> Vector:
    group, zero_is_poison = a.group, Ref("i1", "false")
    name = f"ctlz.{group.suffix(INT)}"
    return 64 - group.map(
        INT, lambda x: group.function.intrinsic(x.type, name, x, zero_is_poison), a
    )


def _short_quotient(a: Vector, b: Vector) -> Vector:
    """Unsigned, for a divisor of just 32 bits. No processor divides vectors of ints."""
    if a.group.width == 1:
        return a.group.instruction(INT, "udiv {0}, {1.name}", a, b)
    ratio = small_to_float(a.shift_right(16)) * 2.0**16 / small_to_float(b)
    rest = a - (guess := small_to_int(ratio)) * b  # the nearest, so at most 1 too large
    return (rest < 0).select(guess - 1, guess)


def long_quotient(high: Vector, low: Vector, divisor: Vector) -> Vector:
    """Two digits of long division in base 2**32, once the divisor's top bit is moved up."""
    fits = high.is_below(divisor)
    if divisor.known:
        shift = divisor.like(64 - (divisor.known % 2**64).bit_length())
    else:
        divisor = (divisor == 0).select(1, divisor)
        shift = 64 - bit_length(divisor)
    rest = high.shift_left(shift) | low.shift_right(1).shift_right(63 - shift)
    low, divisor = low.shift_left(shift), divisor.shift_left(shift)
    top, bottom, quotient = divisor.shift_right(32), divisor & _LOW, divisor.like(0)
    for digit in (low.shift_right(32), low & _LOW):
        guess = _short_quotient(rest, top)  # at most 2 too large
        have, need = (rest - guess * top).shift_left(32) | digit, guess * bottom
        guess -= have.is_below(need).select(divisor.is_below(need - have).select(2, 1), 0)
        rest = (rest.shift_left(32) | digit) - guess * divisor
        quotient = quotient.shift_left(32) | guess
    return fits.select(quotient, 0)
