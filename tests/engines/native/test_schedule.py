"""Threads that claim the lanes of one tile for themselves."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from autograph_runtime.engines.native import schedule, workload
from autograph_runtime.engines.native.program import NativeProgram
from engines.running import RecordingTile, compiled

from autograph import autograph
from autograph.calls import warm


def formula(n):
    return 1 / (n - 0.5) if n % 3 else round(n / 4, 1)  # a tie is handed on


def uneven(n):
    x = n + 0.5
    while x > 1:
        x = math.sqrt(x) - 0.25
    return round(n / 4, 1) + x


def endless(n):
    while n != 0:
        n -= 2
    return n


@pytest.fixture(autouse=True)
def short_claims(monkeypatch):
    monkeypatch.setattr(workload, "_CLAIM", 0.0)


@pytest.fixture
def schedules(monkeypatch):
    """Those that warm calls make, which take every thread that they are offered."""
    made, new = [], schedule.Schedule.__init__
    monkeypatch.setattr(warm, "_BRIEF", 1e9)
    monkeypatch.setattr(NativeProgram, "useful_threads", lambda self, elements, threads: threads)
    monkeypatch.setattr(schedule.Schedule, "__init__", lambda *a: made.append(a[0]) or new(*a))
    return made


def shared_run(function, size):
    """A function that takes one thread's part, and returns the lanes that it has written."""
    numbers = np.arange(size)
    run = compiled(autograph(function).graph(numbers), "native").self_scheduled(size, 2)

    def part():
        run([numbers], [out := np.full(size, -1.0)], RecordingTile(0, size, {}))
        return (out != -1).nonzero()[0].tolist()

    return part


@pytest.mark.parametrize("function", [formula, uneven])
def test_warm_calls_give_what_python_does(function, width, schedules):
    vectorized = autograph(function, engine="native", threads=3, fallback="error")
    wanted = [function(n) for n in range(9700)]
    vectorized(np.arange(2000))
    for size in (sizes := range(9600, 9700, 7)):  # the last claim may be shorter than a group
        assert vectorized(np.arange(size)).tolist() == wanted[:size]
    assert len(schedules) == len(sizes)


def test_a_result_that_passes_the_caches(schedules):
    vectorized = autograph(lambda x: 3 / x, engine="native", threads=3, fallback="error")
    x = np.arange(1.0, 400_000)
    for start in range(9):
        assert (vectorized(x[start:]) == 3 / x[start:]).all()
    assert len(schedules) == 8


@pytest.mark.parametrize("at", [0, 5000, 9999])
def test_an_element_raises_from_any_claim(at, schedules):
    vectorized, x = autograph(lambda x: 1 / x, engine="native", threads=3), np.ones(10_000)
    vectorized(x)
    x[at] = 0
    with pytest.raises(ZeroDivisionError) as raised:
        vectorized(x)
    assert schedules and f"element {at}" in raised.value.__notes__[0]


def test_an_endless_element_does_not_hold_up_an_earlier_exception(schedules):
    vectorized = autograph(lambda n: 1 / (n - 2) + endless(n), engine="native", threads=3)
    vectorized(numbers := np.full(10_000, 4))
    numbers[[10, 9000]] = 2, 1
    with pytest.raises(ZeroDivisionError):
        vectorized(numbers)
    assert schedules


def test_the_owner_needs_no_helper():
    part = shared_run(uneven, 5000)
    assert part() == [*range(5000)]
    with ThreadPoolExecutor(1) as late:
        assert late.submit(part).result() == []


def test_a_helper_leaves_the_last_lanes_to_the_owner(monkeypatch):
    monkeypatch.setattr(schedule, "_RESERVE", 500)
    part = shared_run(uneven, 5000)
    with ThreadPoolExecutor(1) as early:
        helped = early.submit(part).result()
    assert 4500 <= len(helped) < 5000 and helped + part() == [*range(5000)]


@pytest.mark.parametrize("function", [math.gamma, lambda n: len(str(n).strip("0"))])
def test_call_outs_and_memory_go_in_tiles(function):
    graph = autograph(lambda n: function(n)).graph(np.arange(1, 9))
    assert compiled(graph, "native").self_scheduled(100_000, 2) is None
