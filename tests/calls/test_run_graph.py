"""`Graph.run`."""

import numpy as np
import pytest
from calls.support import assert_array, note_of

from autograph import (
    Assert,
    Graph,
    InvalidContextError,
    Raise,
    autograph,
    cond,
    control_dependencies,
    identity,
    placeholder,
)


def test_outputs_keep_their_structure_and_feeds_broadcast(tiling):
    with Graph() as g:
        x, n = placeholder(float), placeholder(int)
        total, check = x + n, Assert(n >= 0)
        either = cond(n > 0, lambda: x, lambda: None)
    first, [nothing, second] = g.run((total, [check, either]), {x: [[1], [2]], n: [0, 1]})
    assert_array(first, [[1, 2], [2, 3]], float)
    assert_array(second, [[None, 1.0], [None, 2.0]], object)
    assert nothing is None
    assert_array(g.run(total, {x: [], n: 1}), [], float)


def test_only_the_checks_that_outputs_need_run(tiling):
    with Graph() as g:
        x = placeholder(float, name="x")
        placeholder(int)
        free = x * 2
        with control_dependencies([Assert(x >= 0, "x is negative")]):
            checked = identity(free)
    feeds = {x: [1, 2, 3, 4, -1, -2]}
    assert g.run(free, feeds)[-1] == -4
    with pytest.raises(AssertionError, match="x is negative") as raised:
        g.run(checked, feeds)
    assert "at element 4: x=-1.0" in note_of(raised)


def test_a_control_input_added_later_runs_first():
    with Graph() as g:
        x = placeholder(float)
        inverse = 1 / x
        check = Assert(x != 0, "x is zero")
    with pytest.raises(ZeroDivisionError):
        g.run(inverse, {x: [0]})
    inverse.op.add_control_input(check)
    with pytest.raises(AssertionError, match="x is zero"):
        g.run(inverse, {x: [0]})


def test_a_check_in_a_branch_runs_with_it():
    with Graph() as g:
        n = placeholder(int)
        square = cond(n < 0, lambda: Raise(KeyError("negative")), lambda: n * n)
    assert g.run(square, {n: [2]})[0] == 4
    with pytest.raises(KeyError, match="negative"):
        g.run(square, {n: [2, -1]})
    with pytest.raises(OverflowError):
        g.run(square, {n: [2**40]})


def test_a_vectorized_function_joins_the_graph():
    magnitude = autograph(lambda x: x if x > 0 else -x)
    with Graph() as g:
        x = placeholder(float)
        y = magnitude(x)
        assert_array(magnitude(np.array([-1])), [1], int)
        assert_array(g.run(y, {x: [-2, 3]}), [2, 3], float)


def test_bad_feeds_and_outputs():
    inside = []
    with Graph():
        foreign = placeholder(int)
    with Graph() as g:
        n = placeholder(int, name="n")
        double = n * 2
        cond(n > 0, lambda: inside.append(n + 1) or n, lambda: n)
    for output, feeds, error, message in [
        (double, {}, ValueError, "feed for the placeholder n"),
        (double, {n: [0.5]}, TypeError, "int placeholder n cannot be fed float64"),
        (double, {n: np.array([2**63], "u8")}, OverflowError, "int64"),
        (double, {double: [1]}, TypeError, "only a placeholder"),
        (double, {foreign: [1]}, InvalidContextError, "another graph"),
        (foreign, {n: [1]}, InvalidContextError, "another graph"),
        (inside[0], {n: [1]}, InvalidContextError, "exists only inside"),
    ]:
        with pytest.raises(error, match=message):
            g.run(output, feeds)
