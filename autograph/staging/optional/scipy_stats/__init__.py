"""The distributions of `scipy.stats`. A frozen one is traced as far as its call of the family."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, Poison, is_number, scalar_of
from scipy import stats

from autograph.staging import arrays
from autograph.staging.libraries import elementwise, models
from autograph.staging.optional.scipy_special import require_silence
from autograph.staging.optional.scipy_stats import slopes
from autograph.staging.protocol import Overloads, by_cases, regrouped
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
    rules = slopes.partials(method.__name__, family)
    on_columns = partial(_on_columns, function, family.numargs)

    def at(*numbers: Any) -> Any:
        if arrays.is_static(*numbers):
            return mapped(function, numbers)
        label, example = f"{family.name}.{method.__name__}", np.float64(0)
        return elementwise.call(
            label, on_columns, numbers, derivative=rules, continuous=is_continuous, example=example
        )

    if all(map(is_number, map(scalar_of, values))):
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


def _overloads(form: Function, names: Any) -> Overloads:
    methods = {getattr(cls, name) for cls in _KNOWN for name in names if hasattr(cls, name)}
    return {method: _by_all_cases(partial(form, method)) for method in methods}


def _by_all_cases(form: Function) -> Function:
    def overload(*args: Any, **kwargs: Any) -> Any:
        def one_case(*values: Any) -> Any:
            own, keywords = regrouped(values, kwargs)
            return form(*own, **keywords)

        return by_cases(one_case)(*args, *kwargs.values())

    return overload


OVERLOADS: Overloads = {
    **_overloads(_evaluate, models.ELEMENTWISE["methods"]),
    **_overloads(_summary, ["stats", "support"]),
    stats.rv_continuous.freeze: _freeze,
}
