"""Python is not called for elements that CPython's loop would never reach."""

import copy
import decimal
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from autograph_runtime.engines import calling
from autograph_runtime.execute import sweep
from autograph_runtime.execute.threads import with_callers_settings
from engines.running import ENGINES

from autograph import autograph


@pytest.fixture
def arguments(monkeypatch):
    """The first argument of every call that an engine makes."""
    seen, call = [], calling.call_lanes

    def spy(op, *rest):
        watched, function = copy.copy(op), op.attrs["function"]
        watched.attrs = {**op.attrs, "function": lambda x: seen.append(x) or function(x)}
        return call(watched, *rest)

    monkeypatch.setattr(calling, "call_lanes", spy)
    return seen


def checked_first(x):
    assert x != 300
    return math.lgamma(x)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("tile", "threads"), [(None, 1), (64, 1), (64, 3)])
def test_no_call_comes_after_a_failed_check(arguments, monkeypatch, engine, tile, threads):
    monkeypatch.setattr(sweep, "_forced_tile_size", tile)
    with pytest.raises(AssertionError):
        autograph(checked_first, engine=engine, threads=threads, fallback="error")(
            np.arange(1.0, 5000.0)
        )
    assert max(arguments) == 299


@pytest.mark.parametrize("engine", ENGINES)
def test_no_call_comes_after_one_that_raises(arguments, engine):
    with pytest.raises(ValueError):
        autograph(lambda x: math.lgamma(x), engine=engine, fallback="error")(
            np.r_[np.arange(1.0, 100.0), 0.0, np.arange(100.0, 900.0)]
        )
    assert max(arguments) == 99


def test_a_masked_failure_stops_nothing(arguments):
    x = np.arange(1.0, 900.0)
    result = autograph(checked_first, errors="mask", fallback="error")(x)
    assert result.compressed().tolist() == [math.lgamma(v) for v in x if v != 300]
    assert len(arguments) == len(x) - 1


def test_workers_take_on_the_callers_settings():
    special, seen = pytest.importorskip("scipy.special"), []
    with special.errstate(domain="raise"), decimal.localcontext(prec=5):
        work = with_callers_settings(
            lambda: seen.append((special.geterr()["domain"], decimal.getcontext().prec))
        )
    with ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
        assert pool.submit(special.geterr).result()["domain"] == "ignore"
    assert seen == [("raise", 5)]
