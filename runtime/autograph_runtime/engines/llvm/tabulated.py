"""Elementary functions for AVX-512, where one instruction picks from 16 constants.

A table brings the argument nearer to zero, so polynomials are short and nothing divides.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from math import factorial, sqrt

import numpy as np

from autograph_runtime.engines.llvm import series
from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.conversions import SHIFTER
from autograph_runtime.engines.llvm.series import fma, polynomial
from autograph_runtime.engines.llvm.tables import permute
from autograph_runtime.engines.llvm.vectors import FLOAT, INT, Vector, bits_of

_CELL = 2**48  # a sixteenth of the floats that have one exponent
_LOW = bits_of(1.0) - 9 * _CELL - _CELL // 2  # about sqrt(1/2), with 1 in the middle of a cell


def _pick(table: Sequence[float], index: Vector) -> Vector:
    return permute(np.array(table), index.view(INT)).view(FLOAT)


def _exact_pair(near: float, ln_base: Fraction) -> tuple[float, float]:
    """1 / c and log(c), for the c close to `near` whose logarithm loses least by rounding."""

    def log(inverse: float) -> Fraction:
        return series.ln(1 / Fraction(inverse)) / ln_base

    logs = {inverse: log(inverse) for inverse in (1 / near + n * 2.0**-27 for n in range(8))}
    best = min(logs, key=lambda inverse: abs(logs[inverse] - Fraction(float(logs[inverse]))))
    return best, float(logs[best])


@cache
def _logarithms(ln_base: Fraction) -> tuple[Sequence[float], Sequence[float], list[float]]:
    """For each cell 1 / c and log(c), and then (log(1 + r) - r log(e)) / r**2 as a polynomial."""
    middles = (_LOW + _CELL // 2 + _CELL * np.arange(16)).view(float).tolist()
    inverses, logs = zip(*(_exact_pair(middle, ln_base) for middle in middles), strict=True)
    taylor = [Fraction(-((-1) ** n), n + 2) / ln_base for n in range(12)]
    return inverses, logs, series.economize(taylor, Fraction(-3, 100), Fraction(1, 32), 8)


def logarithm(x: Vector, ln_base: Fraction) -> Vector:
    """Of a positive normal float, as 2**e c (1 + r), where c is the middle of its cell."""
    inverses, logs, tail = _logarithms(ln_base)
    moved = x.view(INT) - _LOW
    cell, e = moved.shift_right(48), (moved >> 52).to_float()
    r = fma(((moved & 2**52 - 1) + _LOW).view(FLOAT), _pick(inverses, cell), -1.0)
    two, two_rest = series.pieces(series.LN2 / ln_base, 2)
    near = fma(e, two_rest, _pick(logs, cell)) if two_rest else _pick(logs, cell)
    near = near + r if ln_base == 1 else fma(r, float(1 / ln_base), near)
    return fma(e, two, fma(r * r, polynomial(r, tail), near))


@cache
def _exponential_tail() -> list[float]:
    """(exp(r) - 1 - r) / r**2, for r up to a little over ln(2) / 32 either way."""
    taylor, reach = [Fraction(1, factorial(n + 2)) for n in range(8)], Fraction(217, 10000)
    return series.economize(taylor, -reach, reach, 5)


def exponential(x: Vector) -> Vector:
    """As exp(r) * 2**k, with k in sixteenths. `**` does not use it: 3.0**5 should be exact."""
    ln2, ln2_rest = series.pieces(series.LN2, 2)
    shifted = fma(x, float(1 / series.LN2), SHIFTER / 16)
    k = shifted - SHIFTER / 16
    r = fma(k, -ln2_rest, fma(k, -ln2, x))
    growth = fma(r * r, polynomial(r, _exponential_tail()), r)
    root = _pick([2 ** (n / 16) for n in range(16)], shifted)

    def scale(a: Ref, k: Ref) -> Ref:
        """a * 2**floor(k), in every lane and with the usual rounding."""
        operands = a, k, a, Ref("i8", "-1"), Ref("i32", "4")
        return x.group.function.intrinsic(a.type, "x86.avx512.mask.scalef.pd.512", *operands)

    return x.group.map(FLOAT, scale, fma(root, growth, root), k)


_REACH = Fraction(387, 10000)  # a little over (pi / 16)**2
_RISE = [0.3826834323650898, sqrt(0.5), 0.9238795325112867]  # sin(n * pi / 8), rounded
_ARCH = [*_RISE, 1.0, *reversed(_RISE)]
_SINES = [-0.0, *_ARCH, -0.0, *(-sine for sine in _ARCH)]


def sine(x: Vector, quarter_turns: int) -> Vector:
    """sin(x + quarter_turns * pi / 2), with x as a + r, where a is in sixteenths of a turn.

    LLVM shares the work between a sine and a cosine. The zeros are signed so that -0.0 stays.
    """
    shifted, r = series.reduce_angle(x, series.PI / 8)
    sine_tail = [-c for c in series.trigonometric_tail(3, _REACH, 8, 4)]
    cosine_tail = [-c for c in series.trigonometric_tail(2, _REACH, 8, 5)]
    z = r * r
    sin_r = fma(fma(r, z, 0.0), polynomial(z, sine_tail), r)
    cos_r_less_one = fma(z, polynomial(z, cosine_tail), 0.0)
    sin_a, cos_a = (_pick(_SINES[at:] + _SINES[:at], shifted) for at in (0, 4))
    height, slope = (cos_a, -sin_a) if quarter_turns else (sin_a, cos_a)
    return fma(height, cos_r_less_one, fma(slope, sin_r, height))
