"""SciPy's interpolators in a vectorized function."""

import numpy as np
import pytest
from staging.compare import assert_matches_python, element

from autograph import autograph
from autograph.staging.libraries import models

interpolate = pytest.importorskip("scipy.interpolate")

KNOTS = np.linspace(1, 5, 9)
HEIGHTS, X = np.sin(KNOTS), np.linspace(0.37, 5.6, 17)
CUBIC, TCK = interpolate.CubicSpline(KNOTS, HEIGHTS), interpolate.splrep(KNOTS, HEIGHTS)
CURVES = [
    CUBIC,
    interpolate.CubicSpline(KNOTS, np.c_[HEIGHTS, KNOTS]),
    interpolate.Akima1DInterpolator(KNOTS, HEIGHTS, extrapolate=True),
    interpolate.PchipInterpolator(KNOTS, HEIGHTS),
    interpolate.CubicHermiteSpline(KNOTS, HEIGHTS, KNOTS),
    interpolate.BPoly.from_power_basis(CUBIC),
    interpolate.PPoly(CUBIC.c, CUBIC.x, "periodic"),
    interpolate.make_interp_spline(KNOTS, HEIGHTS),
    interpolate.UnivariateSpline(KNOTS, HEIGHTS, s=1e-3),
    interpolate.InterpolatedUnivariateSpline(KNOTS, HEIGHTS, ext="const"),
    interpolate.LSQUnivariateSpline(KNOTS, HEIGHTS, [3], ext="zeros"),
    interpolate.interp1d(KNOTS, HEIGHTS, fill_value="extrapolate"),
    interpolate.interp1d(KNOTS, HEIGHTS, "cubic", bounds_error=False, fill_value=0.5),
    interpolate.interp1d(KNOTS, HEIGHTS, "nearest", fill_value="extrapolate"),
    interpolate.KroghInterpolator(KNOTS, HEIGHTS),
    lambda x: interpolate.splev(x, TCK, ext=3),
]


def test_every_class_of_the_table_is_tried():
    assert {*models.named(interpolate, "splines", "other interpolators")} <= {*map(type, CURVES)}


@pytest.mark.parametrize("curve", CURVES, ids=lambda curve: type(curve).__name__)
def test_values_and_slopes(curve):
    def f(x):
        return curve(x) * 2

    assert_matches_python(f, X, engine="numpy")
    wanted = [(f(x + 1e-6) - f(x - 1e-6)) / 2e-6 for x in X]
    found = autograph(f, engine="numpy").derivative("x")(X)
    assert np.allclose([element(found, i) for i in range(len(X))], wanted)


def test_a_surface(engine):
    fitted = interpolate.RectBivariateSpline(KNOTS, KNOTS, np.outer(HEIGHTS, KNOTS), ky=2)
    tck = [*fitted.tck, *fitted.degrees]

    def f(x):
        return interpolate.bisplev(x, 6 - x, tck), interpolate.bisplev(2, int(x), tck)

    assert_matches_python(f, X, engine=engine)


def test_surfaces_and_grids(engine):
    table, (xs, ys) = np.outer(HEIGHTS, KNOTS), np.meshgrid(KNOTS, KNOTS)
    exact = interpolate.RectBivariateSpline(KNOTS, KNOTS, table)
    smooth = interpolate.SmoothBivariateSpline(xs.ravel(), ys.ravel(), table.ravel())
    linear, nearest = (
        interpolate.RegularGridInterpolator((KNOTS, KNOTS), table, method, bounds_error=False)
        for method in ("linear", "nearest")
    )

    def f(x):
        surfaces = exact(x, 6 - x)[0, 0], float(exact.ev(x, 2)), smooth(3, x, grid=False) + 0
        return surfaces, float(linear((x, 6 - x))), linear([x, 2]), nearest(np.array([x, x]))[0]

    assert_matches_python(f, X, engine=engine)


def test_other_ways_to_call(engine):
    def f(x):
        return float(CUBIC(x, 1)), CUBIC(int(x), nu=2) + 0, CUBIC([x, 2.0]), CUBIC(3.0).item()

    assert_matches_python(f, X, engine=engine)
    second = autograph(lambda x: CUBIC(x) + 0, engine=engine).derivative("x").derivative("x")
    assert np.allclose(second(X), CUBIC(X, 2))


def test_a_point_outside_raises_for_its_element(engine):
    line = interpolate.interp1d(KNOTS, HEIGHTS)
    assert_matches_python(lambda x: float(line(x)), X, engine=engine, fallback="allow")


def test_a_change_is_seen_by_the_next_element(engine):
    def run(vectorize):
        curve = interpolate.CubicSpline(KNOTS, HEIGHTS)

        def f(x):
            if 2 < x < 2.1:
                curve.c[-1] += 1
            return float(curve(x))

        return vectorize(f)(np.linspace(1, 5, 50)).tolist()

    assert run(autograph(engine=engine, fallback="allow")) == run(
        lambda f: np.vectorize(f, otypes=[float])
    )
