import numpy as np
import pytest
from autograph_runtime.context import Context
from calls.support import run_script
from containers.functions import fare, inverse, ratio, running, same, split, total

from autograph import autograph

da = pytest.importorskip("dask.array")


def test_arrays_are_lazy_and_go_block_by_block():
    a, b = np.arange(12).reshape(3, 4), np.array([1, 2, 4, 0])
    result = ratio(da.from_array(a, (2, 3)), b=da.from_array(b, 1))
    assert isinstance(result, da.Array) and result.dtype == float
    assert (result[:, :3].compute() == a[:, :3] / b[:3]).all()
    with pytest.raises(ZeroDivisionError):
        result.compute()


def test_numpy_arrays_scalars_and_unknown_sizes():
    x = da.arange(6, chunks=4)
    assert ratio(x, np.arange(1, 7)).compute()[-1] == 5 / 6
    assert ratio(x.sum(), 3).compute() == 5
    assert ratio(x[x > 3], 2).compute().tolist() == [2, 2.5]
    with pytest.raises(ValueError, match="broadcast"):
        ratio(x, np.ones(4))


@pytest.mark.parametrize("size", [5, 0])
def test_several_results(size):
    whole, rest = split(da.arange(size, chunks=2) / 2)
    assert whole.compute().tolist() == [n // 2 for n in range(size)]
    assert (whole.dtype, rest.dtype) == (int, float)


def test_masked_blocks_and_masked_errors():
    x = da.from_array(np.array([0, 0, 2, 0]), 2)
    assert inverse(x).compute().tolist() == [None, None, 0.5, None]
    assert ratio(1, da.ma.masked_equal(x, 0)).compute().tolist() == [None, None, 0.5, None]


def test_rows():
    rows = np.arange(12.0).reshape(3, 4)
    assert (total(da.from_array(rows, 2), 2).compute() == 2 * rows.sum(1)).all()
    assert (running(da.from_array(rows, 2)).compute() == rows.cumsum(1)).all()


def test_every_block_has_the_declared_dtype():
    result = autograph(lambda n: 2**60 if n < 2 else n / 2)(da.arange(4, chunks=2))
    assert {result.dtype, *(block.compute().dtype for block in result.blocks)} == {np.dtype(float)}


def test_a_block_that_cannot_have_it_asks_for_otypes():
    def sometimes(n):
        return n if n else None

    with pytest.raises(ValueError, match="declared as int64.*otypes"):
        autograph(sometimes)(da.arange(3)).compute()
    assert autograph(sometimes, otypes="O")(da.arange(3)).compute().tolist() == [None, 1, 2]


def test_a_block_starts_no_threads(tiles, monkeypatch):
    tiles(2)
    monkeypatch.setattr(Context, "submit", None)
    assert same(da.arange(20, chunks=10)).sum().compute() == 190


def test_explain_needs_a_sample_but_graph_does_not():
    with pytest.raises(TypeError, match="computed sample"):
        same.explain(da.arange(3))
    assert same.graph(da.arange(3)).inputs


@pytest.fixture
def frame():
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    columns = {"zone": ["city", "farm", None, "city"], "x": [1.5, 2.0, 3.0, 4.0]}
    return dd.from_pandas(pd.DataFrame(columns, index=[3, 5, 7, 9]), npartitions=2)


def test_series(frame):
    result = ratio(frame.x, frame.x * 2)
    assert result.divisions == frame.divisions
    assert result.compute().to_dict() == dict.fromkeys([3, 5, 7, 9], 0.5)
    assert split(frame.x).whole.compute().tolist() == [1, 2, 3, 4]
    assert split(frame.x[frame.x > 9]).compute().shape == (0, 2)


@pytest.mark.parametrize("dtype", ["string", "category"])
def test_series_with_missing_values(frame, dtype):
    result = fare(frame.zone.astype(dtype), frame.x)
    assert {result.dtype, *(part.compute().dtype for part in result.partitions)} == {result.dtype}
    assert result.compute().fillna(-1).tolist() == [3, 2, -1, 8]


def test_a_predicate_on_zoned_times_is_boolean(frame):
    times = frame.x.astype(int).astype("M8[s]").dt.tz_localize("UTC")
    late = autograph(lambda when: when.second > 2)(times)
    assert late.dtype.kind == "b" and late.compute().tolist() == [False, False, True, True]


def test_series_that_do_not_line_up_are_refused(frame):
    with pytest.raises(ValueError, match="partitioned differently"):
        ratio(frame.x, frame.x.repartition(npartitions=1))
    with pytest.raises(ValueError, match="different indexes"):
        ratio(frame.x, frame.x[frame.x > 1.5]).compute()
    with pytest.raises(TypeError, match="must be a Dask series"):
        ratio(frame.x, np.ones(4))
    with pytest.raises(TypeError, match="pass its .compute"):
        ratio(frame.x, frame.x.sum())


def test_a_cluster_takes_an_array_larger_than_its_memory(tmp_path):
    pytest.importorskip("distributed")
    source = """
        import dask.array as da
        from distributed import Client, LocalCluster
        from autograph import autograph
        from autograph.containers import in_dask_worker

        @autograph(fallback="error")
        def odd_part(n):
            return n if n % 2 else 0

        if __name__ == "__main__":
            cluster = LocalCluster(
                n_workers=2,
                threads_per_worker=1,
                memory_limit="400MB",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                local_directory=".",
            )
            with cluster, Client(cluster) as client:
                assert client.submit(in_dask_worker).result() and not in_dask_worker()
                print(odd_part(da.arange(300_000_000, chunks=4_000_000)).sum().compute())
    """
    assert run_script(tmp_path, source) == str(150_000_000**2)
