"""The solvers as plain Python, beside the installed SciPy: the same steps give the same bits."""

import math
import warnings

import numpy as np
import pytest

from autograph.prelude.solvers import quadrature, roots
from autograph.prelude.solvers.steps import GivenUp

optimize, integrate = map(pytest.importorskip, ["scipy.optimize", "scipy.integrate"])

SHAPES = np.random.default_rng(0).uniform(0.05, 3, 25).tolist()
EQUATIONS = [
    lambda x, p: x**3 - p,
    lambda x, p: math.exp(x) - 1 - p,
    lambda x, p: math.atan(50 * (x - p)),
    lambda x, p: 1e-200 * (p - x),
    lambda x, p: (x - p) ** 3,
    lambda x, p: math.floor(4 * (x - p)) + 0.0,
    lambda x, p: math.inf if x > p else -1.0,
]


@pytest.mark.parametrize("equation", EQUATIONS)
@pytest.mark.parametrize(("name", "method"), [("brentq", roots.brent), ("bisect", roots.bisection)])
def test_roots_take_scipys_steps(name, method, equation):
    for p in SHAPES:
        a, b = (-1.0, 4.0) if p < 2 else (4.0, -1.0)
        root, report = getattr(optimize, name)(equation, a, b, p, 1e-11, 1e-13, 500, True)
        found = roots.bracketed(method, lambda x, p=p: equation(x, p), a, b, 1e-11, 1e-13, 500)
        assert found == (root, report.function_calls, report.iterations)


INTEGRALS = [
    (lambda x, p: x**3 / math.expm1(x), 0, 20),
    (lambda x, p: math.sin(10 * p * x), -1, 4),
    (lambda x, p: 1 / (1e-3 + (x - p) ** 2), 0, 3),
    (lambda x, p: x ** (p - 0.9), 0, 1),
    (lambda x, p: math.log(x) * math.cos(p * x), 0, 2),
    (lambda x, p: abs(x - p), 0, 3),
    (lambda x, p: math.sqrt(p * p + 9 - x * x) * math.sqrt(9 - x * x), -3, 3),
    (lambda x, p: float(x > p), 0, 3),
    (lambda x, p: x ** (-p), 0, 1),
    (lambda x, p: x**p * math.exp(-x), 0, math.inf),
    (lambda x, p: 1 / (1 + abs(x) ** (1 + p)), -math.inf, 1),
    (lambda x, p: math.exp(-((x - p) ** 2)), -math.inf, math.inf),
]


@pytest.mark.parametrize(("integrand", "a", "b"), INTEGRALS)
@pytest.mark.parametrize("tolerance", [1.49e-8, 1e-12])
def test_integrals_are_scipys_or_are_given_up(integrand, a, b, tolerance):
    goal, solved = quadrature.Goal(tolerance, tolerance, 100), 0
    way = 2 if -a == b == math.inf else (b == math.inf) - (a == -math.inf)
    for p in SHAPES:

        def f(x, p=p):
            return integrand(x, p)

        try:
            if way:
                found = quadrature.infinite(f, {1: a, -1: b, 2: 0}[way], way, goal)
            else:
                found = quadrature.finite(f, a, b, goal)
        except GivenUp:
            continue
        with warnings.catch_warnings(action="error"):
            assert found == integrate.quad(f, a, b, (), 0, *goal)
        solved += 1
    assert solved >= 5
