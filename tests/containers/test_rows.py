"""A table's elements are its rows, in every library."""

import datetime as dt

import numpy as np
import pytest
from calls.support import note_of, run_script

from autograph import autograph

ORDERS = {
    "price": [10.0, 2.5, 400.0, 7.0],
    "qty": [1, 12, 30, 2],
    "tier": ["gold", "basic", None, "gold"],
    "day": [dt.datetime(2024, 2, 29), dt.datetime(2024, 3, 2), None, dt.datetime(1969, 7, 20)],
}


def _pandas(function, data):
    return function(pytest.importorskip("pandas").DataFrame(data)).tolist()


def _polars(function, data):
    return function(pytest.importorskip("polars").DataFrame(data)).to_list()


def _query(function, data):
    pl = pytest.importorskip("polars")
    query = pl.LazyFrame(data).select(function(pl.struct(pl.all())))
    assert (result := query.collect()).schema == query.collect_schema()
    return result.to_series().to_list()


def _arrow(function, data):
    return function(pytest.importorskip("pyarrow").table(data)).to_pylist()


def _dask(function, data):
    pd, dd = pytest.importorskip("pandas"), pytest.importorskip("dask.dataframe")
    lazy = function(dd.from_pandas(pd.DataFrame(data), npartitions=2))
    assert (result := lazy.compute(scheduler="sync")).dtype == lazy.dtype
    return result.tolist()


@pytest.fixture(params=[_pandas, _polars, _query, _arrow, _dask], ids=lambda f: f.__name__[1:])
def over(request):
    """Gives a function's results on the rows of a dict of columns, as a list."""
    return request.param


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


def dicts(data):
    return [dict(zip(data, row, strict=True)) for row in zip(*data.values(), strict=True)]


def cost(row):
    total = row["price"] * row.get("qty") + row.get("fee", 0.5)
    return total * 0.9 if isinstance(row["tier"], str) and row["tier"] == "gold" else total


def names(row):
    return ("qty" in row) + 2 * ("fee" in row) + 4 * len(row.keys()) + row["qty"] * 100


def caption(row):
    return f"{row['qty']} at {row['price']:.1f}"


def spread(row):
    return (lambda price, qty, **others: price * qty + len(others))(**row)


@pytest.mark.parametrize("function", [cost, names, caption, spread])
def test_a_row_answers_as_a_dict_does(over, function):
    assert over(autograph(function), ORDERS) == [*map(function, dicts(ORDERS))]


@pytest.mark.parametrize("over", [_polars, _query, _arrow])
def test_nested_fields(over):
    def basket(row):
        match row:
            case {"buyer": {"id": 0}}:
                return 0.0
        total = 0.5
        for line in row["lines"]:
            if line is not None:
                total += line["qty"] * line["price"]
        return total

    lines = [{"qty": 2, "price": 1.5}, None, {"qty": 1, "price": 4.0}]
    data = {"buyer": [{"id": n} for n in range(3)], "lines": [lines, [], lines]}
    assert over(autograph(basket), data) == [*map(basket, dicts(data))]


def test_a_row_is_assigned_to(over):
    def discounted(row):
        row["total"] = row["price"] * row["qty"]
        if row["qty"] > 10:
            row["price"], row["total"] = 0.25, row["total"] / 2
        return row["total"] + row["price"] + len(row)

    assert over(autograph(discounted), ORDERS) == [*map(discounted, dicts(ORDERS))]


@pytest.mark.parametrize("over", [_query, _arrow])
def test_a_changed_row_is_returned_and_its_views_follow_it(over):
    def doubled(row):
        values = row.values()
        for name in row.keys():
            row[name] *= 2
        row["mean"] = sum(values) / len(values)
        return row

    data = {"a": [1, 2], "b": [0.5, 4.0]}
    assert over(autograph(doubled), data) == [*map(doubled, dicts(data))]


def test_each_field_keeps_its_type(over):
    data = {"id": [2**60 + 1, 3], "x": [0.5, 1.0]}
    assert over(autograph(lambda row: row["id"] + (row["x"] > 0)), data) == [2**60 + 2, 4]


def test_a_gap_reaches_the_function(over, pd):
    weekday = autograph(lambda row: -1 if pd.isna(row["day"]) else row["day"].weekday())
    assert over(weekday, ORDERS) == [3, 5, -1, 6]


def test_a_missing_column_raises_key_error(over):
    def fee(row) -> float:
        return row["fee"]

    with pytest.raises(KeyError, match="fee"):
        over(autograph(fee), ORDERS)


def test_a_replayed_row_is_a_real_one_and_changes_no_input(over):
    seen = []

    def bump(row) -> int:
        seen.append(row)
        row["qty"] += 1
        return row["qty"]

    assert over(autograph(bump, fallback="allow"), ORDERS) == [2, 13, 31, 3]
    assert sorted(row["price"] for row in seen) == sorted(ORDERS["price"])
    assert {type(row).__name__ for row in seen} == {
        "Series" if over in (_pandas, _dask) else "dict"
    }


def test_columns_that_are_not_read_are_not_touched(pd, monkeypatch):
    from autograph.containers.pandas.arguments import FrameRows

    read, column_of = [], FrameRows.column_of
    monkeypatch.setattr(FrameRows, "column_of", lambda s, c: read.append(c.name) or column_of(s, c))
    frame = pd.DataFrame(np.ones((3, 500))).add_prefix("c")
    assert autograph(lambda row: row.c7 + row["c9"])(frame).tolist() == [2.0] * 3
    assert read == ["c7", "c9"]


def test_attributes_and_the_label(pd):
    frame = pd.DataFrame(ORDERS, index=[5, 3, 9, 1])
    result = autograph(lambda row: row.qty * row.name + row.iloc[1])(frame)
    pd.testing.assert_series_equal(result, (frame.qty * frame.index + frame.qty).rename(None))


def test_a_method_of_series_hides_a_column(pd):
    frame = pd.DataFrame({"size": [7, 8], "b": [1, 2]})
    sizes = autograph(lambda row: row.size * 100 + row["size"], fallback="allow")
    assert sizes(frame).tolist() == [207, 208]


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row.__setitem__("new", 1),
        lambda row: row.__setitem__("a", -1),
        lambda row: setattr(row, "index", ["b", "a"]),
        lambda row: row.rename({"a": "c"}, inplace=True),
        lambda row: row.pop("b"),
    ],
)
def test_a_change_to_one_row_reaches_no_other(pd, change):
    def look(row):
        before = repr((row.name, row.to_dict()))
        change(row)
        return before

    frame = pd.DataFrame({"a": range(7), "b": list("tuvwxyz")})
    expected = [repr(pair) for pair in frame.to_dict("index").items()]
    assert autograph(look, fallback="allow")(frame).tolist() == expected
    assert frame.a.tolist() == [*range(7)] and [*frame] == ["a", "b"]


def test_a_row_that_is_kept_stays_as_it_was(pd):
    kept, frame = [], pd.DataFrame({"a": range(9)})
    autograph(lambda row: kept.append(row) if row.a in (3, 8) else row.sum(), fallback="allow")(
        frame
    )
    assert [(row.name, row.a) for row in kept] == [(3, 3), (8, 8)]


def test_names_that_repeat_or_are_no_strings(pd):
    twice = pd.DataFrame([[1, 2, 3]], columns=["a", "a", "b"])
    assert autograph(lambda row: row["b"])(twice).tolist() == [3]
    assert autograph(lambda row: row["a"].sum(), fallback="allow")(twice).tolist() == [3]
    assert autograph(lambda row: row[1] - row[0])(pd.DataFrame([[1, 5]], columns=[1, 0]))[0] == -4
    odd = pd.DataFrame([[1, 2, 3]], columns=[0.5, pd.Timestamp(0), "x"])
    assert autograph(lambda row: row[0.5] + row["x"], fallback="allow")(odd).tolist() == [4]


def test_a_multiindex(pd):
    index = pd.MultiIndex.from_product([["a", "b"], [1, 2]])
    frame = pd.DataFrame({"x": [1, 2, 3, 4]}, index)
    result = autograph(lambda row: row.x * row.name[1] + (row.name[0] == "b"))(frame)
    pd.testing.assert_series_equal(result, pd.Series([1, 4, 4, 9], index))
    nested = autograph(lambda row: row["a", 2] + row["b"][1], fallback="allow")
    assert nested(frame.T).tolist() == [5]


def test_empty_frames(pd):
    result = autograph(cost)(pd.DataFrame(ORDERS)[:0])
    assert result.empty and result.dtype == float
    assert autograph(lambda row: row.get("x", 1))(pd.DataFrame(index=[4, 5])).tolist() == [1, 1]
    assert autograph(cost)(pd.DataFrame()).empty


def test_the_note_gives_the_label_and_the_fields_that_were_read(pd):
    with pytest.raises(ZeroDivisionError) as raised:
        autograph(lambda row: row.price / (row.qty - 30))(pd.DataFrame(ORDERS, list("wxyz")))
    assert note_of(raised) == "at element 2 (label 'y'): row={'price': 400.0, 'qty': 30}"


def test_a_table_beside_columns_and_plain_values(pd):
    frame = pd.DataFrame(ORDERS)
    scaled = autograph(lambda row, by, name: row[name] * by)
    assert scaled(frame, frame.qty, "qty").tolist() == [1, 144, 900, 4]
    assert scaled(frame, np.arange(4), "price").tolist() == [0, 2.5, 800, 21]


def test_rows_on_a_cluster(tmp_path):
    for package in "distributed", "dask.dataframe":
        pytest.importorskip(package)
    source = """
        import dask.dataframe as dd
        import pandas as pd
        from distributed import Client, LocalCluster
        from autograph import autograph

        RATES = {"a": 2, "b": 3}

        @autograph(fallback="error", engine="numpy")
        def charge(row):
            return row.n * RATES[row["kind"]]

        if __name__ == "__main__":
            frame = pd.DataFrame({"n": range(100), "kind": ["a", "b"] * 50})
            cluster = LocalCluster(
                n_workers=1,
                threads_per_worker=2,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                local_directory=".",
            )
            with cluster, Client(cluster):
                print(charge(dd.from_pandas(frame, npartitions=3)).sum().compute())
    """
    assert run_script(tmp_path, source) == str(sum(n * (2 + n % 2) for n in range(100)))
