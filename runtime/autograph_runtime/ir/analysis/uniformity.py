"""Find the values that differ between lanes. The others can be kept as one number.

A value is uniform if all the lanes that compute it together agree on it. So a loop's counter is
uniform inside the loop, even when lanes leave at different turns and it varies afterwards.
"""

from collections import defaultdict
from collections.abc import Sequence

from autograph_runtime.ir import Graph, Value, opcodes
from autograph_runtime.ir.analysis.flow import tests, transfers
from autograph_runtime.ir.analysis.uses import is_shareable, operations


def varying_values(graph: Graph) -> set[Value]:
    varying = {value for value in graph.inputs if value.op.attrs["mode"] == "varying"}
    users: dict[Value, list[Value]] = defaultdict(list)  # of those that are uniform so far

    def vary(values: Sequence[Value]) -> None:
        pending = [*values]
        while pending:
            varying.add(value := pending.pop())
            pending += users.pop(value, ())

    def depend(targets: Sequence[Value], sources: Sequence[Value]) -> None:
        if not varying.isdisjoint(sources):
            return vary(targets)
        for source in sources:
            users[source] += targets

    for op in operations(graph.root):
        if not op.type.steers:
            depend(op.outputs, op.inputs)
        else:
            for targets, sources in transfers(op):
                for target, source in zip(targets, sources, strict=False):
                    depend([target], [source])
        if op.type is opcodes.Cond:
            depend(op.outputs, tests(op))
        elif op.type is opcodes.While:
            depend(op.outputs, op.blocks[0].parameters[:1])
        elif op.type is not opcodes.Placeholder and not is_shareable(op):
            vary(op.outputs)
    return varying
