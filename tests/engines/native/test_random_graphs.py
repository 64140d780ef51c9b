"""Random graphs, whole and cut into as many stages as they allow."""

import pytest
from autograph_runtime.engines.native import stages
from autograph_runtime.ir import Cause
from autograph_runtime.transforms.optimize import PIPELINE
from engines import random_graphs
from engines.running import assert_same, compiled, expected, outcomes


@pytest.fixture(autouse=True)
def nothing_to_patch(monkeypatch):
    rows = [row for row in random_graphs.ROWS if not any(check.patch for check in row.checks)]
    monkeypatch.setattr(random_graphs, "ROWS", rows)


def check(seed, given_up, **features):
    """Another engine could hide a fault, so only lanes that bail may be handed on."""
    graph, inputs = random_graphs.random_case(seed, **features)
    program, wanted = compiled(graph, "native", PIPELINE[: seed % 2 * 99]), expected(graph, inputs)
    assert_same(outcomes(program, graph, inputs), wanted, inputs)
    assert all(isinstance(wanted[lane], Cause) for lane in given_up)
    assert_same(outcomes(program, graph, inputs, tile_size=9), wanted, inputs)


def seeds_and_widths(seeds):
    cases = [(seed, [1, 2, 4, 8][seed // 2 % 4]) for seed in seeds]
    return pytest.mark.parametrize(("seed", "width"), cases, indirect=["width"])


@seeds_and_widths(range(8))
def test_as_planned(seed, width, given_up):
    check(seed, given_up)


@seeds_and_widths(range(42, 54))
def test_cut_to_pack_everywhere(seed, width, given_up, cut_everywhere, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_TWICE", 0)
    check(seed, given_up)


@seeds_and_widths(range(100, 112))
def test_whole_with_detours(seed, width, given_up, cut_everywhere, monkeypatch):
    monkeypatch.setattr(stages, "_MOST_TWICE", stages._LONGEST)
    check(seed, given_up)


@seeds_and_widths(range(60, 68))
def test_cut_into_short_stages(seed, width, given_up, monkeypatch):
    monkeypatch.setattr(stages, "_LONGEST", 20)
    monkeypatch.setattr("autograph_runtime.engines.native.jit._PART_LINES", 100)
    check(seed, given_up)


@seeds_and_widths(range(120, 128))
def test_not_optimised(seed, width, given_up, monkeypatch):
    monkeypatch.setattr("autograph_runtime.engines.native.tiers._AT_ONCE", 0)
    check(seed, given_up, memory=seed == 120)


@pytest.mark.parametrize("seed", range(80, 90))
def test_memory_across_stages(seed, given_up, monkeypatch):
    monkeypatch.setattr(stages, "_LONGEST", 30)
    monkeypatch.setattr("autograph_runtime.engines.native.server._FIRST_REGION", 1)
    check(seed, given_up, memory=True)
