"""Whole functions, against CPython."""

import bisect
import math
import tracemalloc
from fractions import Fraction
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from autograph_runtime.engines.native.program import NativeProgram
from engines.running import RecordingTile, compiled

from autograph import autograph, get_global_context

EDGES = [n * n / 7 for n in range(40)]
WEIGHTS = [math.sqrt(n) for n in range(41)]


def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def largest_factor(n):
    d = 2
    while d * d <= n:
        while n % d == 0 and n > d:
            n //= d
        d += 1
    return n


def first_pair(n):
    for a in range(1, n % 20):
        for b in range(a):
            if (a * a + b * b + n) % 23 == 0:
                return a, b, True
    return 0, 0, False


def regimes(n):
    x = n / 100
    if n % 3 == 0:
        return math.sin(x) ** 2.5 if math.sin(x) > 0 else math.erf(x)
    if n % 3 == 1:
        while x > 1:
            x = math.log(x)
    return x


def tables(n):
    return WEIGHTS[bisect.bisect(EDGES, n / 10)] + WEIGHTS[n % 41]


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursive(n):
    return fibonacci(n % 11)


def generator(n):
    for _ in range(n % 9):
        n = (n * 1103515245 + 12345) % 2147483647
    return n


def native(function, **options):
    return autograph(function, **{"engine": "native", "fallback": "error", **options})


def listed(result):
    if isinstance(result, tuple):
        return list(zip(*(part.tolist() for part in result), strict=True))
    return result.tolist()


def cube_root(n):
    root = float(n)
    for turn in range(14):
        root, before = (2 * root + n / (root * root)) / 3, root
        if before - root < 0.01 * turn:
            break
    return root, turn


def counters(n):
    turns, odd, height = 0, 1, 0.5
    while odd < n % 50 and turns < 20:
        if (n + turns) % 17 == 0:
            break
        turns, odd, height = turns + 1, odd + 2, height * 1.5 + turns
    return turns, odd, height


LOOPS = [collatz, largest_factor, first_pair, generator, cube_root, counters]


@pytest.mark.parametrize("function", [*LOOPS, regimes, tables, recursive])
def test_matches_python(function, width, given_up):
    vectorized, numbers = native(function, strict_math=True), np.arange(1, 2500)
    wanted = [function(n) for n in numbers.tolist()]
    for size in (1, 3, 17, 1024, 1025, 2499):
        assert listed(vectorized(numbers[:size])) == wanted[:size]
    assert not given_up
    assert "NumPy engine" not in str(vectorized.explain(numbers))


@pytest.mark.parametrize("function", LOOPS)
def test_loops_across_whole_batches(function, given_up):
    numbers = np.random.default_rng(0).integers(1, 2500, 13_001)
    assert listed(native(function, threads=1)(numbers)) == [*map(function, numbers.tolist())]
    assert not given_up


def two_series(x):
    if x < 0.5:
        total = math.log(x + 1)
        while x > 1e-3:
            x, total = x * x, total + x
        return total
    for turns in range(40):
        if (x := x * x / (1 + x / 9)) < 0.01 or x > 5:
            return math.exp(-x) + turns
    return x


@pytest.mark.parametrize("order", [np.sort, np.array], ids=["sorted", "shuffled"])
def test_lanes_stay_in_order_or_take_detours(order, width, given_up):
    x = order(np.random.default_rng(0).random(4099) * 1.5)
    assert native(two_series, strict_math=True)(x).tolist() == [*map(two_series, x.tolist())]
    assert not given_up


@pytest.mark.parametrize("threads", [1, 2])
def test_vast_results_with_many_lanes_given_up(threads, given_up):
    def f(n):
        return n / 3, n < 7, n + 1

    n = np.arange(700_003)
    n[::20] += 2**53
    thirds, small, following = native(f, threads=threads)(n)
    assert thirds[::20].tolist() == [item / 3 for item in n[::20].tolist()]
    assert (thirds[n < 2**53] == n[n < 2**53] / 3).all()
    assert (small == (n < 7)).all() and (following == n + 1).all()
    assert len(given_up) >= 35_000


@pytest.mark.parametrize("lead", [0, 1, 4, 6, 18, 50, 511])
def test_vast_results_wherever_they_lie_in_a_page(lead):
    size, graph = 300_032, autograph(lambda x: 2 * x + 1).graph(np.ones(1))
    memory = np.arange(2.0 * size + 512)
    x, out = memory[:size], memory[size + lead :][:size]
    compiled(graph, "native").run([x], [out], RecordingTile(0, size, {}))
    assert (out == 2 * x + 1).all()
    assert (memory[size : size + lead] == np.arange(size, size + lead)).all()
    assert memory[2 * size + lead] == 2 * size + lead


@pytest.mark.parametrize("leads", [(6, 6), (6, 506), (14, 0), (506, 506)])
@pytest.mark.parametrize("size", [300_001, 300_032])
def test_vast_results_between_inputs_with_lanes_that_bail(leads, size):
    graph = autograph(lambda x, y: (x / y, x < y)).graph(np.ones(1), np.ones(1))
    memory, span = np.arange(1.0, 1 << 20), 600 * 512  # whole pages
    x, y = (memory[at * span + 512 - lead :][:size] for at, lead in enumerate(leads))
    outputs = [memory[2 * span + 512 :][:size], np.empty(size, bool)]
    y[zeros := [0, 6143, 6144, 200_000, size - 1]] = 0
    compiled(graph, "native").run([x, y], outputs, RecordingTile(0, size, causes := {}))
    assert sorted(causes) == zeros
    x, y, quotient, is_less = (np.delete(array, zeros) for array in (x, y, *outputs))
    assert (quotient == x / y).all() and (is_less == (x < y)).all()


@pytest.fixture
def sizes(monkeypatch):
    """Of the tiles that native code is given."""
    found, run = [], NativeProgram.run
    monkeypatch.setattr(
        NativeProgram, "run", lambda *given: found.append(given[-1].size) or run(*given)
    )
    return found


@pytest.mark.parametrize(("dtype", "longest"), [(np.float64, 1 << 20), (np.float32, 1 << 18)])
def test_only_tiles_that_copy_nothing_are_vast(dtype, longest, sizes):
    assert (native(lambda x: x + 1, threads=1)(np.ones(1 << 21, dtype)) == 2).all()
    assert max(sizes) == longest


def test_tiles_shrink_to_fit_long_results(sizes):
    vectorized, numbers = native(lambda n: str(n) * 100, threads=1), np.arange(1000, 9000)
    vectorized(numbers)
    sizes.clear()
    assert vectorized(numbers).tolist() == [str(n) * 100 for n in numbers]
    assert sum(sizes) == len(numbers) and max(sizes) * 400 <= 1 << 20


@pytest.fixture
def clock(monkeypatch):
    """Time moves by `tick` at each reading, and otherwise only when a test moves `now`."""
    clock = SimpleNamespace(now=0.0, tick=0.0)

    def read():
        clock.now += clock.tick
        return clock.now

    for name in ("perf_counter", "thread_time"):
        monkeypatch.setattr(f"autograph_runtime.engines.native.program.{name}", read)
    return clock


def halving(n):
    x = 0.0
    for i in range(n):
        x = x / 2 + i
    return x


def test_a_few_elements_are_shared_while_they_are_heavy(sizes, clock):
    vectorized, turns = native(halving, threads=2), np.full(64, 200)
    for tick, tiles in (0.01, [64]), (1e-6, [8] * 8), (1e-6, [64]):
        clock.tick = tick
        sizes.clear()
        assert (vectorized(turns) == halving(200)).all()
        assert sizes == tiles


@pytest.mark.parametrize(("seconds", "tiles"), [(4e-4, [4000]), (4e-3, [2000, 2000])])
def test_text_is_shared_by_its_time_and_not_by_its_worst_case(seconds, tiles, sizes, clock):
    vectorized = native(lambda s: sum(int(c) for c in s.lower()), threads=2)
    numbers, clock.tick = np.arange(4000).astype(str), seconds
    vectorized(numbers)
    sizes.clear()
    assert vectorized(numbers).tolist() == [sum(map(int, s)) for s in numbers]
    assert sizes == tiles


@pytest.mark.parametrize(("in_python", "is_shared"), [(0.0, True), (1.0, False)])
def test_time_in_python_keeps_a_call_on_one_thread(in_python, is_shared, clock, monkeypatch):
    from autograph_runtime.engines.native import server

    def call_python(*given, real=server.call_python):
        clock.now += in_python
        real(*given)

    monkeypatch.setattr(server, "call_python", call_python)
    vectorized = native(lambda x: float(Fraction(x).limit_denominator(9)), threads=2)
    x, clock.tick = np.full(50_000, 0.5), 0.01
    vectorized(x)
    context = get_global_context()
    with mock.patch.object(context, "submit", wraps=context.submit) as submit:
        assert (vectorized(x) == 0.5).all()
    assert submit.called == is_shared


@pytest.mark.parametrize("builds_text", [False, True])
def test_scratch_does_not_grow_with_the_elements(builds_text):
    vectorized = native((lambda n: str(n).count("1")) if builds_text else generator, threads=1)

    def scratch(size):
        numbers = np.arange(size)
        tracemalloc.start()
        try:
            result = vectorized(numbers)
            return tracemalloc.get_traced_memory()[1] - result.nbytes
        finally:
            tracemalloc.stop()

    scratch(100_000)
    assert scratch(1_000_000) < scratch(100_000) + 200_000


def test_inexact_results_depend_on_the_lane_alone():
    def f(x):
        return math.sin(x) + math.exp(-x) * math.tanh(x) + x**0.3 + math.log(x)

    x = 10 ** np.random.default_rng(0).uniform(-310, 20, 100_000)
    order = np.random.default_rng(1).permutation(len(x))
    whole = native(f, threads=1)(x)
    assert np.array_equal(native(f, threads=3)(x[order]), whole[order])
    assert np.array_equal(native(f)(x[:3]), whole[:3])


def test_rows(given_up):
    def weighted(row, k):
        return sum(x * x for x in row) + row[k]

    rows, k = np.arange(150.0).reshape(50, 3), np.arange(50) % 3
    got = native(weighted, signature="(n),()->()")(rows, k)
    assert got.tolist() == [weighted(*pair) for pair in zip(rows, k, strict=True)]
    assert not given_up


def test_patched_lanes_are_not_replayed():
    def f(n):
        return n / 3, round(n / 1000, 2), math.isqrt(n)

    numbers = np.array([2675, 1005, 7, 2**53 + 1, 2**62 + 12345])
    assert listed(native(f)(numbers)) == [f(n) for n in numbers.tolist()]


def test_first_exception_is_raised():
    def f(n):
        return collatz(n) // (n - 700) + [1][n // 900]

    with pytest.raises(ZeroDivisionError):
        native(f)(np.arange(1, 3000))


def test_overflow_in_a_loop_is_replayed():
    numbers = np.array([27, 2**62 + 1, 97])
    got = native(collatz, fallback="allow")(numbers)
    assert got.tolist() == [collatz(n) for n in numbers.tolist()]


def test_deep_recursion_is_replayed():
    def depth(n):
        return 0 if n == 0 else 1 + depth(n - 1)

    numbers = np.array([0, 150, 300])
    assert native(depth, fallback="allow")(numbers).tolist() == [0, 150, 300]
