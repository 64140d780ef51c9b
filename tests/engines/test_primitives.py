"""Every row of the table against Python's own operation, on every engine."""

import itertools
import math
import random

import numpy as np
import pytest
from autograph_runtime.ir import Cause, Kind
from autograph_runtime.ir.primitives import PRIMITIVES, find
from autograph_runtime.ir.primitives.evaluate import python_result
from autograph_runtime.ir.primitives.ranges import Range
from engines.building import Builder
from engines.random_graphs import AWKWARD, column
from engines.running import ENGINES, compiled, outcomes

rows = pytest.mark.parametrize(
    "row", PRIMITIVES, ids=lambda row: "-".join([row.name, *(k.name.lower() for k in row.operands)])
)


def anything(cls, rng):
    if cls is bool:
        return rng.random() < 0.5
    if cls is int:
        return rng.choice([-1, 1]) * rng.getrandbits(rng.randint(1, 63))
    return rng.choice([rng.uniform(-2, 2), round(rng.uniform(-99, 99), 3), rng.gauss() * 1e17])


def samples(row):
    rng, types = random.Random(row.name), [kind.python for kind in row.operands]
    lanes = [*itertools.product(*(AWKWARD[cls] for cls in types))]
    lanes = lanes[:: len(lanes) // 2000 + 1]
    lanes += [tuple(anything(cls, rng) for cls in types) for _ in range(400)]
    if row.name == "RoundDecimals":
        return [(a, 10.0 ** rng.choice([0, 1, 2, 2, 5, 22])) for a, _ in lanes]
    return [lane for lane in lanes if is_allowed(row, *lane)]


def is_allowed(row, a, b=None, *_):
    """The tracer keeps from `Pow` what would change the type of its result."""
    if row.name != "Pow":
        return True
    return b >= 0 if row.result is Kind.INT else not (-math.inf < a < 0 and b % 1 > 0)


def python_outcome(row, lane):
    """A number, the class of an exception, or None for an int that is too wide."""
    if row.name in ("Pow", "LShift") and row.result is Kind.INT and lane[1] > 1000:
        return python_result(row, lane)
    try:
        result = row.python(*lane)
    except (ArithmeticError, ValueError) as error:
        return type(error)
    return None if row.result is Kind.INT and not -(2**63) <= result < 2**63 else result


def assert_is_pythons(row, lanes, got, ulps=0):
    for lane, outcome in zip(lanes, got, strict=True):
        wanted = python_outcome(row, lane)
        if wanted is None or isinstance(wanted, type):
            assert isinstance(outcome, Cause) and outcome.exception is wanted, lane
        elif outcome != (repr(wanted),):
            assert ulps and not isinstance(outcome, Cause) and wanted != 0, (lane, outcome, wanted)
            assert abs(float(outcome[0]) - wanted) <= ulps * math.ulp(wanted), lane


@rows
@pytest.mark.parametrize("engine", ["scalar", *ENGINES])
def test_on_varying_operands(row, engine):
    b, lanes = Builder(), samples(row)
    graph = b.finish(getattr(b, row.name)(*(b.input(kind.python) for kind in row.operands)))
    columns = zip(*lanes, strict=True)
    inputs = [column(c, kind.python) for c, kind in zip(columns, row.operands, strict=True)]
    for strict in {True, not row.inexact}:
        program = compiled(graph, engine, strict_math=strict)
        got = outcomes(program, graph, inputs)
        assert_is_pythons(row, lanes, got, ulps=0 if strict else 4)
        # Alone, a lane has no neighbour to set off a screen for it.
        assert outcomes(program, graph, [a[::3].copy() for a in inputs], 1) == got[::3]


@rows
@pytest.mark.parametrize("mode", ["constant", "uniform"])
def test_with_one_operand_fixed(row, mode, engine):
    lanes = samples(row)
    for position, kind in enumerate(row.operands):
        fixed_values = {repr(lane[position]): lane[position] for lane in lanes[:-400] or lanes}
        program = None
        for text, fixed in fixed_values.items():
            own = [lane for lane in lanes if repr(lane[position]) == text]
            columns = zip(*own, strict=True)
            inputs = [column(c, k.value) for c, k in zip(columns, row.operands, strict=True)]
            if program is None or mode == "constant":
                b = Builder()
                operands = [b.input(k.value) for k in row.operands]
                uniform = b.input(kind.python, "uniform")
                operands[position] = fixed if mode == "constant" else uniform
                graph = b.finish(getattr(b, row.name)(*operands))
                program = compiled(graph, engine, strict_math=False)
            got = outcomes(program, graph, [*inputs, fixed])
            assert_is_pythons(row, own, got, ulps=4 * row.inexact)


@rows
def test_bounds_hold_every_result(row):
    rng, lanes = random.Random(0), samples(row)
    for _ in range(300 if row.bounds else 0):
        corners = rng.choices(lanes, k=2)
        ranges = [Range.of(a).join(Range.of(b)) for a, b in zip(*corners, strict=True)]
        bounds = row.bounds(*ranges)
        for lane in itertools.product(*zip(*corners, strict=True)):
            result = python_result(row, lane)
            if bounds is not None and result is not None:
                inside = bounds.low <= result <= bounds.high and (result != 0 or bounds.zero)
                assert inside or (result != result and bounds.nan), (lane, ranges, bounds)


@pytest.mark.parametrize("name", ["Mod", "FloorDiv"])
@pytest.mark.parametrize("divisor", [1.0, 3.0, 360.0, 0.75, 0.1, -7.0])
def test_float_division_near_whole_quotients(name, divisor, engine):
    whole = np.arange(-300, 300) * divisor
    near = [whole, np.nextafter(whole, np.inf), np.nextafter(whole, -np.inf), whole * 1.37, -whole]
    a, b = np.concatenate(near), Builder()
    graph = b.finish(getattr(b, name)(b.input(float), divisor))
    got = outcomes(compiled(graph, engine), graph, [a])
    assert_is_pythons(find(name, Kind.FLOAT, Kind.FLOAT), [(x, divisor) for x in a.tolist()], got)
