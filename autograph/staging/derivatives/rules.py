"""Derivatives of the functions of `math`, `cmath` and NumPy that are not operations of the graph.

The value is always the function's own. Its derivative comes from SLOPES, which has a rule for each
argument, or from FORMULAS, which has the same function in exact arithmetic. Both run on symbols.
"""

import cmath
import math
import operator
import statistics
from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Symbol, is_number, scalar_of, type_of

from autograph.prelude import calculus
from autograph.prelude.text.formatting import float_text
from autograph.staging import arrays, containers
from autograph.staging.calls import call
from autograph.staging.derivatives import floats, vectors
from autograph.staging.derivatives.chains import chain, order, unchecked
from autograph.staging.derivatives.slopes import (
    OPERATORS,
    Rules,
    inverse,
    is_complex,
    modulus,
    parts,
    with_slopes,
)
from autograph.staging.protocol import Overloads, by_cases, widened

Function = Callable[..., Any]

_computing: ContextVar[Any] = ContextVar("computing", default=None)  # its own overload is wanted


def _computed(function: Any, *args: Any, **kwargs: Any) -> Any:
    """The result that `function` has outside a derivative."""
    token = _computing.set(function)
    try:
        return call(function, *args, **kwargs)
    finally:
        _computing.reset(token)


def _zero(*args: Any) -> float:
    return 0.0


def _one(*args: Any) -> float:
    return 1.0


def _sinc_slope(x: Any) -> Any:
    def series() -> Any:
        u = (math.pi * x) * (math.pi * x)
        return math.pi**2 * x * (-1 / 3 + u * (1 / 30 - u * (1 / 840 - u / 45360)))

    def closed() -> Any:
        return (call(math.cos, math.pi * x) - call(math.sin, math.pi * x) / (math.pi * x)) / x

    return cond(abs(x) < 0.02, series, closed)


_QUANTILE = statistics._normal_dist_inv_cdf  # type: ignore[attr-defined]


def _quantile_slope(p: Any, mu: Any, sigma: Any) -> Any:
    z = call(_QUANTILE, p, 0.0, 1.0)
    return sigma * math.sqrt(math.tau) * call(math.exp, z * z / 2)


def _weights(total: Function, exp: Function) -> tuple[Function, Function]:
    def weight(a: Any, b: Any) -> Any:
        return call(exp, a - call(total, a, b))

    return weight, lambda a, b: weight(b, a)


def _of_winner(choose: Function) -> Rules:
    return (
        lambda a, b: 1.0 * (call(choose, a, b) == a),
        lambda a, b: 1.0 * (call(choose, a, b) != a),
    )


SLOPES: dict[Any, Rules] = {
    round: (_zero, _zero),
    math.gamma: (lambda x: call(math.gamma, x) * call(calculus.digamma, x),),
    math.lgamma: (partial(call, calculus.digamma),),
    math.remainder: (_one, lambda a, b: -call(np.rint, (a - call(math.remainder, a, b)) / b)),
    math.ldexp: (lambda x, n: 2.0**n, _zero),
    math.nextafter: (_one, _zero),
    math.ulp: (_zero,),
    _QUANTILE: (_quantile_slope, _one, lambda p, mu, sigma: call(_QUANTILE, p, 0.0, 1.0)),
    np.ldexp: (lambda x, n: 2.0**n, _zero),
    np.nextafter: (_one, _zero),
    np.spacing: (_zero,),
    np.heaviside: (_zero, lambda x, at_zero: 1.0 * (x == 0)),
    np.sinc: (_sinc_slope,),
    np.logaddexp: _weights(np.logaddexp, np.exp),
    np.logaddexp2: _weights(np.logaddexp2, np.exp2),
    cmath.exp: (partial(call, cmath.exp),),
    cmath.log: (inverse,),
    cmath.log10: (lambda z: inverse(z * math.log(10)),),
    cmath.sqrt: (lambda z: inverse(2.0 * call(cmath.sqrt, z)),),
    cmath.sin: (partial(call, cmath.cos),),
    cmath.cos: (lambda z: -call(cmath.sin, z),),
    cmath.tan: (lambda z: inverse(call(cmath.cos, z) * call(cmath.cos, z)),),
    cmath.sinh: (partial(call, cmath.cosh),),
    cmath.cosh: (partial(call, cmath.sinh),),
    cmath.tanh: (lambda z: 1.0 - call(cmath.tanh, z) * call(cmath.tanh, z),),
    # By way of the result, so that each is on the same side of a branch cut.
    cmath.asin: (lambda z: inverse(call(cmath.cos, call(cmath.asin, z))),),
    cmath.acos: (lambda z: -inverse(call(cmath.sin, call(cmath.acos, z))),),
    cmath.atan: (lambda z: inverse(1.0 + z * z),),
    cmath.asinh: (lambda z: inverse(call(cmath.cosh, call(cmath.asinh, z))),),
    cmath.acosh: (lambda z: inverse(call(cmath.sinh, call(cmath.acosh, z))),),
    cmath.atanh: (lambda z: inverse(1.0 - z * z),),
}
if hasattr(math, "fmax"):
    SLOPES |= {f: _of_winner(f) for f in (math.fmax, math.fmin)}  # type: ignore[attr-defined]
# NumPy's functions where they are given a complex number. On floats they are operations.
COMPLEX_SLOPES: dict[Any, Rules] = {
    **{
        getattr(np, f.__name__): rules
        for f, rules in SLOPES.items()
        if getattr(f, "__module__", None) == "cmath"
    },
    np.negative: OPERATORS["-", 1],
    np.add: OPERATORS["+", 2],
    np.subtract: OPERATORS["-", 2],
    np.multiply: OPERATORS["*", 2],
    np.divide: OPERATORS["/", 2],
    np.power: OPERATORS["**", 2],
    np.square: (lambda z: 2.0 * z,),
}
_TO_BASE = (
    lambda z, base: inverse(z * call(cmath.log, base)),
    lambda z, base: -call(cmath.log, z, base) * inverse(base * call(cmath.log, base)),
)


def _items(iterable: Any) -> list[Any]:
    if not containers.is_sequence(iterable) and arrays.grid_of(iterable) is None:
        raise Unstageable("an iterator cannot be read again for a derivative")
    return [*map(widened, containers.spread(iterable))]


def _phase(z: Any) -> Any:
    return call(math.atan2, *reversed(parts(z)))


FORMULAS: dict[Any, Function] = {
    math.fsum: partial(call, sum),
    math.hypot: lambda *sides: vectors.length(*sides) if len(sides) != 2 else None,
    math.dist: lambda p, q: vectors.length(*map(operator.sub, _items(p), _items(q))),
    math.modf: lambda x: (x, 0.0),
    math.frexp: lambda x: (x / 2.0 ** _computed(math.frexp, chain(x))[1], 0),
    statistics.mean: partial(call, calculus.mean),
    statistics.pvariance: partial(call, calculus.variance),
    statistics.variance: partial(call, calculus.variance, ddof=1),
    statistics.pstdev: partial(call, calculus.deviation),
    statistics.stdev: partial(call, calculus.deviation, ddof=1),
    np.modf: lambda x: (x, 0.0),
    np.frexp: lambda x: (x / 2.0 ** _computed(math.frexp, chain(x))[1], 0),
    np.divmod: lambda a, b: (0.0, call(np.remainder, a, b)),
    np.float_power: lambda a, b: arithmetic.primitive(opcodes.Pow, *map(logic.to_float, (a, b))),
    cmath.phase: _phase,
    cmath.polar: lambda z: (modulus(z), _phase(z)),
    cmath.rect: lambda r, angle: (r * call(math.cos, angle), r * call(math.sin, angle)),
    **vectors.FORMULAS,
}
COMPLEX_FORMULAS: dict[Any, Function] = {
    complex: parts,
    np.absolute: modulus,
    np.angle: _phase,
    np.real: lambda z: parts(z)[0],
    np.imag: lambda z: parts(z)[1],
    np.conjugate: lambda z: (parts(z)[0], -parts(z)[1]),
}
if hasattr(math, "sumprod"):
    FORMULAS[math.sumprod] = lambda p, q: sum(map(operator.mul, _items(p), _items(q)))
if hasattr(math, "fma"):
    FORMULAS[math.fma] = lambda a, b, c: a * b + c


def _with_slopes(result: Any, rules: Rules, *args: Any, **kwargs: Any) -> Any:
    """For vectors, the rules apply to each item."""
    rules = _TO_BASE if rules is SLOPES[cmath.log] and len(args) == 2 else rules
    if type_of(result) is not np.ndarray or kwargs:
        return result if kwargs else with_slopes(result, rules, *args)
    each = arrays.elementwise(lambda y, *row: with_slopes(y, rules, *row), result, *args)
    return result if each is NotImplemented else each


def with_formula(result: Any, formula: Function, *args: Any, **kwargs: Any) -> Any:
    try:
        found = unchecked(partial(formula, *args, **kwargs))
    except (Unstageable, TypeError, ValueError):  # the result then has no derivative
        return result
    numbers, own = floats.numbers_of(found), floats.numbers_of(result)
    if len(numbers) != len(own) or not all(map(is_number, numbers)):
        return result
    twins = {id(x): twin for x, twin in zip(own, numbers, strict=True)}
    return floats.with_floats(
        lambda x: chain(x, (twins[id(x)], 1.0)) if id(x) in twins else x, result
    )


def _overload(function: Any, finish: Function, rule: Any) -> Function:
    @by_cases
    def differentiable(*args: Any, **kwargs: Any) -> Any:
        if function is math.fsum and args and not containers.is_sequence(args[0]):
            args = call(list, args[0]), *args[1:]  # an iterator can be read only once
        held = map(chain, args) if function in (math.frexp, np.frexp) else args  # for the int
        result = _computed(function, *held, **kwargs)
        if not any(type(x) is Symbol and floats.is_float(x) for x in floats.numbers_of(result)):
            return result
        return finish(result, rule, *map(scalar_of, args), **kwargs)

    def overload(*args: Any, **kwargs: Any) -> Any:
        is_wanted = order.get() and _computing.get() is not function
        return differentiable(*args, **kwargs) if is_wanted else NotImplemented

    return overload


def _if_complex(overload: Function) -> Function:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        return overload(*args, **kwargs) if any(map(is_complex, args)) else NotImplemented

    return guarded


def _float_text(x: Any) -> Any:
    """The prelude finds these digits by rounding, so a float read back from them would have 0."""
    return pure_call(repr, (x,)) if order.get() else NotImplemented


OVERLOADS: Overloads = {
    float_text: _float_text,
    **{function: _overload(function, _with_slopes, rules) for function, rules in SLOPES.items()},
    **{function: _overload(function, with_formula, rule) for function, rule in FORMULAS.items()},
    **{f: _if_complex(_overload(f, _with_slopes, rules)) for f, rules in COMPLEX_SLOPES.items()},
    **{f: _if_complex(_overload(f, with_formula, rule)) for f, rule in COMPLEX_FORMULAS.items()},
}
