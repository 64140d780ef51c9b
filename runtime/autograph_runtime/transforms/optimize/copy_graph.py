"""Copy a traced graph into plain values, which passes may hash, compare and change.

The copy has no `Identity`, and its constants are Python's own numbers. Passes keep only a value's
kind, so an `External` operation notes the classes of its arguments in `attrs["types"]`.
"""

from autograph_runtime.ir import Block, Constant, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import undefined


def copy_graph(graph: Graph) -> Graph:
    copier, copy = _Copier(), Graph()
    copy.inputs = [copier.operation(value.op, copy.root).outputs[0] for value in graph.inputs]
    copier.block(graph.root, copy.root)
    return copy


class _Copier:
    def __init__(self) -> None:
        self.values: dict[int, Value] = {}  # by id, since symbols overload == and hash
        self.targets: dict[Operation, Operation] = {}

    def value(self, value: Value) -> Value:
        copy = self.values.get(id(value))
        if copy is None:
            assert isinstance(value, Constant), f"{value.op.name} is used before it is defined"
            copy = self.values[id(value)] = _plain(value)
        return copy

    def define(self, value: Value, op: Operation, block: Block) -> Value:
        copy = self.values[id(value)] = Value(op, value.type, block)
        return copy

    def block(self, block: Block, copy: Block) -> None:
        for op in block.operations:
            if op.type is opcodes.Identity:
                self.values[id(op.outputs[0])] = self.value(op.inputs[0])
            elif op.type is not opcodes.Placeholder:
                self.operation(op, copy)
        if block.results is not None:
            copy.results = [self.value(result) for result in block.results]

    def operation(self, op: Operation, block: Block) -> Operation:
        copy = Operation(
            op.type,
            map(self.value, op.inputs),
            block,
            name=op.name,
            source=op.source,
            primitive=op.primitive,
            checks=tuple(op.checks),
            attrs=op.attrs.copy(),
        )
        block.operations.append(copy)
        if op.type is opcodes.External:
            copy.attrs.setdefault("types", tuple(value.type for value in op.inputs))
        elif "target" in op.attrs:
            copy.attrs["target"] = self.targets[op.attrs["target"]]
        for inner in op.blocks:
            self.targets[op] = copy
            twin = Block(block.graph, copy, inner.role, inner.name)
            twin.parameters = [self.define(value, copy, twin) for value in inner.parameters]
            copy.blocks.append(twin)
            self.block(inner, twin)
        copy.outputs = [self.define(value, copy, block) for value in op.outputs]
        return copy


def _plain(constant: Constant) -> Constant:
    if constant.undefined:
        return undefined(constant.kind)
    if constant.is_table or constant.kind is Kind.OBJECT:
        return Constant(constant.value, constant.type)
    return Constant(constant.kind.python(constant.value))
