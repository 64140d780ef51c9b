"""Where machine arithmetic and Python part ways. `r` is the result, `a` and `b` the operands."""

from collections.abc import Callable
from math import inf
from typing import Any

from autograph_runtime.ir import Check
from autograph_runtime.ir.kinds import EXACT_INT, INT_MIN

_WORD = 2.0**63
TOO_WIDE = "an integer does not fit in 64 bits"


def _overflow(fails: Callable[..., Any], reads_result: bool = False) -> Check:
    return Check(TOO_WIDE, fails, reads_result=reads_result)


def domain(fails: Callable[..., Any]) -> Check:
    return Check("an argument is outside the function's domain", fails, ValueError)


def _patch(fails: Callable[..., Any]) -> Check:
    return Check("float64 cannot give the exact answer", fails, patch=True)


def _wide(a: Any) -> Any:
    return (a > EXACT_INT) | (a < -EXACT_INT)


def _near_tie(scaled: Any) -> Any:
    return (abs(scaled % 1.0 - 0.5) <= scaled * 2.0**-50) | (scaled >= 2.0**50)


ADD_OVERFLOW = _overflow(lambda r, a, b: ((a ^ r) & (b ^ r)) < 0, reads_result=True)
SUB_OVERFLOW = _overflow(lambda r, a, b: ((a ^ b) & (a ^ r)) < 0, reads_result=True)
# A wrapped result is a multiple of 2**64 away from the true one, which floats can tell.
MUL_OVERFLOW = _overflow(lambda r, a, b: abs(1.0 * a * b - 1.0 * r) > _WORD, reads_result=True)
POW_OVERFLOW = _overflow(lambda r, a, b: abs((1.0 * a) ** b - 1.0 * r) > _WORD, reads_result=True)
NEG_OVERFLOW = _overflow(lambda r, a: a == INT_MIN)
DIV_OVERFLOW = _overflow(lambda r, a, b: (a == INT_MIN) & (b == -1))
GCD_OVERFLOW = _overflow(lambda r, a, b: (a | b) == INT_MIN)
SHIFT_OVERFLOW = _overflow(lambda r, a, b: (r >> b) != a, reads_result=True)
INT_OVERFLOW = _overflow(lambda r, a: (a >= _WORD) | (a < -_WORD))

ZERO_DIVISOR = Check("division by zero", lambda r, a, b: b == 0, ZeroDivisionError)
ZERO_BASE = Check(
    "zero is raised to a negative power",
    lambda r, a, b: (a == 0) & (b < 0) & (b != -inf),
    ZeroDivisionError,
)
NEGATIVE_SHIFT = Check("a shift count is negative", lambda r, a, b: b < 0, ValueError)
NAN_TO_INT = Check("NaN is converted to an integer", lambda r, a: a != a, ValueError)
INF_TO_INT = Check("infinity is converted to an integer", lambda r, a: abs(a) == inf, OverflowError)
TO_INT = (NAN_TO_INT, INF_TO_INT, INT_OVERFLOW)

NEGATIVE = domain(lambda r, a: a < 0)
NOT_POSITIVE = domain(lambda r, a: a <= 0)
INFINITE = domain(lambda r, a: abs(a) == inf)
POW_DOMAIN = domain(  # of `math.pow`, which raises where `**` divides by zero or gives a complex
    lambda r, a, b: ((a == 0) & (b < 0) & (b != -inf)) | ((a < 0) & (a != -inf) & (b % 1 > 0))
)
BEYOND_ONE = domain(lambda r, a: abs(a) > 1)


def _grew_infinite(r: Any, *operands: Any) -> Any:
    failing = abs(r) == inf
    for operand in operands:
        failing = failing & (abs(operand) != inf)
    return failing


RANGE = Check("a result is too large for a float", _grew_infinite, OverflowError, reads_result=True)


def _became_nonfinite(r: Any, *operands: Any) -> Any:
    failing = r != r
    for operand in operands:
        failing = failing & (operand == operand)
    return failing | _grew_infinite(r, *operands)


NUMPY_WARNS = Check("NumPy warns of an infinity or NaN", _became_nonfinite, reads_result=True)

WIDE_OPERANDS = _patch(lambda r, a, b: _wide(a) | _wide(b))
WIDE_INT = _patch(lambda r, a, *_: _wide(a))
LARGE_ROOT = _patch(lambda r, a: a > 2**52)
DECIMAL_TIE = _patch(lambda r, a, scale: _near_tie(abs(a * scale)))

# Stands for the unknown failures of a Mapped operation, which only calling it can show.
MAY_FAIL = Check("a call failed or returned an unexpected type", lambda r, *operands: False)
