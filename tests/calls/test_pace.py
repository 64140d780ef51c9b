"""The loop is taken where it wins. The clock is scripted, so that nothing here is timed."""

import collections
import io
import logging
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


def test_small_calls_on_a_huge_table_give_way(slow_programs):
    grid = np.ones(3_000_000)
    height = autograph(lambda n: math.exp(grid[n]), fallback="allow")
    assert [height.explain(X[:2000]).looped for _ in range(3)][-1] == 2000


def test_time_on_guards_is_no_sign_of_a_costly_element():
    assert pace.Pace().is_in_doubt(1.0, 100, compiled=1e-4)
    assert not pace.Pace().is_in_doubt(1.0, 100, compiled=1.0)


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


@pytest.fixture
def checks(monkeypatch):
    """A list that gains an item whenever guards are checked. The program always wins."""
    made, hold = [], Guards.hold
    monkeypatch.setattr(Guards, "hold", lambda self: made.append(None) or hold(self))
    monkeypatch.setattr(pace.Pace, "is_in_doubt", lambda *arguments, **keywords: False)
    monkeypatch.setattr(pace, "MOST_CHECKING", math.inf)
    return made


def test_replays_that_only_report_need_no_checks(checks):
    table, listed, found, named = [n / 7 for n in range(8000)], [], set(), {}
    text, log = io.StringIO(), logging.Logger("rates")
    log.addHandler(logging.StreamHandler(text))
    log.isEnabledFor(logging.WARNING)

    def rate(n):
        if n % 100 == 0:
            print("odd", n, file=text)
            log.warning("rate %s", table[n])
        if n % 150 == 0:
            listed.append(n)
            found.add(n)
            named[n] = table[n]
        return table[n]

    def outcome(run):
        for target in (listed, found, named):
            target.clear()
        return run(), [*listed], {*found}, {**named}, text.getvalue(), text.seek(0), text.truncate()

    got = outcome(lambda: autograph(rate, fallback="allow")(X[:8000]).tolist())
    assert got == outcome(lambda: [*map(rate, range(8000))])
    assert len(checks) < 5


@pytest.mark.parametrize("field", ["n", "twice"])
def test_rows_that_only_report_need_no_checks(field, checks):
    frame = pytest.importorskip("pandas").DataFrame({"n": X[:8000], "twice": 2 * X[:8000]})
    table, listed = [n / 7 for n in range(8000)], []

    def rate(row):
        if row.n % 100 == 0:
            listed.append(row.n)
            return float(row[field])
        return table[row.n]

    got = autograph(rate, fallback="allow")(frame).tolist()
    assert listed == [*range(0, 8000, 100)]
    assert got == np.where(frame.n % 100, table, frame[field]).tolist()
    assert (len(checks) < 5) == (field == "n")


def _appends_to_the_table(table, n):
    table.append(-1.0)


def _writes_after_printing(table, n):
    print(end="")
    table[n + 1] = -1.0


def _writes_past_an_overflow(table, n):
    print(end="")
    if n**40 % 7:
        table[n + 1] = -1.0


class Meddler:
    def __init__(self, table):
        self.table = table

    def write(self, text=""):
        self.table[-1] -= 1.0
        return ""

    __str__ = write


MEDDLER = Meddler([])


@pytest.mark.parametrize(
    "effect",
    [
        _appends_to_the_table,
        _writes_after_printing,
        _writes_past_an_overflow,
        lambda table, n: print(n, file=MEDDLER),
        lambda table, n: print(MEDDLER, end=""),
    ],
)
def test_a_replay_that_may_change_the_table_is_checked(effect, checks):
    def rate(n):
        if n % 50 == 0:
            effect(table, n)
        return table[n] + table[-1]

    table = MEDDLER.table = [n / 7 for n in range(5000)]
    wanted = [*map(rate, range(4000))]
    table = MEDDLER.table = [n / 7 for n in range(5000)]
    assert autograph(rate, fallback="allow")(X[:4000]).tolist() == wanted


def test_a_function_that_outdates_its_own_traces_stops_tracing(traces):
    counts = collections.Counter()

    def tally(n):
        counts[n % 7] += 1
        return counts[n % 7]

    vectorized = autograph(tally, fallback="allow")
    assert [vectorized(X[:70])[-1] for _ in range(8)] == [*range(10, 90, 10)]
    assert len(traces) <= 12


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


def test_the_cost_of_more_elements_leaves_out_what_is_fixed(monkeypatch):
    sizes = []
    monkeypatch.setattr(pace.Stopwatch, "seconds", lambda self: 100.0 + 3 * sizes[-1])
    assert pace.time_more(sizes.append, 11) == 3.0
