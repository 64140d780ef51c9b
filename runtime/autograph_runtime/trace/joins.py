"""The points where paths meet again, and the way out for values made on one of them."""

from dataclasses import dataclass, field
from typing import Any

from autograph_runtime.ir import Block, Constant, Operation, Value
from autograph_runtime.ir.analysis.constants import undefined
from autograph_runtime.ir.nodes import clock
from autograph_runtime.trace.heap import Field
from autograph_runtime.trace.values import Symbol


@dataclass(eq=False)
class Edge:
    """A path into a join: the end of `block`, which is its `exit` operation if it has one."""

    block: Block
    value: Any
    changes: dict[Field, Any]
    exit: Operation | None = None
    flag: Any = None  # true for exactly the lanes that take this path, if there is such a value
    serial: int = field(default_factory=clock.__next__)

    def add_result(self, value: Value) -> None:
        results = self.exit.inputs if self.exit else self.block.results
        assert results is not None
        results.append(value)


class Joins:
    """The Cond and Scope operations of a trace.

    Traced code can only come by a value on a path that made it. So when one is used after its
    branch, in a list or a closure say, it becomes an output of the branch then and there.
    """

    def __init__(self) -> None:
        self.edges: dict[Operation, list[Edge]] = {}
        self._exported: dict[tuple[int, Operation], Value] = {}

    def reach(self, value: Value, block: Block) -> Value | None:
        """`value` as `block` can use it, or None if no lane there has it."""
        if isinstance(value, Constant) or block.sees(value.block):
            return value
        for inner in value.block.lineage():
            op = inner.op
            if op is not None and op.block is not None and block.sees(op.block):
                if op not in self.edges or any(b.op is op for b in block.lineage()):
                    return None
                return self._export(value, op)
        return None

    def _export(self, value: Value, op: Operation) -> Value | None:
        if (value.serial, op) not in self._exported:
            edges = self.edges[op]
            found = [self.reach(value, e.block) if value.serial < e.serial else None for e in edges]
            if all(result is None for result in found):
                return None
            for edge, result in zip(edges, found, strict=True):
                edge.add_result(undefined(value.kind) if result is None else result)
            output = self._exported[value.serial, op] = Symbol(op, value.type)
            op.outputs.append(output)
        return self._exported[value.serial, op]
