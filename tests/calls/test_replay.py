"""Exceptions, effects and staleness: the call behaves like a loop."""

import json
import math
import random
import threading
import traceback
import types
import warnings

import numpy as np
import pytest
from autograph_runtime.engines.numpy import NumpyProgram
from autograph_runtime.execute import task, tile
from calls.support import assert_array, note_of

from autograph import Assert, AutographError, FallbackError, FallbackWarning, autograph

LIMIT = 10


def test_the_first_element_raises_its_own_exception(tiling):
    @autograph
    def risky(x, scale):
        return math.sqrt(x) + scale / x

    with pytest.raises(ZeroDivisionError) as raised:
        risky(np.array([[1.0, 2, 3, 4], [5, 0, -1, 0]]), scale=2)
    assert note_of(raised) == "at element (1, 1): x=0.0, scale=2"
    frames = traceback.extract_tb(raised.tb)
    assert [frame.filename for frame in frames] == [__file__] * 2
    assert frames[-1].line == "return math.sqrt(x) + scale / x"


def test_a_warm_small_call_raises_too():
    inverse = autograph(lambda x: 1 / x)
    inverse([1])
    with pytest.raises(ZeroDivisionError):
        inverse([0])


def test_stop_iteration_is_an_exception_like_any_other():
    @autograph
    def stop(n):
        if n == 1:
            raise StopIteration(n)
        return n

    with pytest.raises(StopIteration):
        stop([0, 1, 2])


def test_wrong_arguments_raise_pythons_own_error():
    with pytest.raises(TypeError, match="missing 1 required positional argument: 'b'"):
        autograph(lambda a, b: a)([1])


def test_a_failed_assert_shows_each_name():
    def check(total):
        margin = 2
        assert abs(total) + margin < LIMIT, "too much"

    with pytest.raises(AssertionError, match="too much") as raised:
        autograph(lambda x: check(x * 3))([1, 3])
    assert note_of(raised).splitlines() == [
        "at element 1: x=3",
        "failed: assert abs(total) + margin < LIMIT",
        "  total = 9",
        "  margin = 2",
        "  LIMIT = 10",
    ]


def test_a_failed_assert_operation_shows_each_name():
    @autograph
    def checked(x):
        Assert(x > 0)
        return x

    with pytest.raises(AssertionError) as raised:
        checked([1, -1])
    assert note_of(raised).endswith("failed: assert x > 0\n  x = -1")


@pytest.mark.parametrize(("size", "threads"), [(None, 1), (2, 2), (4, 3)])
def test_an_exception_does_not_wait_for_a_later_endless_element(tiles, size, threads):
    @autograph(threads=threads)
    def spin(x):
        while x > 100:
            x += 1.0
        return 1 / x

    tiles(size)
    with pytest.raises(ZeroDivisionError) as raised:
        spin([1.0, 2.0, 0.0] + [200.0] * 9)
    assert "element 2" in note_of(raised)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_replay_can_end_a_later_elements_endless_loop(tiles, threads):
    state = types.SimpleNamespace(step=0.0)
    seen = []

    @autograph(threads=threads, fallback="allow")
    def climb(x):
        if x == 20:
            seen.append(np.geterr()["over"])
            state.step = 1.0
        while x < 10:
            x += state.step
        return x

    tiles(4)
    with np.errstate(over="raise"):
        assert climb([11.0, 20.0, 12.0] + [0.0] * 6).tolist() == [11, 20, 12] + [10] * 6
    assert seen == ["raise"]


def test_effects_happen_once_in_order_on_the_calling_thread(tiling):
    log = []

    @autograph(fallback="allow")
    def note(n):
        if n % 3:
            log.append((n, threading.get_ident()))
        return n

    grid = np.arange(60).reshape(6, 10).T
    assert_array(note(grid), grid, int)
    assert log == [(n, threading.get_ident()) for n in grid.ravel() if n % 3]


def test_no_effect_happens_after_the_first_exception(tiling, capsys):
    @autograph(fallback="allow")
    def show(n):
        print(n, end=" ")
        return 1 / (n - 4)

    with pytest.raises(ZeroDivisionError):
        show(np.arange(20))
    assert capsys.readouterr().out == "0 1 2 3 4 "


def test_seeded_random_numbers_are_the_loops(tiling):
    jitter = autograph(lambda x: x + random.random() if x % 2 else x, fallback="allow")
    random.seed(1)
    expected = [jitter(x) for x in range(20)]
    random.seed(1)
    assert jitter(np.arange(20)).tolist() == expected


def test_changes_are_seen_by_the_next_call(monkeypatch):
    settings, table, offset = types.SimpleNamespace(scale=1), [1, 2], 0
    shifted = autograph(lambda i: table[i] * settings.scale + offset + LIMIT)
    for step in range(1, 6):
        assert shifted([0, 1]).tolist() == [shifted(0), shifted(1)]
        settings.scale, table[0], offset = step, -step, step / 2
        monkeypatch.setitem(globals(), "LIMIT", step)


@pytest.mark.parametrize("every", [2, 7, 25])
def test_later_elements_see_what_a_replay_changed(tiling, traces, every):
    state = types.SimpleNamespace(count=0)

    @autograph(fallback="allow")
    def running(n):
        if n % every == 1:
            state.count += 1
        return n + state.count

    for _ in range(2):
        state.count = 0
        expected = [running(n) for n in range(60)]
        state.count = 0
        assert running(np.arange(60)).tolist() == expected
    assert len(traces) <= 10


def test_a_change_that_a_later_replay_undoes_is_still_seen(tiling):
    state = types.SimpleNamespace(on=False)

    @autograph(fallback="allow")
    def between(n):
        if n in (1, 4):
            state.on = not state.on
        return state.on

    assert between(np.arange(6)).tolist() == [False, True, True, True, False, False]


@pytest.mark.parametrize("seed", range(40))
def test_any_schedule_gives_the_loops_results_and_effects(seed, tiles, monkeypatch):
    """Every turn of a loop polls, so early bails are probed for whenever they can be."""
    monkeypatch.setattr(tile, "POLL_INTERVAL", 0)
    monkeypatch.setattr(task, "PATIENCE", 0)
    rng = np.random.default_rng(seed)
    state, log = types.SimpleNamespace(bonus=0), []

    def wander(turns, role):
        if role == 1:
            log.append(turns)
        elif role == 2:
            state.bonus += 1
        total = state.bonus
        while turns > 0:
            total, turns = total + turns, turns - 1
        return total if role < 40 else total / (role - 99), role == 1

    def outcome(run):
        state.bonus, log[:] = 0, []
        try:
            return run(), log[:], state.bonus
        except ZeroDivisionError:
            return None, log[:], state.bonus

    turns, roles = rng.integers(0, 60, 150), rng.integers(0, 99, 150)
    turns = np.sort(turns) if seed % 2 else turns
    roles[rng.random(150) < 0.2] = 1
    roles[rng.integers(150)] = 99 if seed % 5 == 0 else 0
    tiles(int(rng.integers(1, 80)))
    fast = autograph(wander, threads=int(rng.integers(1, 5)), fallback="allow")
    expected = outcome(lambda: list(map(wander, turns.tolist(), roles.tolist())))
    assert outcome(lambda: list(zip(*fast(turns, roles), strict=True))) == expected


def noisy(n, limit):
    if n < limit:
        print(end="")
    return n


def test_one_warning_names_the_line_and_the_reason():
    with pytest.warns(
        FallbackWarning, match=r'(?s)101 of 1,000.*test_replay.py:\d+: .*end=""'
    ) as w:
        autograph(noisy, fallback="warn")(np.arange(1000), 101)
    assert [warning.filename for warning in w] == [__file__]


@pytest.mark.parametrize(
    ("size", "limit", "fallback"), [(1000, 100, "warn"), (999, 999, "warn"), (1000, 1000, "allow")]
)
def test_no_warning(size, limit, fallback):
    with warnings.catch_warnings(action="error"):
        autograph(noisy, fallback=fallback)(np.arange(size), limit)


def test_fallback_error_names_the_line_and_the_element():
    with pytest.raises(FallbackError, match=r"test_replay.py:\d+") as raised:
        autograph(noisy, fallback="error")([5, 1], 2)
    assert isinstance(raised.value, AutographError)
    assert note_of(raised) == "at element 1: n=1, limit=2"


def test_explain_counts_each_cause(tiling):
    @autograph
    def mixed(n):
        if n < 3:
            print(end="")
        return n << 255 if n > 97 else n

    report = mixed.explain(np.arange(100))
    assert (report.elements, report.replayed) == (100, 5)
    first = mixed.__wrapped__.__code__.co_firstlineno
    found = [(cause.file, cause.line - first, cause.count) for cause in report.causes]
    assert found == [(__file__, 3, 3), (__file__, 4, 2)]
    assert 'print(end="")' in str(report) and "256 bits" in repr(report)
    assert str(mixed.explain([50])).splitlines() == [
        "mixed: 1 element, none replayed",
        "  ran on the numpy engine, after 2 traces",
    ]


def test_a_function_without_source_replays_and_says_why():
    double = autograph(eval("lambda x: 2 * x"), fallback="allow")
    assert_array(double([1, 2]), [2, 4], int)
    assert "source" in str(double.explain([1, 2]))


def test_a_fault_in_an_engine_costs_only_speed(monkeypatch, tiling):
    monkeypatch.setattr(NumpyProgram, "run", lambda *arguments: [][0])
    double = autograph(lambda x: 2 * x, fallback="allow")
    assert_array(double(np.arange(9)), 2 * np.arange(9), int)
    assert "internal fault" in str(double.explain([1]))


def test_masking_needs_no_replay(tiling):
    @autograph(errors="mask")
    def checked(x):
        assert x != 4
        if x == 5:
            raise KeyError(x)
        return 1 / x, math.sqrt(x)

    values = np.array([1.0, 0, -1, 4, 5, 16])
    inverse, root = checked(values)
    assert inverse.tolist() == [1, None, None, None, None, 1 / 16]
    assert root.tolist() == [1, None, None, None, None, 4]
    report = checked.explain(values)
    assert (report.replayed, report.masked) == (0, 4)


def test_replayed_elements_are_masked_too(tiling):
    @autograph(errors="mask", fallback="allow")
    def parse(text):
        print(end="")
        return int(text)

    assert parse(["1", "x", "3", "y"]).tolist() == [1, None, 3, None]
    assert parse(["x"]).tolist() == [None]


def test_a_typo_still_raises_under_mask():
    with pytest.raises(AttributeError):
        autograph(lambda x: 1 / x if x < 1 else math.sqr(x), errors="mask")([0, 1])


def test_progress_counts_every_element(capsys, tiling):
    pytest.importorskip("tqdm")
    autograph(noisy, progress=True, fallback="allow")(np.arange(50), 5)
    assert "50/50" in capsys.readouterr().err


def test_a_cause_in_a_library_names_the_line_that_led_there():
    def describe(n):
        if n == 1:
            return len(json.dumps([n]))
        if n < 4:
            return len(json.dumps((n,)))
        return n

    report = autograph(describe).explain(np.arange(1, 14))
    first = describe.__code__.co_firstlineno
    found = [(cause.count, cause.caller.line - first) for cause in report.causes]
    assert found == [(2, 4), (1, 2)] and "json" in report.causes[0].file
    assert "called from" in str(report) and "return len(json.dumps([n]))" in str(report)
    assert autograph(json.dumps).explain(np.arange(3.0)).causes[0].caller is None
