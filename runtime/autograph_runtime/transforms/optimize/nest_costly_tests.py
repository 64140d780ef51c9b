"""Make a costly `elif` an `else: if`, so that engines can pack the lanes that get as far as it."""

from autograph_runtime.ir import Graph, opcodes
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.uses import operations
from autograph_runtime.transforms.edit import nest_tail

_COSTLY = 8.0  # in the nanoseconds of `costs`
_MOST_LEVELS = 8  # each level copies the results once more


def nest_costly_tests(graph: Graph) -> None:
    costs = Costs()
    for op in operations(graph.root):
        if op.type is opcodes.Cond:
            places = [
                at
                for at, block in enumerate(op.blocks)
                if block.role == "test" and block.results and costs[block] > _COSTLY
            ]
            for at in reversed(places[:: len(places) // _MOST_LEVELS + 1]):
                nest_tail(op, at)
