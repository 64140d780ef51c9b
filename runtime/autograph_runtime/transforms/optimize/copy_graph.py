"""Copy a traced graph into plain values, which passes may hash, compare and change.

The copy has no `Identity`, and its constants are Python's own numbers. Passes keep only a value's
kind, so an `External` operation notes the classes of its arguments in `attrs["types"]`.

A Subgraph's block takes the place of each Invoke, where passes can fit it to its arguments. Those
that are kept come after the inputs, each before any that invokes it.
"""

from collections import Counter

from autograph_runtime.ir import Block, Constant, Graph, Kind, Operation, Source, Value, opcodes
from autograph_runtime.ir.analysis.constants import undefined

_MOST_COPIED = 300  # the operations that inlining may add for a Subgraph that could be kept
_MOST_COPIED_CALLING = 1500  # if it calls Python, which inside it is done for one lane at a time


def copy_graph(graph: Graph, keep_subgraphs: bool = False) -> Graph:
    copier, copy = _Copier(), Graph()
    copy.inputs = [copier.operation(value.op, copy.root).outputs[0] for value in graph.inputs]
    for subgraph in _worth_keeping(graph) if keep_subgraphs else ():
        copier.operation(subgraph, copy.root)
    copier.block(graph.root, copy.root)
    return copy


def copy_operation(op: Operation, block: Block) -> Operation:
    """Add to `block` a copy of an operation that reads only constants, such as a Subgraph."""
    return _Copier().operation(op, block)


def _worth_keeping(graph: Graph) -> list[Operation]:
    ops = list(graph.root.walk())
    calls = Counter(op.attrs["target"] for op in ops if op.type is opcodes.Invoke)
    sizes: dict[Operation, int] = {}  # of what an Invoke becomes
    kept = []

    def size(op: Operation) -> int:
        if op.type is not opcodes.Invoke:
            return 1
        if (target := op.attrs["target"]) not in sizes:
            sizes[target] = sum(map(size, target.walk()))
            is_calling = any(inner.type is opcodes.External for inner in target.walk())
            most = _MOST_COPIED_CALLING if is_calling else _MOST_COPIED
            if sizes[target] * (calls[target] - 1) > most:
                kept.append(target)
                sizes[target] = 1
        return sizes[target]

    for op in ops:
        size(op)
    return kept


class _Copier:
    def __init__(self) -> None:
        self.values: dict[int, Value] = {}  # by id, since symbols overload == and hash
        self.targets: dict[Operation, Operation] = {}
        self.caller: Source | None = None  # the line of the Invoke that is being inlined

    def value(self, value: Value) -> Value:
        copy = self.values.get(id(value))
        if copy is None:
            assert isinstance(value, Constant), f"{value.op.name} is used before it is defined"
            copy = self.values[id(value)] = _plain(value)
        return copy

    def define(self, value: Value, op: Operation, block: Block) -> Value:
        copy = self.values[id(value)] = Value(op, value.type, block)
        return copy

    def alias(self, values: list[Value], copies: list[Value]) -> None:
        self.values.update(zip(map(id, values), copies, strict=True))

    def block(self, block: Block, copy: Block) -> None:
        copy.results = self.contents(block, copy)

    def contents(self, block: Block, copy: Block) -> list[Value] | None:
        for op in block.operations:
            if op.type is opcodes.Identity:
                self.alias(op.outputs, [self.value(op.inputs[0])])
            elif op.type is opcodes.Invoke and op.attrs["target"] not in self.targets:
                self.inline(op, copy)
            elif not op.type.declares:
                self.operation(op, copy)
        return None if block.results is None else [*map(self.value, block.results)]

    def inline(self, op: Operation, block: Block) -> None:
        [body], outer = op.attrs["target"].blocks, self.caller
        self.alias(body.parameters, [*map(self.value, op.inputs)])
        self.caller = outer or op.source
        results, self.caller = self.contents(body, block), outer
        self.alias(op.outputs, results or [undefined(value.kind) for value in op.outputs])

    def operation(self, op: Operation, block: Block) -> Operation:
        copy = Operation(
            op.type,
            map(self.value, op.inputs),
            block,
            name=op.name,
            source=self.caller or op.source,
            primitive=op.primitive,
            checks=tuple(op.checks),
            attrs=op.attrs.copy(),
        )
        block.operations.append(copy)
        if op.type is opcodes.External:
            copy.attrs.setdefault("types", tuple(value.type for value in op.inputs))
        elif "target" in op.attrs:
            copy.attrs["target"] = self.targets[op.attrs["target"]]
        elif op.type.bails and self.caller:
            copy.attrs["cause"] = op.attrs["cause"]._replace(source=self.caller)
        for inner in op.blocks:
            self.targets[op] = copy
            twin = copy.add_block(inner.role, inner.name)
            twin.parameters = [self.define(value, copy, twin) for value in inner.parameters]
            self.block(inner, twin)
        copy.outputs = [self.define(value, copy, block) for value in op.outputs]
        return copy


def _plain(constant: Constant) -> Constant:
    if constant.undefined:
        return undefined(constant.kind)
    if constant.is_table or constant.kind is Kind.OBJECT:
        return Constant(constant.value, constant.type)
    return Constant(constant.kind.python(constant.value))
