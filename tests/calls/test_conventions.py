"""`otypes`, `excluded` and `signature`."""

import datetime as dt

import numpy as np
import pytest
from calls.support import assert_array

from autograph import autograph, do_not_convert

RAIN = np.random.default_rng(0).integers(0, 9, (2, 4, 5))


def test_otypes_pin_the_dtypes():
    def split(x):
        return x // 2, x / 2

    for otypes in "bf", [np.int8, "float32"]:
        whole, half = autograph(split, otypes=otypes)([3.0, 4.0])
        assert_array(whole, [1, 2], "i1")
        assert_array(half, [1.5, 2], "f4")
    assert [a.dtype for a in autograph(split, otypes="bf")([])] == ["i1", "f4"]


def test_one_object_otype_keeps_each_result_whole():
    assert autograph(lambda n: (n, 0.5), otypes=[object])([1, 2]).tolist() == [(1, 0.5), (2, 0.5)]


def test_a_string_otype_never_truncates():
    assert autograph(lambda n: "long" if n else "s", otypes=[str])([0, 1]).tolist() == ["s", "long"]


@pytest.mark.parametrize(
    ("value", "otype"),
    [(1.5, int), (np.nan, int), (300, "u1"), (-1, "u8"), (2, bool), (1j, float), (1e99, "f4")]
    + [("abc", "U2"), (None, int), (2.0**63, int), (10**50, "f4"), (1.5, "m8[s]")]
    + [(b"abc", "S2"), (b"a\0", "S"), (123, "S2"), (b"abc", "V2"), ("2020-01-01T05", "M8[D]")]
    + [(dt.date.max, "M8[ns]"), (dt.datetime(2020, 1, 1, 5), "M8[D]"), (dt.timedelta.max, "m8[us]")]
    + [(dt.timedelta(seconds=1.5), "m8[s]"), (dt.datetime(2020, 1, 1, tzinfo=dt.UTC), "M8[s]")],
)
def test_a_lossy_cast_raises(value, otype):
    with pytest.raises(ValueError, match="otypes asks for"):
        autograph(lambda x: x, otypes=[otype], fallback="allow")([value])


@pytest.mark.parametrize(
    ("value", "otype"),
    [(b"ab", "S2"), (b"abc", "S"), (dt.date.max, "M8[D]"), (dt.timedelta(seconds=2), "m8[s]")],
)
def test_a_cast_that_loses_nothing(value, otype):
    assert autograph(lambda x: x, otypes=[otype])([value]).tolist() == [value]


@pytest.mark.parametrize(("function", "otypes"), [(lambda x: x, "dd"), (lambda x: (x, x), "d")])
def test_otypes_must_match_the_number_of_results(function, otypes):
    with pytest.raises(ValueError, match="otypes"):
        autograph(function, otypes=otypes)([1])


@pytest.mark.parametrize("excluded", [{"p"}, [0]])
def test_excluded_arguments_are_passed_whole(excluded):
    @autograph(excluded=excluded)
    def polynomial(p, x):
        total = 0
        for coefficient in p:
            total = total * x + coefficient
        return total

    assert polynomial([1, 2, 3], [0, 1]).tolist() == [3, 6]
    assert polynomial(x=[0, 1], p=np.array([1, 2, 3])).tolist() == [3, 6]


@pytest.mark.parametrize(
    "options", [{"otypes": float}, {"otypes": "?z"}, {"excluded": "p"}, {"signature": "(n)"}]
)
def test_malformed_conventions_raise_at_once(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        autograph(**options)


def bucket(rain, capacity):
    level = 0.0
    for today in rain:
        level = min(level + today, capacity) * 0.5
    return level


def levels(rain, capacity):
    found = [0.0]
    for today in rain:
        found.append(min(found[-1] + float(today), capacity))
    return np.array(found[1:]), found[-1]


@pytest.mark.parametrize(
    ("function", "signature"),
    [
        (bucket, "(n),()->()"),
        (levels, "(n), () -> (n), ()"),
        (lambda row, k: row[int(k) % len(row)], "(n),()->()"),
        (lambda row, k: np.sum(row) + np.min(row) * np.max(row) - np.mean(row), "(n),()->()"),
        (lambda row, k: np.dot(row, row) * k, "(n),()->()"),
        (lambda row, k: np.array([k, row[0]]), "(n),()->(m)"),
    ],
)
@pytest.mark.parametrize("replayed", [False, True])
def test_rows_match_np_vectorize(function, signature, replayed, tiling):
    arguments = RAIN.astype("f4"), np.array([3.0, 4.0, 7.0, 11.0])
    expected = np.vectorize(function, signature=signature)(RAIN * 1.0, arguments[1])
    options = {"fallback": "allow"} if replayed else {}
    function = do_not_convert(function) if replayed else function
    np.testing.assert_equal(
        autograph(function, signature=signature, **options)(*arguments), expected
    )


def test_one_row_is_shared_by_all_elements():
    result = autograph(bucket, signature="(n),()->()")([1, 2, 3], [1.0, 9.0])
    assert result.tolist() == [bucket([1, 2, 3], 1.0), bucket([1, 2, 3], 9.0)]


def test_a_row_is_a_read_only_wide_array():
    def look(row):
        return str(row.dtype), row.flags.writeable

    dtype, writeable = autograph(look, signature="(n)->(),()", fallback="allow")(RAIN.astype("u1"))
    assert (dtype == "int64").all() and not writeable.any()


def test_matrices_replay():
    square = autograph(lambda m: m @ m.T, signature="(m,n)->(m,m)", fallback="allow")
    assert (square(RAIN) == RAIN @ RAIN.transpose(0, 2, 1)).all()


def test_no_rows():
    rows, last = autograph(levels, signature="(n),()->(n),()")(np.empty((0, 5)), 1.0)
    assert (rows.shape, last.shape) == ((0, 5), (0,))


@pytest.mark.parametrize(
    ("signature", "arguments", "message"),
    [
        ("(n),(n)->()", (np.ones(2), np.ones(3)), "both length 2 and 3"),
        ("(n),()->()", (1.0, 1.0), "lacks the core dimensions"),
        ("(n),()->()", (np.ones(2),), "is for 2 arguments"),
        ("(n),()->(n)", (np.ones(2), 1.0), "not all rows"),
    ],
)
def test_calls_that_do_not_fit_the_signature(signature, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        autograph(lambda a, b: 1.0, signature=signature)(*arguments)


def test_an_object_otype_keeps_an_int_beside_floats():
    function = autograph(lambda x: 4 if x > 1 else x, otypes=[object])
    assert repr(function(np.array([0.5, 2.0])).tolist()) == "[0.5, 4]"
