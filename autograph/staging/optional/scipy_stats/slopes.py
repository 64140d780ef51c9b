"""The derivatives of SciPy's distributions. `given` is the shapes, the location and any scale."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import psi

from autograph.staging.libraries.numpy.batches import Partials

Function = Callable[..., Any]

# The slope of the log density, at a point of the standard form and for its shapes.
_SCORES: dict[str, Function] = {
    "beta": lambda z, a, b: (a - 1) / z - (b - 1) / (1 - z),
    "cauchy": lambda z: -2 * z / (1 + z * z),
    "chi2": lambda z, df: (df / 2 - 1) / z - 0.5,
    "expon": lambda z: -1.0,
    "gamma": lambda z, a: (a - 1) / z - 1,
    "genpareto": lambda z, c: -(1 + c) / (1 + c * z),
    "gumbel_l": lambda z: 1 - np.exp(z),
    "gumbel_r": lambda z: np.exp(-z) - 1,
    "halfcauchy": lambda z: -2 * z / (1 + z * z),
    "halfnorm": lambda z: -z,
    "invgamma": lambda z, a: (1 / z - a - 1) / z,
    "laplace": lambda z: -np.sign(z),
    "logistic": lambda z: -np.tanh(z / 2),
    "lognorm": lambda z, s: -(1 + np.log(z) / (s * s)) / z,
    "maxwell": lambda z: 2 / z - z,
    "norm": lambda z: -z,
    "pareto": lambda z, b: -(b + 1) / z,
    "rayleigh": lambda z: 1 / z - z,
    "t": lambda z, df: -(df + 1) * z / (df + z * z),
    "truncnorm": lambda z, a, b: -z,
    "uniform": lambda z: 0.0,
    "weibull_min": lambda z, c: (c - 1) / z - c * z ** (c - 1),
}
# The same by each shape.
_SHAPE_SCORES: dict[str, tuple[Function | None, ...]] = {
    "beta": (
        lambda z, a, b: np.log(z) - psi(a) + psi(a + b),
        lambda z, a, b: np.log1p(-z) - psi(b) + psi(a + b),
    ),
    "chi2": (lambda z, df: (np.log(z / 2) - psi(df / 2)) / 2,),
    "gamma": (lambda z, a: np.log(z) - psi(a),),
    "invgamma": (lambda z, a: -np.log(z) - psi(a),),
    "lognorm": (lambda z, s: ((np.log(z) / s) ** 2 - 1) / s,),
    "pareto": (lambda z, b: 1 / b - np.log(z),),
    "t": (
        lambda z, df: (
            (psi((df + 1) / 2) - psi(df / 2) - np.log1p(z * z / df)) / 2
            + (z * z - 1) / (df + z * z) / 2
        ),
    ),
    "truncnorm": (
        lambda z, a, b: stats.truncnorm.pdf(a, a, b),
        lambda z, a, b: -stats.truncnorm.pdf(b, a, b),
    ),
    "weibull_min": (lambda z, c: 1 / c + np.log(z) * (1 - z**c),),
    "bernoulli": (lambda k, p: _per(k, p) - _per(1 - k, 1 - p),),
    "binom": (None, lambda k, n, p: _per(k, p) - _per(n - k, 1 - p)),
    "geom": (lambda k, p: 1 / p - _per(k - 1, 1 - p),),
    "nbinom": (
        lambda k, n, p: psi(k + n) - psi(n) + np.log(p),
        lambda k, n, p: n / p - _per(k, 1 - p),
    ),
    "poisson": (lambda k, mu: _per(k, mu) - 1,),
}
# How fast a quantile of the standard form moves with the one shape.
_DRIFTS: dict[str, Function] = {
    "lognorm": lambda z, s: z * np.log(z) / s,
    "pareto": lambda z, b: -z * np.log(z) / b,
    "weibull_min": lambda z, c: -z * np.log(z) / c,
}
# The slope of the chance of at most a whole number, by the last shape.
_TAILS: dict[str, Function] = {
    "binom": lambda k, n, p: -n * stats.binom.pmf(k, np.maximum(n - 1, 0), p),
    "geom": lambda k, p: k * stats.geom.pmf(k, p) / p,
    "nbinom": lambda k, n, p: (k + n) * stats.nbinom.pmf(k, n, p) / p,
    "poisson": lambda k, mu: -stats.poisson.pmf(k, mu),
}


def _per(count: Any, chance: Any) -> Any:
    return count / np.where(count == 0, 1.0, chance)


def _standard(x: Any, given: Any) -> Any:
    return (x - given[-2]) / given[-1]


def _inside(rule: Function, family: Any, x: Any, *given: Any) -> Any:
    """`rule` on the standard form. It is 0 where the density is, whose slope then is too."""
    is_inside = family.logpdf(x, *given) > -np.inf
    z = np.where(is_inside, _standard(x, given), 0.5)
    return np.where(is_inside, rule(z, *given[:-2]), 0.0)


def _score(family: Any, x: Any, *given: Any) -> Any:
    return _inside(_SCORES[family.name], family, x, *given) / given[-1]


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


def _density_by_shape(score: Function, name: str, family: Any, x: Any, *given: Any) -> Any:
    slope = _inside(score, family, x, *given)
    return slope if name == "logpdf" else slope * family.pdf(x, *given)


def _mass_by_shape(score: Function, name: str, family: Any, k: Any, *given: Any) -> Any:
    slope = score(k - given[-1], *given[:-1])
    slope = np.where(family.logpmf(k, *given) > -np.inf, slope, 0.0)
    return slope if name == "logpmf" else slope * family.pmf(k, *given)


def _tail_by_shape(drift: Function, name: str, family: Any, x: Any, *given: Any) -> Any:
    """Near a point, a change of the shape is a shift."""
    point = getattr(family, name)(x, *given) if name in ("ppf", "isf") else x
    return _inside(drift, family, point, *given) * given[-1] * _by_location(name, family, x, *given)


def _count_tail_by_shape(tail: Function, name: str, family: Any, k: Any, *given: Any) -> Any:
    slope = tail(np.floor(k - given[-1]), *given[:-1]) * (1.0 if name.endswith("cdf") else -1.0)
    return slope / getattr(family, name[3:])(k, *given) if name.startswith("log") else slope


def partials(name: str, family: Any) -> Partials | None:
    """The rules for the method `name`: by its point, and then by each of `given`."""
    scores = _SHAPE_SCORES.get(family.name, [None] * family.numargs)

    def by_shapes(rule: Function, parts: Any) -> list[Function | None]:
        return [part and partial(rule, part, name, family) for part in parts]

    if not isinstance(family, stats.rv_continuous):
        if name.endswith(("cdf", "sf")) and name != "isf" and family.name in _TAILS:
            tails = [*[None] * (family.numargs - 1), _TAILS[family.name]]
            return None, *by_shapes(_count_tail_by_shape, tails), None
        is_known = name.endswith("pmf") and family.name in _SHAPE_SCORES
        return (None, *by_shapes(_mass_by_shape, scores), None) if is_known else None
    if not name.endswith("pdf"):
        shapes = by_shapes(_tail_by_shape, [_DRIFTS.get(family.name)] * family.numargs)
    elif family.name in _SCORES:
        shapes = by_shapes(_density_by_shape, scores)
    else:
        return None
    by_place = (partial(rule, name, family) for rule in (_by_location, _by_scale))
    return partial(_BY_POINT[name], family), *shapes, *by_place
