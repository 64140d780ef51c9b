"""Logarithms, sine and cosine in line, within 4 ULP. They need fused multiply-add.

In a loop, a library call costs more than its arithmetic: every vector register is saved around it,
and the vectors in flight go through it one by one.
"""

import sys
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import factorial, inf, sqrt

from autograph_runtime.engines.native import series
from autograph_runtime.engines.native.conversions import SHIFTER
from autograph_runtime.engines.native.vectors import FLOAT, INT, Vector, bits_of

_LARGEST_ANGLE = 2.0**40  # three floats of pi / 2 reduce anything smaller accurately
_SIGN = -(2**63)


def _fma(a: Vector, b: Vector | float, c: Vector | float) -> Vector:
    return a.apply("fma", b, c)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """Horner's rule on pairs of terms, which halves the chain of dependent steps."""
    terms = [x.like(coefficient) for coefficient in coefficients]
    pairs = [_fma(x, odd, even) for even, odd in zip(terms[::2], terms[1::2], strict=False)]
    *lower, total = pairs + terms[2 * len(pairs) :]
    square = x * x
    for pair in reversed(lower):
        total = _fma(total, square, pair)
    return total


@cache
def _trigonometric_tail(first: int) -> list[float]:
    """1/first! - z/(first + 2)! + ..., for z up to a little over (pi / 4)**2."""
    taylor = [Fraction((-1) ** n, factorial(first + 2 * n)) for n in range(10)]
    return series.economize(taylor, Fraction(62, 100), 6)


def _sine(x: Vector, quarter_turns: int) -> Vector:
    """sin(x + quarter_turns * pi / 2). LLVM shares the work between a sine and a cosine."""
    x.group.give_up(abs(x) > _LARGEST_ANGLE)
    shifted = _fma(x, float(2 / series.PI), SHIFTER)
    turns, rest = shifted - SHIFTER, x
    for piece in series.pieces(series.PI / 2, 3):
        rest = _fma(turns, -piece, rest)
    z = rest * rest
    sine = _fma(rest * z, -_polynomial(z, _trigonometric_tail(3)), rest)
    cosine = _fma(z, _fma(z, _polynomial(z, _trigonometric_tail(4)), -0.5), 1.0)
    quadrant = shifted.view(INT)
    odd = quadrant.shift_left(63) < 0
    size = odd.select(sine, cosine) if quarter_turns else odd.select(cosine, sine)
    return (size.view(INT) ^ ((quadrant + quarter_turns).shift_left(62) & _SIGN)).view(FLOAT)


def sin(x: Vector) -> Vector:
    return (x == 0).select(x, _sine(x, 0))  # keeps the sign of zero


def cos(x: Vector) -> Vector:
    return _sine(x, 1)


@cache
def _atanh_tail() -> list[float]:
    """(2 atanh(s) - 2 s) / s**3 in powers of s**2, for s up to 3 - 2 sqrt(2)."""
    return series.economize([Fraction(2, 2 * n + 3) for n in range(13)], Fraction(295, 10000), 7)


def _logarithm(x: Vector, ln_base: Fraction) -> Vector:
    """With x = 2**e (1 + f) and s = f / (2 + f), ln(1 + f) = 2 atanh(s) and 2 s = f - s f."""
    x.group.give_up(x < sys.float_info.min)
    low = bits_of(sqrt(0.5))
    moved = x.view(INT) + (bits_of(1.0) - low)  # its exponent steps up at sqrt(2), not at 2
    e = (moved.shift_right(52) | bits_of(2.0**52)).view(FLOAT) - (2.0**52 + 1023)
    m = ((moved & 2**52 - 1) + low).view(FLOAT)
    f = m - 1.0
    s = f / (m + 1.0)
    z = s * s
    correction = s * _fma(z, _polynomial(z, _atanh_tail()), -f)
    two, two_rest = series.pieces(series.LN2 / ln_base, 2)
    scale, scale_rest = series.pieces(1 / ln_base, 2)
    if ln_base == 1:
        fraction = f + _fma(e, two_rest, correction)
    else:
        fraction = _fma(f, scale, _fma(correction, scale, _fma(f, scale_rest, e * two_rest)))
    return (x < inf).select(_fma(e, two, fraction), x)


def log(x: Vector) -> Vector:
    return _logarithm(x, Fraction(1))


def log2(x: Vector) -> Vector:
    return _logarithm(x, series.LN2)


def log10(x: Vector) -> Vector:
    return _logarithm(x, series.LN10)


IN_LINE = {function.__name__: function for function in (sin, cos, log, log2, log10)}
