"""Derivatives of real and holomorphic functions, from a rule for the slope by each argument."""

import cmath
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.values import Compound, Symbol, is_number, type_of

from autograph.staging.calls import call
from autograph.staging.derivatives.chains import chain, order, order_changed, unchecked

Rules = tuple[Callable[..., Any], ...]


def is_complex(value: Any) -> bool:
    return type_of(value) in (complex, np.complex128)


def parts(z: Any) -> tuple[Any, ...]:
    """The two floats of a real or complex number."""
    if not is_complex(z):
        return logic.to_float(z), 0.0
    return z.parts if type(z) is Compound else (float(z.real), float(z.imag))


def inverse(z: Any) -> Compound:
    """`1 / z`, which does not raise at zero."""
    a, b = parts(z)
    size = arithmetic.primitive(opcodes.Hypot, a, b)
    return Compound(complex, a / size / size, -b / size / size)


def with_slopes(result: Any, rules: Rules, *args: Any) -> Any:
    if len(args) != len(rules) or not all(is_number(x) or is_complex(x) for x in args):
        return result
    real, imag = [], []
    for arg, rule in zip(args, rules, strict=True):
        if type(arg) in (Symbol, Compound):
            with order_changed(-1):
                (x, y), (p, q) = parts(arg), parts(unchecked(partial(rule, *args)))
            real += [(x, p), (y, -q)]
            imag += [(x, q), (y, p)]
    if type(result) is not Compound:
        return chain(result, *real)
    return result.with_parts((chain(result.parts[0], *real), chain(result.parts[1], *imag)))


def _power(z: Any, w: Any) -> Any:
    return call(operator.pow, Compound(complex, *parts(z)) if type(z) is Symbol else z, w)


_POWER = (
    lambda z, w: w * _power(z, w) * inverse(z),
    lambda z, w: _power(z, w) * call(cmath.log, z),
)


def of_power(result: Any, base: Any, exponent: Any) -> Any:
    """The result of `**`, which CPython has been called for where it is complex."""

    def differentiable(one: Any) -> Any:
        return with_slopes(one, _POWER, base, exponent) if type(one) is Compound else one

    return split(differentiable, result) if order.get() else result
