"""The native form of each row of the primitives table, and of its checks."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.engines.llvm import division, integers
from autograph_runtime.engines.llvm.conversions import to_int
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Vector
from autograph_runtime.ir import Operation
from autograph_runtime.ir.primitives import checks, find
from autograph_runtime.ir.primitives.libm import calls_libm

Form = Callable[..., Vector]

# Rows whose meaning is one of these run it on vectors as it is.
_OPERATORS = {abs} | {
    getattr(operator, name)
    for name in (
        "add sub mul truediv neg and_ or_ xor invert lshift rshift eq ne lt le gt ge"
    ).split()
}

# Where these succeed, `math` returns what the C function of the same name does.
_FROM_C = set(
    "pow exp exp2 expm1 log log2 log10 log1p cbrt erf erfc"
    " sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh".split()
)

_FORMS: dict[str, Form] = {
    "Not": operator.invert,
    "Max": lambda a, b: (b > a).select(b, a),
    "Min": lambda a, b: (b < a).select(b, a),
    "ToFloat": Vector.to_float,
    "ToInt": lambda a: a.select(1, 0) if a.kind is BOOL else to_int(a.apply("trunc")),
    "Floor": lambda a: to_int(a.apply("floor")),
    "Ceil": lambda a: to_int(a.apply("ceil")),
    "Round": lambda a: to_int(a.apply("rint")),
    "RoundDecimals": lambda a, scale: (a * scale).apply("rint") / scale,
    "Comparable": lambda a, b: a.to_float(),
    "FloatBits": lambda a: a.view(INT),
    "Pow": integers.power,
    "Gcd": integers.gcd,
    "Isqrt": lambda a: to_int(a.to_float().apply("sqrt").apply("floor")),
    "Sqrt": lambda a: a.apply("sqrt"),
    "Copysign": lambda a, b: a.apply("copysign", b),
    "Fmod": division.fmod,
    "Mod": division.remainder,
    "FloorDiv": division.quotient,
    "IsNan": lambda a: a != a,
    "IsInf": lambda a: abs(a) == math.inf,
    "IsFinite": lambda a: abs(a) < math.inf,
}

# Any other check runs on vectors as it is.
_CHECKS: dict[Callable[..., Any], Callable[..., Any]] = {
    checks.ADD_OVERFLOW.fails: integers.sum_overflows,
    checks.SUB_OVERFLOW.fails: integers.difference_overflows,
    checks.MUL_OVERFLOW.fails: integers.product_overflows,
    checks.POW_OVERFLOW.fails: lambda *_: False,  # `power` has seen to it
}


def form_of(op: Operation) -> Form | None:
    assert op.primitive is not None
    row = find(op.primitive.name, *op.primitive.operands)
    if row is None:
        return None
    name = row.python.__name__
    if row.inexact and not op.attrs.get("exact"):
        return partial(_from_c, name, False) if name in {*_FROM_C, "hypot"} else None
    if name in _FROM_C and row.result is FLOAT:
        # An operation traced from a ufunc means NumPy's bits, which may not be libm's.
        is_libm = op.primitive.python is row.python or (name != "pow" and calls_libm(row))
        return partial(_from_c, name, True) if is_libm else None
    return row.python if row.python in _OPERATORS else _FORMS.get(row.name)


def _from_c(name: str, exact: bool, *operands: Vector) -> Vector:
    return operands[0].group.library(name, *operands, exact=exact)


def write_primitive(op: Operation, *operands: Vector) -> Vector:
    """Its result. Lanes that fail a check, or need a patch, are given up."""
    form = form_of(op)
    assert form is not None
    result = form(*operands)
    for check in op.checks:
        result.group.give_up(_CHECKS.get(check.fails, check.fails)(result, *operands))
    return result
