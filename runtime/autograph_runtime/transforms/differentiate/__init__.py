"""Forward-mode derivatives: replace `Seed`, `Tangent` and `Chain` by the arithmetic they ask for.

    y = Seed(x); t = Tangent(y * y)  ->  t = 1 * x + 1 * x

Each derivative is a `level`, with one `direction` for each float of its parameter. The innermost
level goes first, and what it adds is differentiated like any other code by the levels around it.
"""

from autograph_runtime.ir import Graph, Operation, opcodes
from autograph_runtime.transforms.differentiate.activity import Activity
from autograph_runtime.transforms.differentiate.forward import Forward
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def differentiate(graph: Graph, strict_math: bool) -> None:
    marks = [op for op in graph.root.walk() if op.type in _Unchain.types]
    for level in sorted({op.attrs["level"] for op in marks if op.attrs}, reverse=True):
        Forward(Activity(graph, level), strict_math).run(graph)
    if marks:
        _Unchain().run(graph)


class _Unchain(Rewriter):
    types = {opcodes.Seed, opcodes.Tangent, opcodes.Chain}

    def rewrite(self, op: Operation) -> Replacement:
        return op.inputs[:1]
