"""NumPy inside one element's computation, with replay forbidden."""

import math
import warnings

import numpy as np
import pytest
from autograph_runtime.transforms.optimize import optimize
from staging.compare import FLOATS, INTS, assert_matches_python, matches_python

from autograph import FallbackError, autograph

ROUGH = np.sqrt(np.arange(1.0, 21.0)) * np.resize([1, -1, 1], 20)
ZEROS = np.resize([0.0, -0.0, -0.0, 1.5, 0.0], 40), np.resize([-0.0, 0.0, -0.0, 0.0], 40)
KNOTS, HEIGHTS = np.array([-2, 0, 0, 1, 4.5]), np.array([0.3, -0.0, 2.0, 0.1, 7.0])
TABLE = np.sqrt(np.arange(24.0)).reshape(4, 6)


@matches_python(INTS)
def test_bool_index_is_a_mask(k):
    a, b = np.zeros(3), np.array([k, k, -1.0])
    a[k > 0] = 5
    b[False] = 1
    if k % 2:
        b[k > 3] = k + 10
    return a.sum(), b


@matches_python(*ZEROS)
def test_zeros_keep_their_signs(x, y):
    pair = np.array([x, y])
    extremes = np.maximum(x, y), np.minimum(x, y), np.fmax(x, y), np.fmin(x, y)
    return extremes, np.clip(x, y, 1), np.clip(x, -1, y), np.sign(x), pair.max(), pair.sum()


@matches_python(np.resize([-0.0, 0.1, 3.7, 1e-3, 11.3], 20), np.resize([0.5, 2, 3, 0.5], 20))
def test_power_takes_numpys_shortcuts(x, y):
    many = np.linspace(1, 2, 9) * x
    return np.power(x, y), np.array([x, x]) ** y, x ** np.array([y, y]), (many**0.5)[0], many**y


@matches_python(ROUGH * 37, INTS)
def test_casts_and_roundings(x, k):
    roundings = np.floor(x), np.ceil(x), np.trunc(x), np.rint(x), np.round(x, 2), np.round(x, -1)
    return roundings, np.int64(x), np.bool_(k), np.float64(k), np.array([x, k]).astype(int)


@pytest.mark.parametrize(
    "step",
    [np.floor, np.ceil, np.rint, np.sign, np.int64, np.spacing, np.round],
    ids=lambda step: step.__name__,
)
def test_a_step_sees_libms_own_value(step):
    graph = autograph(lambda x: step(math.exp(x) - 1)).graph(FLOATS)
    (exp,) = [op for op in optimize(graph, False).root.walk() if op.type == "Exp"]
    assert exp.attrs["exact"]


@matches_python(np.array([*FLOATS, -2, 0, 1, 4.5, math.inf, -math.inf, math.nan]))
def test_lookups(x):
    places = np.searchsorted(KNOTS, x), KNOTS.searchsorted(x, "right"), np.digitize(x, KNOTS)
    return np.interp(x, KNOTS, HEIGHTS), np.interp(x, [0, 1], [1, 3], -1, 5), places


@matches_python(FLOATS, ROUGH)
def test_interpolating_values_that_vary(x, y):
    return np.interp(x, [0, 1, 4], [y, 2 * y, 1]), np.interp([x, y], KNOTS, HEIGHTS)


@matches_python(FLOATS)
def test_search_of_an_unsorted_table_is_each_elements_own(x):
    return np.searchsorted([3, 1, 5, 2, 0], x), np.interp(x, [3, 1, 5, 2, 0, 6], [1, 2, 3, 4, 5, 6])


@pytest.mark.parametrize("size", [1, 3, 8, 21, 50])
def test_reductions_add_in_numpys_order(size, engine):
    def f(x):
        a = np.array([x / (i + 3) - i % 3 for i in range(size)])
        return a.sum(), a.mean(), np.std(a), a.prod(), a.min(), a.argmax(), np.cumsum(a)[-1]

    assert_matches_python(f, ROUGH, engine=engine)


@matches_python(ROUGH)
def test_reductions_that_skip_nans(x):
    items = [x / i if int(x * i) % 3 else np.nan for i in range(1, 10)] + [2]
    functions = np.nansum, np.nanmean, np.nanmax, np.nanmin
    return [f(a) for f in functions for a in (items, np.array(items), [int(x), 1])]


def test_a_mean_of_only_nans_warns():
    f = autograph(lambda x: np.nanmean([x, np.nan]), fallback="allow")
    with pytest.warns(RuntimeWarning, match="empty slice"):
        assert np.isnan(f(np.array([1.0, np.nan]))).tolist() == [False, True]


@pytest.mark.parametrize("length", [3, 200])
def test_rows(length, engine):
    rows, weights = np.sin(np.arange(7.0 * length)).reshape(7, -1), np.cos(np.arange(length))

    def f(row):
        positive = np.where(row > 0, row, 0.0).sum()
        return row.sum(), row.max(), row @ weights, np.linalg.norm(row), row.cumsum()[-1], positive

    options = {"engine": engine, "fallback": "error", "signature": "(n)->(),(),(),(),(),()"}
    assert np.transpose(autograph(f, **options)(rows)).tolist() == [list(f(row)) for row in rows]


@matches_python(ROUGH, INTS)
def test_indexing_a_matrix(x, k):
    m = np.zeros((2, 3))
    m[k % 2, k % 3] = x
    m[0, :2] = [k, 0.5]
    return m[1, 2], m[k % 2][1], m.T[k % 3, 0], m[:, 1], m.shape, TABLE[k % 4, 1:3].sum()


@matches_python(ROUGH, FLOATS)
def test_small_matrices(x, y):
    m = np.array([[4 + x, y, 0.3], [0.1, 3, x], [y, 0.7, -5]])
    v = np.array([x, y, 1.1])
    products = m @ v, v @ m, m.T @ v, (m @ m)[0], (m.T @ m)[1], np.dot(m, v), TABLE[:3, ::2] @ v
    solved = np.linalg.solve(m, v), np.linalg.det(m), np.linalg.inv(m)[2], np.linalg.norm(m)
    return products, solved, np.cross(v, m[0]), np.dot(m[:, 0], v), m.sum(axis=0), m.T.sum()


def test_only_a_singular_matrix_replays(engine):
    def f(x):
        try:
            return np.linalg.solve([[x, 1], [1, 1]], [1, 2])[0]
        except np.linalg.LinAlgError:
            return -1.0

    xs, vectorized = np.arange(-20.0, 20), autograph(f, engine=engine, fallback="allow")
    assert vectorized(xs).tolist() == [f(x) for x in xs.tolist()]
    with pytest.raises(FallbackError, match="x=1.0"):
        autograph(f, engine=engine, fallback="error")(xs)


@pytest.mark.parametrize("method", [np.ndarray.sum, np.ndarray.copy, np.generic.item])
def test_method_checks_its_receiver(method):
    with pytest.raises(TypeError):
        autograph(lambda x: method([x, 1.0]), fallback="allow")(FLOATS)


def test_a_view_sees_a_later_write():
    def f(x):
        a = np.array([[x, 1.0], [2.0, 3.0]])
        row, turned = a[0], a.T
        a[0, 1] = 7.0
        row[0] += 1
        return row[1] + turned[1, 0] + a[0, 0]

    assert autograph(f, fallback="allow")(FLOATS).tolist() == [f(x) for x in FLOATS.tolist()]


def test_a_ufunc_of_the_users_is_not_taken_for_pure():
    seen = []
    note = np.frompyfunc(seen.append, 1, 1)
    autograph(lambda k: note(k), fallback="allow")(INTS)
    assert seen == INTS.tolist()


def test_each_warning_is_given(engine):
    with warnings.catch_warnings(record=True, action="always") as given:
        autograph(lambda x: np.float_power(x, -1), engine=engine, fallback="allow")(ZEROS[0])
    assert len(given) == np.count_nonzero(ZEROS[0] == 0)


def test_lambertw_is_called_on_arrays(engine):
    special = pytest.importorskip("scipy.special")

    def branches(x):
        return special.lambertw(x).real, special.lambertw(x, -1).imag, special.lambertw(x, 1)

    assert_matches_python(branches, FLOATS, engine=engine)


def test_scipys_errstate_is_obeyed(engine):
    special = pytest.importorskip("scipy.special")
    f = autograph(lambda x: special.gamma(x), engine=engine, fallback="allow")
    assert np.isnan(f(FLOATS)[0]) or np.isinf(f(FLOATS)[0])
    with special.errstate(all="raise"), pytest.raises(special.SpecialFunctionError):
        f(FLOATS)


@pytest.mark.parametrize("terms", [37, 65])
def test_a_series_is_summed_in_numpys_order(terms, engine):
    factors, powers = np.sin(np.arange(terms)), np.arange(terms) % 7 - 2

    def series(x):
        return np.sum(factors * x**powers * (x + 2) ** (powers / 4))

    x = np.abs(ROUGH)
    assert_matches_python(series, x, engine=engine)
    vectorized = autograph(series, engine=engine, fallback="error")
    np.testing.assert_allclose(vectorized(x), [*map(series, x.tolist())], rtol=1e-12)
    assert any(op.type == "External" for op in vectorized.graph(x).operations) == (terms > 64)
