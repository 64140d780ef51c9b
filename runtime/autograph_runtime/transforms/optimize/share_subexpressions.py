"""Compute each expression once, where the first computation is certain to have run.

a = x * y; b = y * x  ->  a = x * y; b = a
"""

from collections.abc import Hashable

from autograph_runtime.ir import Block, Graph, Operation
from autograph_runtime.ir.analysis.uses import is_shareable
from autograph_runtime.transforms.optimize.edit import expression
from autograph_runtime.transforms.optimize.rewriter import Replacement, Rewriter


def share_subexpressions(graph: Graph) -> None:
    _Sharer().run(graph)


class _Sharer(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.available: dict[Hashable, Operation] = {}  # in order, so that it is also a stack

    def forget(self, size: int) -> None:
        while len(self.available) > size:
            self.available.popitem()

    def descend(self, op: Operation) -> None:
        size = len(self.available)
        super().descend(op)
        self.forget(size)

    def rebuild(self, block: Block) -> None:
        size = len(self.available)
        super().rebuild(block)
        if block.role != "test":  # a test's values stay visible to the rest of its ladder
            self.forget(size)

    def rewrite(self, op: Operation) -> Replacement:
        if not op.outputs or not is_shareable(op):
            return None
        first = self.available.setdefault(expression(op, op.inputs), op)
        if first is op:
            return None
        # A lane that would fail here has failed there, unless the first has fewer checks.
        made = [check.fails for check in first.checks]
        return first.outputs if all(check.fails in made for check in op.checks) else None
