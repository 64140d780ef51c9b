"""Dtypes and containers of results, whether elements are computed, replayed, or some of each."""

import dataclasses
import enum
from typing import NamedTuple

import numpy as np
import pytest
from calls.support import assert_array

from autograph import autograph, do_not_convert

STRING = np.dtypes.StringDType()
N = np.arange(8)


class Point(NamedTuple):
    x: float
    y: float


@dataclasses.dataclass(frozen=True, slots=True)
class Box:
    width: int
    label: str = "box"


class Colour(enum.IntEnum):
    RED = 1


@do_not_convert
def opaque():
    pass


@pytest.fixture(params=[0, 3, 1], ids=["computed", "mixed", "replayed"])
def run(request, tiling):
    """Vectorize a function over N so that none, some or all of the elements replay."""
    every = request.param

    def run(function):
        def outer(n):
            if every and n % every == 0:
                opaque()
            return function(n)

        return autograph(outer, fallback="allow" if every else "error")(N)

    return run


@pytest.mark.parametrize(
    ("function", "dtype"),
    [
        (lambda n: n > 2, bool),
        (lambda n: 7, int),
        (lambda n: n > 2 if n < 5 else n, int),
        (lambda n: 0 if n < 5 else n / 2, float),
        (lambda n: n * 2**40 if n % 2 else -0.0, float),
        (lambda n: 2**60 if n % 2 else 0.5, float),
        (lambda n: True if n < 2 else n if n < 5 else 0.5, float),
        (lambda n: n**2, int),
        (lambda n: 2 ** (n - 1), float),
        (lambda n: (n + 0.0) ** 1.0, float),
        (lambda n: 1 if n < 7 else complex(n, 1), complex),
        (lambda n: np.float64(n), float),
        (lambda n: "low" if n < 3 else f"{n}", STRING),
        (lambda n: None if n == 6 else n if n % 2 else n / 2, object),
        (lambda n: 2**60 + n if n % 2 else 0.5, object),
        (lambda n: Colour.RED if n == 7 else n > 2, object),
        (lambda n: "many" if n > 4 else n, object),
    ],
)
def test_the_dtype_holds_every_value(run, function, dtype):
    assert_array(run(function), [function(n) for n in N.tolist()], dtype)


def test_a_branch_that_nobody_takes_makes_no_object_array(run):
    assert_array(run(lambda n: None if n > 99 else n), N, int)


def test_float_power_is_complex_only_when_such_a_value_occurs():
    root = autograph(lambda x: x**0.5)
    assert root([4.0]).dtype == float
    assert root([4.0, -4.0]).dtype == complex


def test_huge_ints_and_surrogates_are_objects(tiling):
    power = autograph(lambda n: 10 ** (3 * n), fallback="allow")
    assert_array(power(N), [10 ** (3 * n) for n in range(8)], object)
    assert_array(autograph(lambda n: "\ud800" if n else "a")([0, 1]), ["a", "\ud800"], object)


def test_numpy_scalars_from_a_replay_are_numbers():
    narrow = autograph(
        do_not_convert(lambda n: np.float32(n) if n else np.int8(3)), fallback="allow"
    )
    assert_array(narrow([0, 1]), [3.0, 1.0], float)


def test_tuples_and_lists_come_back_as_tuples(run):
    a, (b, c), d = result = run(lambda n: (n, [n / 2, "x"] if n % 2 else (0, "y"), n))
    assert type(result) is type(result[1]) is tuple
    assert_array(a, N, int)
    assert_array(b, [0, 0.5, 0, 1.5, 0, 2.5, 0, 3.5], float)
    assert_array(c, list("yxyxyxyx"), STRING)
    assert_array(d, N, int)
    assert not np.shares_memory(a, d)


def test_named_containers_come_back_as_themselves(run):
    result = run(lambda n: {"at": Point(n, -n), "box": Box(n)})
    assert list(result) == ["at", "box"]
    assert type(result["at"]) is Point and type(result["box"]) is Box
    assert_array(result["at"].y, -N, int)
    assert_array(result["box"].width, N, int)
    assert_array(result["box"].label, ["box"] * 8, STRING)


def test_dicts_agree_whatever_the_order_of_their_keys(run):
    result = run(lambda n: {"a": n, "b": 0} if n % 2 else {"b": 0, "a": n})
    assert_array(result["a"], N, int)


@pytest.mark.parametrize(
    "function",
    [
        lambda n: (n, 0 if n % 2 else 0.5) if n < 6 else None,
        lambda n: [n, n] if n < 4 else [n],
        lambda n: Point(n, n) if n % 2 else (n, n),
        lambda n: {"a": n} if n % 2 else {"b": Box(n)},
        lambda n: () if n % 2 else n,
    ],
)
def test_elements_that_disagree_in_structure_make_one_object_array(run, function):
    result = run(function)
    assert result.dtype == object and result.shape == N.shape
    assert repr(result.tolist()) == repr([function(n) for n in N.tolist()])


def test_replayed_lists_of_many_lengths():
    ranges = autograph(do_not_convert(lambda n: list(range(n))), fallback="allow")
    assert ranges(N).tolist() == [list(range(n)) for n in range(8)]


def test_empty_input_gives_empty_results_without_a_call():
    def pair(x):
        return Point(x > 0, 0 if x < 0 else x)

    x, y = autograph(pair)(np.empty((0, 3)))
    assert (x.shape, x.dtype, y.dtype) == ((0, 3), bool, float)
    calls = []
    assert autograph(calls.append)([]).shape == (0,)
    assert not calls


class Holder:
    def __init__(self, first, second):
        self.first, self.second = first, second


def test_an_outside_container_in_an_object_is_itself():
    shared = [1, {"a": 2}]
    assert autograph(lambda n: Holder(shared, n))(N)[3].first is shared
    assert autograph(lambda n: shared if n else None)(N)[3] is shared
    assert autograph(lambda n: shared, otypes=[object])(N)[3] is shared


def test_aliases_within_an_object_are_kept():
    rows = [[1], [2], [3]]

    def twice(n):
        items = [n]
        return Holder(items, items)

    made = autograph(twice, fallback="allow")(N)[3]
    assert made.first is made.second
    assert autograph(lambda n: Holder(rows[n % 3], n), fallback="allow")(N)[4].first is rows[1]
    assert autograph(lambda n: Holder([n], [n]))(N)[3].first == [3]


@pytest.mark.parametrize("usual", [0.5, -7])
@pytest.mark.parametrize("odd", [3, 2.5, True, 2**31, 2**70, np.float64(1), b"four", "", None, len])
def test_one_odd_result_among_many_replayed_numbers(usual, odd):
    def pick(n):
        print(end="")
        return odd if n == 101 else usual

    got = autograph(pick, fallback="allow")(np.arange(1000))
    assert got.tolist() == [*[usual] * 101, odd, *[usual] * 898]


@pytest.mark.parametrize("errors", ["raise", "mask"])
def test_lists_of_one_length_come_back_as_columns(errors):
    def pieces(text):
        return text.split("-"), [len(part) // len(text.strip("-")) for part in text.split("-")]

    texts = [f"é{n}-{'long ' * (n % 9)}" for n in range(3000)]
    if errors == "mask":
        texts[::7] = ["-"] * len(texts[::7])
    (heads, tails), (firsts, _) = autograph(pieces, errors=errors)(np.array(texts, STRING))
    assert heads.dtype == tails.dtype == STRING and firsts.dtype == np.int64
    rows = zip(heads.tolist(), tails.tolist(), firsts.tolist(), strict=True)
    wanted = [(None,) * 3 if t == "-" else (*pieces(t)[0], pieces(t)[1][0]) for t in texts]
    assert [*rows] == wanted


@pytest.mark.parametrize("first_odd", [0, 500])
def test_dicts_of_many_shapes_stay_whole(first_odd):
    def named(n):
        print(end="")
        return {f"key{n % 9 if n >= first_odd else 0}": n}

    got = autograph(named, fallback="allow")(np.arange(1000))
    assert got.tolist() == [*map(named, range(1000))]
