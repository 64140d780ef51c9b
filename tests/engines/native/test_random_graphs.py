"""Random graphs of numbers, whole and cut into as many stages as they allow."""

import random

import pytest
from autograph_runtime.ir import Cause
from autograph_runtime.transforms.optimize import PIPELINE
from engines import random_graphs
from engines.random_graphs import AWKWARD, TAME, column
from engines.running import assert_same, compiled, expected, outcomes


@pytest.fixture(autouse=True)
def only_numbers(monkeypatch):
    maker = random_graphs._Maker
    rows = [row for row in random_graphs.ROWS if row.name != "Hypot"]
    monkeypatch.setattr(random_graphs, "TYPES", [bool, int, int, float, float])
    monkeypatch.setattr(
        random_graphs, "ROWS", [r for r in rows if not any(c.patch for c in r.checks)]
    )
    monkeypatch.setattr(maker, "call", maker.primitive)


def check(seed, given_up):
    rng = random.Random(seed)
    maker, inputs = random_graphs._Maker(rng), []

    def sample(cls):
        return rng.choice((AWKWARD if rng.random() < 0.1 else TAME)[cls])

    for cls in (int, int, float, float, bool):
        maker.known.append(maker.b.input(cls))
        inputs.append(column((sample(cls) for _ in range(70)), cls))
    for cls in (int, float, bool):
        maker.known.append(maker.b.input(cls, "uniform"))
        inputs.append(sample(cls))
    for _ in range(rng.randint(2, 6)):
        maker.statement(2)
    graph = maker.b.finish(*maker.known[-3:], *map(maker.pick, (int, float)))
    program, wanted = compiled(graph, "native", PIPELINE[: seed % 2 * 99]), expected(graph, inputs)
    assert_same(outcomes(program, graph, inputs), wanted, inputs)
    assert sorted(given_up) == [i for i, end in enumerate(wanted) if isinstance(end, Cause)]
    assert_same(outcomes(program, graph, inputs, tile_size=9), wanted, inputs)


def seeds_and_widths(seeds):
    cases = [(seed, [2, 4, 8][seed % 3]) for seed in seeds]
    return pytest.mark.parametrize(("seed", "width"), cases, indirect=["width"])


@seeds_and_widths(range(15))
def test_as_planned(seed, width, given_up):
    check(seed, given_up)


@seeds_and_widths(range(40, 61))
def test_cut_everywhere(seed, width, given_up, cut_everywhere):
    check(seed, given_up)
