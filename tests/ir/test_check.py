"""The graph checker finds each kind of fault."""

import pytest
from autograph_runtime.ir import Constant
from autograph_runtime.ir.check import MalformedGraph, check_graph
from engines.building import Builder


def leaks_from_an_arm(b, x):
    inner = []
    b.cond(b.Less(x, 0), lambda: inner.append(b.Neg(x)) or [], lambda: [])
    return inner


def arms_disagree(b, x):
    return b.cond(b.Less(x, 0), lambda: [x], lambda: [1.0])


def loses_state(b, x):
    return b.loop(lambda go, x: [go], True, x)


def wrong_operand(b, x):
    y = b.Add(x, 1)
    y.op.inputs[1] = Constant(1.0)
    return [y]


def exits_from_a_call(b, x):
    return b.scope(lambda scope: b.call(lambda call: b.exit(scope, x), [], int), int)


@pytest.mark.parametrize(
    "build", [leaks_from_an_arm, arms_disagree, loses_state, wrong_operand, exits_from_a_call]
)
def test_a_malformed_graph_is_refused(build):
    b = Builder()
    with pytest.raises(MalformedGraph):
        check_graph(b.finish(*build(b, b.input(int))))
