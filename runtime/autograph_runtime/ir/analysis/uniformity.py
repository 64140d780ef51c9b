"""Find the values that differ between lanes. The others can be kept as one number.

A value is uniform if all the lanes that compute it together agree on it. So a loop's counter is
uniform inside the loop, even when lanes leave at different turns and it varies afterwards.
"""

from collections import defaultdict
from typing import Any

from autograph_runtime.ir import Graph, Value, opcodes
from autograph_runtime.ir.analysis.flow import origins, reachable, tests
from autograph_runtime.ir.analysis.uses import is_shareable, operations


def varying_values(graph: Graph) -> set[Value]:
    ops = operations(graph.root)
    users: dict[Any, list[Any]] = defaultdict(list)
    for value, sources in origins(ops).items():
        for source in sources:
            users[source].append(value)
    seeds = [value for value in graph.inputs if value.op.attrs["mode"] == "varying"]
    for op in ops:
        if op.type in (opcodes.Cond, opcodes.While):
            users[op] = op.outputs
            for test in tests(op) if op.type is opcodes.Cond else op.blocks[0].parameters[:1]:
                users[test].append(op)
        elif op.type is not opcodes.Placeholder and not is_shareable(op):
            seeds += op.outputs
    return {node for node in reachable(seeds, users) if isinstance(node, Value)}
