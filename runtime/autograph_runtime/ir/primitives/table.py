"""The definition of each operation on numbers.

A row whose meaning is a function of `math` is that function's overload too. In a derivative's
rules, `d` is an operand's tangent, `r` the result, and `a` and `b` the operands.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from autograph_runtime.ir.causes import Check
from autograph_runtime.ir.definition import Opcode, Primitive, Rule
from autograph_runtime.ir.kinds import LETTERS
from autograph_runtime.ir.primitives import checks as c
from autograph_runtime.ir.primitives import composites, ranges, words

Function = Callable[..., Any]

_define = partial(Opcode, pure=True, total=True, attributes={"exact": bool})
_from_libm = partial(_define, in_libm=True, wraps_libm=True)


def _row(
    signature: str, python: Function, array: Function | None, *checks: Check, **details: Any
) -> Primitive:
    *operands, result = (LETTERS[letter] for letter in signature.replace(">", ""))
    return Primitive("", tuple(operands), result, python, array, checks, **{"cost": 0.3, **details})


def _plain(signature: str, python: Function, *rest: Any, **details: Any) -> Primitive:
    """A row whose Python function works on ranges too."""
    return _row(signature, python, *rest, bounds=python, **details)


def _conversion(signature: str, python: Function, *rest: Any) -> Primitive:
    return _row(signature, python, *rest, cost=0.6, bounds=ranges.converted(python))


def _comparison(name: str, python: Function, array: Function, **traits: bool) -> Opcode:
    rows = (_plain(signature, python, array, cost=0.2) for signature in ("ii>b", "ff>b"))
    return _define(name, *rows, compares=True, **traits)


def _connective(name: str, python: Function, array: Function, **traits: Any) -> Opcode:
    rows = (_plain(signature, python, array, cost=0.1) for signature in ("bb>b", "ii>i"))
    return _define(name, *rows, commutative=True, logical=True, **traits)


def _extreme(name: str, python: Function, ufunc: np.ufunc, wins: Function) -> Opcode:
    return _define(
        name,
        _row("ii>i", python, ufunc, bounds=ranges.extreme(python)),
        _row("ff>f", python, composites.extreme(ufunc), bounds=ranges.extreme(python)),
        continuous=True,
        derivative=(
            lambda d, r, a, b: wins(b, a).select(0.0, d),
            lambda d, r, a, b: wins(b, a).select(d, 0.0),
        ),
    )


def _whole(name: str, rounding: Function, ufunc: np.ufunc) -> Opcode:
    return _define(name, _row("f>f", composites.whole(rounding), ufunc), derivative=(None,))


def _libm(
    ufunc: np.ufunc,
    python: Function,
    *rules: Rule,
    check: Any = None,
    bounds: Any = None,
    **traits: Any,
) -> Opcode:
    """A function of the math library, which is computed within the allowance."""
    signature, checks = "f" * ufunc.nin + ">f", [check] if check else []
    row = _row(signature, python, ufunc, *checks, inexact=True, cost=8, bounds=bounds)
    return _from_libm(
        python.__name__.capitalize(), row, continuous=True, derivative=rules, **traits
    )


def _same(d: Any, *_: Any) -> Any:
    return d


def _opposite(d: Any, *_: Any) -> Any:
    return -d


def _by_base(d: Any, r: Any, a: Any, b: Any) -> Any:
    if b.constant in (1, 1.5, 2, 3, 4):  # these lesser powers are cheap
        return d * (b * a ** (b.constant - 1))
    is_ordinary = (abs(r) > 1e-290) & (abs(r) < 1e290) & (abs(a) > 0.0)
    return d * is_ordinary.branch(b * r / a, lambda: (b == 0.0).select(0.0, b * a ** (b - 1.0)))


def _by_exponent(d: Any, r: Any, a: Any, b: Any) -> Any:
    return d * (r == 0.0).select(0.0, r * Log(a))


def _gaussian(a: Any) -> Any:
    return 2 / math.sqrt(math.pi) * Exp(-a * a)


def _sech_squared(a: Any) -> Any:
    small = Exp(-2.0 * abs(a))  # `1 - tanh(a)**2` would cancel
    return 4.0 * small / ((1.0 + small) * (1.0 + small))


# Arithmetic

Add = _define(
    "Add",
    _plain("ii>i", operator.add, np.add, c.ADD_OVERFLOW),
    _plain("ff>f", operator.add, np.add),
    commutative=True,
    continuous=True,
    unit=(0, -0.0),
    derivative=(_same, _same),
)
Sub = _define(
    "Sub",
    _plain("ii>i", operator.sub, np.subtract, c.SUB_OVERFLOW),
    _plain("ff>f", operator.sub, np.subtract),
    continuous=True,
    unit=(0, 0.0),
    derivative=(_same, _opposite),
)
Mul = _define(
    "Mul",
    _plain("ii>i", operator.mul, np.multiply, c.MUL_OVERFLOW),
    _plain("ff>f", operator.mul, np.multiply),
    commutative=True,
    continuous=True,
    unit=(1, 1.0),
    zero=(0,),
    derivative=(lambda d, r, a, b: d * b, lambda d, r, a, b: d * a),
)
Div = _define(
    "Div",
    _plain("ii>f", operator.truediv, np.divide, c.ZERO_DIVISOR, c.WIDE_OPERANDS, cost=1),
    _plain("ff>f", operator.truediv, np.divide, c.ZERO_DIVISOR, cost=0.4),
    continuous=True,
    unit=(1.0,),
    derivative=(lambda d, r, a, b: d / b, lambda d, r, a, b: -(d * r) / b),
)
FloorDiv = _define(
    "FloorDiv",
    _row(
        "ii>i",
        operator.floordiv,
        np.floor_divide,
        c.ZERO_DIVISOR,
        c.DIV_OVERFLOW,
        cost=1.5,
        bounds=ranges.floor_quotient,
    ),
    _row("ff>f", operator.floordiv, composites.floor_divide, c.ZERO_DIVISOR, cost=4),
    unit=(1,),
    derivative=(None, None),
)
Mod = _define(
    "Mod",
    _row("ii>i", operator.mod, np.remainder, c.ZERO_DIVISOR, cost=2.5, bounds=ranges.remainder),
    _row(
        "ff>f", operator.mod, composites.remainder, c.ZERO_DIVISOR, cost=4, bounds=ranges.remainder
    ),
    derivative=(_same, lambda d, r, a, b: -d * FloorDiv(a, b)),
)
Pow = _from_libm(
    "Pow",
    # The tracer keeps negative exponents from the first, and complex results from the second.
    _row("ii>i", operator.pow, composites.power_array, c.POW_OVERFLOW, cost=5),
    _row(
        "ff>f",
        operator.pow,
        composites.float_power_array,
        c.ZERO_BASE,
        c.RANGE,
        inexact=True,
        cost=14,
    ),
    continuous=True,
    unit=(1, 1.0),
    derivative=(_by_base, _by_exponent),
)
Neg = _define(
    "Neg",
    _plain("i>i", operator.neg, np.negative, c.NEG_OVERFLOW),
    _plain("f>f", operator.neg, np.negative),
    continuous=True,
    derivative=(_opposite,),
)
Abs = _define(
    "Abs",
    _plain("i>i", abs, np.absolute, c.NEG_OVERFLOW),
    _plain("f>f", abs, np.absolute),
    continuous=True,
    derivative=(lambda d, r, a: (a < 0.0).select(-d, d),),
)
Max = _extreme("Max", max, np.maximum, operator.gt)
Min = _extreme("Min", min, np.minimum, operator.lt)

# Bits and logic

And = _connective("And", operator.and_, np.bitwise_and, unit=(True, -1), zero=(False, 0))
Or = _connective("Or", operator.or_, np.bitwise_or, unit=(False, 0), zero=(True, -1))
Xor = _define(
    "Xor",
    _row("bb>b", operator.xor, np.bitwise_xor, bounds=ranges.bits),
    _row("ii>i", operator.xor, np.bitwise_xor, bounds=ranges.bits),
    commutative=True,
    unit=(False, 0),
)
Not = _define(
    "Not",
    _row("b>b", operator.not_, np.logical_not, cost=0.1, bounds=ranges.negation),
    logical=True,
)
Invert = _define("Invert", _row("i>i", operator.invert, np.invert))
LShift = _define(
    "LShift",
    _row("ii>i", operator.lshift, np.left_shift, c.NEGATIVE_SHIFT, c.SHIFT_OVERFLOW),
    unit=(0,),
)
RShift = _define(
    "RShift",
    _row("ii>i", operator.rshift, np.right_shift, c.NEGATIVE_SHIFT, bounds=ranges.shifted_right),
    unit=(0,),
)

# Words: 64 bits that wrap or have no sign. A shift takes the low six bits of its count.

WrapAdd = _define(
    "WrapAdd",
    _row("ii>i", words.wrapping(operator.add), np.add),
    commutative=True,
    unit=(0,),
    derivative=(_same, _same),
)
WrapSub = _define("WrapSub", _row("ii>i", words.wrapping(operator.sub), np.subtract), unit=(0,))
WrapMul = _define(
    "WrapMul",
    _row("ii>i", words.wrapping(operator.mul), np.multiply),
    commutative=True,
    unit=(1,),
    zero=(0,),
)
WrapShift = _define("WrapShift", _row("ii>i", words.shift_left, words.shift_left_array), unit=(0,))
UnsignedShift = _define(
    "UnsignedShift", _row("ii>i", words.shift_right, words.shift_right_array), unit=(0,)
)
UnsignedLess = _define("UnsignedLess", _row("ii>b", words.less, words.less_array))
HighProduct = _define(
    "HighProduct",
    _row("ii>i", words.high_product, words.high_product_array, cost=5),
    commutative=True,
    zero=(0,),
)
# (high, low, divisor), all unsigned. It is 0 unless the quotient fits, which is if high < divisor.
LongQuotient = _define(
    "LongQuotient", _row("iii>i", words.long_quotient, words.long_quotient_array, cost=30)
)
BitLength = _define(
    "BitLength",
    _row("i>i", words.bit_length, words.bit_length_array, cost=5, bounds=ranges.bit_counts),
)
BitCount = _define(
    "BitCount",
    _row("i>i", words.bit_count, words.bit_count_array, cost=1, bounds=ranges.bit_counts),
)

# Comparisons

Equal = _comparison("Equal", operator.eq, np.equal, commutative=True)
NotEqual = _comparison("NotEqual", operator.ne, np.not_equal, commutative=True)
Less = _comparison("Less", operator.lt, np.less, threshold=True)
LessEqual = _comparison("LessEqual", operator.le, np.less_equal, threshold=True)
Greater = _comparison("Greater", operator.gt, np.greater, threshold=True)
GreaterEqual = _comparison("GreaterEqual", operator.ge, np.greater_equal, threshold=True)
IsNan = _define("IsNan", _row("f>b", math.isnan, np.isnan), threshold=True)
IsInf = _define("IsInf", _row("f>b", math.isinf, np.isinf), threshold=True)
IsFinite = _define("IsFinite", _row("f>b", math.isfinite, np.isfinite), threshold=True)

# Conversions

ToFloat = _define(
    "ToFloat",
    _conversion("b>f", float, composites.cast),
    _conversion("i>f", float, composites.cast),
)
ToInt = _define(
    "ToInt",
    _conversion("b>i", int, composites.cast),
    _conversion("f>i", math.trunc, composites.cast, *c.TO_INT),
)
Floor = _define("Floor", _conversion("f>i", math.floor, composites.to_int(np.floor), *c.TO_INT))
Ceil = _define("Ceil", _conversion("f>i", math.ceil, composites.to_int(np.ceil), *c.TO_INT))
Round = _define("Round", _conversion("f>i", round, composites.to_int(np.rint), *c.TO_INT))
FloatTrunc = _whole("FloatTrunc", math.trunc, np.trunc)
FloatFloor = _whole("FloatFloor", math.floor, np.floor)
FloatCeil = _whole("FloatCeil", math.ceil, np.ceil)
FloatRound = _whole("FloatRound", round, np.rint)
RoundDecimals = _define(
    "RoundDecimals",
    _row("ff>f", composites.round_decimals, composites.round_decimals_array, c.DECIMAL_TIE, cost=2),
    derivative=(None, None),
)
Comparable = _define(
    "Comparable",
    _row("if>f", composites.comparable, composites.cast, c.WIDE_INT),
    continuous=True,
    derivative=(None, None),
)
FloatBits = _define(
    "FloatBits", _row("f>i", composites.float_bits, composites.float_bits_array), continuous=True
)
BitsFloat = _define("BitsFloat", _row("i>f", composites.bits_float, composites.bits_float_array))

# math, exactly

Gcd = _define("Gcd", _row("ii>i", math.gcd, np.gcd, c.GCD_OVERFLOW, cost=50))
Isqrt = _define(
    "Isqrt", _row("i>i", math.isqrt, composites.isqrt_array, c.NEGATIVE, c.LARGE_ROOT, cost=3)
)
Sqrt = _define(
    "Sqrt",
    _row("f>f", math.sqrt, np.sqrt, c.NEGATIVE, cost=1.5, bounds=ranges.root),
    continuous=True,
    derivative=(lambda d, r, a: d / (r + r),),
)
Copysign = _define(
    "Copysign",
    _row("ff>f", math.copysign, np.copysign),
    derivative=(lambda d, r, a, b: ((a < 0.0) ^ (r < 0.0)).select(-d, d), None),
)
Fmod = _define(
    "Fmod",
    _row("ff>f", math.fmod, np.fmod, c.FMOD_DOMAIN, cost=10),
    derivative=(_same, lambda d, r, a, b: -d * FloatRound((a - r) / b)),
)
Erf = _from_libm(
    "Erf",
    _row("f>f", math.erf, None, cost=60),
    continuous=True,
    derivative=(lambda d, r, a: d * _gaussian(a),),
)
Erfc = _from_libm(
    "Erfc",
    _row("f>f", math.erfc, None, cost=60),
    continuous=True,
    derivative=(lambda d, r, a: -d * _gaussian(a),),
)

# math, within the allowance

_UNIT = ranges.between(-1.001, 1.001)

Exp = _libm(
    np.exp, math.exp, lambda d, r, a: d * r, check=c.RANGE, bounds=ranges.between(0.0, math.inf)
)
Exp2 = _libm(np.exp2, math.exp2, lambda d, r, a: d * r * math.log(2), check=c.RANGE)
Expm1 = _libm(np.expm1, math.expm1, lambda d, r, a: d * Exp(a), check=c.RANGE)
Log = _libm(np.log, math.log, lambda d, r, a: d / a, check=c.NOT_POSITIVE)
Log2 = _libm(np.log2, math.log2, lambda d, r, a: d / (a * math.log(2)), check=c.NOT_POSITIVE)
Log10 = _libm(np.log10, math.log10, lambda d, r, a: d / (a * math.log(10)), check=c.NOT_POSITIVE)
Log1p = _libm(np.log1p, math.log1p, lambda d, r, a: d / (a + 1.0), check=c.LOG1P_DOMAIN)
Cbrt = _libm(np.cbrt, math.cbrt, lambda d, r, a: d / (3.0 * r * r))
Hypot = _libm(
    np.hypot,
    math.hypot,
    lambda d, r, a, b: d * (a / r),
    lambda d, r, a, b: d * (b / r),
    wraps_libm=False,  # `math` has a hypot of its own
)
Sin = _libm(np.sin, math.sin, lambda d, r, a: d * Cos(a), check=c.INFINITE, bounds=_UNIT)
Cos: Opcode = _libm(np.cos, math.cos, lambda d, r, a: -d * Sin(a), check=c.INFINITE, bounds=_UNIT)
Tan = _libm(np.tan, math.tan, lambda d, r, a: d * (1.0 + r * r), check=c.INFINITE)
Asin = _libm(
    np.arcsin, math.asin, lambda d, r, a: d / Sqrt((1.0 - a) * (1.0 + a)), check=c.BEYOND_ONE
)
Acos = _libm(
    np.arccos, math.acos, lambda d, r, a: -d / Sqrt((1.0 - a) * (1.0 + a)), check=c.BEYOND_ONE
)
Atan = _libm(
    np.arctan, math.atan, lambda d, r, a: d / (1.0 + a * a), bounds=ranges.between(-2.0, 2.0)
)
Atan2 = _libm(
    np.arctan2,
    math.atan2,
    lambda d, r, a, b: d * (b / Hypot(a, b)) / Hypot(a, b),
    lambda d, r, a, b: -d * (a / Hypot(a, b)) / Hypot(a, b),
    bounds=ranges.between(-4.0, 4.0),
)
Sinh = _libm(np.sinh, math.sinh, lambda d, r, a: d * Cosh(a), check=c.RANGE)
Cosh: Opcode = _libm(np.cosh, math.cosh, lambda d, r, a: d * Sinh(a), check=c.RANGE)
Tanh = _libm(np.tanh, math.tanh, lambda d, r, a: d * _sech_squared(a))
Asinh = _libm(np.arcsinh, math.asinh, lambda d, r, a: d / Hypot(a, 1.0))
Acosh = _libm(
    np.arccosh, math.acosh, lambda d, r, a: d / (Sqrt(a - 1.0) * Sqrt(a + 1.0)), check=c.BELOW_ONE
)
Atanh = _libm(
    np.arctanh, math.atanh, lambda d, r, a: d / ((1.0 - a) * (1.0 + a)), check=c.NOT_WITHIN_ONE
)
