"""A row's methods, changes to it, and the Series that a function makes, beside pandas' own."""

import datetime as dt
import re
import warnings

import numpy as np
import pytest

from autograph import FallbackError, autograph

pd = pytest.importorskip("pandas", "3")

NAN = np.nan
DAYS = pd.to_datetime(["2024-03-01", None, "1960-01-01", None])
FRAMES = {
    "mixed": {"a": [1, 5, -2, 0], "b": [2.5, NAN, -2.0, NAN], "c": ["x", None, "é", "y"]},
    "gappy": {"a": pd.array([1, None, 3, None]), "b": [0.5, 4.0, NAN, NAN], "c": list("wxyz")},
    "floats": {"a": [0.1, NAN, -3.0, NAN], "b": [0.2, 7.0, -3.0, NAN], "c": [1, 2, 3, 4]},
    "ints": {"a": [1, 0, -7, 2**40], "b": [1, 0, 3, 5], "c": [4, 0, 2, 1]},
    "bools": {"a": [True, False, True, False], "b": [True, True, False, False], "c": True},
    "text": {"a": ["p", None, "q", None], "b": ["", "r", None, None], "c": list("wxyz")},
    "times": {"a": DAYS, "b": DAYS[::-1], "c": [1, 2, 3, 4]},
}
NUMERIC = "mixed gappy floats ints bools"
ALL = " ".join(FRAMES)
AB = ["a", "b"]


def seen(*values):
    return [(type(value).__name__, value) for value in values]


def reduced(row):
    part = row[AB]
    return seen(part.sum(), part.mean(), part.count(), np.sum(part), part.any(), part.all())


def extremes(row):
    return seen(row[["b", "a"]].max(), row.loc["a":"b"].min())


def spreads(row):
    return seen(row[AB].median(), row[AB].std(), row[AB].var())


def distinct(row):
    return seen(row.nunique(), *row.isin([1, 2.5, "x"]), row[AB].isin((0, -3)).any())


def valid(row):
    return row[AB].first_valid_index(), row[AB].last_valid_index()


def with_na(row):
    is_big, is_odd = row.a > 1, row.name % 2 == 1
    return seen(
        is_big | is_odd, is_odd & is_big, is_big ^ is_big, f"{row.a} {row.a:>6} {row.a:.1f}"
    )


def as_numbers(row):
    texts = "12", " -2.5", "", str(row.name) + "e3", "x" * row.name + "7"
    values = (*texts, row.b, None)
    return seen(*(pd.to_numeric(value, errors="coerce") for value in values))


def places(row):
    part = row.iloc[:2]
    return (part.idxmax(), part.idxmin()) if part.notna().any() else None


def gaps(row):
    return seen(row.isna().sum(), pd.notna(row).all(), row.drop("c").isnull().mean())


def compared(row):
    return seen((row[AB] > 0).sum(), (row.filter(regex="[ab]") != 1).any())


def equal_to_text(row):
    return row == "x"


def iterated(row):
    return seen(*row, *row[AB].tolist(), *(value for _, value in row.items()))


def as_dicts(row):
    return seen(*row.to_dict().values(), *dict(row).values())


def as_text(row):
    return row.astype(str)


def as_floats(row):
    return row[AB].astype(float).fillna(0)


def joined(row):
    return (
        "-".join(row.dropna().astype(str)),
        len(row.dropna()),
        [str(x) for x in row[AB].dropna().tolist()],
    )


def latest(row):
    return seen(row[AB].max(), row[AB].min()) if row[AB].count() else None


def filled(row):
    return row.fillna(0)


def swapped(row):
    kept = row.copy()
    row["a"], row.b = row["b"], row.a
    return seen(row["a"], row.b, kept["a"], kept.loc["b"])


def grown(row):
    if pd.isna(row["a"]):
        row["a"] = row["c"]
    row["d"] = row["b"]
    return row


def sometimes_grown(row):
    if row.name % 2:
        row["d"] = row["c"]
    return seen("d" in row, row.get("d"))


def in_a_loop(row):
    row["n"] = 0
    while row["n"] < row.name:
        row["n"] += 2
    for name in row.index:
        row[name] = row["n"]
    return row


def new(row):
    return pd.Series({"x": row["a"], "y": row["b"]})


def new_of_list(row):
    made = pd.Series([row["b"], None if row.name % 2 else row["c"]])
    return seen(made[0], made[1])


def new_in_branches(row):
    if row.name % 3:
        return pd.Series([row.name, 1], index=["x", "y"])
    return pd.Series({"x": row.c, "y": 0.5})


def new_with_text(row):
    return pd.Series((row.a, "z" if row.name % 2 else NAN))


def of_other_indexes(row):
    return pd.Series({"y" if row.name % 2 else "x": row.a})


VECTORIZED = {
    reduced: NUMERIC, extremes: NUMERIC, places: NUMERIC, gaps: ALL, compared: "mixed floats ints",
    equal_to_text: "mixed text", iterated: ALL, as_dicts: ALL, as_text: ALL,
    as_floats: "mixed floats ints bools", filled: "mixed gappy floats ints times", swapped: ALL,
    grown: ALL, sometimes_grown: ALL, in_a_loop: "mixed floats ints", new: ALL,
    new_of_list: "mixed gappy floats ints bools text", new_in_branches: ALL,
    new_with_text: "mixed floats ints bools text", of_other_indexes: "",
    joined: ALL, latest: "times", spreads: "mixed floats ints bools", valid: ALL,
    with_na: "gappy", as_numbers: "mixed floats text", distinct: "mixed gappy floats ints text",
}  # fmt: skip


def shown(result):
    if isinstance(result, pd.DataFrame):
        return repr((result.dtypes.tolist(), result.axes, result.to_numpy().tolist()))
    items = [shown(item) if isinstance(item, pd.Series) else item for item in result]
    return repr((result.dtype, result.index, result.name, items))


def outcome(call):
    with warnings.catch_warnings(action="ignore"):
        try:
            text = shown(call())
        except FallbackError:
            raise
        except Exception as error:
            return type(error)
    return re.sub(r"np\.(?:int64|float64)\((.*?)\)|np\.(True|False)_", r"\1\2", text)


@pytest.mark.parametrize("function", VECTORIZED, ids=lambda function: function.__name__)
def test_as_the_engine(function):
    for name, data in FRAMES.items():
        # pandas refuses changes to the rows of a frame that is one block.
        frame = pd.DataFrame(data, copy=False)
        fallback = "error" if name in VECTORIZED[function] else "allow"
        engine = autograph(engine="numpy", fallback=fallback)
        found = outcome(lambda: frame.apply(function, axis=1, engine=engine))  # noqa: B023
        assert found == outcome(lambda: frame.apply(function, axis=1)), name  # noqa: B023


@pytest.mark.parametrize("function", [grown, new, new_in_branches, as_floats])
@pytest.mark.parametrize("name", ["mixed", "floats", "text"])
def test_on_rows_of_objects(function, name):
    frame = pd.DataFrame(FRAMES[name])
    before, fallback = frame.copy(), "error" if name in VECTORIZED[function] else "allow"
    rows = [
        pd.Series(row, frame.columns, object, at) for at, row in enumerate(frame.to_numpy(object))
    ]
    expected = outcome(
        lambda: (
            pd.DataFrame(dict(enumerate(map(function, rows))))
            .T.infer_objects()
            .set_axis(frame.index)
        )
    )
    assert outcome(lambda: autograph(function, fallback=fallback)(frame)) == expected
    pd.testing.assert_frame_equal(frame, before)


def test_a_row_that_is_masked_is_all_gaps():
    inverse = autograph(lambda row: pd.Series({"x": 1 / row.a, "y": 2.0}), errors="mask")
    found = inverse(pd.DataFrame({"a": [0, 4]}, ["p", "q"]))
    pd.testing.assert_frame_equal(
        found, pd.DataFrame({"x": [NAN, 0.25], "y": [NAN, 2]}, ["p", "q"])
    )


def changed_on_the_way(row):
    total = 0
    for _, value in row.items():
        row["c"] = value
        total += value
    return total


def one_series_twice(row):
    made = pd.Series([row.a])
    return made, made


@pytest.mark.parametrize("function", [changed_on_the_way, one_series_twice])
def test_what_has_to_replay(function):
    with pytest.raises(FallbackError):
        pd.DataFrame(FRAMES["ints"]).apply(function, axis=1, engine=autograph(fallback="error"))


def test_an_index_with_a_name_is_kept():
    frame = pd.DataFrame(FRAMES["mixed"]).rename_axis(columns="field")
    found = frame.apply(grown, axis=1, engine=autograph(fallback="allow"))
    pd.testing.assert_frame_equal(found, frame.apply(grown, axis=1))


STAMP = pd.Timestamp("2024-01-01")
RESULTS = [
    True, 1, 2**60 + 1, 0.5, NAN, None, pd.NA, pd.NaT, "a", STAMP, STAMP.as_unit("ns"),
    STAMP.tz_localize("UTC"), pd.Timestamp("2500-01-01"), pd.Timedelta(1), dt.date.min,
]  # fmt: skip


def either(n, first, second):
    return first if n % 2 else second


@pytest.mark.parametrize("first", RESULTS, ids=repr)
def test_results_of_two_kinds_get_pandas_dtype(first):
    column = pd.Series([0.0, 1.0, NAN])
    for second in RESULTS:
        for action in None, "ignore":
            options = {"na_action": action, "first": first, "second": second}
            found = column.map(either, engine=autograph(engine="numpy"), **options)
            assert shown(found) == shown(column.map(either, **options)), (second, action)
