"""Memory and sub-graphs in the oracle and under the optimiser."""

import numpy as np
import pytest
from autograph_runtime.engines import scalar
from autograph_runtime.ir import Source
from autograph_runtime.ir.check import check_graph
from autograph_runtime.ir.dot import to_dot
from autograph_runtime.ir.memory import LANE_WORDS
from autograph_runtime.ir.text import to_text
from autograph_runtime.transforms.optimize import PIPELINE, copy_graph, optimize
from engines.building import Builder
from engines.random_graphs import column, random_case
from engines.running import assert_same, checked, expected, outcomes


def types(graph, **options):
    ops = optimize(graph, True, checked(PIPELINE), **options).root.walk()
    return " ".join(op.type for op in ops if op.type != "Placeholder")


@pytest.mark.parametrize("keep", [False, True])
def test_random_graphs_keep_their_meaning(keep, monkeypatch):
    monkeypatch.setitem(copy_graph.__globals__, "_MOST_COPIED", 0)
    for seed in range(60):
        graph, inputs = random_case(seed, lanes=12, memory=True)
        check_graph(graph)
        program = scalar.ScalarProgram(optimize(graph, True, checked(PIPELINE), keep))
        assert_same(outcomes(program, graph, inputs), expected(graph, inputs), inputs)


def test_they_can_be_printed_and_drawn():
    graph, _ = random_case(1, memory=True)
    for text in (to_text(graph), to_dot(graph)):
        assert "Subgraph(" in text and "Allocate(6)" in text


def test_text_goes_through_memory():
    b = Builder()
    address, length = b.add("Encode", [b.input(object)], [int, int]).outputs
    b.write("Copy", address, b.Add(address, 1), b.Sub(length, 1))
    graph = b.finish(*b.add("Decode", [address, length], [str]).outputs)
    texts = column(["", "ab\0", "x\ud800😀"], object)
    assert expected(graph, [texts]) == [(repr(s[1:] + s[-1:]),) for s in texts]


def test_a_lane_that_builds_too_much_bails():
    b = Builder()
    n = b.input(int)
    b.allocate(n)
    b.allocate(n)
    ends = expected(b.finish(n), [np.array([3, -1, LANE_WORDS // 2 + 1, 2**62])])
    assert ends[0] == ("3",) and all("builds more" in cause.reason for cause in ends[1:])


def test_wild_addresses_are_harmless():
    b = Builder()
    wild = b.input(int)
    b.write("Store", wild, wild, 1)
    b.write("Fill", wild, wild, 1.0)
    b.write("Copy", 0, wild, wild)
    graph = b.finish(b.Mul(b.load(wild, 1), 0))
    assert expected(graph, [np.array([-(2**63), -1, 2**40, 2**63 - 1])]) == [("0",)] * 4


@pytest.mark.parametrize(("written", "loads"), [("other", 1), ("mine", 2), (None, 2)])
def test_a_load_is_shared_unless_its_region_is_written(written, loads):
    b = Builder()
    p, q = b.input(int), b.input(int)
    first = b.load(p, 0, region="mine")
    b.write("Store", q, 0, 1, **({"region": written} if written else {}))
    assert types(b.finish(first, b.load(p, 0, region="mine"))).count("Load") == loads


@pytest.mark.parametrize(("written", "hoisted"), [("other", True), ("mine", False)])
def test_a_load_leaves_a_loop_that_cannot_change_it(written, hoisted):
    b = Builder()
    p, q = b.input(int), b.input(int)

    def turn(go, i):
        b.write("Store", q, i, i, region=written)
        return [b.Less(i, b.load(p, 0, region="mine")), b.Add(i, 1)]

    assert types(b.finish(*b.loop(turn, True, 0))).startswith("Load") is hoisted


def test_a_load_takes_what_was_just_stored():
    b = Builder()
    p = b.input(int)
    b.write("Store", p, 1, b.input(float))
    assert types(b.finish(b.load(p, 1, float))) == "Store"


def test_only_large_subgraphs_that_are_called_again_are_kept():
    b = Builder()
    x = b.input(float)

    def long(x):
        for _ in range(400):
            x = b.Tanh(x)
        return [x]

    small = b.subgraph(lambda x: [b.Neg(x)], [float], float)
    twice, once = (b.subgraph(long, [float], float) for _ in range(2))
    for subgraph in (small, twice, once, small, twice):
        [x] = b.invoke(subgraph, x)
    graph = b.finish(x)
    assert "Invoke" not in types(graph)
    kept = types(graph, keep_subgraphs=True)
    assert kept.startswith("Subgraph") and (kept.count("Subgraph"), kept.count("Invoke")) == (1, 2)


def test_an_inlined_failure_names_the_line_of_its_call():
    b = Builder()
    x = b.input(float)
    inverse = b.subgraph(lambda x: [b.Div(1.0, x)], [float], float)
    for line in (1, 2):
        b.invoke(inverse, b.Sub(x, float(line)))[0].op.source = Source("user.py", line)
    assert [end.source.line for end in expected(b.finish(), [np.array([1.0, 2.0])])] == [1, 2]
