"""`streams` as an array, alone and beside each container."""

import pickle
import tracemalloc

import numpy as np
import pytest

from autograph import Stream, autograph, streams

X = np.arange(12.0)


def plain_shift(x, rng):
    return x + rng.random()


shift = autograph(plain_shift, fallback="error")
first_draw = autograph(lambda rng: rng.random(), fallback="error")
WANTED = [plain_shift(x, rng) for x, rng in zip(X.tolist(), streams(3, 12), strict=True)]


def test_it_holds_no_memory():
    tracemalloc.start()
    many = streams(3, (10**9, 10**9))
    copy = pickle.loads(pickle.dumps(many[5:, ::-2]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100_000 and len(many) == 10**9 and copy.shape == (10**9 - 5, 10**9 // 2)
    assert copy[0, 1].random() == Stream(3, 6 * 10**9 - 3).random()


def test_each_element_is_fresh():
    few = streams(3, 2)
    assert few[1].random() == few[-1].random() == [*few][1].random() != few[0].random()
    assert first_draw(few).tolist() == first_draw(few).tolist()


@pytest.mark.parametrize(
    "key",
    [1, np.s_[::-1], np.s_[1:, 2], np.s_[..., 1:3], np.s_[None, :, None], [2, -3, 2], np.s_[:0]]
    + [np.array([True, False, True]), np.s_[1, 2, ...]],
    ids=str,
)
def test_it_is_indexed_as_an_ndarray_is(key):
    whole, part = first_draw(streams(3, (3, 4))), streams(3, (3, 4))[key]
    assert part.shape == whole[key].shape and np.array_equal(first_draw(part), whole[key])


@pytest.mark.parametrize("key", [3, (0, 0, 0), [3], [True], 0.5, ([0], [0])], ids=str)
def test_a_bad_index_is_refused(key):
    with pytest.raises(IndexError):
        streams(3, (3, 4))[key]


@pytest.mark.parametrize(
    ("seed", "shape", "error"),
    [(None, 3, TypeError), (0.5, 3, TypeError), (1, 1e6, TypeError), (1, -1, ValueError)]
    + [(1, (2**40, 2**40), ValueError)],
)
def test_a_bad_seed_or_shape_is_refused(seed, shape, error):
    with pytest.raises(error, match="streams"):
        streams(seed, shape)


def test_broadcasting_gives_common_random_numbers():
    draws = first_draw(streams(3, 5))
    assert np.array_equal(shift(X[:, None], streams(3, 5)), X[:, None] + draws)
    assert np.array_equal(shift(X, streams(3, (5, 1))), X + draws[:, None])


def test_beside_a_masked_array():
    found = shift(np.ma.array(X, mask=X == 4), streams(3, 12))
    assert found.tolist() == [*WANTED[:4], None, *WANTED[5:]]


def test_beside_pandas():
    pd = pytest.importorskip("pandas")
    assert shift(pd.Series(X), streams(3, 12)).tolist() == WANTED


def test_beside_polars():
    pl = pytest.importorskip("polars")
    assert shift(pl.Series(X), streams(3, 12)).to_list() == WANTED
    table = pl.concat([pl.DataFrame({"x": X[:5]}), pl.DataFrame({"x": X[5:]})], rechunk=False)
    assert table.select(shift(pl.col("x"), streams(3, 12))).to_series().to_list() == WANTED


def test_beside_arrow():
    pa = pytest.importorskip("pyarrow")
    assert shift(pa.chunked_array([X[:5], X[5:]]), streams(3, 12)).to_pylist() == WANTED


def test_beside_xarray():
    xr = pytest.importorskip("xarray")
    assert shift(xr.DataArray(X, dims="x"), streams(3, 12)).values.tolist() == WANTED


@pytest.mark.parametrize("chunks", [1, 5, 12])
def test_dask_chunks_do_not_matter(chunks):
    da = pytest.importorskip("dask.array")
    assert shift(da.from_array(X, chunks), streams(3, 12)).compute().tolist() == WANTED
    assert shift(X, da.from_array(streams(3, 12), chunks)).compute().tolist() == WANTED


def test_beside_a_dask_series():
    dd, pd = pytest.importorskip("dask.dataframe"), pytest.importorskip("pandas")
    assert shift(dd.from_pandas(pd.Series(X), 3), streams(3, 12)).compute().tolist() == WANTED
