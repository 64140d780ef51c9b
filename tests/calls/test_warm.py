"""A brief call like the last one skips the setting up, and gives what that would."""

import threading

import numpy as np
import pytest
from autograph_runtime.execute import sweep

from autograph import autograph
from autograph.calls import warm
from autograph.calls.call import Call

X = np.linspace(1, 9, 5000)


@pytest.fixture(params=["numpy", "auto"])
def engine(request):
    return request.param


@pytest.fixture
def long_ways(monkeypatch):
    """A list that gains an item for each call that is set up in full."""
    made, run = [], Call.run
    monkeypatch.setattr(warm, "_BRIEF", 1e9)
    monkeypatch.setattr(Call, "run", lambda call: made.append(None) or run(call))
    return made


def pair(x, k):
    return k / x, round(x, 1) > k  # a tie is handed on by native code


@pytest.mark.parametrize("step", [None, 1700, 301], ids=["one tile", "three threads", "many tiles"])
def test_thousands_of_elements_go_straight_to_the_program(step, engine, tiles, long_ways):
    tiles(step)
    vectorized = autograph(pair, engine=engine, threads=3)
    vectorized(X[:2000], 2.0)
    for x in (X, np.full((50, 100), 2.25), X[::-2]):
        wanted = zip(*(pair(item, 2.25) for item in x.ravel().tolist()), strict=True)
        got = vectorized(x, 2.25)
        assert [part.shape for part in got] == [x.shape] * 2
        assert [tuple(part.ravel().tolist()) for part in got] == [*wanted]
    assert len(long_ways) == 1


@pytest.mark.parametrize("at", [0, 4999])
def test_an_element_raises_from_any_thread(at, engine, tiles, long_ways):
    tiles(1700)
    vectorized, x = autograph(pair, engine=engine, threads=3), X.copy()
    vectorized(x, 2.0)
    x[at] = 0.0
    with pytest.raises(ZeroDivisionError) as raised:
        vectorized(x, 2.0)
    assert str(at) in raised.value.__notes__[0]


def test_a_vast_array_goes_straight_only_if_it_needs_no_copy(engine, long_ways, monkeypatch):
    monkeypatch.setattr(sweep, "LARGEST_TILE", 2000)
    for x, setups in (X, 1), (X[::-1], 2), (X.astype(np.float32), 2):
        long_ways.clear()
        vectorized = autograph(lambda x: x * x, engine=engine, fallback="error")
        assert vectorized(x).tolist() == vectorized(x).tolist() == [a * a for a in x.tolist()]
        assert len(long_ways) == setups


def test_one_thread_starts_no_other(engine, tiles, long_ways):
    tiles(1700)
    vectorized, before = autograph(pair, engine=engine, threads=1), set(threading.enumerate())
    vectorized(X, 2.0), vectorized(X, 2.0)
    assert len(long_ways) == 1
    assert set(threading.enumerate()) <= before


def test_a_table_of_dicts_is_watched_row_by_row():
    rows = {k: {"low": k / 2, "high": 2.0 * k} for k in range(60)}
    keys = np.arange(60)

    def width(k):
        return rows[k].get("high", 0.0) - rows[k]["low"]

    vectorized = autograph(width)
    for change in (
        lambda: None,
        lambda: rows[50].update(low=-1.0),
        lambda: rows[59].update(top=rows[59].pop("high")),
        lambda: rows[59].update(high=7.0),
    ):
        change()
        assert vectorized(keys).tolist() == [*map(width, range(60))]
