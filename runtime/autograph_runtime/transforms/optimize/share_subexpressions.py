"""Compute each expression once, where the first computation is certain to have run.

a = x * y; b = y * x  ->  a = x * y; b = a

A load is shared too, or takes what was just stored, if nothing between can have written its word.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence

from autograph_runtime.ir import Block, Check, Graph, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import identity
from autograph_runtime.ir.analysis.regions import Region, Writes
from autograph_runtime.ir.analysis.uses import is_shareable
from autograph_runtime.transforms.edit import expression
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def share_subexpressions(graph: Graph) -> None:
    _Sharer().run(graph)


class _Sharer(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        # Outputs and the checks that they passed. In order, so that it is also a stack.
        self.available: dict[Hashable, tuple[list[Value], Sequence[Check]]] = {}
        self.writes = Writes()
        self.versions = Counter[Region]()  # how often each region has been written so far

    def forget(self, size: int) -> None:
        while len(self.available) > size:
            self.available.popitem()

    def descend(self, op: Operation) -> None:
        size = len(self.available)
        if op.type not in (opcodes.Cond, opcodes.Scope):  # its block may follow its own writes
            self.versions.update(self.writes.of(op))
        super().descend(op)
        self.forget(size)

    def rebuild(self, block: Block) -> None:
        size = len(self.available)
        super().rebuild(block)
        if block.role != "test":  # a test's values stay visible to the rest of its ladder
            self.forget(size)

    def rewrite(self, op: Operation) -> Replacement:
        if op.type.writes:
            self.versions[op.attrs.get("region")] += 1
        if op.type is opcodes.Store:
            self.available[self.word(op, op.inputs[:2], op.inputs[2])] = op.inputs[2:], ()
            return None
        if op.type is opcodes.Load:
            key = self.word(op, op.inputs, op.outputs[0])
        elif op.outputs and is_shareable(op):
            key = expression(op, op.inputs)
        else:
            return None
        outputs, passed = self.available.setdefault(key, (op.outputs, op.checks))
        if outputs is op.outputs:
            return None
        # A lane that would fail here has failed there, unless the first has fewer checks.
        made = [check.fails for check in passed]
        return outputs if all(check.fails in made for check in op.checks) else None

    def word(self, op: Operation, place: Iterable[Value], content: Value) -> Hashable:
        region, versions = op.attrs.get("region"), self.versions
        version = versions.total() if region is None else versions[None] + versions[region]
        return region, version, content.kind, *map(identity, place)
