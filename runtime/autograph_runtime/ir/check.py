"""Check that a graph is well formed: scoping, kinds and arities. Tests run this after each pass."""

from collections.abc import Sequence

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.graph import Graph
from autograph_runtime.ir.kinds import Kind
from autograph_runtime.ir.nodes import Block, Constant, Operation, Value
from autograph_runtime.recursion import deep_recursion


class MalformedGraph(AssertionError):
    """A fault in whatever built or rewrote the graph."""


def check_graph(graph: Graph) -> None:
    with deep_recursion():
        _Checker(graph).block(graph.root)


def _kinds(values: Sequence[Value]) -> list[Kind]:
    return [value.kind for value in values]


def _is_table(value: Value) -> bool:
    if isinstance(value, Constant):
        return value.is_table
    return value.op.type is opcodes.Call or value.op.attrs.get("mode") == "table"


class _Checker:
    def __init__(self, graph: Graph) -> None:
        self.visible = {id(value) for value in graph.inputs}  # by id: symbols overload ==
        self.enclosing: list[Operation] = []

    def require(self, condition: object, where: Operation | Block, fault: str) -> None:
        if not condition:
            raise MalformedGraph(f"{where.name}: {fault}")

    def match(self, values: Sequence[Value] | None, kinds: list[Kind], op: Operation) -> None:
        if values is not None and _kinds(values) != kinds:
            raise MalformedGraph(f"{op.name}: found {_kinds(values)} where {kinds} belong")

    def read(self, values: Sequence[Value], where: Operation | Block) -> None:
        for value in values:
            known = isinstance(value, Constant) or id(value) in self.visible
            self.require(known, where, f"a value of {value.op.name} is not visible here")

    def block(self, block: Block) -> set[int]:
        """Check `block`, and return the values that it has made visible."""
        defined = {id(value) for value in block.parameters}
        self.visible |= defined
        for value in block.parameters:
            self.require(value.block is block, block, "a parameter belongs elsewhere")
        for op in block.operations:
            self.require(op.block is block, op, "it belongs to another block")
            self.read(op.inputs, op)
            self.nested(op)
            self.signature(op)
            for value in op.outputs:
                self.require(
                    value.op is op and value.block is block, op, "an output is not its own"
                )
                defined.add(id(value))
                self.visible.add(id(value))
        self.read(block.results or (), block)
        return defined

    def nested(self, op: Operation) -> None:
        self.enclosing.append(op)
        from_tests: set[int] = set()
        for block in op.blocks:
            self.require(block.op is op, op, "a block belongs to another operation")
            defined = self.block(block)
            if block.role == "test":
                from_tests |= defined
            else:
                self.visible -= defined
        self.visible -= from_tests
        self.enclosing.pop()

    def signature(self, op: Operation) -> None:
        inputs, outputs = _kinds(op.inputs), _kinds(op.outputs)
        if op.type is not opcodes.Cond:
            blocks = int(op.type in (opcodes.While, opcodes.Scope, opcodes.Call))
            self.require(len(op.blocks) == blocks, op, "it has the wrong number of blocks")
        match op.type:
            case opcodes.Placeholder | opcodes.External:
                pass
            case opcodes.Identity:
                self.match(op.inputs, outputs, op)
            case opcodes.Select:
                self.match(op.inputs, [Kind.BOOL, *outputs, *outputs], op)
            case opcodes.Lookup | opcodes.Search:
                self.require(_is_table(op.inputs[0]), op, "its first input is no table")
                key, item = (
                    (Kind.INT, inputs[0]) if op.type is opcodes.Lookup else (inputs[0], Kind.INT)
                )
                self.match([*op.inputs[1:], *op.outputs], [key, item], op)
            case opcodes.Cond:
                roles = ["then", *["test", "then"] * (len(op.blocks) // 2 - 1), "else"]
                self.require(
                    [b.role for b in op.blocks] == roles, op, "its blocks are out of order"
                )
                self.match(op.inputs, [Kind.BOOL], op)
                for block in op.blocks:
                    self.match(block.results, [Kind.BOOL] if block.role == "test" else outputs, op)
            case opcodes.While:
                self.require(inputs[:1] == [Kind.BOOL], op, "its state must begin with a flag")
                for state in (op.outputs, op.blocks[0].parameters, op.blocks[0].results):
                    self.match(state, inputs, op)
            case opcodes.Scope | opcodes.Call:
                self.match(op.blocks[0].parameters, inputs, op)
                self.match(op.blocks[0].results, outputs, op)
            case opcodes.Exit | opcodes.Recurse:
                self.jump(op, op.attrs["target"])
            case opcodes.Assert | opcodes.Raise | opcodes.Bail:
                self.match(op.inputs, [Kind.BOOL] * (op.type is opcodes.Assert or bool(inputs)), op)
                self.require("cause" in op.attrs and not outputs, op, "it needs just a cause")
            case _:
                self.require(op.primitive and op.primitive.name == op.type, op, "it has no row")
                assert op.primitive is not None
                self.match(op.inputs, list(op.primitive.operands), op)
                self.match(op.outputs, [op.primitive.result], op)

    def jump(self, op: Operation, target: Operation) -> None:
        self.require(target in self.enclosing, op, "its target does not enclose it")
        self.require(
            target.type == (opcodes.Scope if op.type is opcodes.Exit else opcodes.Call),
            op,
            "wrong target",
        )
        if op.type is opcodes.Exit:
            crossed = self.enclosing[self.enclosing.index(target) :]
            self.require(
                all(other.type is not opcodes.Call for other in crossed), op, "it leaves a Call"
            )
            self.match(op.inputs, _kinds(target.outputs), op)
        else:
            self.match(op.inputs, _kinds(target.inputs), op)
            self.match(op.outputs, _kinds(target.outputs), op)
