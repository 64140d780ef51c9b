"""Between ints and whole floats, also on processors that have no instruction for it."""

from autograph_runtime.engines.llvm.vectors import FLOAT, INT, Vector, bits_of

SMALL_BITS = 51
SHIFTER = 1.5 * 2.0**52  # adding it rounds to a whole number, which the sum's low bits then hold


def small_to_float(a: Vector) -> Vector:
    """For ints of at most `SMALL_BITS` bits and a sign."""
    if a.known is not None or a.group.target.converts_ints:
        return a.to_float()
    return (a + bits_of(SHIFTER)).view(FLOAT) - SHIFTER


def small_to_int(whole: Vector) -> Vector:
    return (whole + SHIFTER).view(INT) - bits_of(SHIFTER)


def to_int(whole: Vector) -> Vector:
    """Arbitrary where it does not fit."""
    group = whole.group
    if group.target.converts_ints:
        return group.instruction(
            INT, "freeze {0}", group.instruction(INT, "fptosi {0} to {to}", whole)
        )
    high = (whole * 2.0**-32).apply("floor")
    return (high + SHIFTER).view(INT).shift_left(32) + small_to_int(whole - high * 2.0**32)
