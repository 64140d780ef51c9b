import numpy as np
import pytest
from calls.support import note_of
from containers.functions import fare, inverse, ratio, running, same, size, split, total

from autograph import autograph

pd = pytest.importorskip("pandas")
same_series, same_frame = pd.testing.assert_series_equal, pd.testing.assert_frame_equal


def series(values, dtype=None, name=None):
    if "pyarrow" in str(dtype):
        pytest.importorskip("pyarrow")
    return pd.Series(values, list("abc")[: len(values)], dtype, name)


def test_a_series_comes_back_on_the_same_index():
    a = series([1, 2, 3], name="a")
    same_series(ratio(a, 2), a / 2)
    same_series(ratio(np.ones(3), b=a), 1 / a)
    same_series(ratio(a, series([1, 2, 3], name="b")), series([1.0] * 3))
    same_series(size(a), series(["small", "big", "big"], "str", "a"))


@pytest.mark.parametrize("values", [[1.5, 2.25], []])
def test_several_results_make_a_dataframe(values):
    x = series(values, float)
    same_frame(split(x), pd.DataFrame({"whole": x.astype(int), "rest": x % 1}))
    assert list(autograph(lambda x: (x, {"y": x}))(x)) == [0, "1.y"]


def test_indexes_that_differ_raise():
    with pytest.raises(ValueError, match="different indexes"):
        ratio(series([1, 2]), series([1, 2])[::-1])


def test_an_array_must_fit_the_series():
    with pytest.raises(ValueError, match=r"shape \(2, 1\) does not fit"):
        ratio(series([1, 2]), np.ones((2, 1)))


def test_nan_is_a_float():
    assert autograph(lambda x: x != x)(series([1, np.nan])).tolist() == [False, True]


@pytest.mark.parametrize(
    "dtype", ["Int8", "Float64", "int64[pyarrow]", "double[pyarrow]", "category", object]
)
def test_missing_values_stay_missing(dtype):
    same_series(ratio(1, series([2, pd.NA, 4], dtype)), series([0.5, None, 0.25], "Float64"))
    assert ratio(1, series([pd.NA], dtype)).isna().all()
    assert ratio(1, series([], dtype)).empty


def test_nullable_columns_give_nullable_results():
    assert same(series([True, False], "boolean")).dtype == "boolean"
    same_series(size(series([1, None], "Int64")), series(["small", None], "string"))
    assert split(series([1.5, None], "Float64")).dtypes.tolist() == ["Int64", "Float64"]


@pytest.mark.parametrize("dtype", ["category", "str", "string", "string[pyarrow]", object])
def test_columns_of_strings(dtype):
    zones = series(["city", pd.NA, "farm"], dtype)
    same_series(fare(zones, series([1, 2, 3])), series([2, None, 3], "Int64"))
    assert fare(zones[:0], 1).dtype.kind == "i"


def test_many_distinct_strings():
    words = pd.Series([f"w{i}" for i in range(40)] + [None], dtype="string")
    assert autograph(len)(words).tolist() == words.str.len().tolist()


def test_categoricals_are_worked_on_by_code():
    graph = fare.graph(series(["city", "farm"], "category"), series([1, 2]))
    assert {value.type for value in graph.inputs} == {int}


@pytest.mark.parametrize("dtype", [float, "Int64", "double[pyarrow]"])
def test_numeric_columns_are_not_copied(dtype):
    from autograph.containers.pandas import column

    x = series([1, 2], dtype)
    assert np.shares_memory(column(x), column(x))


@pytest.mark.parametrize("dtype", ["M8[ns]", "datetime64[ns, UTC]", "timestamp[ns][pyarrow]"])
def test_times_are_timestamps(dtype):
    times = series([pd.Timestamp("2020-02-03 04:00:00.000000001"), None]).astype("M8[ns]")
    times = times.dt.tz_localize("UTC") if "UTC" in dtype else series(times.tolist(), dtype)
    same_series(same(times), times if "UTC" in dtype else times.astype("M8[ns]"))
    assert autograph(lambda when: isinstance(when, pd.Timestamp))(times).iloc[0]


def test_the_note_gives_the_rows_label():
    with pytest.raises(ZeroDivisionError) as raised:
        ratio(1, series([1, 0]))
    assert note_of(raised) == "at element 1 (label 'b'): a=1, b=0"


def test_masked_errors_are_missing():
    same_series(inverse(series([2, 0])), series([0.5, None], "Float64"))


def test_an_index_is_a_plain_array():
    assert ratio(pd.Index([2, 4]), 2).tolist() == [1, 2]


def test_rows():
    same_series(total(np.ones((2, 3)), series([1, 2])), series([3.0, 6.0]))
    assert running(series([1, 2, 3])).tolist() == [1, 3, 6]
    pair = autograph(lambda x: [x, -x], signature="()->(n)")
    assert pair(series([1, 2])).to_dict("list") == {0: [1, 2], 1: [-1, -2]}


def test_nan_in_a_nullable_result_is_missing():
    result = autograph(lambda n: np.nan if n > 1 else 1.0)(series([1, 2], "Int64"))
    assert result.isna().tolist() == [False, True] and result.sum() == 1


def test_a_time_otype_survives_a_gap():
    times = pd.Series(["2020-01-01", None], dtype="M8[us]")
    same_series(autograph(same, otypes=["M8[us]"])(times), times)


@pytest.mark.parametrize("function", [same, split])
def test_the_result_has_an_index_of_its_own(function):
    x = series([1.0])
    function(x).index.name = "other"
    assert x.index.name is None


def test_results_whose_names_collide_are_all_kept():
    result = autograph(lambda x: {"a.b": x, "a": {"b": -x}})(series([1]))
    assert result.to_dict("list") == {"['a.b']": [1], "['a']['b']": [-1]}
