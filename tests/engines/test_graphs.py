"""Engines against the oracle, on graphs built by hand and at random."""

import bisect
import gc
import importlib
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from autograph_runtime.engines.limits import MAX_DEPTH
from autograph_runtime.ir import Cause, Constant, Kind
from autograph_runtime.ir.primitives import find, libm
from autograph_runtime.ir.primitives.checks import NUMPY_WARNS
from autograph_runtime.recursion import deep_recursion
from engines.building import Builder
from engines.random_graphs import column, random_case
from engines.running import (
    ENGINES,
    RecordingTile,
    assert_matches_oracle,
    assert_same,
    compiled,
    expected,
    outcomes,
)


def collatz():
    b = Builder()
    start = b.input(int)

    def turn(go, n, steps):
        even = b.Equal(b.Mod(n, 2), 0)
        [m] = b.cond(even, lambda: [b.FloorDiv(n, 2)], lambda: [b.Add(b.Mul(n, 3), 1)])
        return [b.NotEqual(m, 1), m, b.Add(steps, 1)]

    return b.finish(b.loop(turn, b.NotEqual(start, 1), start, 0)[2])


def countdown():
    """Recursion as deep as its input."""
    b = Builder()

    def body(call, n):
        return b.cond(
            b.Greater(n, 0), lambda: [b.Add(*b.recurse(call, b.Sub(n, 1)), 2)], lambda: [0]
        )

    return b.finish(*b.call(body, [b.input(int)], int))


@pytest.mark.parametrize("first", range(0, 60, 20))
def test_random_graphs(first, engine, strategy):
    for seed in range(first, first + 20):
        graph, inputs = random_case(seed)
        assert_matches_oracle(graph, *inputs, engine=engine, tile_sizes=(None, 7))


@pytest.mark.parametrize("own_math", [False, True])
def test_inexact_results_do_not_depend_on_tile_size(own_math, engine, strategy, monkeypatch):
    if own_math:  # as where NumPy has vector code for every function
        monkeypatch.setattr(libm, "_agrees", lambda ufunc, python: False)
    b = Builder()
    start = b.input(float)

    def turn(go, x, k):
        x = b.Add(b.Tanh(b.Pow(b.Abs(x), 1.7)), b.Hypot(b.Log10(k), b.Exp(b.Sin(x))))
        return [b.Less(k, start), x, b.Add(k, 1.0)]

    graph = b.finish(b.loop(turn, True, start, 1.0)[1], b.Pow(start, start))
    program, inputs = compiled(graph, engine, strict_math=False), [np.linspace(0.5, 20, 79)]
    assert_same(outcomes(program, graph, inputs, 1), outcomes(program, graph, inputs), inputs)


def test_a_loop_with_uneven_turns_and_an_overflow(engine, strategy):
    found = assert_matches_oracle(collatz(), np.array([*range(1, 90), 2**62 + 1]), engine=engine)
    assert found[26] == ("111",) and "64 bits" in found[-1].reason


def test_results_may_be_inputs_constants_and_repeats(engine):
    b = Builder()
    x, scale = b.input(float), b.input(int, "uniform")
    y = b.Neg(x)
    graph = b.finish(x, y, y, 7, scale, Constant((1, 2), object))
    assert_matches_oracle(graph, np.arange(20.0), 3, engine=engine)


def test_a_graph_that_no_lane_finishes(engine):
    b = Builder()
    b.Div(1.0, b.input(float))
    b.stop("Raise")
    found = assert_matches_oracle(b.graph, np.arange(3.0), engine=engine)
    assert [cause.exception for cause in found] == [ZeroDivisionError, None, None]


def test_a_lane_that_bailed_enters_no_loop_and_makes_no_call(engine, strategy):
    b, seen = Builder(), []
    n = b.input(int)
    b.cond(b.Less(n, 5), lambda: b.stop("Assert", b.Greater(n, 0)) or [], lambda: [])
    b.mapped(lambda n: seen.append(n) or 0, [n], int)
    _, zero = b.loop(lambda go, n: [b.NotEqual(n, 1), b.Sub(n, 1)], b.NotEqual(n, 0), n)
    assert_matches_oracle(b.finish(zero), np.arange(-20, 20), engine=engine)
    assert min(seen) == 1


def test_an_operation_keeps_the_checks_that_the_tracer_gave_it(engine, strategy):
    b = Builder()

    def turn(go, x, *_):
        return [False, x, b.Log(x, checks=()), b.Div(1.0, b.Sub(x, 2.0), checks=(NUMPY_WARNS,))]

    graph = b.finish(*b.loop(turn, True, b.input(float), 0.0, 0.0)[2:])
    found = assert_matches_oracle(graph, np.array([-1.0, 0.0, 1.0, 2.0]), engine=engine)
    assert found[:2] == [("nan", repr(-1 / 3)), ("-inf", "-0.5")] and "warns" in found[3].reason


@pytest.mark.parametrize("size", [0, 1, 5, 33, 100])
@pytest.mark.parametrize("side", ["left", "right"])
def test_search_in_a_table_input(size, side, engine, strategy):
    b = Builder()
    key, table = b.input(float), b.input(float, "table")
    graph = b.finish(b.search(table, key, side))
    keys, edges = np.arange(-2, 60, 0.5), np.arange(size) // 2 * 1.0
    search = getattr(bisect, f"bisect_{side}")
    found = assert_matches_oracle(graph, keys, edges, engine=engine)
    assert found == [(repr(search(edges.tolist(), key)),) for key in keys]


def test_mapped_calls_bail_for_errors_and_for_results_that_do_not_fit(engine):
    def fussy(n):
        return next(iter([[1, 2**70, True, 1.0, None][n]][: n != 4])) if n < 5 else 1 // (n - 5)

    b = Builder()
    graph = b.finish(*b.mapped(fussy, [b.input(int)], int))
    found = assert_matches_oracle(graph, np.arange(1400) % 7, engine=engine, tile_sizes=(None, 5))
    causes = [isinstance(outcome, Cause) and outcome.exception for outcome in found[:7]]
    assert causes == [False, None, None, None, StopIteration, ZeroDivisionError, False]


def test_mapped_calls_see_numpy_scalars_and_signed_zeros(engine):
    b = Builder()
    graph = b.finish(*b.mapped(repr, [b.input(np.float64)], str))
    found = assert_matches_oracle(
        graph, np.resize([0.0, -0.0], 1000), engine=engine, tile_sizes=[None]
    )
    assert found[:2] == [(repr("np.float64(0.0)"),), (repr("np.float64(-0.0)"),)]


def test_a_mapped_call_is_made_once_for_each_distinct_object():
    b, seen = Builder(), []
    graph = b.finish(*b.mapped(lambda word: seen.append(word) or word.upper(), [b.input(str)], str))
    found = outcomes(compiled(graph, "numpy"), graph, [column(["a", "b", "c"] * 1000, str)])
    assert found[-3:] == [("'A'",), ("'B'",), ("'C'",)] and len(seen) <= 1003


def test_recursion_past_the_limit_bails(engine, strategy):
    depths = np.array([0, 5, MAX_DEPTH, MAX_DEPTH + 1, 10**9])
    found = assert_matches_oracle(countdown(), depths, engine=engine)
    assert found[2] == (repr(2 * MAX_DEPTH),) and "recursion" in found[3].reason


def test_deep_recursion_on_a_whole_tile_takes_bounded_memory(engine):
    program = compiled(countdown(), engine)
    size = program.tile_size(8000, 1)
    depths, out = np.full(size, MAX_DEPTH), np.zeros(size, np.int64)
    tracemalloc.start()
    try:
        program.run([depths], [out], RecordingTile(0, size, {}))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 25 << 20 and (out == 2 * MAX_DEPTH).all()


def test_nesting_beyond_pythons_limits(engine, strategy):
    b = Builder()
    n = b.input(int)

    def level(depth, x):
        if depth == 130:
            return [x]

        def inner():
            return level(depth + 1, b.Add(x, 1))

        if depth % 3 == 0:
            return b.loop(lambda go, x: [False, *inner()], b.Greater(n, depth), x)[1:]
        if depth % 3 == 1:
            return b.cond(b.Greater(n, depth), inner, lambda: [x])
        return b.scope(
            lambda scope: b.cond(b.Equal(n, depth), lambda: b.exit(scope, x), inner), int
        )

    graph = b.finish(*deep_recursion(level)(0, n))
    assert_matches_oracle(graph, np.arange(0, 140, 7), engine=engine, tile_sizes=[None])


@pytest.mark.parametrize("constant", [False, True])
def test_a_ladder_of_a_thousand_arms(constant, engine):
    b = Builder()
    x, blocks = b.input(float), []
    for i in range(1000):
        blocks += [
            lambda i=i: [i / 2 if constant else b.Mul(x, i / 2)],
            lambda i=i: [b.Less(x, i * 1.0)],
        ]
    graph = b.finish(*b.cond(b.Less(x, -1.0), *blocks[:-1], lambda: [-1.0]))
    inputs = [np.array([*np.linspace(-3, 1003, 40), 500.0, np.nan, np.inf])]
    assert_same(outcomes(compiled(graph, engine), graph, inputs), expected(graph, inputs), inputs)


class Interrupted(BaseException):
    pass


def test_an_endless_loop_polls_with_its_first_running_lane(engine, strategy):
    polls = []

    class Impatient(RecordingTile):
        def due(self):
            return True

        def poll(self, first_running):
            polls.append(first_running)
            if polls[-20:] == [5] * 20:
                raise Interrupted

    graph, starts = collatz(), np.array([1, 2, 3, 4, 5, 0, 7, 0, 9])
    with pytest.raises(Interrupted):
        outcomes(compiled(graph, engine), graph, [starts], tile_class=Impatient)
    assert polls == sorted(polls)


def test_a_program_can_be_entered_again_from_a_poll_and_from_threads(engine):
    graph, inputs = collatz(), [np.arange(1, 200)]
    program, wanted = compiled(graph, engine), expected(graph, inputs)

    class Reentering(RecordingTile):
        def due(self):
            return True

        def poll(self, first_running):
            outcomes(program, graph, [np.full(200, 2)])

    assert outcomes(program, graph, inputs, tile_class=Reentering) == wanted

    def run(_):
        out = np.zeros(199, np.int64)
        program.run(inputs, [out], RecordingTile(0, 199, {}))
        return [(repr(steps),) for steps in out.tolist()]

    with ThreadPoolExecutor(4) as pool:
        assert all(found == wanted for found in pool.map(run, range(16)))


def test_a_program_keeps_no_array_of_its_callers(engine):
    program = compiled(collatz(), engine)
    given, out = np.arange(1, 100), np.zeros(99, np.int64)
    references = [weakref.ref(given), weakref.ref(out)]
    gc.disable()
    try:
        program.run([given], [out], RecordingTile(0, 99, {}))
        del given, out
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_generated_source_holds_no_text_of_the_users():
    b = Builder()
    x = b.input(float)
    row = find("Neg", Kind.FLOAT)._replace(array=np.frompyfunc(abs, 1, 1))
    b.add(row.name, [x], [float], name="secret", primitive=row, checks=(NUMPY_WARNS,))
    graph = b.finish(*b.mapped(format, [x, Constant("secret")], str))
    assert "secret" not in compiled(graph, "numpy").program.source


LARGEST_TILES = {"numpy": 18, "native": 20, "cuda": 21}  # bits


@pytest.mark.parametrize("threads", [1, 2, 64])
def test_tile_sizes(threads, engine):
    program = compiled(collatz(), engine)
    assert program.tile_size(1000, threads) == 1000
    assert 1000 < program.tile_size(10**8, threads) <= 1 << LARGEST_TILES[engine]


@pytest.mark.parametrize("name", sorted({"scalar", *ENGINES} - {"cuda"}))
def test_released_engines_keep_compile_graph(name):
    package = importlib.import_module(f"autograph_runtime.engines.{name}")
    graph, inputs = collatz(), [np.arange(1, 40)]
    assert outcomes(package.compile_graph(graph), graph, inputs) == expected(graph, inputs)
