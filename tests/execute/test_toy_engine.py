"""An engine is added from outside, in one file, and selected by its name."""

import numpy as np
import pytest
from autograph_runtime.engines import Engine, Program, registry
from autograph_runtime.ir import Constant

from autograph import autograph

UFUNCS = {"Add": np.add, "Mul": np.multiply}
runs = []


class ToyProgram(Program):
    """Adds and multiplies floats, and leaves lanes with a negative input to another engine."""

    def __init__(self, graph):
        self.graph = graph

    def tile_size(self, elements, threads):
        return elements

    def run(self, inputs, outputs, tile):
        runs.append(tile.size)
        values = dict(zip(self.graph.inputs, inputs, strict=True))

        def read(value):
            return value.value if isinstance(value, Constant) else values[value]

        for op in self.graph.root.operations:
            if op.type != "Placeholder":
                values[op.outputs[0]] = UFUNCS[op.type](*map(read, op.inputs))
        tile.hand_on((negative := inputs[0] < 0).nonzero()[0])
        for output, result in zip(outputs, self.graph.root.results, strict=True):
            output[:] = np.where(negative, np.nan, read(result))


def refusal(graph):
    for op in graph.root.operations:
        if op.checks or op.type not in (*UFUNCS, "Placeholder"):
            return f"it has no {op.type}"
    return None


@pytest.fixture(autouse=True)
def toy():
    registry.register(Engine("toy", ToyProgram, refusal))
    runs.clear()
    yield
    registry.unregister("toy")


def polynomial(x):
    return x * x + 0.5


def test_it_runs_when_named_and_hands_lanes_on():
    f, x = autograph(polynomial, engine="toy", fallback="error"), np.arange(-3.0, 4.0)
    assert f(x).tolist() == [polynomial(v) for v in x.tolist()]
    assert runs == [7]


def test_a_graph_that_it_refuses_runs_elsewhere_and_explain_says_why():
    f, x = autograph(lambda x: x - 1.0, engine="toy", fallback="error"), np.arange(3.0)
    assert f(x).tolist() == [-1.0, 0.0, 1.0]
    assert not runs
    assert "The toy engine was not used: it has no Sub" in str(f.explain(x))


@pytest.mark.parametrize(("cost", "chosen"), [(0.0, True), (1e9, False)])
def test_auto_takes_the_cheapest(cost, chosen):
    registry.unregister("toy")
    registry.register(Engine("toy", ToyProgram, refusal, cost=lambda graph: cost))
    assert autograph(polynomial, engine="auto", fallback="error")([2.0]).tolist() == [4.5]
    assert bool(runs) == chosen


def test_names_are_checked():
    with pytest.raises(ValueError, match="one of 'auto', .*'numpy', 'toy', not 'tyo'"):
        autograph(engine="tyo")
    with pytest.raises(ValueError, match="'numpy' is taken"):
        registry.register(Engine("numpy", ToyProgram))
