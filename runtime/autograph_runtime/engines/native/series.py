"""Constants and polynomial coefficients, worked out in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb

_ONE = 1 << 256


def _arctangent(inverse: int, sign: int) -> Fraction:
    """atan(1 / inverse) if `sign` is -1, and atanh(1 / inverse) if it is 1."""
    terms = (sign**n * (_ONE // ((2 * n + 1) * inverse ** (2 * n + 1))) for n in range(80))
    return Fraction(sum(terms), _ONE)


PI = 16 * _arctangent(5, -1) - 4 * _arctangent(239, -1)
LN2 = 2 * _arctangent(3, 1)
LN10 = 3 * LN2 + 2 * _arctangent(9, 1)


def pieces(number: Fraction, count: int) -> list[float]:
    """Ever smaller floats that add up to `number`.

    >>> pieces(PI, 2)
    [3.141592653589793, 1.2246467991473532e-16]
    """
    found: list[float] = []
    for _ in range(count):
        found.append(float(number))
        number -= Fraction(found[-1])
    return found


def economize(coefficients: Sequence[Fraction], reach: Fraction, terms: int) -> list[float]:
    """Shorten a polynomial with the least harm between 0 and `reach`.

    The highest term is cancelled by a multiple of the Chebyshev polynomial of its degree.

    >>> economize([Fraction(0), Fraction(0), Fraction(1)], Fraction(1), 2)
    [-0.125, 1.0]
    """
    kept = list(coefficients)
    while (n := len(kept) - 1) >= terms:
        chebyshev = [(-4 / reach) ** k * comb(n + k, 2 * k) / (n + k) for k in range(n + 1)]
        multiple = kept.pop() / chebyshev.pop()
        kept = [c - multiple * t for c, t in zip(kept, chebyshev, strict=True)]
    return [float(c) for c in kept]
