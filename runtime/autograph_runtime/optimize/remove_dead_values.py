"""Remove what no result depends on, including outputs, loop state and parameters.

An operation that can stop a lane stays, read or not: an unused `1 / x` still raises, and an endless
loop still never ends.
"""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.graph import Block, Graph, Operation, Value
from autograph_runtime.optimize.flow import origins, tests
from autograph_runtime.optimize.uses import can_stop, operations


def remove_dead_values(graph: Graph) -> None:
    _sweep(graph.root, _mark(graph))


def _mark(graph: Graph) -> set[Value | Operation]:
    ops = operations(graph.root)
    made_from = origins(ops)
    live: set[Value | Operation] = set()
    pending: list[Any] = [*graph.inputs, *(graph.root.results or ()), *filter(can_stop, ops)]
    while pending:
        node = pending.pop()
        if node in live:
            continue
        live.add(node)
        if isinstance(node, Value):
            if node.block:
                pending.append(node.op)
                pending += made_from.get(node, ())
            continue
        if node.block.op:
            pending.append(node.block.op)
        if node.type == "Cond":
            pending += tests(node)
        elif node.type == "While":
            pending += (node.blocks[0].parameters[0],)
        elif not node.blocks and "target" not in node.attrs:
            pending += node.inputs
    return live


def _sweep(block: Block, live: set[Value | Operation]) -> None:
    def kept(values: list[Value], *slots: Sequence[Value]) -> list[Value]:
        """Those of `values` that go to a live place in any of `slots`."""
        rows = zip(values, *slots, strict=True)
        return [value for value, *places in rows if not live.isdisjoint(places)]

    block.operations = [op for op in block.operations if op in live]
    for op in block.operations:
        if op.type == "Exit":
            op.inputs = kept(op.inputs, op.attrs["target"].outputs)
        elif op.type == "Recurse":
            op.inputs = kept(op.inputs, op.attrs["target"].blocks[0].parameters)
            op.outputs = kept(op.outputs, op.attrs["target"].outputs)
        if not op.blocks:
            continue
        for inner in op.blocks:
            _sweep(inner, live)
        parameters = op.blocks[0].parameters
        ins = outs = [parameters, op.outputs]  # loop state stays or goes as a whole
        if op.type != "While":
            ins, outs = [parameters], [op.outputs]
        for inner in op.blocks:
            if inner.results and inner.role != "test":
                inner.results = kept(inner.results, *outs)
        if parameters:
            op.inputs = kept(op.inputs, *ins)
            op.blocks[0].parameters = kept(parameters, *ins)
        op.outputs = kept(op.outputs, *outs)
