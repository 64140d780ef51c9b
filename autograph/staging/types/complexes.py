"""Complex numbers, as two floats. Operations take CPython's steps, so zeros keep their signs."""

import math
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Check, Kind, opcodes
from autograph_runtime.ir.primitives import checks, libm
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import is_number, same, type_of

from autograph.staging import calls
from autograph.staging.protocol import Overloads, StagedType, or_pure, python_numbers

# From 3.14 on a real operand is not widened first, which changes zeros' signs and infinities.
_WIDENS_REALS = sys.version_info < (3, 14)
_MOST_PRODUCTS = 100  # CPython works out a higher power by logarithms
_COS_SIN = math.cos, math.sin
_C_HYPOT = libm.numpy_row(opcodes.Hypot.rows[Kind.FLOAT, Kind.FLOAT])  # type: ignore[arg-type]

Pair = Sequence[Any]


def parts(value: Any) -> Pair | None:
    """The two floats of a complex number, or of a real one if Python would widen it."""
    if type(value) is Compound and issubclass(value.type, complex):
        return value.parts
    if type(value) is complex:
        return value.real, value.imag
    return (logic.to_float(value), 0.0) if _WIDENS_REALS and _is_real(value) else None


def _is_real(value: Any) -> bool:
    return is_number(value) and type_of(value) in (bool, int, float)


def _varies(value: Any) -> bool:
    return type(value) is Compound and value.type is complex


def _unless_lost(real: Any, imag: Any) -> Pair:
    if not _WIDENS_REALS:  # these versions go on to recover infinities and zeros
        bail_where(logic.both(real != real, imag != imag), "a complex result is not finite")
    return real, imag


def _product(x: Pair, y: Pair) -> Pair:
    (a, b), (c, d) = x, y
    return _unless_lost(a * c - b * d, a * d + b * c)


def _quotient(x: Pair, y: Pair) -> Pair:
    """Smith's method, which scales by the larger part of the divisor."""
    (a, b), (c, d) = x, y
    exceptions.throw_where(logic.both(c == 0.0, d == 0.0), ZeroDivisionError)

    def by_real() -> Pair:
        ratio = d / c
        scale = c + d * ratio
        return (a + b * ratio) / scale, (b - a * ratio) / scale

    def by_imag() -> Pair:
        ratio = c / d
        scale = c * ratio + d
        return (a * ratio + b) / scale, (b * ratio - a) / scale

    otherwise = partial(cond, abs(d) >= abs(c), by_imag, lambda: (math.nan, math.nan))
    return _unless_lost(*cond(abs(c) >= abs(d), by_real, otherwise))


def _power(base: Pair, exponent: int) -> Pair:
    result: Pair = (1.0, 0.0)
    for bit in range(exponent.bit_length()):
        base = _product(base, base) if bit else base
        result = _product(result, base) if exponent >> bit & 1 else result
    exceptions.throw_where(logic.either(*(abs(x) == math.inf for x in result)), OverflowError)
    return result


def _real_power(z: Any, exponent: Any) -> Any:
    """By logarithms, unless the exponent is whole."""
    (a, b), exponent = parts(z) or (), logic.to_float(exponent)

    def polar() -> Any:
        if same(b, 0.0):
            size, angle = abs(a), logic.select(a < 0.0, math.pi, 0.0)
        else:
            size, angle = _hypot(a, b, ()), arithmetic.primitive(opcodes.Atan2, b, a)
        length = arithmetic.primitive(opcodes.Pow, size, exponent, checked=())
        is_usual = logic.both(size < math.inf, length < math.inf)
        bail_where(logic.negate(is_usual), "a complex power is not finite")
        return Compound(complex, *(length * calls.call(f, angle * exponent) for f in _COS_SIN))

    def of_zero() -> Any:
        exceptions.throw_where(exponent < 0.0, ZeroDivisionError)
        return 0j

    in_python = partial(mapped, pow, (z, exponent), example=1j)
    return cond(exponent % 1 > 0, partial(cond, _equal(z, 0.0), of_zero, polar), in_python)


def _hypot(a: Any, b: Any, checked: tuple[Check, ...]) -> Any:
    size = arithmetic.apply(_C_HYPOT, a, b, checked=checked)
    size.op.attrs["exact"] = True
    return size


def _with_real(symbol: str, left: Any, right: Any) -> Pair | None:
    """The arithmetic of 3.14 and later, where one operand is real."""
    z, x = (right, left) if _is_real(left) else (left, right)
    if not _is_real(x) or not (pair := parts(z)):
        return None
    (a, b), x = pair, logic.to_float(x)
    if symbol == "+":
        return a + x, b
    if symbol == "-":
        return (a - x, b) if z is left else (x - a, -b)
    if symbol == "*":
        return a * x, b * x
    if z is not left:
        return None
    exceptions.throw_where(x == 0.0, ZeroDivisionError)
    return a / x, b / x


def _equal(left: Any, right: Any) -> Any:
    (a, b), (c, d) = ((z, 0.0) if _is_real(z) else parts(z) or () for z in (left, right))
    return logic.both(a == c, b == d)


_ARITHMETIC = {
    "+": lambda x, y: (x[0] + y[0], x[1] + y[1]),
    "-": lambda x, y: (x[0] - y[0], x[1] - y[1]),
    "*": _product,
    "/": _quotient,
}


def _conjugate(z: Any, /) -> Any:
    return Compound(complex, z.parts[0], -z.parts[1]) if _varies(z) else NotImplemented


def _complex(real: Any, imag: Any = 0.0) -> Any:
    if not python_numbers(real, imag):
        return NotImplemented
    return Compound(complex, logic.to_float(real), logic.to_float(imag))


class Complexes(StagedType, ValueType):
    """NumPy's own operators warn where Python's raise, so those are left to it."""

    parts = (float, float)
    dtypes = "FD"
    methods = {complex.conjugate: _conjugate}

    def pack(self, value: complex, memory: Memory) -> Packed:
        return Packed((float(value.real), float(value.imag)))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        return cls(complex(*packed.parts))

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed:
        values = values.astype(complex) if values.dtype == object else values
        return Packed((values.real, values.imag))

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        values = np.empty(len(packed.parts[0]), complex)
        values.real, values.imag = packed.parts
        return values

    def attribute(self, value: Any, name: str) -> Any:
        if type(value) is not Compound or name not in ("real", "imag"):
            return NotImplemented
        return arithmetic.retype(
            value.parts[name == "imag"], float if _varies(value) else np.float64
        )

    def truth(self, value: Any) -> Any:
        return logic.negate(_equal(value, 0.0)) if _varies(value) else NotImplemented

    def unary(self, symbol: str, value: Any) -> Any:
        if not _varies(value) or symbol == "~" or is_static(value.parts):
            return NotImplemented
        if symbol != "abs":
            return value if symbol == "+" else Compound(complex, *(-x for x in value.parts))
        return _hypot(value.parts[0], value.parts[1], (checks.RANGE,))

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        operands = left, right
        if is_static(operands) or not all(type_of(z) is complex or _is_real(z) for z in operands):
            return NotImplemented
        if symbol in ("==", "!="):
            return _equal(left, right) if symbol == "==" else logic.negate(_equal(left, right))
        result = None
        if symbol == "**" and type(right) is int and 0 < right <= _MOST_PRODUCTS:
            result = _power(left.parts, right)
        elif symbol == "**" and type_of(right) is float and _varies(left):
            return _real_power(left, right)
        elif symbol in _ARITHMETIC:
            x, y = map(parts, operands)
            result = _ARITHMETIC[symbol](x, y) if x and y else _with_real(symbol, left, right)
        return NotImplemented if result is None else Compound(complex, *result)


TYPES = [Complexes(complex, np.complex128)]
OVERLOADS: Overloads = {complex: or_pure(complex, _complex)}
