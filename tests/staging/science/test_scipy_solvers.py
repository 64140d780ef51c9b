"""SciPy's solvers, with the user's function traced inside."""

import math
import subprocess
import sys

import numpy as np
import pytest
from staging.compare import assert_matches_python, matches_python

from autograph import FallbackError, autograph

optimize, integrate = map(pytest.importorskip, ["scipy.optimize", "scipy.integrate"])

P = np.linspace(0.2, 3.1, 12)


def gap(x, p):
    return x * math.exp(x) - p


def slope(x, p):
    return (1 + x) * math.exp(x)


@matches_python(np.append(P, 0.0))
def test_brackets(p):
    root, report = optimize.bisect(gap, 0, 2, p, xtol=1e-6, full_output=True)
    turns = report.iterations if p else 0  # SciPy leaves it unset if an end is a root
    return optimize.brentq(gap, 0, p + 1, args=(p,)), root, turns, report["flag"]


@matches_python(np.append(P, 0.0))
def test_a_bracket_without_a_root_can_be_caught(p):
    try:
        return optimize.brentq(gap, 0.0, 0.8, p)
    except ValueError:
        return -1.0


@matches_python(P)
def test_newton(p):
    return optimize.newton(gap, 1, slope, (p,)), optimize.newton(lambda x: x * x - p, p)


@pytest.mark.parametrize(
    "given",
    [
        {"bracket": (0, 2)},
        {"bracket": [0, 2], "method": "Bisect", "rtol": 1e-3},
        {"x0": 1.0, "x1": 1.1, "xtol": 1e-3},
        {"x0": 1.0, "fprime": slope, "maxiter": 3},
        {"x0": 1.0, "fprime": slope, "fprime2": lambda x, p: (2 + x) * math.exp(x)},
    ],
    ids=" ".join,
)
def test_root_scalar(given):
    def f(p):
        found = optimize.root_scalar(gap, p, **given)
        return found.root, found.converged, found.function_calls, found.method

    assert_matches_python(f, P, engine="numpy")


@matches_python(P)
def test_minimize_scalar(p):
    found = optimize.minimize_scalar(lambda x: math.exp(x) - p * x, bounds=(-1, 1))
    return found.x, found.fun, found["nfev"], found.success


def test_quad_divides_and_extrapolates_and_leaves_a_warning_to_scipy():
    def f(p):
        return integrate.quad(lambda x, p: x ** (p - 1), 0, p + 0.5, p)

    vectorized = autograph(f, fallback="allow", strict_math=True)
    assert [*zip(*vectorized(P), strict=True)] == [*map(f, P.tolist())]
    with pytest.warns(integrate.IntegrationWarning) as caught:
        assert vectorized.explain(np.append(P, 0.0)).replayed == len(caught) == 1


@pytest.mark.parametrize("ends", [(0, -math.inf), (2, 2), (0.5, 0)])
def test_quad_between_any_ends(ends):
    assert_matches_python(
        lambda p: integrate.quad(lambda x: math.exp(-p * x * x), *ends), P, engine="numpy"
    )


def test_solvers_nest():
    def f(p):
        def area(upper):
            return integrate.quad(lambda x: optimize.bisect(gap, 0, 3, x), 1, upper)[0] - p / 9

        return optimize.brentq(area, 1, 1.5)

    assert_matches_python(f, P[:3], engine="numpy")


@pytest.mark.parametrize(
    ("f", "error"),
    [
        (lambda p: optimize.brentq(gap, 0, 1, p), ValueError),
        (lambda p: optimize.brentq(gap, 0, 2, p, maxiter=9), RuntimeError),
        (lambda p: optimize.bisect(lambda x: math.nan if p > 1 else x, -1, 2), ValueError),
        (lambda p: optimize.newton(lambda x: x * x + p - 1, 1, lambda x: 2 * x), RuntimeError),
    ],
)
def test_failures_are_scipys(f, error):
    with pytest.raises(error):
        [f(p) for p in P]
    assert_matches_python(f, P, engine="numpy", fallback="allow")


@pytest.mark.parametrize(
    "solve",
    [
        lambda p: optimize.brentq(gap, 0, 2, p),
        lambda p: optimize.bisect(gap, 0, 2, p),
        lambda p: optimize.newton(func=gap, x0=1, args=(p,)),
        lambda p: optimize.root_scalar(gap, p, x0=1, fprime=slope).root,
    ],
)
def test_a_root_is_differentiated_implicitly(solve):
    x, found = autograph(solve, engine="numpy").derivative("p", with_value=True)(P)
    assert np.allclose(found, 1 / ((1 + x) * np.exp(x)), rtol=1e-12)


def test_an_integral_is_differentiated():
    f = autograph(lambda p: integrate.quad(lambda x: math.cos(p * x / 9), 0, p)[0], engine="numpy")
    assert np.allclose(f.derivative("p")(P), 2 * np.cos(P**2 / 9) - np.sin(P**2 / 9) * 9 / P**2)


def test_a_minimum_has_no_derivative():
    f = autograph(lambda p: optimize.minimize_scalar(lambda x: (x - p) ** 2, bounds=(0, 4)).x)
    with pytest.raises(FallbackError, match="minimize_scalar"):
        f.derivative("p")(P)


def test_scipy_is_not_imported_unasked():
    code = "import autograph, numpy, sys; autograph.autograph(abs, engine='numpy')(numpy.ones(99))"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'scipy' not in sys.modules"], check=True)
