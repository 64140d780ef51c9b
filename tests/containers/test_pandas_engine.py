"""`engine=autograph` gives what pandas' own engine gives, on generated frames of every dtype."""

import datetime as dt
import random
import re
import sys
import warnings
from decimal import Decimal

import numpy as np
import pytest

from autograph import FallbackError, autograph

pd = pytest.importorskip("pandas", "3")
pa = pytest.importorskip("pyarrow")

INTS, FLOATS, WORDS = [0, 1, 2, 7, 100], [0.0, -1.5, 0.1, 3.0], ["", "a", "é b", "a"]
BOOLS, DAYS = [True, False], [dt.datetime(2024, 3, 31, 0, 30), dt.datetime(1960, 1, 1)]
VALUES = {
    **dict.fromkeys(["int8", "uint16", "uint64"], INTS),
    "int64": [*INTS, 2**62 + 1],
    **dict.fromkeys(["float32", "float64", "Float32", "Float64"], [*FLOATS, None]),
    **dict.fromkeys(["Int8", "Int64", "int64[pyarrow]", "Sparse[float]"], [*INTS, None]),
    **dict.fromkeys(["str", "string[python]", "string[pyarrow]", "category"], [*WORDS, None]),
    **dict.fromkeys(["M8[s]", "M8[ns]", "datetime64[us, Europe/Oslo]"], [*DAYS, None]),
    **dict.fromkeys(["boolean", "bool[pyarrow]"], [*BOOLS, None]),
    "double[pyarrow]": [*FLOATS, None],
    "timestamp[us][pyarrow]": [*DAYS, None],
    pd.ArrowDtype(pa.string()): [*WORDS, None],
    pd.ArrowDtype(pa.list_(pa.int64())): [[], [1, 2], None],
    pd.CategoricalDtype([0, 1, 2, 7, 100]): [*INTS, None],
    "bool": BOOLS,
    "complex128": [1j, 2.5],
    "m8[ms]": [dt.timedelta(1), dt.timedelta(seconds=-5), None],
    "period[D]": ["2024-01-01", None],
    "interval": [pd.Interval(0, 1), pd.Interval(1, 3)],
    "object": [1, 2.5, "a", None, np.nan, pd.NA, pd.NaT, Decimal(3), True, np.int64(4)],
}


def same(x):
    return x


def kind(x):
    return type(x).__name__


def doubled(x):
    return x + x


def is_there(x):
    return x is not None and x is not pd.NA and x == x


def int_or_float(x):
    return 1 if is_there(x) and x else 0.5


def text_or_none(x):
    return "yes" if is_there(x) and x else None


def pair(x):
    return x, [1]


FUNCTIONS = [same, kind, doubled, is_there, int_or_float, text_or_none, pair]


def draw(rng, dtype, size):
    pool = VALUES[dtype]
    if rng.random() < 0.4:
        pool = [value for value in pool if value is not None]
    return pd.Series(rng.choices(pool, k=size), dtype=dtype)


def outcome(call, **engine):
    with warnings.catch_warnings(action="ignore"):
        try:
            result = call(**engine)
        except Exception as error:
            return type(error)
    dtypes = result.dtypes.tolist() if result.ndim > 1 else result.dtype
    text = repr((dtypes, result.axes, getattr(result, "name", None), result.to_numpy().tolist()))
    # Inside an object, NumPy's 64-bit scalars come back as Python's equal numbers.
    return re.sub(r"np\.(?:int64|float64)\((.*?)\)|np\.(True|False)_", r"\1\2", text)


def assert_as_pandas(call, *context):
    assert outcome(call, engine=autograph(fallback="allow")) == outcome(call), context


@pytest.mark.parametrize("dtype", VALUES, ids=str)
def test_map(dtype, rounds=4):
    rng = random.Random(f"{dtype}{rounds}")
    for function in rng.sample(FUNCTIONS, rounds):
        series = draw(rng, dtype, 6).set_axis(list("uvwxyy")).rename("n")
        action = rng.choice([None, "ignore"])
        assert_as_pandas(lambda **e: series.map(function, action, **e), series, function, action)  # noqa: B023


def first(row, then):
    return then(row["a"])


def first_item(row, then):
    return then(row[0])


@pytest.mark.parametrize("dtype", VALUES, ids=str)
def test_apply(dtype, rounds=4):
    rng = random.Random(f"{dtype}{rounds}")
    for _ in range(rounds):
        other = rng.choice([dtype, "int64", "float64", "str", rng.choice([*VALUES])])
        frame = pd.DataFrame({"a": draw(rng, dtype, 5), "b": draw(rng, other, 5)})[::-1]
        then, raw = rng.choice(FUNCTIONS), rng.random() < 0.2
        function = first_item if raw else first

        def call(frame=frame, function=function, raw=raw, then=then, **engine):
            return frame.apply(function, axis=1, raw=raw, args=(then,), **engine)

        assert_as_pandas(call, frame, frame.dtypes, then, raw)


FRAME = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, np.nan, 2.0], "c": list("xyz")}, list("pqr"))
GAPPY = pd.DataFrame({"a": pd.Categorical([1, None]), "b": [1, 2]})


@pytest.mark.parametrize("engine", [autograph, autograph(threads=1), sys.modules["autograph"]])
def test_it_is_vectorized(engine):
    def rule(row, scale, shift=0):
        return row.a * scale + shift if row.c == "x" or pd.isna(row.b) else row.b

    for run in (
        lambda **e: FRAME.apply(rule, axis=1, args=(2,), shift=1, **e),
        lambda **e: FRAME[["a", "b"]].apply(lambda r: r.a + r.b, axis="columns", **e),
        lambda **e: FRAME[["a", "b"]].apply(lambda r: r[0] * r[1], axis=1, raw=True, **e),
        lambda **e: FRAME.b.map(lambda x, by: int(x * by), "ignore", by=4, **e),
        lambda **e: FRAME.c.map(lambda s: s.upper(), **e),
    ):
        pd.testing.assert_series_equal(run(engine=engine), run())
    with pytest.raises(FallbackError):
        FRAME.apply(lambda row: print(end=""), axis=1, engine=engine)


@pytest.mark.parametrize("dtype", ["Int8", "Float64", "boolean"])
def test_nullable_numbers_are_not_handed_back(dtype):
    pytest.importorskip("pandas", "3.1")
    with pytest.raises(FallbackError):
        pd.Series([1, None], dtype=dtype).map(lambda x: print(end=""), engine=autograph)


@pytest.mark.parametrize(
    "run",
    [
        lambda **e: FRAME.apply(lambda column: column.max(), **e),
        lambda **e: FRAME[["a", "b"]].apply(lambda column: column * 2, raw=True, **e),
        lambda **e: FRAME[["a", "b"]].apply(lambda row: row * 2, axis=1, raw=True, **e),
        lambda **e: FRAME[["a", "b"]].apply(np.sqrt, axis=1, **e),
        lambda **e: FRAME[["a", "b"]].apply("sum", axis=1, **e),
        lambda **e: FRAME.apply(same, axis=1, **e),
        lambda **e: FRAME.apply(lambda row: pd.Series({"d": row.a}), axis=1, **e),
        lambda **e: FRAME.apply(lambda row: {"d": row.a}, axis=1, **e),
        lambda **e: FRAME.apply(lambda row, v: v[row.a - 1], axis=1, args=(np.ones(3),), **e),
        lambda **e: FRAME.apply(lambda row: row["z"], axis=1, **e),
        lambda **e: GAPPY.apply(lambda row: row.a, axis=1, **e),
        lambda **e: FRAME.a[:0].map(doubled, **e),
    ],
)
def test_other_uses(run):
    assert_as_pandas(run)
