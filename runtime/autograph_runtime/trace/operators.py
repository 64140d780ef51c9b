"""Python's operators on symbolic scalars, choices of them and plain values."""

import operator
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, complexes
from autograph_runtime.trace.branches import split, usable
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Choice, Complex, Symbol, is_number, is_small_int, type_of

BINARY: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "@": operator.matmul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
UNARY: dict[str, Callable[..., Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "abs": abs,
}

_WIDENING = ("+", "-", "*", "/", "//", "%", "**")  # an int beside a float is converted first


def operate(symbol: str, *operands: Any) -> Any:
    return split(partial(scalar_operator, symbol), *as_floats(symbol, operands))


def as_floats(symbol: str, operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Replace int-or-float operands by their float value, where the result cannot tell."""
    if len(operands) != 2 or Choice not in map(type, operands):
        return operands
    a, b = map(usable, operands)
    return tuple(x.as_float if _may_widen(symbol, x, y) else x for x, y in ((a, b), (b, a)))


def _may_widen(symbol: str, value: Any, other: Any) -> bool:
    if not _is_numeric_choice(value):
        return False
    is_float = type(other) is not Choice and type_of(other) is float
    if is_float and symbol in _WIDENING:
        return True
    if symbol != "/" and symbol not in arithmetic.COMPARISONS:
        return False
    other_exact = other.exact if _is_numeric_choice(other) else is_float or is_small_int(other)
    near_zero = type(other) in (int, float) and abs(other) < 2**53
    return bool((value.exact and other_exact) or (near_zero and symbol != "/"))


def _is_numeric_choice(value: Any) -> bool:
    return type(value) is Choice and value.as_float is not None


def scalar_operator(symbol: str, *operands: Any) -> Any:
    """An operator whose operands are not choices, and run none of the user's code."""
    if symbol == "~" and type_of(operands[0]) is bool and sys.version_info >= (3, 12):
        raise Unstageable("~ on a bool warns")
    result, types = NotImplemented, [*map(type, operands)]
    if Symbol in types and all(map(is_number, operands := _narrowed(symbol, operands))):
        result = (arithmetic.binary if len(operands) == 2 else arithmetic.unary)(symbol, *operands)
    elif len(operands) == 2 and (Complex in types or (complex in types and Symbol in types)):
        result = complexes.binary(symbol, *operands)
    if result is NotImplemented:
        return pure_call((BINARY if len(operands) == 2 else UNARY)[symbol], operands)
    return result


def _narrowed(symbol: str, operands: tuple[Any, ...]) -> tuple[Any, ...]:
    """Turn a huge int that meets a float into the float that Python would make of it."""
    if symbol in _WIDENING and any(type(x) is Symbol and x.kind is Kind.FLOAT for x in operands):
        return tuple(float(x) if type(x) is int and abs(x) < 2**1023 else x for x in operands)
    return operands
