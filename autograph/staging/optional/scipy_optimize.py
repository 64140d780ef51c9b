"""SciPy's solvers of one variable. Its Python is traced, and the prelude stands in for its C."""

import inspect
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import bail_where, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, Struct, type_of
from scipy import optimize
from scipy.optimize import _zeros, _zeros_py

from autograph.prelude.solvers import roots
from autograph.staging import attributes, calls, containers, operators, registry
from autograph.staging.derivatives import chains
from autograph.staging.libraries.solvers import Callback, to_double
from autograph.staging.protocol import Overloads, StagedType, by_cases

_CONVERGED = 0


def _traced(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call a function of SciPy's, passing over its overload."""
    return registry.type_for(function).call(function, args, kwargs)


def _implicit(root: Any, function: Any, args: Any) -> Any:
    slope_of = partial(calls.call, Callback(function, args, is_pure=True))
    return split(lambda one: chains.implicit(one, slope_of), root)


class _Checked(Struct):
    """A function that SciPy has wrapped to raise at NaN. Only the prelude's solvers can call it."""


def _bracketed(method: roots.Method, checked: Any, /, *given: Any) -> Any:
    if type(checked) is not _Checked:
        return NotImplemented
    *numbers, most, args, full_output, _ = given
    bail_where(logic.either(most < 0, most >= 2**31), "maxiter is out of SciPy's range")
    f = Callback(function := checked.parts[0], args)

    def finish(found: Any) -> Any:
        if found is None:
            exceptions.throw(exceptions.opaque(ValueError))
        root = _implicit(found[0], function, args)
        return (root, *found[1:], _CONVERGED) if full_output else root

    return split(finish, calls.call(roots.bracketed, method, f, *map(to_double, numbers), most))


def _newton(*args: Any, **kwargs: Any) -> Any:
    """Its iterations are traced as any loop is. Only a derivative needs more."""
    if not chains.order.get():
        return NotImplemented
    bound = inspect.signature(optimize.newton).bind(*args, **kwargs)
    is_full, bound.arguments["full_output"] = bound.arguments.get("full_output"), True

    def finish(found: Any) -> Any:
        root, report = found
        has_failed = logic.negate(operators.truth(attributes.get_attr(report, "converged")))
        bail_where(has_failed, "newton does not converge")
        root = _implicit(root, bound.arguments["func"], bound.arguments.get("args", ()))
        report = split(lambda one: Mutable(one.type, one.fields | {"root": root}), report)
        return (root, report) if is_full else root

    return split(finish, _traced(optimize.newton, *bound.args, **bound.kwargs))


def _root_scalar(
    f: Any,
    args: Any = (),
    method: Any = None,
    bracket: Any = None,
    fprime: Any = None,
    fprime2: Any = None,
    x0: Any = None,
    x1: Any = None,
    xtol: Any = None,
    rtol: Any = None,
    maxiter: Any = None,
    options: Any = None,
) -> Any:
    """SciPy's own reads `locals()`, which cannot be traced."""
    slopes = {"fprime": fprime, "fprime2": fprime2}
    slopes = {name: slope for name, slope in slopes.items() if slope is not None}
    if options is not None or any(calls.call(callable, s) is not True for s in slopes.values()):
        raise Unstageable("root_scalar is given options, or a function that gives its own slope")
    if method is None and bracket is not None:
        method = "brentq"
    elif method is None:
        method = "secant" if fprime is None else "newton" if fprime2 is None else "halley"
    name = method.lower() if type(method) is str else None
    limits = {"xtol": xtol, "rtol": rtol, "maxiter": maxiter}
    given = {name: limit for name, limit in limits.items() if limit is not None}
    given |= {"args": args if type_of(args) is tuple else (args,), "full_output": True}
    if name in ("brentq", "bisect") and type_of(bracket) in (list, tuple, np.ndarray):
        solve = partial(calls.call, getattr(optimize, name), f, *containers.unpack(bracket, 2))
    else:
        needs = {"secant": {"x1": x1}, "newton": {"fprime": fprime}}
        needs["halley"] = {"fprime": fprime, "fprime2": fprime2}
        if name not in needs or any(value is None for value in (x0, *needs[name].values())):
            raise Unstageable("root_scalar is given a method that is not traced, or too little")
        given = {"tol" if name == "xtol" else name: value for name, value in given.items()}
        solve = partial(calls.call, optimize.newton, f, x0, **needs[name])
    return split(lambda found: found[1], solve(**given, disp=False))


def _minimize_scalar(*args: Any, **kwargs: Any) -> Any:
    if chains.order.get():
        raise Unstageable("the steps of minimize_scalar do not give the derivative of a minimum")
    return NotImplemented


def _set_entry(report: Any, key: Any, value: Any, /) -> Any:
    if type(report) is not Mutable or type(key) is not str or hasattr(report.type, key):
        return NotImplemented
    return attributes.generic_set_attr(report, key, value)


class Reports(StagedType):
    """One that the trace made has its entries as fields, which is how attributes find them."""

    methods = {dict.__setitem__: _set_entry}  # their `__setattr__`

    def get_item(self, report: Any, key: Any) -> Any:
        if type(report) is Mutable and type(key) is str and key in report.fields:
            return attributes.get_attr(report, key)
        return NotImplemented


def _optimize_result(**entries: Any) -> Mutable:
    return Mutable(optimize.OptimizeResult, {**entries})


def _root_results(*args: Any, **kwargs: Any) -> Mutable:
    report = Mutable(optimize.RootResults, {})
    calls.call(optimize.RootResults.__init__, report, *args, **kwargs)
    return report


_PRIVATE: dict[tuple[Any, str], Any] = {
    (_zeros, "_brentq"): partial(_bracketed, roots.brent),
    (_zeros, "_bisect"): partial(_bracketed, roots.bisection),
    (_zeros_py, "_wrap_nan_raise"): partial(_Checked, _Checked),
}

TYPES = [Reports(optimize.OptimizeResult, optimize.RootResults)]
OVERLOADS: Overloads = {
    **{vars(module)[name]: f for (module, name), f in _PRIVATE.items() if name in vars(module)},
    optimize.newton: _newton,
    optimize.root_scalar: by_cases(_root_scalar),
    optimize.minimize_scalar: _minimize_scalar,
    optimize.OptimizeResult: _optimize_result,
    optimize.RootResults: _root_results,
}
