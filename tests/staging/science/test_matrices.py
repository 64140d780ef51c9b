"""Small matrices and vectors that one element makes, or takes as its row."""

import numpy as np
import pytest
from staging.compare import INTS, assert_matches_python, element, matches_python, plain

from autograph import autograph

X = np.linspace(-1.3, 2.9, 11)
TURN = np.array([[0.6, -0.8, 0.0], [0.8, 0.6, 0.1], [0.3, 0.0, 1.1]])


@matches_python(X)
def test_products(x):
    m, v = np.array([[x, 1, 0], [0.3, 2, x], [1, x * x, 3]]), np.array([x, 0.7, 1])
    vectors = m @ v, v @ m, TURN.dot(v), np.cross(v, TURN[0]), np.transpose(m)[1]
    return vectors, np.dot(v, v), (m @ TURN.T)[0, 1], (m.T @ m)[2, 0], np.linalg.norm(v)


@matches_python(np.array([0.0, -0.0, 2.0]))
def test_a_lone_item_scales(x):
    return np.dot([x], [-1.0]), np.inner([x], [1.0]), np.array([x]).dot(np.ones((1, 1)))[0]


@matches_python(X)
def test_linear_algebra(x):
    m = np.eye(3) * 4 + x * TURN
    solved = np.linalg.solve(m, [1, x, 0])
    return solved, np.linalg.det(m), np.linalg.inv(m)[1], np.linalg.norm(m), np.trace(m)


@matches_python(X)
def test_norms_of_other_orders(x):
    v = np.array([x, -0.7, 1 / 3])
    return np.linalg.norm(v, 1), np.linalg.norm(v, ord=np.inf), np.linalg.norm(v, 2)


@matches_python(X)
def test_joining(x):
    v, m = np.array([x, 2]), np.diag([x, 1]) + np.vstack([[1, x], [x, 0]])
    flat = np.concatenate([v, [1]]), np.append(v, 3), np.hstack([x, v]), np.roll(v, 1)
    flags, turned = (
        np.diag([x > 0, True])[0],
        np.stack([v, v * v], axis=1) @ np.column_stack([v, v]),
    )
    return flat, flags, turned[0], np.linalg.eigvalsh(m), np.tile(v, 2), np.reshape(m, 4)


def test_a_singular_matrix_raises_for_its_element(engine):
    def f(k):
        return np.linalg.solve(np.array([[k, 2.0], [2.0, 1.0]]), np.ones(2))[0]

    assert_matches_python(f, INTS, engine=engine, fallback="allow")


def test_rows(engine):
    def f(row):
        totals = np.cumsum(row)
        kept = np.where(row > 0, totals, 0.0)
        return kept.sum(), row.cumsum()[1], TURN @ row, np.cross(row, totals), row @ row

    rows = np.sin(np.arange(30.0)).reshape(10, 3)
    options = {"engine": engine, "fallback": "error", "signature": "(n)->(),(),(n),(n),()"}
    found = autograph(f, **options)(rows)
    assert [element(found, i) for i in range(10)] == [plain(f(row)) for row in rows]


def test_statistics_of_long_rows():
    def f(row):
        return np.median(row), np.percentile(row, 5), row.std(ddof=1), np.ptp(row), row.argmax()

    rows = np.sin(np.arange(3000.0)).reshape(10, 300)
    found = autograph(f, engine="numpy", fallback="error", signature="(n)->(),(),(),(),()")
    assert [element(found(rows), i) for i in range(10)] == [plain(f(row)) for row in rows]
    assert len(found.graph(rows).operations) < 100


def store_whole(k):
    w = np.array([1.0, 2.0, 3.0])
    w[k > 2] = k
    return w


def store_numpy_flag(k):
    w = np.zeros((2, 2))
    w[np.float64(k) > 2] = [k, 1]
    w[k % 2 == 0] += 1
    return w[0], w[1]


def store_flag_or_position(k):
    w = np.array([1.0, 2.0, 3.0])
    w[k > 4 if k % 2 else k % 3] = k
    return w


def store_beside_a_position(k):
    w = np.zeros((2, 2))
    w[0, k > 2] = k
    w[k > 5, 1] = -k
    return w[0], w[1]


def store_masked(k):
    w = np.array([1.0, 2.0, k])
    w[w > 1.5] = k
    w[[True, False, k > 7]] = 0
    return w


def store_too_long(k):
    w = np.array([1.0, 2.0, 3.0])
    w[k > 2] = [k, k] if k % 2 else 0
    return w


def store_of_what_is_read(k):
    w = np.array([1.0, 2.0, k])
    w[k > 2] *= w[k > 2]
    return w


@pytest.mark.parametrize("f", [store_whole, store_flag_or_position, store_masked])
def test_a_store_through_a_bool_is_vectorized(f, engine):
    assert_matches_python(f, INTS, engine=engine)


@pytest.mark.parametrize(
    "f",
    [store_numpy_flag, store_beside_a_position, store_too_long, store_of_what_is_read],
)
def test_any_other_store_through_bools_is_numpys(f):
    ks = INTS[(INTS % 2 == 0) | (f is not store_too_long)]
    found = autograph(f, engine="numpy", fallback="allow")(ks)
    assert [element(found, i) for i in range(len(ks))] == [plain(f(k)) for k in ks.tolist()]


def test_decompositions():
    def f(x):
        m = np.eye(3) * 4 + x * TURN
        (values, vectors), logarithm = np.linalg.eigh(m), np.linalg.slogdet(m)
        rows = np.linalg.cholesky(m)[2], np.linalg.matrix_power(m, 3)[0], np.linalg.qr(m).R[0]
        return values, vectors[1], logarithm.logabsdet, rows

    assert_matches_python(f, X, engine="numpy")


def test_a_matrix_that_is_not_definite_raises_for_its_element():
    def f(x):
        return np.linalg.cholesky(np.array([[1, x], [x, 1]]))[1, 1]

    assert_matches_python(f, X, engine="numpy", fallback="allow")


@matches_python(np.array([*X, 0.0, -0.0, np.nan]))
def test_statistics_of_a_vector(x):
    v, m = np.array([x, 0.0, 0.3, -x, x * x]), TURN * x
    ranks = np.sort(v), v.argsort(), np.median(v), np.percentile(v, 90), np.quantile(m, 0.3, 1)
    sums = np.average(v, weights=[1, 2, 3, 4, 5]), np.trapezoid(v, v * v), np.trapezoid(v)
    spreads = v.std(ddof=1), np.ptp(v), np.linalg.norm(m, axis=1), np.linalg.norm(m, 1)
    return ranks, sums, spreads, (m - m.sum(axis=1, keepdims=True))[1], np.allclose(v, 0, atol=1)


@matches_python(X)
def test_moving_items(x):
    m, v = TURN + x, np.linspace(-1, x, 7)
    v[[0, 2]] += 1
    parts = np.diag(m), m.diagonal(1), np.flip(m, 0)[0], np.triu(m)[1], m[[2, 0], 1], m.ravel("F")
    return parts, v[np.array([5, 2])], np.repeat([x, 1], 2), m[:1].squeeze(), v[-1]


def flattened_as_in_memory(x):
    return (TURN * x).T.ravel("K")[1], (TURN * x).T.flatten("A")[1]


def sorted_in_place(x):
    v = np.array([x, 0.5, -x])
    v.sort()
    return v[0]


def written_through_a_view(x):
    v = np.array([x, 0.5, -x])
    np.flip(v)[0] = 7
    return v[2]


def written_through_a_first_power(x):
    m = TURN * x
    np.linalg.matrix_power(m, 1)[0, 0] = 7
    return m[0, 0]


@pytest.mark.parametrize(
    "f",
    [
        flattened_as_in_memory,
        sorted_in_place,
        written_through_a_view,
        written_through_a_first_power,
    ],
)
def test_what_depends_on_an_arrays_memory_is_numpys(f):
    found = autograph(f, engine="numpy", fallback="allow")(X)
    assert [element(found, i) for i in range(len(X))] == [plain(f(x)) for x in X.tolist()]


def test_a_poly1d_is_seen_to_change():
    line = np.poly1d([2.0, 1.0])
    f = autograph(lambda x: line(x), engine="numpy", fallback="error")
    assert f(X).tolist() == line(X).tolist()
    line[0] = 5.0
    assert f(X).tolist() == line(X).tolist()


def test_softmax_and_its_kin(engine):
    special = pytest.importorskip("scipy.special")

    def f(x):
        v = np.array([x, 1.0, -np.inf if x > 2 else 2 * x])
        return (
            special.softmax(v),
            special.log_softmax(TURN * x, axis=0)[1],
            special.logsumexp([x, 1]),
        )

    assert_matches_python(f, X, engine=engine)
