"""Check that a graph is well formed: scoping, kinds and arities. Tests run this after each pass."""

import re
from collections.abc import Sequence

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.graph import Graph
from autograph_runtime.ir.kinds import LETTERS, Kind
from autograph_runtime.ir.nodes import Block, Constant, Operation, Value
from autograph_runtime.recursion import deep_recursion

_LETTERS = {kind: letter for letter, kind in LETTERS.items()}
_TARGETS = {
    opcodes.Exit: opcodes.Scope,
    opcodes.Recurse: opcodes.Call,
    opcodes.Invoke: opcodes.Subgraph,
}


class MalformedGraph(AssertionError):
    """A fault in whatever built or rewrote the graph."""


@deep_recursion
def check_graph(graph: Graph) -> None:
    _Checker(graph).block(graph.root)


def _kinds(values: Sequence[Value]) -> list[Kind]:
    return [value.kind for value in values]


def _is_table(value: Value) -> bool:
    if isinstance(value, Constant):
        return value.is_table
    return (
        value.op.type in (opcodes.Call, opcodes.Subgraph) or value.op.attrs.get("mode") == "table"
    )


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
        outside = self.visible
        if op.type is opcodes.Subgraph:
            self.visible = set()
        from_tests: set[int] = set()
        for block in op.blocks:
            self.require(block.op is op, op, "a block belongs to another operation")
            defined = self.block(block)
            if block.role == "test":
                from_tests |= defined
            else:
                self.visible -= defined
        self.visible = outside
        self.visible -= from_tests
        self.enclosing.pop()

    def signature(self, op: Operation) -> None:
        inputs, outputs = _kinds(op.inputs), _kinds(op.outputs)
        if op.type is not opcodes.Cond:
            blocks = int(op.type.steers and "target" not in op.type.attributes)
            self.require(len(op.blocks) == blocks, op, "it has the wrong number of blocks")
        for name, given in op.attrs.items():
            self.require(isinstance(given, op.type.attributes.get(name, ())), op, f"bad {name!r}")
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
            case opcodes.Subgraph:
                self.require(not self.enclosing and not inputs, op, "it belongs in the root")
                self.match(op.blocks[0].results, outputs, op)
            case opcodes.Exit | opcodes.Recurse | opcodes.Invoke:
                self.jump(op, op.attrs["target"])
            case _ if op.type.signature:
                found = ">".join("".join(_LETTERS[k] for k in kinds) for kinds in (inputs, outputs))
                fits = re.fullmatch(op.type.signature.replace("n", "[bif]"), found)
                self.require(fits, op, f"found {found} where {op.type.signature} belongs")
                if op.type is opcodes.Data:
                    [table] = op.inputs
                    self.require(type(table) is Constant and table.is_table, op, "it needs a table")
            case _ if op.type.bails:
                self.match(op.inputs, [Kind.BOOL] * (op.type is opcodes.Assert or bool(inputs)), op)
                self.require("cause" in op.attrs and not outputs, op, "it needs just a cause")
            case _:
                self.require(op.primitive and op.primitive.name == op.type, op, "it has no row")
                assert op.primitive is not None
                self.match(op.inputs, list(op.primitive.operands), op)
                self.match(op.outputs, [op.primitive.result], op)

    def jump(self, op: Operation, target: Operation) -> None:
        self.require(target.type is _TARGETS[op.type], op, "wrong target")
        encloses = op.type is not opcodes.Invoke
        self.require((target in self.enclosing) is encloses, op, "its target is misplaced")
        if op.type is opcodes.Exit:
            crossed = self.enclosing[self.enclosing.index(target) :]
            self.require(opcodes.Call not in (o.type for o in crossed), op, "it leaves a Call")
            self.match(op.inputs, _kinds(target.outputs), op)
        else:
            self.match(op.inputs, _kinds(target.blocks[0].parameters), op)
            self.match(op.outputs, _kinds(target.outputs), op)
