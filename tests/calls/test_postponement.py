"""A large function is a plain loop until that has cost about as much as compiling it would."""

import math

import numpy as np
import pytest

from autograph import autograph
from autograph.calls import evaluation, postponement

WORDS = [f"word {i}" for i in range(60)]
X = np.linspace(0, 1, 100)


def large(x):
    for word in WORDS:
        x = math.sin(x) + len(word)
    return x


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(evaluation, "MAY_LOOP", True)
    monkeypatch.setattr(postponement, "PATIENCE", 100)


def test_few_elements_do_not_wait_for_a_large_trace():
    report = (f := autograph(large, fallback="allow")).explain(X)
    assert (report.looped, report.traces, report.engine) == (len(X), 0, None)
    assert "the function is large" in str(report)
    assert f(X).tolist() == [*map(large, X.tolist())]


def test_it_is_traced_once_the_loop_costs_more_and_gives_the_same_bits(monkeypatch):
    monkeypatch.setattr(postponement, "_ALLOWANCE", 0.0)
    f = autograph(large, fallback="allow")
    assert f(X).tolist() == [*map(large, X.tolist())]
    report = f.explain(X)
    assert report.engine and report.traces == 1 and not report.replayed


def test_explain_describes_the_call_that_would_be_made():
    report = autograph(large, fallback="error").explain(X)
    assert report.engine and not report.replayed


def test_nothing_is_put_off_where_replay_is_an_error():
    got = autograph(large, fallback="error", strict_math=True)(X)
    assert got.tolist() == [*map(large, X.tolist())]
