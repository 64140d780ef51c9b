"""A loop or a recursive block as plain Python on the numbers of one lane."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import cycle
from typing import Any

from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.numpy.codegen.forms import is_approximate
from autograph_runtime.engines.numpy.codegen.scalars import literal, write_scalar
from autograph_runtime.engines.numpy.codegen.writer import SourceFunction, SourceModule, listed
from autograph_runtime.ir import Block, Constant, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.uses import Captures, operations
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.primitives.evaluate import evaluate
from autograph_runtime.recursion import deep_recursion

_POLL_TURNS = 256  # turns between looks at the clock
_MEMORY = {
    opcodes.Allocate: "memory.allocate_one({op}, {0})",
    opcodes.Copy: "memory.copy_one({0}, {1}, {2})",
    opcodes.Fill: "memory.fill_one({words}, {0}, {1}, {2})",
    opcodes.Find: "memory.find_one({0}, {1}, {2})",
    opcodes.Data: "memory.data({0})",
    opcodes.Keep: "{0}",
    opcodes.Decode: "memory.decode_one({0}, {1})",
    opcodes.Encode: "memory.encode_one({op}, {0})",
}


def _kind_of(word: Value) -> str:
    return "float" if word.kind is Kind.FLOAT else "int"


class LaneExit(Exception):
    """The lane takes an `Exit`."""

    def __init__(self, scope: Operation, results: list[Any]) -> None:
        self.scope, self.results = scope, results


class SingleLaneWriter:
    code: SourceFunction

    def __init__(self, varying: set[Value]) -> None:
        self.varying = varying
        self.module = SourceModule(
            Stop=Stop,
            LaneExit=LaneExit,
            evaluate=evaluate,
            turns=range(_POLL_TURNS),
            ticks=cycle([False] * _POLL_TURNS + [True]),
        )
        self.callees: dict[Operation, str] = {}
        self.captures = Captures()
        self.aliases: dict[Value, Value] = {}  # values that are computed straight into others

    @deep_recursion
    def compile(self, op: Operation, parameters: list[Value]) -> Any:
        """A function of a `OneLane`, the memory, the depth and `parameters`, to the outputs."""
        arguments = ["lane", "memory", "depth", *self.names(parameters)]
        self.code = code = self.module.function("finish", arguments)
        if op.type is opcodes.Call:
            outputs = self.names(op.outputs)
            code.line(f"{', '.join(outputs) or '_'} = {self.callee(op)}({', '.join(arguments)})")
        else:
            outputs = self.names(op.blocks[0].parameters)
            code.line(f"{outputs[0]} = True")
            self.turns(op.blocks[0])
        code.line(f"return {listed(outputs)}")
        self.module.load()
        return self.module.namespace["finish"]

    def names(self, values: Sequence[Value]) -> list[str]:
        return [*map(self.name, values)]

    def name(self, value: Value) -> str:
        while value in self.aliases:
            value = self.aliases[value]
        return literal(self.module, value) if isinstance(value, Constant) else f"v{value.serial}"

    def callee(self, call: Operation) -> str:
        if call not in self.callees:
            name = self.callees[call] = self.module.fresh("call_")
            [body], caller = call.blocks, self.code
            parameters = ["lane", "memory", "depth", *self.names(body.parameters)]
            self.code = self.module.function(name, parameters)
            self.code.line("if next(ticks): lane.poll()")
            self.block(body, call.outputs)
            self.code.line(f"return {', '.join(self.names(call.outputs))}")
            self.code = caller
        return self.callees[call]

    def block(self, block: Block, targets: Sequence[Value] = ()) -> None:
        """Write the operations, and assign the results to `targets`."""
        results = block.results if targets and block.results else []
        if results:
            self.place(block, results, targets)
        for op in block.operations:
            with self.code.compound() if op.blocks else nullcontext():
                self.operation(op)
        if results:
            self.move(targets, results)

    def place(self, block: Block, results: list[Value], targets: Sequence[Value]) -> None:
        """Save moves, by computing results into their targets where those are dead by then."""
        last = self.captures.last_reads(block)
        position = {op: at for at, op in enumerate(block.operations)}
        for result, target in zip(results, targets, strict=True):
            op = result.op
            if op in position and result not in self.aliases:
                # A failed check looks at the operands again, and blocks write before they end.
                reads_again = op.blocks or op.checks or op.primitive and op.primitive.checks
                if last.get(target, -1) < position[op] + (not reads_again):
                    self.aliases[result] = target

    def move(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        pairs = zip(self.names(targets), self.names(sources), strict=True)
        moves = {target: source for target, source in pairs if target != source}
        if moves.keys().isdisjoint(moves.values()):
            for target, source in moves.items():
                self.code.line(f"{target} = {source}")
        else:
            self.code.assign([*moves], [*moves.values()])

    def turns(self, body: Block) -> None:
        go = self.name(body.parameters[0])
        with self.code.under(f"while {go}:"):
            with self.code.under("for _ in turns:"):
                self.block(body, body.parameters)
                self.code.line(f"if not {go}: break")
            # A few turns can take long, if there are loops inside them.
            nested = any(op.type is opcodes.While for op in operations(body))
            self.code.line("lane.poll()" if nested else "else: lane.poll()")

    def ladder(self, op: Operation) -> None:
        [test], code = self.names(op.inputs), self.code
        if len(op.blocks) == 2:
            for header, arm in zip((f"if {test}:", "else:"), op.blocks, strict=True):
                with code.under(header):
                    self.block(arm, op.outputs)
            return
        with code.under("while True:"):
            for block in op.blocks[:-1]:
                if block.role == "test":
                    self.block(block)
                    [test] = self.names(block.results) if block.results else ["False"]
                    continue
                with code.under(f"if {test}:"):
                    self.block(block, op.outputs)
                    code.line("break")
            self.block(op.blocks[-1], op.outputs)
            code.line("break")

    def access(self, op: Operation, inputs: list[str], outputs: list[str]) -> None:
        value = (op.outputs or op.inputs)[-1]
        cell = f"memory.{_kind_of(value)}_cells[{inputs[0]} + {inputs[1]}]"
        if op.type is opcodes.Store:
            self.code.line(f"try: {cell} = {inputs[2]}")
            self.code.line("except IndexError: pass")
        else:
            self.code.line(f"try: {outputs[0]} = {cell}{' != 0' * (value.kind is Kind.BOOL)}")
            self.code.line(f"except IndexError: {outputs[0]} = {value.kind.zero}")

    def operation(self, op: Operation) -> None:
        code, refer = self.code, self.module.refer
        inputs, outputs = self.names(op.inputs), self.names(op.outputs)
        match op.type:
            case opcodes.Cond:
                self.ladder(op)
            case opcodes.While:
                self.move(op.blocks[0].parameters, op.inputs)
                self.turns(op.blocks[0])
                self.move(op.outputs, op.blocks[0].parameters)
            case opcodes.Scope:
                with code.under("try:"):
                    self.block(op.blocks[0], op.outputs)
                with code.under("except LaneExit as leave:"):
                    code.line(f"if leave.scope is not {refer(op, 'op')}: raise")
                    code.line(f"{listed(outputs)} = leave.results")
            case opcodes.Exit:
                code.line(f"raise LaneExit({refer(op.attrs['target'], 'op')}, {listed(inputs)})")
            case opcodes.Call | opcodes.Recurse:
                callee, depth = self.callee(op.attrs.get("target", op)), "depth"
                if op.type is opcodes.Recurse:
                    code.line(
                        f"if depth >= {MAX_DEPTH}: raise Stop({refer(too_deep(op), 'cause')})"
                    )
                    depth = "depth + 1"
                call = f"{callee}({', '.join(['lane', 'memory', depth, *inputs])})"
                code.line(f"{', '.join(outputs) or '_'} = {call}")
            case opcodes.Assert | opcodes.Raise | opcodes.Bail:
                test = ("not " if op.type is opcodes.Assert else "") + (
                    inputs[0] if inputs else "True"
                )
                code.line(f"if {test}: raise Stop({refer(op.attrs['cause'], 'cause')})")
            case opcodes.Load | opcodes.Store:
                self.access(op, inputs, outputs)
            case opcode if opcode in _MEMORY:
                fields = {"op": refer(op, "op"), "words": f"memory.{_kind_of(op.inputs[-1])}s"}
                call = _MEMORY[opcode].format(*inputs, **fields)
                code.line(f"{', '.join(outputs) or '_'} = {call}")
            case _:
                ufunc = None
                if op.primitive and op.outputs[0] in self.varying and is_approximate(op):
                    ufunc = op.primitive.array
                write_scalar(self.module, code, op, inputs, outputs, function=ufunc)
