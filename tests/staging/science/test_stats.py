"""`scipy.stats` and `statistics.NormalDist` in a vectorized function."""

from statistics import NormalDist

import numpy as np
import pytest
from staging.compare import assert_matches_python, matches_python

from autograph import FallbackError, autograph
from autograph.staging.libraries import models

stats = pytest.importorskip("scipy.stats")

X = np.linspace(-2.03, 4.1, 14)
SHARES = np.array([0.0, 1e-30, 1e-9, 0.03, 0.2, 0.5, 0.77, 0.99, 1 - 1e-13, 1.0, 1.5, np.nan])
FAMILIES = models.named(stats, "distributions")
SHAPES = {
    "bernoulli": (0.3,), "binom": (9, 0.3), "geom": (0.3,), "hypergeom": (20, 7, 12),
    "loguniform": (0.1, 3), "nbinom": (4, 0.3), "randint": (1, 9), "trapezoid": (0.2, 0.7),
    "triang": (0.3,), "truncnorm": (-1, 2), "erlang": (2,),
}  # fmt: skip


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_table_names_only_what_works_elementwise(family):
    shapes = SHAPES.get(family.name, (2.0,) * family.numargs)
    shares = np.array([0.13, 0.41, 0.87])
    for name in models.ELEMENTWISE["methods"]:
        if hasattr(family, name):
            method = getattr(family, name)
            points = shares if name in ("ppf", "isf") else family.ppf(shares, *shapes)
            found = method(points, *(np.full(3, shape) for shape in shapes))
            assert found.tolist() == [method(x, *shapes) for x in points], name


@pytest.mark.parametrize("c", [2, np.resize([0.5, 1, 1.5, 2, 2.3, 3], 60)], ids=["one", "many"])
def test_powers_round_as_they_do_on_scalars(c):
    def f(x, c):
        return stats.weibull_min.pdf(x, c), stats.weibull_min.ppf(x, c), stats.lomax.pdf(x, c)

    assert_matches_python(f, np.linspace(-0.1, 1.1, 60), c, engine="numpy")


@matches_python(X)
def test_families_take_parameters_in_any_way(x):
    scale = 1 if x < 0 else x + 0.5
    found = stats.norm.cdf(x), stats.norm.pdf(x=1.0, loc=x, scale=scale), stats.t.sf(x, df=3)
    return found, stats.poisson.pmf(int(x), 2.5), stats.gamma.logpdf(x, x), stats.norm.ppf(0.975)


@matches_python(SHARES)
def test_quantiles_at_the_edges(q):
    return stats.norm.ppf(q), stats.binom.isf(q, 10, 0.4), type(stats.expon.ppf(q)).__name__


FROZEN = stats.lognorm(0.4, scale=2)


@matches_python(X)
def test_frozen_inside_and_outside(x):
    own = stats.norm(x, scale=2)
    return FROZEN.cdf(x) * FROZEN.mean(), own.sf(1), own.interval(0.9), own.median(), own.std()


@matches_python(X)
def test_vectors_go_item_by_item(x):
    return stats.norm.cdf(np.array([x, 1.0])), stats.norm.pdf(x, X)


def test_a_changed_distribution_is_seen(engine):
    law = stats.norm(scale=2)
    f = autograph(lambda x: law.cdf(x) + law.cdf(1), engine=engine, fallback="error")
    f(X)
    law.kwds["scale"] = 3
    assert f(X).tolist() == (law.cdf(X) + law.cdf(1)).tolist()


def test_a_subclass_and_random_draws_are_replayed():
    seen = []

    class Noisy(type(stats.norm)):
        def _cdf(self, x):
            seen.append(x.item())
            return 0.5

    noisy = Noisy()
    autograph(lambda x: noisy.cdf(x), fallback="allow")(X)
    assert seen == X.tolist()
    with pytest.raises(FallbackError):
        autograph(lambda x: stats.norm.rvs(x), fallback="error")(X)


@matches_python(SHARES)
def test_normal_dist(p):
    law = NormalDist(p + 1, 2)
    return NormalDist().inv_cdf(p), law.inv_cdf(p), law.cdf(p), law.pdf(0.3), law.zscore(1)


def slopes(f, *args, step=1e-6):
    steps = step * np.eye(len(args))[..., np.newaxis]
    return [(f(*np.add(args, h)) - f(*np.subtract(args, h))) / (2 * step) for h in steps]


POINTS = np.array([0.45, 0.6, 0.8]), np.array([0.1, -0.1, 0.2]), np.array([1.0, 1.2, 2.0])


@pytest.mark.parametrize("name", "pdf logpdf cdf logcdf sf logsf ppf isf".split())
def test_derivatives_by_point_location_and_scale(name):
    method = getattr(stats.gamma, name)
    f = autograph(lambda x, loc, scale: method(x, 2.5, loc, scale), engine="numpy")
    assert np.allclose(f.derivative(("x", "loc", "scale"))(*POINTS), slopes(f, *POINTS))


@pytest.mark.parametrize(
    "name",
    "beta cauchy chi2 expon gumbel_r halfnorm laplace logistic lognorm norm rayleigh t uniform"
    " weibull_min genpareto gumbel_l halfcauchy invgamma maxwell pareto".split(),
)
def test_slopes_of_densities(name):
    law, x = getattr(stats, name), np.array([-0.3, 0.2, 0.7, 1.4])
    density = law(*[2.3, 1.7][: law.numargs]).pdf
    found = autograph(lambda x: density(x), engine="numpy").derivative("x")(x)
    assert np.allclose(found, slopes(density, x))


@pytest.mark.parametrize(
    ("law", "names"),
    [
        *((law, "pdf logpdf") for law in ("beta", "chi2", "gamma", "invgamma", "t")),
        *((law, "logpdf cdf logsf ppf isf") for law in ("lognorm", "weibull_min")),
    ],
)
def test_derivatives_by_shapes(law, names):
    law, x = getattr(stats, law), POINTS[0]
    for method in (getattr(law, name) for name in names.split()):

        def f(x, a, b):
            return method(x, *(a, b)[: law.numargs], 0.1, 1.5)  # noqa: B023

        shapes = np.full(3, 2.3), np.full(3, 1.7)
        found = autograph(f, engine="numpy").derivative(("a", "b"))(x, *shapes)
        assert np.allclose(found, slopes(f, x, *shapes)[1:])


def test_derivatives_of_laws_whose_ends_move():
    def f(x, loc, scale):
        cut = stats.truncnorm(-loc / scale, (1 - loc) / scale, loc, scale)
        tail = stats.pareto(scale + 1, loc, 0.2)
        return cut.logpdf(x) + tail.logpdf(x) + tail.sf(x) + tail.ppf(x)

    found = autograph(f, engine="numpy").derivative(("x", "loc", "scale"))(*POINTS)
    assert np.allclose(found, slopes(f, *POINTS))


@pytest.mark.parametrize("name", ["pmf", "logpmf"])
def test_derivatives_of_masses(name):
    def f(k, p):
        laws = stats.poisson(3 * p), stats.binom(4, p), stats.geom(p, -1), stats.nbinom(5 * p, p)
        return (*(getattr(law, name)(k) for law in laws), getattr(stats.bernoulli, name)(k % 2, p))

    k, p = np.array([0, 1, 4]), POINTS[0]
    found = autograph(f, engine="numpy").derivative("p")(k, p)
    assert np.allclose(found, slopes(lambda p: np.array(f(k, p)), p)[0])


def test_second_derivative_and_none_by_a_shape(engine):
    f = autograph(lambda x, a: stats.gamma.cdf(x, a) + stats.norm.cdf(2 * x), engine=engine)
    x = POINTS[0]
    wanted = slopes(lambda x: stats.gamma.pdf(x, 2.5) + 2 * stats.norm.pdf(2 * x), x)
    assert np.allclose(f.derivative("x").derivative("x")(x, 2.5), wanted)
    with pytest.raises(FallbackError, match="gamma.cdf"):
        f.derivative("a")(x, 2.5)
