"""Pass what a recursive block reads from outside as parameters, so that it is a closed function."""

from autograph_runtime.ir import Graph, Value, opcodes
from autograph_runtime.ir.analysis.uses import Captures, operations
from autograph_runtime.transforms.edit import substitute


def lift_captures(graph: Graph) -> None:
    # Outer calls come first, so an inner one lifts what it needs to call them again.
    for call in [op for op in operations(graph.root) if op.type is opcodes.Call]:
        [body] = call.blocks
        lifted = {value: Value(call, value.type, body) for value in Captures()[body]}
        substitute(body, lifted)
        call.inputs += lifted
        body.parameters += lifted.values()
        for op in operations(body):
            if op.type is opcodes.Recurse and op.attrs["target"] is call:
                op.inputs += lifted.values()
