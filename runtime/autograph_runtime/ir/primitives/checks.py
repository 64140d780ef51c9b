"""Where machine arithmetic and Python part ways. `r` is the result, `a` and `b` the operands."""

from collections.abc import Callable
from math import inf
from typing import Any

from autograph_runtime.ir.causes import Check
from autograph_runtime.ir.kinds import EXACT_INT, INT_MIN

_WORD = 2.0**63
TOO_WIDE = "an integer does not fit in 64 bits"


def _overflow(name: str, fails: Callable[..., Any], reads_result: bool = False) -> Check:
    return Check(TOO_WIDE, fails, reads_result=reads_result, name=name, overflow=True)


def _domain(name: str, fails: Callable[..., Any]) -> Check:
    return Check("an argument is outside the function's domain", fails, ValueError, name=name)


def _patch(name: str, fails: Callable[..., Any]) -> Check:
    return Check("float64 cannot give the exact answer", fails, patch=True, name=name)


def _wide(a: Any) -> Any:
    return (a > EXACT_INT) | (a < -EXACT_INT)


def _near_tie(scaled: Any) -> Any:
    return (abs(scaled % 1.0 - 0.5) <= scaled * 2.0**-50) | (scaled >= 2.0**50)


ADD_OVERFLOW = _overflow("add_overflow", lambda r, a, b: ((a ^ r) & (b ^ r)) < 0, reads_result=True)
SUB_OVERFLOW = _overflow("sub_overflow", lambda r, a, b: ((a ^ b) & (a ^ r)) < 0, reads_result=True)
# A wrapped result is a multiple of 2**64 away from the true one, which floats can tell.
MUL_OVERFLOW = _overflow(
    "mul_overflow", lambda r, a, b: abs(1.0 * a * b - 1.0 * r) > _WORD, reads_result=True
)
POW_OVERFLOW = _overflow(
    "pow_overflow", lambda r, a, b: abs((1.0 * a) ** b - 1.0 * r) > _WORD, reads_result=True
)
NEG_OVERFLOW = _overflow("neg_overflow", lambda r, a: a == INT_MIN)
DIV_OVERFLOW = _overflow("div_overflow", lambda r, a, b: (a == INT_MIN) & (b == -1))
GCD_OVERFLOW = _overflow("gcd_overflow", lambda r, a, b: (a | b) == INT_MIN)
SHIFT_OVERFLOW = _overflow("shift_overflow", lambda r, a, b: (r >> b) != a, reads_result=True)
INT_OVERFLOW = _overflow("int_overflow", lambda r, a: (a >= _WORD) | (a < -_WORD))

ZERO_DIVISOR = Check(
    "division by zero", lambda r, a, b: b == 0, ZeroDivisionError, name="zero_divisor"
)
ZERO_BASE = Check(
    "zero is raised to a negative power",
    lambda r, a, b: (a == 0) & (b < 0) & (b != -inf),
    ZeroDivisionError,
    name="zero_base",
)
NEGATIVE_SHIFT = Check(
    "a shift count is negative", lambda r, a, b: b < 0, ValueError, name="negative_shift"
)
NAN_TO_INT = Check(
    "NaN is converted to an integer", lambda r, a: a != a, ValueError, name="nan_to_int"
)
INF_TO_INT = Check(
    "infinity is converted to an integer",
    lambda r, a: abs(a) == inf,
    OverflowError,
    name="inf_to_int",
)
TO_INT = (NAN_TO_INT, INF_TO_INT, INT_OVERFLOW)

NEGATIVE = _domain("negative", lambda r, a: a < 0)
NOT_POSITIVE = _domain("not_positive", lambda r, a: a <= 0)
INFINITE = _domain("infinite", lambda r, a: abs(a) == inf)
# `math.pow` raises where `**` divides by zero or gives a complex number.
POW_DOMAIN = _domain(
    "pow_domain",
    lambda r, a, b: ((a == 0) & (b < 0) & (b != -inf)) | ((a < 0) & (a != -inf) & (b % 1 > 0)),
)
BEYOND_ONE = _domain("beyond_one", lambda r, a: abs(a) > 1)
NOT_WITHIN_ONE = _domain("not_within_one", lambda r, a: abs(a) >= 1)
BELOW_ONE = _domain("below_one", lambda r, a: a < 1)
LOG1P_DOMAIN = _domain("log1p_domain", lambda r, a: a <= -1)
FMOD_DOMAIN = _domain(
    "fmod_domain", lambda r, a, b: ((abs(a) == inf) | (b == 0)) & (a == a) & (b == b)
)


def _grew_infinite(r: Any, *operands: Any) -> Any:
    failing = abs(r) == inf
    for operand in operands:
        failing = failing & (abs(operand) != inf)
    return failing


RANGE = Check(
    "a result is too large for a float",
    _grew_infinite,
    OverflowError,
    reads_result=True,
    name="range",
)


def _became_nonfinite(r: Any, *operands: Any) -> Any:
    failing = r != r
    for operand in operands:
        failing = failing & (operand == operand)
    return failing | _grew_infinite(r, *operands)


NUMPY_WARNS = Check(
    "NumPy warns of an infinity or NaN", _became_nonfinite, reads_result=True, name="numpy_warns"
)

WIDE_OPERANDS = _patch("wide_operands", lambda r, a, b: _wide(a) | _wide(b))
WIDE_INT = _patch("wide_int", lambda r, a, *_: _wide(a))
LARGE_ROOT = _patch("large_root", lambda r, a: a > 2**52)
DECIMAL_TIE = _patch("decimal_tie", lambda r, a, scale: _near_tie(abs(a * scale)))

# Stands for the unknown failures of an External operation, which only calling it can show.
MAY_FAIL = Check(
    "a call failed or returned an unexpected type", lambda r, *operands: False, name="may_fail"
)
