"""What a trace may take for a constant, and what it may work out in advance."""

import datetime as dt
import gc
import math
import re
import sys
import threading
import tracemalloc
import warnings
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.trace import mapped

from autograph import FallbackError, autograph

X = np.arange(-2, 4)


def loop(function):
    return [function(x) for x in X.tolist()]


def assert_fresh_after(function, change, fallback="allow"):
    vectorized = autograph(function, fallback=fallback)
    before = vectorized(X).tolist()
    change()
    assert vectorized(X).tolist() == loop(function) != before


def test_a_record_is_a_view_of_its_array():
    table = np.array([(1.0,)], [("rate", "f8")])
    row = table[0]
    assert_fresh_after(lambda x: x * row["rate"], lambda: table["rate"].fill(7.0), "error")


def test_a_match_is_a_view_of_its_buffer():
    buffer = bytearray(b"12")
    match = re.match(b"..", buffer)
    assert_fresh_after(lambda x: x + int(match.group()), buffer.reverse)


@pytest.mark.parametrize("use", [lambda cls: cls["k"], lambda cls: max(1, 2, key=cls)])
def test_a_class_is_not_handed_to_code_that_may_call_it(use):
    class Registry:
        sign = 1

        def __new__(cls, number):
            return cls.sign * number

        def __class_getitem__(cls, key):
            return cls.sign

    assert_fresh_after(lambda x: x * use(Registry), lambda: setattr(Registry, "sign", -1))


def test_a_time_zone_of_the_users_is_asked_each_time():
    class Zone(dt.tzinfo):
        hours = 1

        def utcoffset(self, when):
            return dt.timedelta(hours=self.hours)

    start, epoch = dt.datetime(2020, 1, 1, tzinfo=Zone()), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)
    assert_fresh_after(lambda x: x + (start - epoch).seconds, lambda: setattr(Zone, "hours", 5))


def test_a_standard_time_zone_is_a_constant():
    start = dt.datetime(2020, 7, 1, tzinfo=ZoneInfo("Europe/London"))
    assert autograph(lambda x: x + start.utcoffset().seconds, fallback="error")(X)[2] == 3600


def test_print_options_are_guarded():
    third = np.array([1 / 3])
    with np.printoptions():
        assert_fresh_after(lambda x: x + len(str(third)), lambda: np.set_printoptions(precision=2))


@pytest.mark.parametrize(
    "clock",
    [
        lambda: np.datetime64("now"),
        lambda: np.array(["Today"], dtype="M8[D]")[0],
        lambda: np.array(["now"]).astype("M8[s]")[0],
    ],
)
def test_numpys_clock_is_no_constant(clock):
    with pytest.raises(FallbackError):
        autograph(lambda x: x + int(clock().astype("int64")), fallback="error")(X)


COSTLY = [
    lambda x: 7**10**8,
    lambda x: 1 << 10**11,
    lambda x: len("ab" * 10**9),
    lambda x: math.factorial(10**7),
    lambda x: np.ones((10**4, 10**4)).sum(),
    lambda x: np.arange(0, 1, 1e-8).sum(),
    lambda x: (np.ones((10**4, 1)) + np.ones(10**4)).sum(),
    lambda x: len("".zfill(10**9)),
    lambda x: len(format(1, "1000000000d")),
    lambda x: len("%*d" % (10**9, 1)),  # noqa: UP031
    lambda x: round(1, -(10**8)),
    lambda x: float(Fraction("1e100000000")),
    lambda x: 0.5 in range(10**12),
    lambda x: re.match("(a*)*b", "a" * 60) is None,
    lambda x: len(format(x, "1000000000d")),
]


@pytest.mark.parametrize("costly", COSTLY)
def test_a_branch_that_no_element_takes_does_no_work(costly):
    function = autograph(lambda x: costly(x) if x > 100 else x, fallback="error")
    function(X)
    tracemalloc.start()
    try:
        assert function(X * 1.0).tolist() == X.tolist()
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_costly_call_is_made_once_an_element_needs_it():
    def function(x):
        return np.ones(100_000).sum() + 3**50_000 % 7 if x > 1 else 0.5

    assert autograph(function, fallback="error")(X).tolist() == loop(function)


def test_nothing_costly_is_done_for_elements_after_a_failure():
    def function(x):
        assert x > -2
        return 7**10**8 % 10

    with pytest.raises(AssertionError):
        autograph(function)(X)


def test_another_thread_sees_no_switch_while_tracing(monkeypatch):
    seen = []

    def look():
        try:
            warnings.warn("shown or not, but no error", stacklevel=1)
        finally:
            seen.append((sys.getrecursionlimit(), gc.isenabled(), sys.exception(), depth()))

    def depth(reached=0):
        try:
            return depth(reached + 1)
        except RecursionError:
            return reached

    def from_another_thread():
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()

    run = mapped._run
    monkeypatch.setattr(mapped, "_run", lambda call: run(lambda: from_another_thread() or call()))
    with warnings.catch_warnings(action="ignore"):
        from_another_thread()
        autograph(lambda x: x + np.linspace(0, 1, 5).sum())(X)
    assert len(seen) > 1 and set(seen) == {seen[0]}


def test_room_for_recursion_is_taken_back():
    def descend(levels):
        return levels and descend(levels - 1)

    assert deep_recursion(deep_recursion(descend))(10_000) == 0
    with pytest.raises(RecursionError):
        descend(10_000)
