"""Polynomials on vectors, and their constants, which are worked out in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import factorial, nextafter

from autograph_runtime.engines.llvm.conversions import SHIFTER
from autograph_runtime.engines.llvm.vectors import Vector

_ONE = 1 << 256


def _arctangent(inverse: int, sign: int) -> Fraction:
    """atan(1 / inverse) if `sign` is -1, and atanh(1 / inverse) if it is 1."""
    terms = (sign**n * (_ONE // ((2 * n + 1) * inverse ** (2 * n + 1))) for n in range(80))
    return Fraction(sum(terms), _ONE)


PI = 16 * _arctangent(5, -1) - 4 * _arctangent(239, -1)
LN2 = 2 * _arctangent(3, 1)
LN10 = 3 * LN2 + 2 * _arctangent(9, 1)


def ln(number: Fraction) -> Fraction:
    """To about 80 bits, for a number from sqrt(1/2) to sqrt(2)."""
    s = round((number - 1) / (number + 1) * 2**90)
    total = 0
    for n in range(33, 0, -2):  # 2 atanh(s), in fixed point
        total = (total * s * s >> 180) + 2**91 // n
    return Fraction(total * s, 2**180)


def pieces(number: Fraction, count: int, from_below: bool = False) -> list[float]:
    """Ever smaller floats that add up to `number`. Those that come `from_below` are all positive.

    >>> pieces(PI, 2)
    [3.141592653589793, 1.2246467991473532e-16]
    """
    found: list[float] = []
    for _ in range(count):
        near = float(number)
        found.append(nextafter(near, 0) if from_below and near > number else near)
        number -= Fraction(found[-1])
    return found


def economize(series: Sequence[Fraction], low: Fraction, high: Fraction, terms: int) -> list[float]:
    """Shorten a polynomial with the least harm between `low` and `high`.

    The highest term is cancelled by a multiple of the Chebyshev polynomial of its degree.

    >>> economize([Fraction(0), Fraction(0), Fraction(1)], Fraction(0), Fraction(1), 2)
    [-0.125, 1.0]
    """
    offset, slope = (low + high) / (low - high), 2 / (high - low)
    chebyshev = [[Fraction(1)], [offset, slope]]
    while len(chebyshev) < len(series):
        *_, older, last = chebyshev
        zero = [Fraction(0)]
        columns = zip(last + zero, zero + last, older + 2 * zero, strict=True)
        chebyshev.append([2 * (offset * a + slope * b) - c for a, b, c in columns])
    kept = list(series)
    while len(kept) > terms:
        *lower, top = chebyshev[len(kept) - 1]
        multiple = kept.pop() / top
        kept = [c - multiple * t for c, t in zip(kept, lower, strict=True)]
    return [float(c) for c in kept]


@cache
def trigonometric_tail(first: int, reach: Fraction, length: int, terms: int) -> list[float]:
    """1/first! - z/(first + 2)! + ..., economized from `length` terms for z up to `reach`."""
    taylor = [Fraction((-1) ** n, factorial(first + 2 * n)) for n in range(length)]
    return economize(taylor, Fraction(0), reach, terms)


def fma(a: Vector, b: Vector | float, c: Vector | float) -> Vector:
    return a.apply("fma", b, c)


def polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """Horner's rule on pairs of terms, which halves the chain of dependent steps."""
    terms = [x.like(coefficient) for coefficient in coefficients]
    pairs = [fma(x, odd, even) for even, odd in zip(terms[::2], terms[1::2], strict=False)]
    *lower, total = pairs + terms[2 * len(pairs) :]
    square = x * x
    for pair in reversed(lower):
        total = fma(total, square, pair)
    return total


def reduce_angle(x: Vector, step: Fraction) -> tuple[Vector, Vector]:
    """The nearest count of steps, as the low bits of a float, and the rest. -0.0 stays."""
    shifted = fma(x, float(1 / step), SHIFTER)
    steps = shifted - SHIFTER
    for piece in pieces(step, 3, from_below=True):
        x = fma(steps, -piece, x)
    return shifted, x
