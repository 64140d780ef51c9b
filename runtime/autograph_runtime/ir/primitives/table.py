"""One row for each operation: its Python meaning, kinds, array form and checks.

A row whose meaning is a function of `math` is that function's overload too.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from autograph_runtime.ir import Check, Kind
from autograph_runtime.ir.primitives import checks as c
from autograph_runtime.ir.primitives import composites, ranges
from autograph_runtime.ir.primitives.row import Primitive

_KINDS = {"b": Kind.BOOL, "i": Kind.INT, "f": Kind.FLOAT}


def _exact(
    name: str,
    signatures: str,
    python: Callable[..., Any],
    array: Callable[..., Any] | None,
    *checks: Check,
    cost: float = 0.3,
    bounds: Callable[..., Any] | None = None,
) -> list[Primitive]:
    """Rows for signatures such as "ii>b ff>b"."""
    kinds = [[_KINDS[letter] for letter in s.replace(">", "")] for s in signatures.split()]
    return [
        Primitive(name, tuple(operands), result, python, array, checks, False, cost, bounds)
        for *operands, result in kinds
    ]


def _inexact(*row: Any, cost: float = 8, **hints: Any) -> list[Primitive]:
    return [primitive._replace(inexact=True) for primitive in _exact(*row, cost=cost, **hints)]


def _plain(name: str, signatures: str, python: Any, *rest: Any, **hints: Any) -> list[Primitive]:
    """Rows whose Python function works on ranges too."""
    return _exact(name, signatures, python, *rest, bounds=python, **hints)


def _conversion(name: str, signatures: str, python: Any, *rest: Any) -> list[Primitive]:
    return _exact(name, signatures, python, *rest, cost=0.6, bounds=ranges.converted(python))


_ORDERED = "ii>b ff>b"
_UNIT = ranges.between(-1.001, 1.001)

PRIMITIVES: list[Primitive] = [
    # Arithmetic
    *_plain("Add", "ii>i", operator.add, np.add, c.ADD_OVERFLOW),
    *_plain("Add", "ff>f", operator.add, np.add),
    *_plain("Sub", "ii>i", operator.sub, np.subtract, c.SUB_OVERFLOW),
    *_plain("Sub", "ff>f", operator.sub, np.subtract),
    *_plain("Mul", "ii>i", operator.mul, np.multiply, c.MUL_OVERFLOW),
    *_plain("Mul", "ff>f", operator.mul, np.multiply),
    *_plain("Div", "ii>f", operator.truediv, np.divide, c.ZERO_DIVISOR, c.WIDE_OPERANDS, cost=1),
    *_plain("Div", "ff>f", operator.truediv, np.divide, c.ZERO_DIVISOR, cost=0.4),
    *_exact(
        "FloorDiv",
        "ii>i",
        operator.floordiv,
        np.floor_divide,
        c.ZERO_DIVISOR,
        c.DIV_OVERFLOW,
        cost=1.5,
        bounds=ranges.floor_quotient,
    ),
    *_exact("FloorDiv", "ff>f", operator.floordiv, composites.floor_divide, c.ZERO_DIVISOR, cost=4),
    *_exact(
        "Mod", "ii>i", operator.mod, np.remainder, c.ZERO_DIVISOR, cost=2.5, bounds=ranges.remainder
    ),
    *_exact(
        "Mod",
        "ff>f",
        operator.mod,
        composites.remainder,
        c.ZERO_DIVISOR,
        cost=4,
        bounds=ranges.remainder,
    ),
    # The tracer keeps negative exponents from the first, and complex results from the second.
    *_exact("Pow", "ii>i", operator.pow, composites.power_array, c.POW_OVERFLOW, cost=5),
    *_inexact(
        "Pow", "ff>f", operator.pow, composites.float_power_array, c.ZERO_BASE, c.RANGE, cost=14
    ),
    *_plain("Neg", "i>i", operator.neg, np.negative, c.NEG_OVERFLOW),
    *_plain("Neg", "f>f", operator.neg, np.negative),
    *_plain("Abs", "i>i", abs, np.absolute, c.NEG_OVERFLOW),
    *_plain("Abs", "f>f", abs, np.absolute),
    *_exact("Max", "ii>i", max, np.maximum, bounds=ranges.extreme(max)),
    *_exact("Max", "ff>f", max, composites.extreme(np.maximum), bounds=ranges.extreme(max)),
    *_exact("Min", "ii>i", min, np.minimum, bounds=ranges.extreme(min)),
    *_exact("Min", "ff>f", min, composites.extreme(np.minimum), bounds=ranges.extreme(min)),
    # Bits and logic
    *_plain("And", "bb>b ii>i", operator.and_, np.bitwise_and, cost=0.1),
    *_plain("Or", "bb>b ii>i", operator.or_, np.bitwise_or, cost=0.1),
    *_exact("Xor", "bb>b ii>i", operator.xor, np.bitwise_xor, bounds=ranges.bits),
    *_exact("Not", "b>b", operator.not_, np.logical_not, cost=0.1, bounds=ranges.negation),
    *_exact("Invert", "i>i", operator.invert, np.invert),
    *_exact("LShift", "ii>i", operator.lshift, np.left_shift, c.NEGATIVE_SHIFT, c.SHIFT_OVERFLOW),
    *_exact(
        "RShift",
        "ii>i",
        operator.rshift,
        np.right_shift,
        c.NEGATIVE_SHIFT,
        bounds=ranges.shifted_right,
    ),
    # Comparisons
    *_plain("Equal", _ORDERED, operator.eq, np.equal, cost=0.2),
    *_plain("NotEqual", _ORDERED, operator.ne, np.not_equal, cost=0.2),
    *_plain("Less", _ORDERED, operator.lt, np.less, cost=0.2),
    *_plain("LessEqual", _ORDERED, operator.le, np.less_equal, cost=0.2),
    *_plain("Greater", _ORDERED, operator.gt, np.greater, cost=0.2),
    *_plain("GreaterEqual", _ORDERED, operator.ge, np.greater_equal, cost=0.2),
    # Conversions
    *_conversion("ToFloat", "b>f i>f", float, composites.cast),
    *_conversion("ToInt", "b>i", int, composites.cast),
    *_conversion("ToInt", "f>i", math.trunc, composites.cast, *c.TO_INT),
    *_conversion("Floor", "f>i", math.floor, composites.to_int(np.floor), *c.TO_INT),
    *_conversion("Ceil", "f>i", math.ceil, composites.to_int(np.ceil), *c.TO_INT),
    *_conversion("Round", "f>i", round, composites.to_int(np.rint), *c.TO_INT),
    *_exact(
        "RoundDecimals",
        "ff>f",
        composites.round_decimals,
        composites.round_decimals_array,
        c.DECIMAL_TIE,
        cost=2,
    ),
    *_exact("Comparable", "if>f", composites.comparable, composites.cast, c.WIDE_INT),
    *_exact("FloatBits", "f>i", composites.float_bits, composites.float_bits_array),
    # math, exactly
    *_exact("Gcd", "ii>i", math.gcd, np.gcd, c.GCD_OVERFLOW, cost=50),
    *_exact("Isqrt", "i>i", math.isqrt, composites.isqrt_array, c.NEGATIVE, c.LARGE_ROOT, cost=3),
    *_exact("Sqrt", "f>f", math.sqrt, np.sqrt, c.NEGATIVE, cost=1.5, bounds=ranges.root),
    *_exact("Copysign", "ff>f", math.copysign, np.copysign),
    *_exact(
        "Fmod",
        "ff>f",
        math.fmod,
        np.fmod,
        c.domain(lambda r, a, b: ((abs(a) == math.inf) | (b == 0)) & (a == a) & (b == b)),
        cost=10,
    ),
    *_exact("IsNan", "f>b", math.isnan, np.isnan),
    *_exact("IsInf", "f>b", math.isinf, np.isinf),
    *_exact("IsFinite", "f>b", math.isfinite, np.isfinite),
    *_exact("Erf", "f>f", math.erf, None, cost=60),
    *_exact("Erfc", "f>f", math.erfc, None, cost=60),
    # math, within the allowance
    *_inexact("Exp", "f>f", math.exp, np.exp, c.RANGE, bounds=ranges.between(0.0, math.inf)),
    *_inexact("Exp2", "f>f", math.exp2, np.exp2, c.RANGE),
    *_inexact("Expm1", "f>f", math.expm1, np.expm1, c.RANGE),
    *_inexact("Log", "f>f", math.log, np.log, c.NOT_POSITIVE),
    *_inexact("Log2", "f>f", math.log2, np.log2, c.NOT_POSITIVE),
    *_inexact("Log10", "f>f", math.log10, np.log10, c.NOT_POSITIVE),
    *_inexact("Log1p", "f>f", math.log1p, np.log1p, c.domain(lambda r, a: a <= -1)),
    *_inexact("Cbrt", "f>f", math.cbrt, np.cbrt),
    *_inexact("Hypot", "ff>f", math.hypot, np.hypot),
    *_inexact("Sin", "f>f", math.sin, np.sin, c.INFINITE, bounds=_UNIT),
    *_inexact("Cos", "f>f", math.cos, np.cos, c.INFINITE, bounds=_UNIT),
    *_inexact("Tan", "f>f", math.tan, np.tan, c.INFINITE),
    *_inexact("Asin", "f>f", math.asin, np.arcsin, c.BEYOND_ONE),
    *_inexact("Acos", "f>f", math.acos, np.arccos, c.BEYOND_ONE),
    *_inexact("Atan", "f>f", math.atan, np.arctan, bounds=ranges.between(-2.0, 2.0)),
    *_inexact("Atan2", "ff>f", math.atan2, np.arctan2, bounds=ranges.between(-4.0, 4.0)),
    *_inexact("Sinh", "f>f", math.sinh, np.sinh, c.RANGE),
    *_inexact("Cosh", "f>f", math.cosh, np.cosh, c.RANGE),
    *_inexact("Tanh", "f>f", math.tanh, np.tanh),
    *_inexact("Asinh", "f>f", math.asinh, np.arcsinh),
    *_inexact("Acosh", "f>f", math.acosh, np.arccosh, c.domain(lambda r, a: a < 1)),
    *_inexact("Atanh", "f>f", math.atanh, np.arctanh, c.domain(lambda r, a: abs(a) >= 1)),
]

_BY_SIGNATURE = {(row.name, *row.operands): row for row in PRIMITIVES}


def find(name: str, *operands: Kind) -> Primitive | None:
    return _BY_SIGNATURE.get((name, *operands))
