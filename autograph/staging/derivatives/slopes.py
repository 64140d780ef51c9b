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


def modulus(z: Any) -> Any:
    return arithmetic.primitive(opcodes.Hypot, *parts(z))


def inverse(z: Any) -> Any:
    """`1 / z`, which does not raise at zero."""
    if type(z) in (int, float, complex) and z:
        return 1 / z
    (a, b), size = parts(z), modulus(z)
    return Compound(complex, a / size / size, -b / size / size)


def _as_pythons(z: Any) -> Any:
    """NumPy's complex numbers have no arithmetic in the graph."""
    if not is_complex(z):
        return arithmetic.retype(z, float) if type(z) is Symbol and z.type is np.float64 else z
    return Compound(complex, *z.parts) if type(z) is Compound else complex(z)


def with_slopes(result: Any, rules: Rules, *args: Any) -> Any:
    if len(args) != len(rules) or not all(is_number(x) or is_complex(x) for x in args):
        return result
    real, imag, args = [], [], tuple(map(_as_pythons, args))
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


OPERATORS: dict[tuple[str, int], Rules] = {
    ("+", 1): (lambda z: 1.0,),
    ("-", 1): (lambda z: -1.0,),
    ("+", 2): (lambda z, w: 1.0, lambda z, w: 1.0),
    ("-", 2): (lambda z, w: 1.0, lambda z, w: -1.0),
    ("*", 2): (lambda z, w: w, lambda z, w: z),
    ("/", 2): (lambda z, w: inverse(w), lambda z, w: -z * inverse(w) * inverse(w)),
    ("**", 2): (
        lambda z, w: w * _power(z, w) * inverse(z),
        lambda z, w: _power(z, w) * call(cmath.log, z),
    ),
}


def of_operator(result: Any, symbol: str, *operands: Any) -> Any:
    """The result of an operator, which CPython may have been called for if it is complex."""

    def differentiable(one: Any) -> Any:
        if type(one) is Compound and is_complex(one):
            return with_slopes(one, OPERATORS.get((symbol, len(operands)), ()), *operands)
        if symbol == "abs" and type(one) is Symbol and is_complex(operands[0]):
            return chain(one, (modulus(*operands), 1.0))
        return one

    is_wanted = order.get() and (symbol == "**" or any(map(is_complex, operands)))
    return split(differentiable, result) if is_wanted else result
