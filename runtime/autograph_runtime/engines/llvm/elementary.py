"""The commonest functions in line, within 4 ULP. They need fused multiply-add.

In a loop, a library call costs more than its arithmetic: every vector register is saved around it,
and the vectors in flight go through it one by one. Each function here returns its usual result, and
the hard lanes for which that is wrong. They include all that raise, overflow or become NaN.
"""

import sys
from collections.abc import Callable
from fractions import Fraction
from functools import cache
from math import factorial, inf, sqrt

from autograph_runtime.engines.llvm import series, tabulated
from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.conversions import SHIFTER
from autograph_runtime.engines.llvm.series import fma, polynomial
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Vector, bits_of

_LARGEST_ANGLE = 2.0**40  # three floats of pi / 2 reduce anything smaller accurately
_REACH = Fraction(62, 100)  # a little over (pi / 4)**2
_SIGN = -(2**63)
_LIFT = 54  # 2**(k + _LIFT) is a normal float even where exp(x) is not
_LARGEST_EXPONENT = 670.0  # and it is finite up to here

Approximation = tuple[Vector, Vector]


def _sine(x: Vector, quarter_turns: int) -> Vector:
    """sin(x + quarter_turns * pi / 2). LLVM shares the work between a sine and a cosine."""
    if x.group.target.is_avx512:
        return tabulated.sine(x, quarter_turns)
    shifted, rest = series.reduce_angle(x, series.PI / 2)
    sine_tail, cosine_tail = (series.trigonometric_tail(first, _REACH, 10, 6) for first in (3, 4))
    z = rest * rest
    sine = fma(fma(rest, z, 0.0), -polynomial(z, sine_tail), rest)  # -0.0 stays
    cosine = fma(z, fma(z, polynomial(z, cosine_tail), -0.5), 1.0)
    quadrant = shifted.view(INT)
    odd = quadrant.shift_left(63) < 0
    size = odd.select(sine, cosine) if quarter_turns else odd.select(cosine, sine)
    return (size.view(INT) ^ ((quadrant + quarter_turns).shift_left(62) & _SIGN)).view(FLOAT)


def sin(x: Vector) -> Approximation:
    return _sine(x, 0), abs(x) > _LARGEST_ANGLE


def cos(x: Vector) -> Approximation:
    return _sine(x, 1), abs(x) > _LARGEST_ANGLE


@cache
def _atanh_tail(terms: int) -> list[float]:
    """(2 atanh(s) - 2 s) / s**3 in powers of s**2, for s up to 3 - 2 sqrt(2)."""
    taylor = [Fraction(2, 2 * n + 3) for n in range(13)]
    return series.economize(taylor, Fraction(0), Fraction(295, 10000), terms)


def _is_abnormal(x: Vector) -> Vector:
    """Whether it is anything but a positive normal float. One comparison tests both ends."""
    if (group := x.group).target.is_avx512:
        name, classes = "x86.avx512.fpclass.pd.512", Ref("i32", "255")
        return group.map(BOOL, lambda a: group.function.intrinsic("<8 x i1>", name, a, classes), x)
    least = bits_of(sys.float_info.min)
    return x.view(INT) + (2**63 - least) >= _SIGN + bits_of(inf) - least


def _split(x: Vector) -> tuple[Vector, Vector]:
    """A positive normal float as m * 2**e, with m from sqrt(1/2) to sqrt(2)."""
    low = bits_of(sqrt(0.5))
    moved = x.view(INT) + (bits_of(1.0) - low)  # its exponent steps up at sqrt(2), not at 2
    e = (moved.shift_right(52) | bits_of(2.0**52)).view(FLOAT) - (2.0**52 + 1023)
    return ((moved & 2**52 - 1) + low).view(FLOAT), e


def _logarithm(x: Vector, ln_base: Fraction) -> Approximation:
    """With m = 1 + f and s = f / (m + 1), ln(m) = 2 atanh(s) and 2 s = f - s f."""
    if x.group.target.is_avx512:
        return tabulated.logarithm(x, ln_base), _is_abnormal(x)
    m, e = _split(x)
    f = m - 1.0
    s = f / (m + 1.0)
    z = s * s
    correction = s * fma(z, polynomial(z, _atanh_tail(7)), -f)
    two, two_rest = series.pieces(series.LN2 / ln_base, 2)
    scale, scale_rest = series.pieces(1 / ln_base, 2)
    if ln_base == 1:
        fraction = f + fma(e, two_rest, correction)
    else:
        fraction = fma(f, scale, fma(correction, scale, fma(f, scale_rest, e * two_rest)))
    return fma(e, two, fraction), _is_abnormal(x)


def log(x: Vector) -> Approximation:
    return _logarithm(x, Fraction(1))


def log2(x: Vector) -> Approximation:
    return _logarithm(x, series.LN2)


def log10(x: Vector) -> Approximation:
    return _logarithm(x, series.LN10)


@cache
def _exponential_tail() -> list[float]:
    """(exp(r) - 1 - r) / r**2, for r up to a little over ln(2) / 2 either way."""
    taylor, reach = [Fraction(1, factorial(n + 2)) for n in range(15)], Fraction(347, 1000)
    return series.economize(taylor, -reach, reach, 10)


def _exponential(x: Vector, x_rest: Vector | None = None) -> Vector:
    """exp(x + x_rest), as exp(r) * 2**k, for x from -746 to `_LARGEST_EXPONENT`."""
    ln2, ln2_rest = series.pieces(series.LN2, 2)
    shifter = SHIFTER + 1023 + _LIFT  # the sum's lowest bits are then a float's exponent
    shifted = fma(x, float(1 / series.LN2), shifter)
    k = shifted - shifter
    r = fma(k, -ln2, x)  # exact
    r = fma(k, -ln2_rest, r) if x_rest is None else r + fma(k, -ln2_rest, x_rest)
    growth = fma(r * r, polynomial(r, _exponential_tail()), r)
    return fma(growth, 2.0**-_LIFT, 2.0**-_LIFT) * shifted.view(INT).shift_left(52).view(FLOAT)


def exp(x: Vector) -> Approximation:
    core = tabulated.exponential if x.group.target.is_avx512 else _exponential
    return core((x < -746.0).select(-746.0, x)), x > _LARGEST_EXPONENT


def _long_logarithm(x: Vector) -> tuple[Vector, Vector, Vector]:
    """ln(x) as a sum of two floats, and the one term in it that has only a float's precision."""
    m, e = _split(x)
    f, d = m - 1.0, m + 1.0
    inverse = 1.0 / d
    s = f * inverse
    s_rest = fma(-s, m - (d - 1.0), fma(-s, d, f)) * inverse
    z = s * s
    tail = s * z * polynomial(z, _atanh_tail(8))
    ln2 = Fraction(round(series.LN2 * 2**40), 2**40)  # so short that e times it is exact
    whole, double = e * float(ln2), s + s
    head = whole + double
    small = fma(s_rest, fma(z, 2.0, 2.0), fma(e, float(series.LN2 - ln2), whole - head + double))
    total = head + (rest := tail + small)
    return total, head - total + rest, tail


class Base(Vector):
    """A float with its logarithm, which is most of the work of each power of it."""

    __slots__ = ("logarithm",)

    def __init__(self, x: Vector) -> None:
        super().__init__(x.group, x.kind, x.parts, x.uniform, x.known)
        self.logarithm = _long_logarithm(abs(x))


def pow(x: Vector, y: Vector) -> Approximation:
    is_root = y.known is not None and y.known % 1  # then a negative base is hard anyway
    size = x if is_root else abs(x)
    ln, ln_rest, rough = x.logarithm if isinstance(x, Base) else _long_logarithm(size)
    product = y * ln
    usual = _exponential(product, fma(y, ln_rest, fma(y, ln, -product)))
    easy = (abs(product) < _LARGEST_EXPONENT) & ~_is_abnormal(size)
    if y.known is None or abs(y.known) > 64:
        easy &= abs(y * rough) < 0.25
    if y.known is None:
        usual = ((y * 0.5).apply("floor") != y * 0.5).select(usual.apply("copysign", x), usual)
        easy &= (x > 0) | (y.apply("floor") == y)
    elif y.known % 2 == 1:
        usual = usual.apply("copysign", x)
    return usual, ~easy


IN_LINE: dict[str, Callable[..., Approximation]] = {
    function.__name__: function for function in (sin, cos, log, log2, log10, exp, pow)
}
