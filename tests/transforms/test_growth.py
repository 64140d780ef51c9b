"""The optimiser's work, counted in calls, grows no faster than the graph."""

import cProfile
import pstats
from functools import partial

import pytest
from autograph_runtime.ir import Constant
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.transforms.optimize import optimize
from engines.building import Builder


def ladder(test, arm):
    def build(b, x, n):
        blocks = []
        for i in map(float, range(n)):
            blocks += [lambda i=i: [test(b, x, i)], partial(arm, b, x, i)]
        return b.cond(test(b, x, -1.0), lambda: [x], *blocks, lambda: [x])

    return build


def branches(b, x, n, scope=None):
    y = x
    for i in map(float, range(n)):
        arm = partial(b.exit, scope, y) if scope else lambda y=y: [b.Add(b.Div(y, x), 1.5)]
        [y] = b.cond(b.Less(x, i), arm, lambda y=y: [y])
    return [y]


def nested(b, x, n):
    rest = partial(b.scope, lambda scope: nested(b, x, n - 1), float)
    return b.cond(b.Greater(x, float(n)), lambda: [b.Mul(x, n + 0.5)], rest) if n else [x]


def chained_flags(b, x, n):
    flag = b.Less(x, 0.0)
    for i in map(float, range(n)):
        flag = b.Or(flag, b.Equal(x, i))
        b.Div(1.0, b.select(flag, x, b.Add(x, i)))
    return [flag]


def loops(b, x, n):
    for _ in range(n):
        _, x = b.loop(lambda go, x: [b.Less(x, 1.0), b.Add(x, 0.5)], True, x)
    return [x]


def wide_loop(b, x, n):
    def turn(go, *state):
        more = b.Less(state[0], 1.0)
        return [more, *b.cond(more, lambda: [b.Exp(y) for y in state], lambda: state)]

    return b.loop(turn, True, *[x] * n)


SHAPES = {
    "ladder": ladder(lambda b, x, i: b.Less(x, i), lambda b, x, i: [b.Mul(x, i)]),
    "switch": ladder(lambda b, x, i: b.Equal(x, i), lambda b, x, i: [i]),
    "costly tests": ladder(lambda b, x, i: b.Less(b.Sin(b.Mul(x, i)), 0.1), lambda b, x, i: [i]),
    "raises": ladder(lambda b, x, i: b.Less(x, i), lambda b, x, i: b.stop("Raise")),
    "untaken": ladder(lambda b, x, i: Constant(False), lambda b, x, i: [i]),
    "branches": branches,
    "exits": lambda b, x, n: b.scope(partial(branches, b, x, n), float),
    "nested": nested,
    "chained flags": chained_flags,
    "loops": loops,
    "wide loop": wide_loop,
}


@deep_recursion
def calls(build, n):
    b = Builder()
    graph = b.finish(*build(b, b.input(float), n))
    with cProfile.Profile() as profile:
        varying_values(optimize(graph, False))
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("shape", SHAPES)
def test_five_times_the_graph_costs_at_most_six_times_the_work(shape):
    assert calls(SHAPES[shape], 300) <= 6 * calls(SHAPES[shape], 60)
