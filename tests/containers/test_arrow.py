import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from containers.functions import fare, inverse, ratio, same, size, split

from autograph import autograph

pa = pytest.importorskip("pyarrow")


@pytest.mark.parametrize(
    "value, kind",
    [
        (True, pa.bool_()),
        (2**62, pa.int64()),
        (0.1, pa.float64()),
        ("é", pa.string()),
        (b"a\0", pa.binary()),
        (dt.date(1, 1, 1), pa.date32()),
        (dt.time(1, 2, 3, 4), pa.time64("us")),
        (dt.timedelta(-1, 5), pa.duration("us")),
        (dt.datetime(2024, 10, 27, tzinfo=ZoneInfo("CET")), pa.timestamp("us", "CET")),
        (Decimal("1.50"), pa.decimal128(3, 2)),
    ],
)
def test_values_and_nulls_come_back_in_their_type(value, kind):
    array = pa.array([value, value, None, value], kind)[1:]
    assert same(array) == array
    assert autograph(same, missing="pass")(array) == array
    assert same(pa.chunked_array([array[:1], array[1:]])) == array
    assert len(same(array[:0])) == 0


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()], ids=str)
@pytest.mark.parametrize("distinct", [1, 3, 4, 40])
def test_strings(kind, distinct):
    words = [None, *["é" * (n % distinct) for n in range(150)], None]
    length = autograph(lambda s: -1 if s is None else len(s), missing="pass")
    for some in words, [*words, "a late one"], [None] * 200 + ["x"]:
        got = length(pa.array(["cut", *some], kind)[1:])
        assert got.to_pylist() == [*map(length.__wrapped__, some)]


@pytest.mark.parametrize("late", ["a", "a\0\0", "eight...!", "x" * 500])
def test_short_strings_are_told_apart_by_every_byte(late):
    words = ["", "a", "a\0", "\0a", None, "eight...", "eight..!"] * 3000 + [late] * 2000
    assert autograph(lambda s: s, fallback="error")(pa.array(words)).to_pylist() == words


def test_encoded_arrays():
    zones = pa.array(["city", None, "farm"]).dictionary_encode()
    assert fare(zones, pa.array([1, 2, 3], pa.uint8())).to_pylist() == [2, None, 3]


def test_several_results_are_a_struct():
    assert split(pa.array([1.5, None])).to_pylist() == [{"whole": 1, "rest": 0.5}, None]
    boxes = autograph(lambda n: {"full": n // 12} if n > 11 else None)(pa.array([30, 5]))
    assert boxes == pa.array([{"full": 2}, None])


def test_masked_errors_are_null():
    assert inverse(pa.array([2, 0])).to_pylist() == [0.5, None]


def test_beside_another_array_it_is_a_plain_value():
    pick = autograph(lambda at, table: table[at].as_py(), fallback="allow")
    assert pick(np.array([1, 0]), pa.array([5, 6, 7])).tolist() == [6, 5]


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="differ in length"):
        ratio(pa.array([1, 2]), pa.array([1, 2, 3]))


def test_a_function_of_duckdb():
    duckdb = pytest.importorskip("duckdb")

    @autograph(missing="pass")
    def due(day, days):
        return day + dt.timedelta(30 if days is None else days)

    with duckdb.connect() as db:
        db.create_function("sized", size, ["BIGINT"], "VARCHAR", type="arrow")
        db.create_function("fare", fare, ["VARCHAR", "BIGINT"], "BIGINT", type="arrow")
        db.create_function(
            "due", due, ["DATE", "BIGINT"], "DATE", type="arrow", null_handling="special"
        )
        query = """select sized(nullif(i, 3)), fare('city', i), due(date '2024-01-31', nullif(i, 1))
                   from range(5000) t(i) order by i"""
        got = db.sql(query).fetchall()
    day = dt.date(2024, 1, 31)
    assert got == [
        (None if i == 3 else size(i), 2 * i, due(day, None if i == 1 else i)) for i in range(5000)
    ]
