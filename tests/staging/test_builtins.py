"""The corners of Python's own types and functions, where an overload could part from them."""

import bisect
import collections
import dataclasses
import functools
import math
import sys

import numpy as np
import pytest
from staging.compare import FLOATS, INTS, alike, assert_matches_python, matches_python

import autograph as ag
from autograph import autograph


def since(minor):
    return pytest.mark.skipif(sys.version_info < (3, minor), reason=f"needs Python 3.{minor}")


@pytest.mark.parametrize(
    ("got", "wanted"), [(0.0, -0.0), (True, 1), (1, 1.0), (0j, complex(0, -0.0)), (1.0, math.nan)]
)
def test_the_comparison_is_bit_for_bit(got, wanted):
    assert alike(wanted, wanted) and not alike(got, wanted)


VELOCITY = np.array([1.0, 2.0])


class Tally:
    def __radd__(self, other):
        return len(other) if len(other) > 1 else NotImplemented

    def __rmul__(self, other):
        return -len(other)

    def __iter__(self):
        yield 7


@matches_python(FLOATS)
def test_reflected_methods_come_before_a_list_changes_itself(x):
    counted, extended, repeated, doubled = [x, x], [x], [x], [x]
    counted += Tally()
    extended += Tally()
    repeated *= Tally()
    doubled *= np.int64(2)
    return counted, extended, repeated, doubled


def test_a_list_plus_equals_an_array_adds():
    def move(x):
        position = start = [x, 0.0]
        position += VELOCITY
        return position[0] + len(start)

    assert_matches_python(move, FLOATS, fallback="allow")


class Disguised(list):
    def __iter__(self):
        return iter([7, 8])


DISGUISED = Disguised([1, 2, 3])


@matches_python(INTS)
def test_in_reads_a_list_subclass_itself(k):
    return k in DISGUISED


def test_in_compares_where_hashes_differ():
    tenth = np.float32(0.1)
    assert_matches_python(lambda k: (tenth in (0.1, 0.2), k in (tenth, 2)), INTS)


@pytest.mark.parametrize(
    "function",
    [
        lambda k: tuple.index([1, k], k),
        lambda k: list.count((1, k), k),
        lambda k: dict.get({k}, k),
        lambda k: list.append({}, k),
        lambda k: set.add({}, k),
        lambda k: bisect.bisect({0: 1}, k),
        lambda k: format(Tally(), k),
        lambda k: functools.partial(k) and k,
        lambda k: object.__new__(collections.deque) and k,
        lambda k: Tally[k],
    ],
)
def test_receivers_and_arguments_are_checked(function):
    with pytest.raises(TypeError):
        autograph(function)(INTS)


def test_bisect_takes_minus_one_for_the_length():
    def place(k):
        return bisect.bisect((0, 3, 9), k, 0, -1)

    assert autograph(place, fallback="allow")(INTS).tolist() == [*map(place, INTS.tolist())]


@dataclasses.dataclass
class Stepped:
    total: int
    step: dataclasses.InitVar[int] = 1

    def __post_init__(self, step):
        self.total += step
        self.step = step


@matches_python(INTS)
def test_replace_reads_an_initvar(k):
    return dataclasses.replace(Stepped(k, 10), total=k).total


@dataclasses.dataclass
class Reading:
    value: int
    error: float = math.nan


@matches_python(INTS)
def test_dataclass_equality(k):
    reading = Reading(k)
    return reading == Reading(1), reading == reading, Reading(k, 0.5) == Reading(2, 0.5)


def assert_fresh_after(function, change):
    vectorized = autograph(function, fallback="error")
    before = vectorized(INTS).tolist()
    change()
    assert before != vectorized(INTS).tolist() == [*map(function, INTS.tolist())]


def test_changed_defaults_of_generated_methods():
    Point = collections.namedtuple("Point", "x y", defaults=(1,))
    assert_fresh_after(lambda k: Point(k).y, lambda: setattr(Point.__new__, "__defaults__", (5,)))

    @dataclasses.dataclass
    class Bag:
        size: int = dataclasses.field(default_factory=int)

    assert_fresh_after(lambda k: Bag().size, lambda: setattr(Bag.__init__, "__defaults__", (5,)))


def test_class_getitem_is_traced():
    class Registry:
        table = {"rate": 2}

        def __class_getitem__(cls, key):
            return cls.table[key]

    assert_fresh_after(lambda k: k * Registry["rate"], lambda: Registry.table.update(rate=3))


@pytest.mark.parametrize("start", [0, 0.0, True, 0j, 2**70])
@pytest.mark.parametrize(
    "head", [(), (2**70, -(2**70)), (2**62, 2**62, -(2**63)), (0.5, 2**70, -(2**70)), (1j,)]
)
def test_sum_compensates_where_this_python_does(start, head):
    def total(x):
        return sum([*head, x, 1e16, 1.0, -1e16, 1e16, 1, -1e16], start)

    assert autograph(total, fallback="allow")(FLOATS).tolist() == [*map(total, FLOATS.tolist())]


@since(12)
def test_inverting_a_bool_warns():
    with pytest.warns(DeprecationWarning):
        autograph(lambda k: ~(k > 0), fallback="allow")(INTS)


@since(14)
def test_partial_with_placeholders(engine):
    def digits(a, b, c=0):
        return 100 * a + 10 * b + c

    outside = functools.partial(digits, functools.Placeholder, 7)

    def both(k):
        return outside(k), functools.partial(digits, functools.Placeholder, k)(1, 2)

    assert_matches_python(both, INTS, engine=engine)


@matches_python(INTS)
def test_own_operators_through_the_package(k):
    ag.Assert(k < 12, "too large")
    (doubled,) = ag.while_loop(lambda n: 0 < n < 50, lambda n: (2 * n,), (k,))
    return ag.cond(k > 0, lambda: doubled, lambda: -1)
