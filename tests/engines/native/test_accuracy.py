"""Inexact functions stay within 4 ULP of `math`, on dense samples and special values."""

import math

import numpy as np
import pytest
from autograph_runtime.ir import Cause
from autograph_runtime.ir.primitives import PRIMITIVES
from engines.building import Builder
from engines.random_graphs import AWKWARD
from engines.running import RecordingTile, compiled

from autograph import autograph

COUNT = 6000


def sample(rng):
    signs = rng.choice([-1.0, 1.0], COUNT)
    quarter_turns = np.rint(2 ** rng.uniform(0, 42, COUNT)) * (math.pi / 2)
    parts = [
        AWKWARD[float],
        rng.integers(-(2**63), 2**63 - 1, COUNT).view(float),
        rng.uniform(-1, 1, COUNT),
        rng.uniform(-8, 8, COUNT),
        rng.uniform(-760, 760, COUNT),
        signs * 2 ** rng.uniform(-60, 45, COUNT),
        1 + signs * 2 ** rng.uniform(-53, 0, COUNT),
        signs * quarter_turns,
        quarter_turns + signs * rng.uniform(0.99, 1.1, COUNT) * math.pi / 16,  # a table's worst
    ]
    numbers = np.concatenate(parts)
    return np.where(np.isnan(numbers), math.nan, numbers)


def run(row, *operands):
    b = Builder()
    graph = b.finish(getattr(b, row.name)(*(b.input(float) for _ in operands)))
    out, causes = np.empty(len(operands[0])), {}
    program = compiled(graph, "native", passes=(), strict_math=False)
    program.run(operands, [out], RecordingTile(0, len(out), causes))
    return [causes.get(lane, result) for lane, result in enumerate(out.tolist())]


@pytest.mark.parametrize("row", [row for row in PRIMITIVES if row.inexact], ids=lambda r: r.name)
def test_within_four_ulp(row, width):
    rng = np.random.default_rng(0)
    operands = [sample(rng)]
    if len(row.operands) == 2:
        pairs = np.meshgrid(AWKWARD[float], AWKWARD[float])
        columns = operands[0], rng.permutation(sample(rng))
        operands = [np.append(a, extra) for a, extra in zip(columns, pairs, strict=True)]
    if row.name == "Pow":  # only whole powers of negative numbers are real
        operands[1] = np.where(operands[0] < 0, np.rint(operands[1]), operands[1])
    for got, *lane in zip(run(row, *operands), *(a.tolist() for a in operands), strict=True):
        try:
            wanted = row.python(*lane)
        except (ArithmeticError, ValueError):
            assert isinstance(got, Cause), lane
            continue
        if wanted == 0 or not math.isfinite(wanted):
            assert repr(got) == repr(wanted) or abs(got) == 5e-324, lane
        else:
            assert abs(got - wanted) <= 4 * math.ulp(wanted), lane


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("Log2", [2.0**n for n in range(-1074, 1024)]),
        ("Log10", [float(10**n) for n in range(23)]),
        ("Log", [1.0, math.e]),
        ("Sin", [0.0, math.pi / 2, math.pi]),
        ("Cos", [0.0, math.pi / 2, math.pi]),
        ("Exp", [0.0]),
    ],
)
def test_landmarks_are_exact(name, points):
    [row] = [row for row in PRIMITIVES if row.name == name]
    assert run(row, np.array(points)) == [row.python(x) for x in points]


def test_small_whole_powers_are_exact():
    [row] = [row for row in PRIMITIVES if row.name == "Pow" and row.inexact]
    x, y = (grid.ravel() for grid in np.meshgrid(np.arange(2.0, 40), np.arange(10.0)))
    assert run(row, x, y) == [a**b for a, b in zip(x.tolist(), y.tolist(), strict=True)]


def power_in_loops(x, y, n):
    result = x**y
    for _ in range(n):
        result = x**y
        for k in range(n % 3):
            result = x ** (y + k - 1) if k else result
    return result, x**y


def power_among_lists(x, y, n):
    powers = [0.0] * n
    for k in range(n):
        powers[k] = x**y if k else math.gamma(k + 1) * x**y
    return powers[-1], x**y


@pytest.mark.parametrize("function", [power_in_loops, power_among_lists])
def test_a_base_that_a_loop_does_not_change(function, width):
    rng = np.random.default_rng(0)
    x = np.concatenate([np.repeat(AWKWARD[float], 9), rng.uniform(-3, 30, 600)])
    y = rng.choice([-700, -3, -0.5, 0, 1, 2, 7.25, 40, 1e3, math.inf], len(x))
    y, n = np.where(x < 0, np.floor(y), y), rng.integers(1, 7, len(x))
    vectorized = autograph(function, engine="native", errors="mask", fallback="error")
    inside, outside = (part.tolist() for part in vectorized(x, y, n))
    for at, row in enumerate(zip(x.tolist(), y.tolist(), n.tolist(), strict=True)):
        try:
            wanted = function(*row)
        except ArithmeticError:
            assert inside[at] is None, row
            continue
        assert (inside[at], outside[at]) == pytest.approx(wanted, 1e-15, 1e-320, nan_ok=True), row
        assert repr(inside[at]) == repr(outside[at]), row
    assert vectorized.explain(x, y, n).engine == "native"
