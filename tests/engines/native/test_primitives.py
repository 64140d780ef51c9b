"""Each row of the primitives table, against the oracle."""

import itertools

import numpy as np
import pytest
from autograph_runtime.engines.native import jit
from autograph_runtime.ir import Cause, Constant, Kind
from autograph_runtime.ir.primitives import PRIMITIVES
from engines.building import Builder
from engines.random_graphs import AWKWARD, column
from engines.running import assert_same, compiled, expected, outcomes

from autograph import autograph


def title(row):
    return "-".join([row.name, *(kind.name.lower() for kind in row.operands)])


def operands_for(row):
    choices = [AWKWARD[kind.python] for kind in row.operands]
    if row.name == "Pow":  # the tracer keeps negative exponents and complex results away
        at = row.result is Kind.INT
        choices[at] = [x for x in choices[at] if not x < 0]
    if row.name == "RoundDecimals":
        choices[1] = [1.0, 100.0, 1e9]
    columns = zip(*itertools.product(*choices), strict=True)
    return [column(c, kind.python) for c, kind in zip(columns, row.operands, strict=True)]


def check(graph, inputs, given_up, may_patch=False):
    program, wanted = compiled(graph, "native", passes=()), expected(graph, inputs)
    given_up.clear()
    assert_same(outcomes(program, graph, inputs), wanted, inputs)
    if not may_patch:
        assert all(isinstance(wanted[lane], Cause) for lane in given_up)


def check_row(row, given_up):
    b = Builder()
    graph = b.finish(getattr(b, row.name)(*(b.input(kind.python) for kind in row.operands)))
    check(graph, operands_for(row), given_up, any(c.patch for c in row.checks))


@pytest.mark.parametrize("row", PRIMITIVES, ids=title)
def test_row(row, width, given_up):
    check_row(row, given_up)


def test_rows_on_the_oldest_processors(monkeypatch, given_up):
    host = jit.host()
    if not host.triple.startswith("x86_64"):
        pytest.skip("needs x86-64")
    oldest = host._replace(cpu="x86-64", features=frozenset(["sse2"]), width=2)
    monkeypatch.setattr(jit, "host", lambda: oldest)
    for row in PRIMITIVES:
        if row.name in ("Mod", "FloorDiv", "Round", "Floor", "ToInt", "Sin", "Less"):
            check_row(row, given_up)


@pytest.mark.parametrize("name", ["Add", "Sub", "Mul", "FloorDiv", "Mod"])
@pytest.mark.parametrize("constant", [0, 1, -1, 3, -7, 2**53 + 1, 2**63 - 1, -(2**63)])
def test_int_constants(name, constant, given_up):
    edges = [sign * (2**63 // 3) + step for sign in (1, -1) for step in (-1, 0, 1)]
    b = Builder()
    graph = b.finish(getattr(b, name)(b.input(int), constant))
    check(graph, [column(AWKWARD[int] + edges, int)], given_up)


@pytest.mark.parametrize("name", ["FloorDiv", "Mod"])
@pytest.mark.parametrize("cls", [int, float])
def test_division_next_to_multiples(name, cls, given_up):
    rng = np.random.default_rng(0)
    divisors, quotients = rng.integers(-(2**62), 2**62, (2, 5000)) >> rng.integers(0, 62, (2, 5000))
    if cls is int:
        dividends = divisors * quotients + rng.integers(-1, 2, 5000)
    else:
        divisors = divisors / 1000
        dividends = np.nextafter(divisors * quotients, rng.choice([-np.inf, np.inf], 5000))
    b = Builder()
    graph = b.finish(getattr(b, name)(b.input(cls), b.input(cls)))
    check(graph, [dividends, divisors], given_up)


@pytest.mark.parametrize("divisor", [3, 10, 86_400, 2**31 - 1, 2**48 + 1])
def test_division_by_a_constant_next_to_multiples(divisor, given_up):
    rng = np.random.default_rng(0)
    near = rng.integers(-(2**51), 2**51, 300) >> rng.integers(0, 5, 300)
    b = Builder()
    n = b.input(int)
    graph = b.finish(b.FloorDiv(n, divisor), b.Mod(n, divisor))
    check(graph, [near // divisor * divisor + rng.integers(-1, 2, 300)], given_up)


@pytest.mark.parametrize("length", [0, 1, 2, 16, 17, 100])
@pytest.mark.parametrize("is_input", [False, True])
def test_tables(length, is_input, given_up):
    items, keys = np.arange(length) // 2 * 3, column([*range(-2, 160), *AWKWARD[int]], int)
    b = Builder()
    key = b.input(int)
    table = b.input(int, "table") if is_input else Constant(items, int)
    found = [b.search(table, key, side) for side in ("left", "right")]
    inside = b.And(b.GreaterEqual(key, 0), b.Less(key, length))
    graph = b.finish(*found, b.select(inside, b.lookup(table, key), -1))
    check(graph, [keys, items] if is_input else [keys], given_up)


@pytest.mark.parametrize("width", [2, 4, 8], indirect=True)
def test_ints_of_every_size_in_a_loop(width):
    """Each number has a group to itself, so that no neighbour sets off the screen for it."""

    def f(which, a, b):
        turns = 0
        while turns < 1 + which % 2:
            if which == 0:
                a = a * 3 + 2**32
            elif which == 1:
                a = a + b
            elif which == 2:
                a = b - a
            elif which == 3:
                a = a * b
            elif which == 4:
                a = a // 7 ^ a % 1001
            else:
                a = a % b ^ a // b
            turns += 1
        return a

    sizes = [2**n + d for n in (0, 31, 32, 49, 51, 54, 61, 62) for d in (-1, 1)]
    sizes += [(2**63 - 2**32) // 3 + d for d in (0, 1)] + [2**63 - 1]
    cases = [(w, s * a, b) for w in range(6) for a in sizes for s in (1, -1) for b in (3, a or 1)]
    columns = np.repeat(cases, 32, axis=0).T.copy()
    found = autograph(f, engine="native", threads=1)(*columns)
    assert found[::32].tolist() == [f(*case) for case in cases]
