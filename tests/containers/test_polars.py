import datetime as dt

import pytest
from containers.functions import fare, inverse, ratio, running, same, size, split, total

from autograph import autograph

pl = pytest.importorskip("polars")


@pytest.fixture(params=["series", "expression"])
def run(request):
    """Call a function on columns, directly or through a lazy query."""

    def lazily(function, *columns):
        frame = pl.LazyFrame({f"c{i}": column for i, column in enumerate(columns)})
        query = frame.select(function(*map(pl.col, frame.collect_schema())))
        result = query.collect()
        assert result.schema == query.collect_schema()
        return result.to_series()

    return lazily if request.param == "expression" else lambda f, *columns: f(*columns)


def test_nulls_stay_null(run):
    result = run(ratio, pl.Series([1, None, 3]), pl.Series([2, 0, None], dtype=pl.UInt8))
    assert (result.to_list(), result.dtype) == ([0.5, None, None], pl.Float64)
    assert run(size, pl.Series([1.0, None, 2.0])).to_list() == ["small", None, "big"]
    assert run(same, pl.Series([True, None])).to_list() == [True, None]
    assert run(same, pl.Series([None], dtype=pl.Int8)).to_list() == [None]


def test_empty_input(run):
    result = run(size, pl.Series([], dtype=pl.Float32))
    assert (len(result), result.dtype) == (0, pl.String)


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["farm", "city"])])
def test_columns_of_strings(run, dtype):
    zones = pl.Series(["city", None, "farm"], dtype=dtype)
    assert run(fare, zones, pl.Series([1, 2, 3])).to_list() == [2, None, 3]


def test_many_distinct_strings(run):
    words = pl.Series([f"w{i}" for i in range(40)] + [None])
    assert run(autograph(len), words).to_list() == words.str.len_chars().to_list()


@pytest.mark.parametrize("many", [1, 1000], ids=["through pyarrow", "directly"])
def test_text_goes_in_and_out(run, many, monkeypatch):
    def shout(word):
        return None if word.endswith("7") else word.upper()

    monkeypatch.setattr("autograph.containers.polars.bridge.MANY", many)
    piece = pl.Series([None if i % 9 == 4 else "é\0" * (i % 11) + "w7"[: i % 3] for i in range(60)])
    words = pl.concat([piece[3:], piece[:40]], rechunk=False)[2:]
    result = run(autograph(shout, fallback="error"), words)
    assert result.to_list() == [word and shout(word) for word in words]
    assert result.dtype == pl.String


@pytest.mark.parametrize("dtype", [pl.Date, pl.Datetime("ns"), pl.Datetime("ms", "UTC")])
def test_times(run, dtype):
    times = pl.Series([dt.date(2020, 2, 3), None]).cast(dtype)
    assert run(autograph(lambda t: t.day), times).to_list() == [3, None]


def test_masked_errors_are_null(run):
    assert run(inverse, pl.Series([2, 0])).to_list() == [0.5, None]


def test_rows(run):
    rows = pl.Series([[1, 2], None, [3, 4]], dtype=pl.Array(pl.Int32, 2))
    assert run(total, rows, pl.Series([1, 1, 2])).to_list() == [3, None, 14]
    assert run(running, rows).to_list() == [[1, 3], None, [3, 7]]


def test_an_exception_names_its_element(run):
    with pytest.raises(ZeroDivisionError, match="at element 1: a=1, b=0"):
        run(ratio, pl.Series([1, 1]), pl.Series([1, 0]))


def test_rows_may_be_lists():
    assert total(pl.Series([[1, 2], [3, 4]]), 1).to_list() == [3, 7]
    with pytest.raises(ValueError, match="differ in length"):
        total(pl.Series([[1, 2], [3]]), 1)


def test_none_is_null(run):
    result = run(autograph(lambda x: x if x else None), pl.Series([1, 0]))
    assert (result.dtype, result.to_list()) == (pl.Int64, [1, None])
    assert run(autograph(lambda x: x if x else None), pl.Series([0])).to_list() == [None]


def test_dates_as_results(run):
    days = pl.Series([dt.date(2020, 2, 3), None])
    assert run(same, days).to_list() == days.to_list()
    assert run(autograph(same, otypes=["M8[D]"]), days).equals(days, check_dtypes=True)


def test_several_results():
    x = pl.Series("x", [1.5, None])
    whole, rest = split(x)
    assert (whole.to_list(), rest.to_list()) == ([1, None], [0.5, None])
    fields = x.to_frame().select(split(pl.col("x"))).unnest("x")
    assert fields.to_dict(as_series=False) == {"whole": [1, None], "rest": [0.5, None]}


def test_an_expression_never_sees_made_up_rows():
    seen = []
    record = autograph(lambda x: seen.append(x) or x, fallback="allow", otypes=[int])
    query = pl.LazyFrame({"x": [5, 6]}).select(record(pl.col("x")))
    assert query.collect_schema()["x"] == pl.Int64 and not seen
    query.collect()
    assert seen == [5, 6]


def test_queries_and_mixed_libraries_are_refused():
    with pytest.raises(TypeError, match="pl.struct"):
        same(pl.LazyFrame({"a": [1]}))
    with pytest.raises(TypeError, match="cannot mix polars and pandas"):
        ratio(pl.Series([1]), pytest.importorskip("pandas").Series([1]))


def test_a_predicate_on_zoned_times_is_boolean(run):
    times = pl.Series([dt.datetime(2020, 1, day, tzinfo=dt.UTC) for day in (1, 3)])
    assert run(autograph(lambda when: when.day > 2), times).dtype == pl.Boolean


def test_a_function_of_aggregates_is_a_scalar():
    table, total = pl.DataFrame({"g": [1, 1], "a": [1, 2]}), same(pl.col("a").sum())
    assert table.group_by("g").agg(total).rows() == [(1, 3)]
    assert table.with_columns(total).rows() == [(1, 3), (1, 3)]


@pytest.mark.parametrize("first", [None, dt.UTC])
def test_results_keep_their_own_zones(first):
    def at(hour):
        zone = dt.timezone(dt.timedelta(hours=5)) if hour > 1 else first
        return dt.datetime(2020, 1, 1, hour, tzinfo=zone)

    assert repr(autograph(at, fallback="allow")(pl.Series([1, 2])).to_list()) == repr(
        [at(1), at(2)]
    )


def test_fields_whose_names_collide_are_all_kept():
    both = autograph(lambda x: {1: x, "1": -x})
    assert pl.select(both(pl.lit(1))).item() == {"[1]": 1, "['1']": -1}


def test_a_plan_shows_the_functions_name():
    assert '"size"' in pl.LazyFrame({"x": [1]}).select(size(pl.col("x"))).explain()
