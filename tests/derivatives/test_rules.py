"""Each function's first and second derivatives, against differences of the function itself."""

import cmath
import contextlib
import math
from statistics import NormalDist, fmean, geometric_mean, mean, pstdev, pvariance, stdev, variance

import numpy as np
import pytest
from autograph_runtime.ir import Kind
from autograph_runtime.ir.definition import OPCODES
from engines.running import ENGINES
from numpy.testing import assert_allclose

from autograph import FallbackError, autograph

POINTS = [0.37, -0.61, 1.43, 2.71]
OTHERS = [0.83, 1.29, 0.59]  # further arguments
M = np.array([[2.0, -1.0, 0.5], [4.0, 0.3, 1.0], [-1.0, 2.0, 3.0]])


def flat(value):
    parts = value if isinstance(value, tuple) else np.ravel(value)
    return np.array([*parts], complex)


def differences(function, x, step=2e-3):
    """The first and second derivative by central differences of order six."""
    with np.errstate(all="raise"):
        values = np.array([flat(function(x + step * k)) for k in range(-3, 4)])
    if not np.isfinite(values).all():
        raise ValueError("outside the domain")
    first = np.array([-1, 9, -45, 0, 45, -9, 1]) @ values / (60 * step)
    second = np.array([2, -27, 270, -490, 270, -27, 2]) @ values / (180 * step**2)
    return first, second


def check(function, engine="numpy", orders=2):
    wanted = {}
    for x in POINTS:
        with contextlib.suppress(ArithmeticError, ValueError):
            wanted[x] = differences(function, x)
    assert wanted
    derivative = autograph(function, engine=engine)
    for order in range(orders):
        derivative = derivative.derivative("x")
        got = np.array(derivative(np.array([*wanted]))).reshape(-1, len(wanted)).T
        assert_allclose(got, [pair[order] for pair in wanted.values()], 1e-7, 10.0 ** (order - 8))


def check_each_argument(function, count, positions=None, **options):
    for at in range(count) if positions is None else positions:
        before, after = tuple(OTHERS[:at]), tuple(OTHERS[at + 1 : count])
        check(lambda x: function(*before, x, *after), **options)  # noqa: B023


def arity(function):
    """How many floats it takes, if it gives floats for them."""
    for count in (2, 1, 3):
        for args in (OTHERS[:count], [1.5] * count):
            try:
                result = function(*args)
            except (TypeError, ValueError):
                continue
            first = result[0] if isinstance(result, tuple) else result
            return count if isinstance(first, float | complex) else None
    return None


def named(functions):
    return pytest.mark.parametrize("function", functions, ids=lambda f: f.__name__)


def test_every_operation_on_floats_has_a_rule():
    for opcode in OPCODES.values():
        for row in opcode.rows.values():
            if Kind.FLOAT in row.operands and row.result is Kind.FLOAT:
                assert len(opcode.derivative or ()) == len(row.operands), opcode


@named([f for f in vars(math).values() if callable(f) and arity(f)])
def test_math(function):
    check_each_argument(function, arity(function))


@pytest.mark.parametrize("engine", ENGINES)
def test_the_operations_of_the_graph(engine):
    rows = [opcode.rows.get((Kind.FLOAT,)) for opcode in OPCODES.values() if opcode.derivative]
    functions = tuple(row.python for row in rows if row and row.python in vars(math).values())
    check(lambda x: [f(1.5 + x / 9 if f is math.acosh else 0.4 + x / 9) for f in functions], engine)


@named([f for f in vars(cmath).values() if callable(f) and arity(f) == 1])
def test_cmath(function):
    check(lambda x: function(complex(x, 0.4 * x - 0.9)))
    check(lambda x: function(x))


@named(
    {
        f.__name__: f
        for f in vars(np).values()
        if type(f) is np.ufunc and "d" * f.nin + "->" + "d" in "".join(f.types) and not f.signature
    }.values()
)
def test_ufuncs(function):
    check_each_argument(function, function.nin)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x % 0.8, 1.3 % x, x // 0.8, divmod(1.3, x)[1], round(x, -1), +x, abs(x)),
        lambda x: (x**2, x**3, x**-2, abs(x) ** 0.5, abs(x) ** 1.5, abs(x) ** x, 2**x, x**0),
        lambda x: (complex(x, 1) ** 3, complex(x, 1) ** 0.3, 2 ** complex(x, x), (x - 5) ** 0.5),
        lambda x: (np.exp(1j * x) * x - 2, 1 / np.sqrt(x + 1j), -np.log(x + 1j) / 2j, 2 / (x + 1j)),
        lambda x: (abs(np.sin(x + 1j)), np.abs(x + 1j), np.angle(x + 1j), np.conj(x * x * 1j)),
        lambda x: (np.real(np.arctan(x + 2j) ** 2), np.power(x + 1j, x), np.square(x + 1j)),
        lambda x: (NormalDist(x, x * x).inv_cdf(0.5 + x / 10), NormalDist(x, 2).cdf(1.0)),
        lambda x: tuple(f([x**i for i in range(int(x) + 3)]) for f in (np.mean, np.std, np.median)),
        lambda x: tuple(f([x, 1.0, x * x]) for f in (mean, variance, pvariance, stdev, pstdev)),
        lambda x: (fmean(x**i for i in range(3)), geometric_mean([x * x, 2.0])),
        lambda x: tuple(f([x, np.nan, x * x]) for f in (np.nansum, np.nanmean, np.nanmax)),
        lambda x: (cmath.rect(x, x * x), cmath.log(complex(x, 1), 3)),
        lambda x: (math.fsum(x**k for k in range(4)), math.prod([x, x, 3]), math.ldexp(x, 3)),
        lambda x: (math.hypot(x, 2, x), math.dist((x, 1), (2, x)), math.log(x * x, 3)),
        lambda x: (math.hypot(0, 0.0 % x, x), np.linalg.norm(np.array([x - x, 0.0, x * x]))),
        lambda x: (np.interp(x, [-1, 0, 2], [5, 1, 4]), np.interp(0.5, [0, 2], [x, x * x])),
        lambda x: (np.interp(0.5, [-1, x, 3], [5, x, 4]), np.interp(x, [0, x / 9 + 1], [1, 2])),
        lambda x: (np.polyval([1, 2, 3], x), np.clip(x, 0, 2), np.sinc(x), np.sinc(x / 200)),
        lambda x: (np.sum(np.exp(x * M)), np.mean(x * x * M[0]), np.std(M[0] + x * M[1])),
        lambda x: (np.prod(M[0] + x), np.max(M[0] * x), (M[1] * x).min(), (M[1] * x).var(ddof=1)),
        lambda x: (np.median(M[0] + x * M[2] ** 2), np.median([x, 1.0, 2.0, x * x])),
        lambda x: (*np.cumsum(M[0] * x * x), *np.cross(M[0] * x, M[1] + x), np.trace(M * x)),
        lambda x: (*((M + x) @ (M[0] * x)), np.dot(M[0] * x, M[1] + x), np.linalg.norm(M[0] + x)),
        lambda x: (
            np.linalg.det(M + x * x),
            *np.linalg.solve(M + x, M[0]),
            *np.linalg.inv(M * x)[1],
        ),
        lambda x: (*np.linalg.slogdet(M + x * x), *np.linalg.matrix_power(M + x, 3)[0]),
        lambda x: (*np.linalg.cholesky(M * x + 20 * np.eye(3)).ravel(), np.ptp(M * x)),
        lambda x: tuple(np.linalg.norm(M[0] + x * x, p) for p in (1, 2, np.inf)),
        lambda x: tuple(np.linalg.norm(M + x * x, p) for p in (1, "fro", np.inf)),
        lambda x: (*np.sort([x, 1.0, x * x]), np.sort([np.nan, x, 1.0])[0]),
        lambda x: (np.percentile(M * x, 30), np.quantile([x, 1, x * x], q=1)),
        lambda x: (np.average(M[0] * x), np.average(M[0] * x, weights=M[1] + x)),
        lambda x: (np.trapezoid(M[0] * x, M[1] * x), np.trapezoid(M[0] + x, dx=x)),
    ],
    ids=lambda function: str(function.__code__.co_firstlineno),
)
def test_other_spellings(function):
    check(function)


def test_eigenvalues_have_only_a_first_derivative():
    def principal(x):
        return np.linalg.eigvalsh(M * x + np.eye(3) * x * x + M[1])

    check(lambda x: tuple(principal(x)), orders=1)
    with pytest.raises(FallbackError, match="eigvalsh has no derivative"):
        autograph(lambda x: principal(x)[0]).derivative("x").derivative("x")(np.ones(2))


class TestSciPy:
    def test_functions_of_vectors(self):
        special = pytest.importorskip("scipy.special")
        check(lambda x: (*special.softmax(M[0] * x), *special.log_softmax(M * x, axis=1)[0]))
        check(
            lambda x: (special.logsumexp([800 + x, 800, -np.inf]) - 800, special.logsumexp(M * x))
        )
        check(lambda x: tuple(special.logsumexp(M * x, axis=0)))

    def test_lambertw(self):
        special = pytest.importorskip("scipy.special")
        check(lambda x: (special.lambertw(x, tol=1e-15), special.lambertw(x, -1, 1e-15)))

    @pytest.mark.parametrize("options", [{}, {"fill_value": 2.0}, {"method": "nearest"}])
    def test_grids(self, options):
        interpolate = pytest.importorskip("scipy.interpolate")
        options = {"bounds_error": False, "fill_value": None} | options
        table = interpolate.RegularGridInterpolator(([0, 1, 2.5], [3, 1, 0]), M, **options)
        check(lambda x: (table((x, x * x / 2)) + 0, table([0.3, x])[0]), orders=1)

    def test_surfaces(self):
        interpolate = pytest.importorskip("scipy.interpolate")
        axis = np.linspace(0, 2, 5)
        surface = interpolate.RectBivariateSpline(axis, axis, np.sin(np.outer(axis, axis + 1)))
        check(lambda x: (surface.ev(x, x * x / 4) + 0, surface(0.3, x)[0, 0]), orders=1)

    @pytest.mark.parametrize("method", ["cdf", "sf", "logcdf", "logsf"])
    def test_the_tails_of_counts(self, method):
        stats = pytest.importorskip("scipy.stats")
        families = stats.binom, stats.nbinom, stats.geom, stats.poisson
        binom, nbinom, geom, poisson = (getattr(family, method) for family in families)

        def tails(x):
            p = 0.4 + x / 9
            return binom(3, 7, p), nbinom(2.5, 1.5, p), geom(4, p, 1), poisson(2, 3 * p)

        check(tails, orders=1)

    def test_special_functions(self):
        pytest.importorskip("scipy.special")
        from autograph.staging.optional.scipy_special import PARTIALS

        for function, partials in PARTIALS.items():
            known = [at for at, rule in enumerate(partials) if rule]
            check_each_argument(function, function.nin, known, orders=1)

    @pytest.mark.parametrize("name", ["ndtr", "erfinv", "expit", "gammaln", "j0"])
    def test_second_derivatives(self, name):
        check_each_argument(getattr(pytest.importorskip("scipy.special"), name), 1)

    def test_a_partial_derivative_that_is_not_known(self):
        special = pytest.importorskip("scipy.special")
        bessel = autograph(lambda order, x: special.jv(order, x))
        with pytest.raises(FallbackError, match="derivative of jv"):
            bessel.derivative("order")(np.ones(2), 2.0)
