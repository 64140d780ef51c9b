"""The distributions of `scipy.stats`. A frozen one is traced as far as its call of the family."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, Poison, is_number, unboxed
from scipy import stats

from autograph.staging import arrays
from autograph.staging.libraries import elementwise, models
from autograph.staging.libraries.numpy.batches import Partials
from autograph.staging.optional.scipy_special import require_silence
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types.dicts import own_keywords

Function = Callable[..., Any]

_KNOWN = {*map(type, models.named(stats, "distributions"))}
_FROZEN = {stats.rv_continuous: type(stats.norm()), stats.rv_discrete: type(stats.poisson(1))}


def _parameters(family: Any, args: Any, kwargs: Any) -> tuple[Any, ...]:
    """The shapes, the location and, if it is continuous, the scale."""
    if type(family) not in _KNOWN:
        name = type(family).__name__.removesuffix("_gen")
        raise Unstageable(f"the distribution {name} is not known to work elementwise")
    require_silence()
    models.watch(family)
    try:
        shapes, loc, scale = family._parse_args(*args, **kwargs)
    except TypeError:
        raise Unstageable(f"{family.name} is given the wrong parameters") from None
    return *shapes, loc, *[scale] * isinstance(family, stats.rv_continuous)


def _evaluate(method: Function, family: Any, /, *args: Any, **kwargs: Any) -> Any:
    if (point := [*inspect.signature(method).parameters][1]) in kwargs and not args:
        args = (kwargs.pop(point),)
    values = *args[:1], *_parameters(family, args[1:], kwargs)
    function = partial(method, family)
    if not args or arrays.is_static(*values):
        return mapped(function, args, kwargs)
    is_continuous = isinstance(family, stats.rv_continuous)
    rules = _partials(method.__name__, family) if is_continuous else None
    on_columns = partial(_on_columns, function, family.numargs)

    def at(*numbers: Any) -> Any:
        if arrays.is_static(*numbers):
            return mapped(function, numbers)
        label, example = f"{family.name}.{method.__name__}", np.float64(0)
        return elementwise.call(
            label, on_columns, numbers, derivative=rules, continuous=is_continuous, example=example
        )

    if all(map(is_number, map(unboxed, values))):
        return at(*values)
    if (found := arrays.elementwise(at, *values)) is NotImplemented:
        raise Unstageable(f"{family.name} is given something other than numbers")
    return found


def _on_columns(function: Function, shapes: int, *numbers: Any) -> Any:
    """Each shape is written out, or NumPy would take shortcuts in powers that one lane does not."""
    size = max(map(np.size, numbers))
    return function(*(np.full(size, x) for x in numbers[: 1 + shapes]), *numbers[1 + shapes :])


def _summary(method: Function, family: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Its formulas see scalars and arrays apart, so it is called for each lane."""
    _parameters(family, args, {name: kwargs[name] for name in kwargs.keys() - {"moments"}})
    return mapped(partial(method, family), args, kwargs)


def _freeze(family: Any, /, *args: Any, **kwargs: Any) -> Mutable:
    _parameters(family, args, kwargs)
    (cls,) = (frozen for base, frozen in _FROZEN.items() if isinstance(family, base))
    end = Poison("the ends of a frozen distribution are read")
    return Mutable(
        cls, {"dist": family, "args": args, "kwds": own_keywords(kwargs), "a": end, "b": end}
    )


# Derivatives. `given` is the shapes, the location and the scale.

# The slope of the log density, at a point of the standard form and for its shapes.
_SCORES: dict[str, Function] = {
    "beta": lambda z, a, b: (a - 1) / z - (b - 1) / (1 - z),
    "cauchy": lambda z: -2 * z / (1 + z * z),
    "chi2": lambda z, df: (df / 2 - 1) / z - 0.5,
    "expon": lambda z: -1.0,
    "gamma": lambda z, a: (a - 1) / z - 1,
    "gumbel_r": lambda z: np.exp(-z) - 1,
    "halfnorm": lambda z: -z,
    "laplace": lambda z: -np.sign(z),
    "logistic": lambda z: -np.tanh(z / 2),
    "lognorm": lambda z, s: -(1 + np.log(z) / (s * s)) / z,
    "norm": lambda z: -z,
    "rayleigh": lambda z: 1 / z - z,
    "t": lambda z, df: -(df + 1) * z / (df + z * z),
    "uniform": lambda z: 0.0,
    "weibull_min": lambda z, c: (c - 1) / z - c * z ** (c - 1),
}


def _standard(x: Any, given: Any) -> Any:
    return (x - given[-2]) / given[-1]


def _score(family: Any, x: Any, *given: Any) -> Any:
    """It is 0 where the density is, so that the density's slope is too."""
    is_inside = family.logpdf(x, *given) > -np.inf
    z = np.where(is_inside, _standard(x, given), 0.5)
    return np.where(is_inside, _SCORES[family.name](z, *given[:-2]) / given[-1], 0.0)


_BY_POINT: dict[str, Function] = {
    "cdf": lambda d, x, *given: d.pdf(x, *given),
    "sf": lambda d, x, *given: -d.pdf(x, *given),
    "logcdf": lambda d, x, *given: np.exp(d.logpdf(x, *given) - d.logcdf(x, *given)),
    "logsf": lambda d, x, *given: -np.exp(d.logpdf(x, *given) - d.logsf(x, *given)),
    "ppf": lambda d, q, *given: 1 / d.pdf(d.ppf(q, *given), *given),
    "isf": lambda d, q, *given: -1 / d.pdf(d.isf(q, *given), *given),
    "logpdf": _score,
    "pdf": lambda d, x, *given: d.pdf(x, *given) * _score(d, x, *given),
}


def _by_location(name: str, family: Any, x: Any, *given: Any) -> Any:
    return 1.0 if name in ("ppf", "isf") else -_BY_POINT[name](family, x, *given)


def _by_scale(name: str, family: Any, x: Any, *given: Any) -> Any:
    if name in ("ppf", "isf"):
        return _standard(getattr(family, name)(x, *given), given)
    slope = -_standard(x, given) * _BY_POINT[name](family, x, *given)
    if name == "pdf":
        return slope - family.pdf(x, *given) / given[-1]
    return slope - 1 / given[-1] if name == "logpdf" else slope


def _partials(name: str, family: Any) -> Partials | None:
    """There are none by the shapes."""
    if name.endswith("pdf") and family.name not in _SCORES:
        return None
    by_place = (partial(rule, name, family) for rule in (_by_location, _by_scale))
    return partial(_BY_POINT[name], family), *[None] * family.numargs, *by_place


def _overloads(form: Function, names: Any) -> Overloads:
    methods = {getattr(cls, name) for cls in _KNOWN for name in names if hasattr(cls, name)}
    return {method: _by_all_cases(partial(form, method)) for method in methods}


def _by_all_cases(form: Function) -> Function:
    def overload(*args: Any, **kwargs: Any) -> Any:
        def one_case(*values: Any) -> Any:
            return form(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))

        return by_cases(one_case)(*args, *kwargs.values())

    return overload


OVERLOADS: Overloads = {
    **_overloads(_evaluate, models.ELEMENTWISE["methods"]),
    **_overloads(_summary, ["stats", "support"]),
    stats.rv_continuous.freeze: _freeze,
}
