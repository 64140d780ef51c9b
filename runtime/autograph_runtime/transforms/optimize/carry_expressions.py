"""Keep for the next turn what a loop computes at the end of one turn and again at the start of it.

    while x * x < 4:     ->  xx = x * x
        x = x * x + c        while xx < 4:
                                 x = xx + c; xx = x * x

A loop's test stands at the end of its body, which hides such repeats from `share_subexpressions`.
"""

from autograph_runtime.ir import Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.uses import is_total
from autograph_runtime.transforms.edit import expression, substitute
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def carry_expressions(graph: Graph) -> None:
    _Carrier().run(graph)


class _Carrier(Rewriter):
    types = {opcodes.While}

    def rewrite(self, op: Operation) -> Replacement:
        if (body := op.blocks[0]).results is None:
            return None
        candidates = [inner for inner in body.operations if inner.primitive and is_total(inner)]
        computed = {expression(inner, inner.inputs): inner.outputs[0] for inner in candidates}
        first = dict(zip(body.parameters, op.inputs, strict=True))
        following = dict(zip(body.parameters, body.results, strict=True))
        carried: dict[Value, Value] = {}
        for inner in candidates:
            [value], inputs = inner.outputs, inner.inputs
            if value.kind is Kind.BOOL or any(v.block is body and v not in first for v in inputs):
                continue
            again = computed.get(expression(inner, [following.get(v, v) for v in inputs]))
            if again is None or again is value:
                continue
            first[value], following[value] = self.repeat(inner, first), again
            carried[value] = Value(op, value.type, body)
            op.inputs.append(first[value])
            op.outputs.append(Value(op, value.type))
            body.parameters.append(carried[value])
            body.results.append(again)
        if carried:
            substitute(body, carried)
        return None

    def repeat(self, op: Operation, operands: dict[Value, Value]) -> Value:
        inputs = [operands.get(value, value) for value in op.inputs]
        copy = Operation(
            op.type, inputs, self.block, source=op.source, primitive=op.primitive, attrs=op.attrs
        )
        copy.outputs.append(Value(copy, op.outputs[0].type))
        self.block.operations.append(copy)
        return copy.outputs[0]
