"""Compute before a loop what is the same on every turn.

while t: x += a * b  ->  c = a * b
                         while t: x += c

An operation with checks moves only if nothing before it in the body can stop a lane, and it then
runs only for the lanes that enter the loop. A load moves if the loop cannot write its word.
"""

from autograph_runtime.ir import Constant, Graph, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import known, undefined
from autograph_runtime.ir.analysis.regions import Writes
from autograph_runtime.ir.analysis.uses import can_stop, is_shareable, is_total
from autograph_runtime.transforms.edit import adopt, new_block, new_cond, substitute
from autograph_runtime.transforms.rewriter import Replacement, Rewriter

_WORTH_A_BRANCH = 2.0  # in the nanoseconds of `costs`


def hoist_invariants(graph: Graph) -> None:
    _Hoister().run(graph)


class _Hoister(Rewriter):
    types = {opcodes.While}

    def __init__(self) -> None:
        super().__init__()
        self.writes = Writes()

    def rewrite(self, op: Operation) -> Replacement:
        [body], go, guarded = op.blocks, op.inputs[0], dict[Value, Value]()
        loads = {
            inner
            for inner in body.operations
            if inner.type is opcodes.Load and not self.writes.disturbs(body, inner)
        }
        pending, body.operations, reached_by_all = body.operations, [], True
        for inner in pending:
            inputs = [guarded.get(value, value) for value in inner.inputs]
            steady = all(type(v) is Constant or v.block is not body for v in inputs)
            movable = is_shareable(inner) or inner in loads
            if steady and movable and (is_total(inner) or reached_by_all and known(go)):
                inner.inputs = inputs
                adopt(self.block, inner)
            elif steady and movable and reached_by_all and _is_costly(inner):
                inner.inputs = inputs
                guarded.update(zip(inner.outputs, self.under(go, inner), strict=True))
            else:
                body.operations.append(inner)
                reached_by_all &= not (inner.blocks or can_stop(inner))
        if guarded:
            substitute(body, guarded)
        return None

    def under(self, test: Value, op: Operation) -> list[Value]:
        cond = new_cond(test, self.block, like=op)
        adopt(new_block(cond, "then", list(op.outputs)), op)
        new_block(cond, "else", [undefined(value.kind) for value in op.outputs])
        return cond.outputs


def _is_costly(op: Operation) -> bool:
    return op.primitive is None or op.primitive.cost > _WORTH_A_BRANCH
