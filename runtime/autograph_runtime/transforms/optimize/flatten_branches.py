"""Run all the arms of a cheap branch and select among their results, when that costs less.

if t: y = a + 1  ->  y = select(t, a + 1, b)
else: y = b

A test that is the same for all lanes stays a branch, since skipping an arm is then free.
"""

from autograph_runtime.ir import Constant, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import identity, is_undefined
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.flow import arms, tests
from autograph_runtime.ir.analysis.uniformity import varying_values
from autograph_runtime.ir.analysis.uses import is_total
from autograph_runtime.transforms.edit import adopt
from autograph_runtime.transforms.rewriter import Replacement, Rewriter

_MOST_ARMS = 5
# In the nanoseconds of `costs`: what branching takes for each arm and for each output.
_ARM, _OUTPUT, _SELECT = 0.9, 1.5, 1.2


def flatten_branches(graph: Graph) -> None:
    _Flattener(varying_values(graph)).run(graph)


class _Flattener(Rewriter):
    types = {opcodes.Cond}

    def __init__(self, varying: set[Value]) -> None:
        super().__init__()
        self.varying, self.costs = varying, Costs()

    def rewrite(self, op: Operation) -> Replacement:
        if len(op.blocks) > 2 * _MOST_ARMS - 2 or not self.pays(op):
            return None
        taken: list[tuple[Value, list[Value]]] = []
        test: Value = op.inputs[0]
        remaining: Value = Constant(True)  # lanes that have taken no arm yet
        for block in op.blocks:
            here = self.emit(opcodes.And, remaining, test) if block.role == "then" else remaining
            for inner in block.operations:
                self.predicate(inner, here)
            if block.role == "then":
                remaining = self.emit(opcodes.And, remaining, self.emit(opcodes.Not, test))
            if block.results is not None and block.role == "test":
                [test] = block.results
            elif block.results is not None:
                taken.append((test, block.results))
        outputs = taken.pop()[1]
        for test, results in reversed(taken):
            outputs = [
                self.emit(opcodes.Select, test, *p) for p in zip(results, outputs, strict=True)
            ]
        self.varying.update(
            new for new, old in zip(outputs, op.outputs, strict=True) if old in self.varying
        )
        return outputs

    def predicate(self, op: Operation, here: Value) -> None:
        """Move `op` out of its block. If it bails, that is only for the lanes that were there."""
        if not op.type.bails:
            adopt(self.block, op)
            return
        if op.inputs:
            failing = (
                self.emit(opcodes.Not, *op.inputs) if op.type is opcodes.Assert else op.inputs[0]
            )
            here = self.emit(opcodes.And, here, failing)
        self.stop(opcodes.Raise if op.type is opcodes.Assert else op.type, op, here)

    def pays(self, cond: Operation) -> bool:
        ops = [op for block in cond.blocks for op in block.operations]
        rows = [arm.results for arm in arms(cond) if arm.results is not None]
        if not all(is_total(op) or op.type.bails for op in ops):
            return False
        if not rows or len(tests(cond)) != len(cond.blocks) // 2:
            return False
        work = sum(self.costs.of(op) for op in ops if not self.varying.isdisjoint(op.outputs))
        if self.varying.isdisjoint(tests(cond)):
            return (
                len(ops) <= 4
                and not work
                and all(v.kind is Kind.BOOL or v not in self.varying for v in cond.outputs)
            )
        ways = len(cond.blocks) // 2 + 1
        saving = _ARM * ways - work * (ways - 1) / ways
        for output, *column in zip(cond.outputs, *rows, strict=True):
            given = [identity(value) for value in column if not is_undefined(value)]
            selects = sum(a != b for a, b in zip(given, given[1:], strict=False))
            if output.kind is Kind.BOOL:
                saving += _OUTPUT / 2
            else:
                saving += _OUTPUT - _SELECT * selects * (4 if output.kind is Kind.OBJECT else 1)
        return saving >= 0
