"""Remove what no result depends on, including outputs, loop state and parameters.

An operation that writes or can stop a lane stays, read or not: an unused `1 / x` still raises, and
an endless loop still never ends.
"""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.ir import Block, Graph, Operation, Value, opcodes
from autograph_runtime.ir.analysis.flow import origins, tests
from autograph_runtime.ir.analysis.uses import has_effect, operations


def remove_dead_values(graph: Graph) -> None:
    _sweep(graph.root, _mark(graph))


def _mark(graph: Graph) -> set[Value | Operation]:
    ops = operations(graph.root)
    copied_from = origins(op for op in ops if op.type.steers)
    live: set[Value | Operation] = set()
    pending: list[Value] = [*graph.inputs, *(graph.root.results or ())]

    def keep(op: Any) -> None:
        """Mark `op` and those around it, with the values that they need in order to run."""
        while op is not None and op not in live:
            live.add(op)
            if not op.type.steers:
                pending.extend(op.inputs)
            elif op.type is opcodes.Cond:
                pending.extend(tests(op))
            elif op.type is opcodes.While:
                pending.append(op.blocks[0].parameters[0])
            elif op.type is opcodes.Invoke:
                keep(op.attrs["target"])
            op = op.block.op

    for op in filter(has_effect, ops):
        keep(op)
    while pending:
        value = pending.pop()
        if value not in live and value.block:
            live.add(value)
            keep(value.op)
            if value in copied_from:
                pending += copied_from[value]
    return live


def _sweep(block: Block, live: set[Value | Operation]) -> None:
    def kept(values: list[Value], *slots: Sequence[Value]) -> list[Value]:
        """Those of `values` that go to a live place in any of `slots`."""
        rows = zip(values, *slots, strict=True)
        return [value for value, *places in rows if not live.isdisjoint(places)]

    block.operations = [op for op in block.operations if op in live]
    for op in reversed(block.operations):  # a Subgraph changes after all that invoke it
        if not op.type.steers:
            continue
        if op.type is opcodes.Exit:
            op.inputs = kept(op.inputs, op.attrs["target"].outputs)
        elif op.type.invokes:
            op.inputs = kept(op.inputs, op.attrs["target"].blocks[0].parameters)
            op.outputs = kept(op.outputs, op.attrs["target"].outputs)
        if not op.blocks:
            continue
        for inner in op.blocks:
            _sweep(inner, live)
        parameters = op.blocks[0].parameters
        ins = outs = [parameters, op.outputs]  # loop state stays or goes as a whole
        if op.type is not opcodes.While:
            ins, outs = [parameters], [op.outputs]
        for inner in op.blocks:
            if inner.results and inner.role != "test":
                inner.results = kept(inner.results, *outs)
        if parameters:
            op.inputs = op.inputs and kept(op.inputs, *ins)
            op.blocks[0].parameters = kept(parameters, *ins)
        op.outputs = kept(op.outputs, *outs)
