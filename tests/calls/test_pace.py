"""The loop is taken where it wins. The clock is scripted, so that nothing here is timed."""

import math
import warnings

import numpy as np
import pytest
from autograph_runtime.trace.guards import Guards

from autograph import FallbackWarning, autograph
from autograph.calls import pace
from autograph.calls.replay import Replayer

X = np.arange(3 * pace.TRIAL)


@pytest.fixture
def slow_programs(monkeypatch):
    monkeypatch.setattr(pace.Stopwatch, "seconds", lambda self: 1.0)
    monkeypatch.setattr(Replayer, "time_each", lambda *arguments: 1e-9)


def clipped(n):
    return 0 if n >= 0 else n / 2


def test_a_losing_program_gives_way_without_a_warning(slow_programs):
    vectorized = autograph(clipped, fallback="warn")
    with warnings.catch_warnings(action="error"):
        first, second = vectorized(X), vectorized(X)
    assert first.dtype == second.dtype == float and not first.any() and not second.any()
    report = vectorized.explain(X)
    assert (report.looped, report.replayed, report.engine) == (len(X), len(X), None)
    assert "a plain loop is quicker" in str(report)


def test_it_never_does_under_fallback_error(slow_programs):
    vectorized = autograph(clipped, fallback="error")
    assert vectorized(X).sum() == vectorized(X).sum() == 0


def test_the_clock_does_not_choose_between_different_bits(slow_programs):
    grow = autograph(lambda n: math.exp(n / 1e4), fallback="allow")
    assert [grow.explain(X).replayed for _ in range(3)] == [0, 0, 0]
    exact = autograph(grow, strict_math=True)
    assert [exact.explain(X).replayed for _ in range(2)][-1] == len(X)


def test_timing_repeats_no_effect(monkeypatch):
    monkeypatch.setattr(pace.Stopwatch, "seconds", lambda self: 1.0)
    seen = []

    def note(n):
        if n % 3 == 0:
            seen.append(n)
        return n

    autograph(note, fallback="allow")(X)
    assert seen == X[::3].tolist()


def test_replays_are_still_reported_when_the_loop_is_taken(slow_programs):
    def noisy(n):
        if n % 2:
            print(end="")
        return n

    vectorized = autograph(noisy, fallback="warn")
    for _ in range(2):
        with pytest.warns(FallbackWarning, match="print"):
            assert vectorized(X).tolist() == X.tolist()
    report = vectorized.explain(X)
    assert report.replayed == len(X) // 2 and "Other calls are a plain loop" in str(report)


def test_a_hopeless_trace_is_made_once(traces):
    shout = autograph(lambda n: print(end="") if n else print(end=""), fallback="allow")
    for _ in range(3):
        assert shout([0, 1]).tolist() == [None, None]
    assert len(traces) == 1


def test_explain_gives_the_lines_that_call_python():
    def mixed(x):
        return math.factorial(x) % 7 if x < 4 else x

    report = autograph(mixed).explain(np.arange(10))
    (call,) = report.calls
    assert (call.line, call.count) == (mixed.__code__.co_firstlineno + 1, 4)
    assert "factorial is called in Python" in str(report)
    assert (report.engine, report.traces) == ("numpy", 1)


def test_a_large_table_is_not_checked_after_every_replay(monkeypatch):
    monkeypatch.setattr(pace, "MOST_CHECKING", 0.0)
    monkeypatch.setattr(pace.Stopwatch, "seconds", lambda self: 1.0)
    monkeypatch.setattr(Replayer, "time_each", lambda *arguments: 1e-9)
    checks, hold = [], Guards.hold
    monkeypatch.setattr(Guards, "hold", lambda self: checks.append(None) or hold(self))
    table, seen = [n / 7e3 for n in range(5000)], []

    def rate(n):
        if n % 100 == 99:
            seen.append(n)
            table[n + 1] += n > 2000
        return math.exp(table[n])

    got = autograph(rate, fallback="allow")(X[:4000])
    assert got.tolist() == [*map(math.exp, table[:4000])] and seen == [*range(99, 4000, 100)]
    assert len(checks) < 10


@pytest.mark.parametrize("size", [100, 2000, 30_000])
def test_under_one_element_in_a_hundred_is_run_again_to_be_timed(size, monkeypatch):
    monkeypatch.setattr(pace.Stopwatch, "seconds", lambda self: 1.0)
    timed = []
    monkeypatch.setattr(Replayer, "time_each", lambda _, at, __: timed.extend(at) or 1e-9)
    vectorized = autograph(clipped, fallback="allow")
    for calls in range(1, 20):
        report = vectorized.explain(X[:size])
        assert len(timed) < calls * size / 100
    assert report.looped == size
