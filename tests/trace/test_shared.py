"""Definitions that are traced once, and invoked by every graph that calls them."""

from typing import NamedTuple

import numpy as np
import pytest
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import shared, subgraphs

from autograph import autograph, elementwise

X = np.arange(-3, 9)


def steps(n, base):
    if n < 0:
        raise ValueError("negative", n)
    count = 0
    while n:
        n, count = n // base, count + 1
    return count


def pair(n):
    return [n, n]


def apply(function, n):
    return function(n) + 0


@pytest.fixture(autouse=True)
def traced(monkeypatch):
    """Has these three invoked, and lists each time that one is traced."""
    inline, names = subgraphs.call, []

    def call(function, name, body, arguments):
        if function not in (steps, pair, apply) or shared.invoke.busy:
            names.extend([name] * (function is steps))
            return inline(function, name, body, arguments)
        shared.invoke.busy = True
        try:
            return shared.invoke(function, name, body, arguments)
        finally:
            shared.invoke.busy = False

    monkeypatch.setattr(shared.invoke, "busy", False, raising=False)
    monkeypatch.setattr(shared, "_definitions", {})
    monkeypatch.setattr(subgraphs, "call", call)
    return names


def assert_agrees(function, elements=X):
    expected = [function(x) for x in elements.tolist()]
    assert autograph(function, fallback="error")(elements).tolist() == expected


def test_one_trace_serves_every_call_and_graph_of_a_signature(traced):
    def function(x):
        return steps(abs(x), 2) + (steps(x, 2) if x > 0 else 0) + steps(x * x, 3)

    assert_agrees(function)
    assert_agrees(lambda x: steps(x + 3, 3))
    types = [op.type for op in autograph(function).graph(X).operations]
    assert (types.count(opcodes.Subgraph), types.count(opcodes.Invoke)) == (2, 3)
    assert traced == ["steps", "steps"]


def test_an_exception_reaches_the_callers_handler():
    def function(x):
        try:
            return steps(x, 2)
        except ValueError as error:
            return error.args[1]

    assert_agrees(function)


def test_an_exception_that_nothing_catches_is_the_elements_own():
    with pytest.raises(ValueError, match="negative"):
        autograph(lambda x: steps(x, 2))(X)


def test_a_call_in_a_discarded_attempt_leaves_nothing_behind():
    def function(x):
        total = 0
        while x > 0:
            total, x = total + steps(x, 2) / 2, x - 1
        return float(total)

    assert_agrees(function)


def test_a_new_list_stays_the_callers_to_change():
    def function(x):
        items = pair(x)
        items[0] += 1
        return items[0] * items[1]

    assert_agrees(function)


STEP = 1


def stepped(n):
    return n + STEP


class Stepper(NamedTuple):
    def __call__(self, n):
        return n + STEP


class Stepped:
    def __new__(cls, n):
        return n + STEP


def closure_of_ours():
    def wrapper(n):
        return stepped(n)

    wrapper.__module__ = "autograph.prelude"
    return wrapper


@pytest.mark.parametrize(
    "given", [autograph(stepped), elementwise(stepped), closure_of_ours(), Stepper(), Stepped]
)
def test_a_definition_that_is_handed_the_users_code_sees_it_change(given, monkeypatch):
    function = autograph(lambda x: apply(given, x), engine="numpy", fallback="error")
    assert function(X).tolist() == (X + 1).tolist()
    monkeypatch.setitem(globals(), "STEP", 2)
    assert function(X).tolist() == (X + 2).tolist()
