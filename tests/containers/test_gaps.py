"""Gaps are skipped or passed, and results come back typed."""

import datetime as dt
import functools
import gc
import warnings
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from autograph import autograph

pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")


def query(function, **columns):
    lazy = pl.LazyFrame(columns).select(out=function(*map(pl.col, columns)))
    assert (result := lazy.collect()).schema == lazy.collect_schema()
    return result["out"]


def gap_kind(x):
    if x is None:
        return 1
    if x is pd.NA:
        return 2
    if x is pd.NaT:
        return 3
    return 4 if pd.isnull(x) else 5 * pd.notna(x)


@pytest.mark.parametrize(
    "value, dtype",
    [
        *[(1, dtype) for dtype in ("Int64", "Float32", "float", "category", "object")],
        *[("a", dtype) for dtype in ("str", "string", "category", "object")],
        *[(5, dtype) for dtype in ("M8[s]", "m8[ns]", "datetime64[ns, UTC]")],
    ],
)
def test_a_gap_is_passed_as_its_library_gives_it(value, dtype):
    series = pd.Series([value, None], dtype=dtype)
    assert autograph(gap_kind, missing="pass")(series).tolist() == [*map(gap_kind, series)]


def test_nulls_are_passed_as_none():
    passing = autograph(gap_kind, missing="pass")
    assert passing(pl.Series(["a", None])).to_list() == [5, 1]
    assert query(passing, x=[None, 1.5, np.nan]).to_list() == [1, 5, 4]


def or_zero(x):
    return 0 if x is None else x


def through_a_helper(scale, x):
    return scale * or_zero(x)


def test_skipping_what_the_function_tests_for_warns_once():
    for function in gap_kind, or_zero, functools.partial(through_a_helper, 2):
        with pytest.warns(UserWarning, match='missing="pass"') as caught:
            assert autograph(function)(pl.Series([1, None])).to_list()[1] is None
        assert [warning.filename for warning in caught] == [__file__]


def test_nothing_else_warns():
    with warnings.catch_warnings(action="error"):
        autograph(or_zero)(pd.Series([1, 2], dtype="Int64"))
        autograph(through_a_helper)(pl.Series([1, None]), pl.Series([1, 2]))
        autograph(or_zero, missing="pass")(pl.Series([1, None]))


def span(row):
    return row.end - row.start


@pytest.mark.parametrize(
    "function",
    [
        lambda row: span(row).total_seconds() + span(row).days + row.end.weekday(),
        lambda row: span(row) / np.timedelta64(1, "D") + pd.Timedelta(1) / span(row),
        lambda row: -span(row) * row.n // 2,
        lambda row: (row.end < dt.datetime(2025, 1, 1)) + 2 * row.end.is_month_end,
        lambda row: row.end.floor("D").replace(day=row.n) + pd.DateOffset(months=row.n),
        lambda row: row.end.tz_localize("UTC") + dt.timedelta(days=row.n),
        lambda row: row.start + pd.Timedelta(hours=1 / row.n) if row.end > row.start else np.nan,
        lambda row: str(row.end) + str(row.kids) + row.end.isoformat(),
        lambda row: row.end.day_name(),
    ],
)
def test_nat_goes_through_operations(function):
    ends = pd.to_datetime(["2024-02-29 10:00", None, "2026-01-01 00:00"])
    kids = pd.array([1, 2, None])
    frame = pd.DataFrame({"start": pd.Timestamp("2024"), "end": ends, "n": [1, 2, 7], "kids": kids})
    found = autograph(function, engine="numpy")(frame)
    pd.testing.assert_series_equal(found, frame.apply(function, axis=1), check_exact=True)


def test_large_nullable_ints_stay_exact():
    following = autograph(lambda n: pd.NA if pd.isna(n) else n + 7, missing="pass")
    tickets = pd.Series([2**60 + 1, None], dtype="Int64")
    pd.testing.assert_series_equal(following(tickets), tickets + 7)


def test_times_come_back_in_their_zone():
    orders = pd.Series(pd.to_datetime(["2023-03-11 17:05", None])).dt.tz_localize("America/Chicago")
    later = autograph(lambda when: when + dt.timedelta(hours=24))
    pd.testing.assert_series_equal(later(orders), orders + dt.timedelta(hours=24))
    when = dt.datetime(2023, 3, 11, 17, tzinfo=ZoneInfo("America/Chicago"))
    got = query(later, when=[when, None])
    assert (got.to_list(), got.dtype.time_zone) == ([later(when), None], "America/Chicago")
    assert query(autograph(lambda a: a - a), a=[when]).dtype == pl.Duration("us")


@pytest.mark.parametrize("last", ["0.125", "NaN", "1e-60", "1e60"])
def test_decimals_are_typed_where_no_digit_is_lost(last):
    got = autograph(Decimal, fallback="allow")(pl.Series(["1.5", None, last]))
    assert [*map(str, got)] == ["1.500" if last == "0.125" else "1.5", "None", str(Decimal(last))]
    assert got.dtype.is_decimal() == (last == "0.125")


def test_a_record_or_none_is_a_nullable_struct():
    boxes = autograph(lambda n: None if n < 12 else {"full": n // 12, "loose": n % 12})
    got = query(boxes, eggs=[30, 5])
    assert got.to_list() == [{"full": 2, "loose": 6}, None]
    assert got.dtype == pl.Struct({"full": pl.Int64, "loose": pl.Int64})


def test_lists_that_differ_in_length_are_a_list_column():
    words = autograph(lambda text: text.split())
    assert query(words, text=["a b", "c", None]).to_list() == [["a", "b"], ["c"], None]
    assert words(pl.Series(["a b", "", None])).to_list() == [["a", "b"], [], None]
    even = autograph(words, otypes=[list])
    assert even(pl.Series(["a b", "c d"])).dtype == pl.List(pl.String)
    assert query(even, text=["a b", "c d"]).dtype == pl.List(pl.String)
    twice = query(autograph(lambda n: [n, 2 * n], otypes=[list]), n=[1, None])
    assert (twice.dtype, twice.to_list()) == (pl.List(pl.Int64), [[1, 2], None])
    assert even(pd.Series(["a b", "c d"])).tolist() == [["a", "b"], ["c", "d"]]


def test_an_annotation_types_what_the_trace_cannot():
    def bare(text):
        print(end="")
        return "-" in text

    def predicate(text) -> bool:
        return bare(text)

    def digits(text) -> list[int]:
        return [1, 2] if bare(text) else [3, 4]

    texts = ["a-b", "c"]
    assert query(autograph(predicate, fallback="allow"), text=texts).dtype == pl.Boolean
    assert query(autograph(digits, fallback="allow"), text=texts).to_list() == [[1, 2], [3, 4]]
    with pytest.raises(ValueError, match="return annotation"):
        query(autograph(bare, fallback="allow"), text=texts)


def test_an_annotation_types_lazy_times():
    def on_the_wall(instant, zone) -> dt.datetime:
        return instant.astimezone(ZoneInfo(zone)).replace(tzinfo=None)

    instants = [dt.datetime(2023, month, 1, tzinfo=dt.UTC) for month in (1, 5, 9)]
    zones = ["Europe/Oslo", "America/Lima", "Asia/Kolkata"]
    got = query(autograph(on_the_wall, fallback="allow"), instant=instants, zone=zones)
    assert (got.dtype, got.to_list()) == (pl.Datetime("us"), [*map(on_the_wall, instants, zones)])


def test_filtered_tokens_of_a_text_column():
    def opened(visits):
        return [token.split(":")[0] for token in visits.split() if token.endswith(":y")]

    visits = ["", "p1:y p2:n", "p3:y p4:y"]
    assert autograph(opened)(pd.Series(visits)).tolist() == [*map(opened, visits)]


@pytest.mark.parametrize("dtype", ["Int64", "M8[s]", "datetime64[s, Europe/Oslo]", "category"])
def test_a_trace_with_gaps_outlives_a_garbage_collection(dtype):
    kinds, series = autograph(gap_kind, missing="pass"), pd.Series([5, None], dtype=dtype)
    traces = kinds.explain(series).traces
    gc.collect()
    assert kinds.explain(series).traces == traces
