"""The arithmetic of complex numbers that is cheap as pairs of floats. The rest is mapped."""

import sys
from typing import Any

from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.values import Complex, is_number, type_of

# From 3.14 on a real operand is not widened first, which changes zeros' signs and infinities.
_WIDENS_REALS = sys.version_info < (3, 14)


def parts(value: Any) -> tuple[Any, ...] | None:
    if type(value) is Complex:
        return value.parts
    if type(value) is complex:
        return value.real, value.imag
    if _WIDENS_REALS and is_number(value) and type_of(value) in (bool, int, float):
        return logic.to_float(value), 0.0
    return None


def binary(symbol: str, left: Any, right: Any) -> Any:
    if symbol not in ("+", "-", "*") or not (x := parts(left)) or not (y := parts(right)):
        return NotImplemented
    (a, b), (c, d) = x, y
    if symbol == "+":
        return Complex(complex, a + c, b + d)
    if symbol == "-":
        return Complex(complex, a - c, b - d)
    real, imag = a * c - b * d, a * d + b * c
    if not _WIDENS_REALS:
        bail_where(logic.both(real != real, imag != imag), "a complex product is not finite")
    return Complex(complex, real, imag)
