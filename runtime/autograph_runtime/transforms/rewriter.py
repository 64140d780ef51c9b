"""The walk that most passes share: rebuild each block in order, replacing values on the way."""

from collections.abc import Container, Sequence
from typing import Any

from autograph_runtime.ir import Block, Constant, Graph, Opcode, Operation, Value
from autograph_runtime.transforms.edit import adopt, make

Replacement = list[Value] | None


class Rewriter:
    types: Container[Opcode] | None = None  # the operations that `rewrite` is shown, if not all
    block: Block  # the one being rebuilt
    op: Operation  # the one being rewritten

    def __init__(self) -> None:
        self.replaced: dict[Value, Value] = {}

    def rewrite(self, op: Operation) -> Replacement:
        """Values to stand for the outputs of `op`, or None to keep it. Its blocks are done."""
        return None

    def run(self, graph: Graph) -> None:
        self.block = graph.root
        self.rebuild(graph.root)

    def rebuild(self, block: Block) -> None:
        outer, self.block = self.block, block
        pending, block.operations = block.operations, []
        types, replaced, keep = self.types, self.replaced, block.operations.append
        for op in pending:
            if types is None or op.type in types or op.blocks:
                self.add(op)
            else:
                op.inputs = self.current(op.inputs) if replaced else op.inputs
                keep(op)
        if block.results:
            block.results = self.current(block.results)
        self.block = outer

    def descend(self, op: Operation) -> None:
        for block in op.blocks:
            self.rebuild(block)

    def current(self, values: list[Value]) -> list[Value]:
        if self.replaced.keys().isdisjoint(values):
            return values
        return [self.replaced.get(value, value) for value in values]

    def add(self, op: Operation) -> None:
        op.inputs = self.current(op.inputs)
        if op.blocks:
            self.descend(op)
        self.op = op
        values = self.rewrite(op) if self.types is None or op.type in self.types else None
        if values is None:
            self.block.operations.append(op)
        else:
            self.replaced.update(zip(op.outputs, values, strict=True))

    def emit(self, name: Opcode, *operands: Any, checks: Sequence[Any] = (), **attrs: Any) -> Value:
        """Add an operation in place of the one being rewritten. Numbers become constants."""
        inputs = [item if isinstance(item, Value) else Constant(item) for item in operands]
        op = make(name, inputs, self.block, self.op.source, **attrs)
        op.checks = checks
        self.block.operations.append(op)
        return op.outputs[0]

    def stop(self, name: Opcode, like: Operation, *test: Value) -> None:
        """Add an `Assert`, `Raise` or `Bail` with the cause of another."""
        op = Operation(name, test, self.block, name=like.name, source=like.source, attrs=like.attrs)
        self.block.operations.append(op)

    def inline(self, block: Block) -> Replacement:
        """Move the operations of a finished block here, and return its results."""
        for op in block.operations:
            adopt(self.block, op)
        return block.results
