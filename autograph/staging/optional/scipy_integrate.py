"""`quad` is traced as SciPy wrote it, down to its calls of QUADPACK, which the prelude takes."""

from typing import Any

from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import type_of
from scipy.integrate import _quadpack

from autograph.prelude.solvers import quadrature, steps
from autograph.staging import calls
from autograph.staging.libraries.solvers import Callback, to_double
from autograph.staging.protocol import Overloads


def _goal(full_output: Any, absolute: Any, relative: Any, limit: Any) -> quadrature.Goal:
    if type(full_output) not in (int, bool) or full_output or type_of(limit) is not int:
        raise Unstageable("quad is asked for its full output, or its limit is not an int")
    return quadrature.Goal(to_double(absolute), to_double(relative), limit)


def _finite(function: Any, a: Any, b: Any, args: Any, /, *options: Any) -> Any:
    f, goal = Callback(function, args), _goal(*options)
    return *calls.call(quadrature.finite, f, to_double(a), to_double(b), goal), 0


def _infinite(function: Any, bound: Any, way: Any, args: Any, /, *options: Any) -> Any:
    calls.call(steps.rarely, "an integral has an infinite range")
    # Over the whole line, QUADPACK takes the points in another order.
    f, goal = Callback(function, args, is_pure=type(way) is not int or way == 2), _goal(*options)
    return *calls.call(quadrature.infinite, f, to_double(bound), way, goal), 0


OVERLOADS: Overloads = {
    vars(_quadpack)[name]: overload
    for name, overload in {"_qagse": _finite, "_qagie": _infinite}.items()
    if name in vars(_quadpack)
}
