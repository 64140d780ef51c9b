"""Running graphs on engines, and comparing them with the oracle."""

import importlib.util
import warnings
from functools import partial

import numpy as np
import pytest
from autograph_runtime.engines import cuda, registry, scalar
from autograph_runtime.engines.arena import Arena, ArenaFull
from autograph_runtime.execute.planner import Plan
from autograph_runtime.ir.check import check_graph
from autograph_runtime.transforms.optimize import PIPELINE, optimize

ENGINES = ["numpy", "native"] if importlib.util.find_spec("llvmlite") else ["numpy"]
ENGINES += [] if cuda.ENGINE.obstacle() else ["cuda"]


class RecordingTile:
    def __init__(self, start, size, causes):
        self.start, self.size, self.causes = start, size, causes
        self.arena = Arena()

    def bail(self, lanes, cause):
        for lane in lanes.tolist():
            assert 0 <= lane < self.size and self.start + lane not in self.causes
            self.causes[self.start + lane] = cause

    def due(self):
        return False

    def poll(self, first_running):
        raise AssertionError("no poll was due")

    def before_calls(self):
        pass

    def count_calls(self, op, calls):
        pass


def checked(passes):
    return [step for rewrite in passes for step in (rewrite, check_graph)]


def compiled(graph, engine, passes=PIPELINE, strict_math=True):
    inline = partial(optimize, graph, strict_math, checked(passes))
    graph = inline(keep_subgraphs=engine != "scalar" and registry.find(engine).takes_subgraphs)
    check_graph(graph)
    if engine == "scalar":
        return scalar.ScalarProgram(graph)
    plan = Plan(graph, engine, inline)
    if plan.engine != engine and engine not in ("numpy", "native"):  # which refuse nothing
        pytest.skip(plan.remark)
    assert plan.engine == engine, plan.remark
    return plan


def outcomes(program, graph, inputs, tile_size=None, tile_class=RecordingTile):
    """For each lane, the reprs of its results or the cause of its bail."""
    varies = [value.op.attrs["mode"] == "varying" for value in graph.inputs]
    size = len(inputs[varies.index(True)])
    for given in inputs:
        if isinstance(given, np.ndarray):
            given.flags.writeable = False
    outputs = [np.zeros(size, value.kind.dtype) for value in graph.root.results or ()]
    causes, step = {}, tile_size or size

    def run(part):
        own = [given[part] if cut else given for given, cut in zip(inputs, varies, strict=True)]
        tile = tile_class(part.start, part.stop - part.start, causes)
        try:
            program.run(own, [output[part] for output in outputs], tile)
        except ArenaFull:
            assert tile.size > 1
            for lane in range(part.start, part.stop):
                causes.pop(lane, None)
                run(slice(lane, lane + 1))

    with warnings.catch_warnings(action="error"), np.errstate(all="raise"):
        for start in range(0, size, step):
            run(slice(start, min(start + step, size)))
    columns = [output.tolist() for output in outputs]
    return [causes.get(i) or tuple(repr(column[i]) for column in columns) for i in range(size)]


def expected(graph, inputs):
    return outcomes(compiled(graph, "scalar", passes=()), graph, inputs)


def assert_same(got, wanted, inputs):
    for lane, (mine, theirs) in enumerate(zip(got, wanted, strict=True)):
        if mine != theirs:
            given = [a[lane] if np.shape(a) == (len(got),) else a for a in inputs]
            raise AssertionError(f"lane {lane}, {given}: got {mine}, expected {theirs}")


def assert_matches_oracle(graph, *inputs, engine="numpy", tile_sizes=(None, 1, 17)):
    """Optimised or not, in tiles of any size, each lane ends as it does in the oracle."""
    check_graph(graph)
    wanted = expected(graph, inputs)
    for passes in ((), PIPELINE):
        program = compiled(graph, engine, passes)
        for tile_size in tile_sizes:
            assert_same(outcomes(program, graph, inputs, tile_size), wanted, inputs)
    return wanted
