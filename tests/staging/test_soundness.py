"""Code on which a shortcut in the tracer would be silently wrong. It may replay, but not differ."""

import abc
import bisect
import dataclasses
import functools
import itertools
import typing
import warnings

import numpy as np
import pytest

from autograph import autograph

X = np.arange(-2, 4)


def loop(function):
    return [function(x) for x in X.tolist()]


def vectorized(function, **options):
    return autograph(function, fallback="allow", **options)(X).tolist()


def agrees(function):
    def test():
        assert vectorized(function) == loop(function)

    return test


@agrees
def test_numpy_writes_into_a_local_array(x):
    v = np.array([np.nan, 2.0])
    np.nan_to_num(v, copy=False)
    np.multiply(v, 2, out=v)
    return v.sum() + x


def test_numpy_writes_into_an_outside_array_once_for_each_element_that_gets_there():
    total = np.zeros(2)

    def accumulate(x):
        if x > 100:
            np.add(total, 1000, total)
        np.add(total, x, out=total)
        return total[0]

    assert vectorized(accumulate) == np.cumsum(X).tolist()


@agrees
def test_a_zipped_generator_sees_the_loops_writes(x):
    for a, b in zip((x * k for k in (1, 2, 3)), (1, 2, 3), strict=True):
        x += a + b
    return x


@agrees
def test_pairwise_keeps_the_previous_item(x):
    items = [x, 1, 2, 3]
    for i, (a, b) in enumerate(itertools.pairwise(items), 1):
        items[i] = a + b
    return items[3]


@agrees
def test_an_alias_of_one_of_many_lists(x):
    rows = [[0] for _ in range(40)]
    chosen = rows[x]
    for row in rows:
        row[0] = 9
    return chosen[0]


@agrees
def test_an_exhausted_iterator_stays_so(x):
    items = [x]
    stream = iter(items)
    first = sum(stream)
    items.append(5)
    return first + sum(stream)


@agrees
def test_a_list_is_empty_while_it_is_sorted(x):
    items = [x, 3, 1]
    items.sort(key=lambda v: v * len(items))
    return items[0] + sorted({5, 4, x + 10}, key=lambda v: 0)[0]


@agrees
def test_where_gives_an_array(x):
    alias = chosen = np.where(x > 0, x, 0)
    chosen += 1
    return alias + isinstance(alias, int | np.integer)


@agrees
def test_a_nested_vectorized_function_takes_items_and_rows(x):
    return doubled(np.float64(x) > 0) + first_doubled([x, 1])


doubled = autograph(lambda y: y + y)
first_doubled = autograph(lambda row: (row * 2)[0], signature="(n)->()")


class Odd(list):
    def __iter__(self):
        return iter((7,))

    def __getitem__(self, i):
        return list.__getitem__(self, i) * 2

    @property
    def __class__(self):
        return float


ODD = Odd([1, 2, 3])


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + len(ODD),
        lambda x: x + next(reversed(ODD)),
        lambda x: bisect.bisect(ODD, x),
        lambda x: x + isinstance(ODD, float),
    ],
)
def test_a_subclass_keeps_its_own_protocols(function):
    assert vectorized(function) == loop(function)


def test_a_cache_shares_its_result():
    state = functools.cache(lambda: {"seen": []})

    def count(x):
        state()["seen"].append(x)
        return len(state()["seen"])

    assert vectorized(count) == [1, 2, 3, 4, 5, 6]


def test_a_cache_keeps_its_old_answers():
    settings = {"factor": 1}
    scaled = functools.cache(lambda k: k * settings["factor"])
    scaled(1)
    settings["factor"] = 2
    assert autograph(lambda k: scaled(k), fallback="error")([1, 3]).tolist() == [1, 6]


def test_each_element_gets_a_new_array_of_its_own():
    function = autograph(lambda x: np.zeros((2, 2)), fallback="allow")
    first = function(X)
    first[0][0, 0] = 5
    assert (first[1][0, 0], function(X)[0][0, 0]) == (0, 0)


def test_a_named_tuples_method_is_not_run_while_tracing():
    calls = []

    class Length(typing.NamedTuple):
        metres: int

        def __str__(self):
            calls.append(self)
            return "long"

    assert vectorized(lambda x: "{}".format(Length(1))) == ["long"] * len(X)  # noqa: UP032
    assert len(calls) == len(X)


@pytest.mark.parametrize("errors", ["raise", "mask"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: np.max(-1 / (np.arange(6.0) - x) ** 2),
        lambda x: np.std([1.0], ddof=1) if x > 100 else x,
        lambda x: np.float32(1) / np.float32(x),
    ],
)
def test_numpy_warns_as_in_a_loop(function, errors):
    def outcome(run):
        with warnings.catch_warnings(record=True, action="always") as caught:
            return run(), [str(warning.message) for warning in caught]

    assert outcome(lambda: vectorized(function, errors=errors)) == outcome(lambda: loop(function))


def test_numpy_reports_underflow_when_asked_to():
    function = autograph(lambda x: np.exp(-1000.0 * abs(x)))
    function(X)
    with np.errstate(under="raise"), pytest.raises(FloatingPointError):
        function(X)


def test_changes_to_classes_are_seen():
    class First:
        factor = 1

        def __call__(self, x):
            return x

    class Second:
        factor = 2

        def __call__(self, x):
            return -x

    class Derived(First):
        pass

    class Abstract(abc.ABC):  # noqa: B024
        pass

    @dataclasses.dataclass
    class Record:
        given: int
        default: int = 1

    def total(x):
        return instance(x) + Derived.factor * 10 + isinstance(x, Abstract) + Record(x).default

    instance, function = First(), autograph(total, fallback="error")
    for change in [
        lambda: None,
        lambda: setattr(instance, "__class__", Second),
        lambda: setattr(Derived, "__bases__", (Second,)),
        lambda: Abstract.register(int),
        lambda: setattr(Record.__init__, "__defaults__", (5,)),
    ]:
        change()
        assert function(X).tolist() == loop(total)


def test_a_constant_with_a_nan_is_costed_like_any_other():
    levels = [1.0, float("nan"), 3.0]

    def level(x):
        return sorted(levels)[x % 3]

    assert repr(autograph(level, fallback="error")(X).tolist()) == repr(loop(level))
