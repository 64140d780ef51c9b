"""A loop or a recursive block as plain Python on the numbers of one lane."""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.numpy.codegen.forms import is_approximate
from autograph_runtime.engines.numpy.codegen.scalars import literal, write_scalar
from autograph_runtime.engines.numpy.codegen.writer import Function, Module, listed
from autograph_runtime.graph import Block, Constant, Operation, Value
from autograph_runtime.primitives.evaluate import Stop, call_mapped, evaluate

_BREATH = 256  # turns between looks at the clock


class Leave(Exception):
    """The lane takes an `Exit`."""

    def __init__(self, scope: Operation, results: list[Any]) -> None:
        self.scope, self.results = scope, results


class LaneWriter:
    code: Function

    def __init__(self, varying: set[Value]) -> None:
        self.varying = varying
        self.module = Module(
            Stop=Stop,
            Leave=Leave,
            evaluate=evaluate,
            call_mapped=call_mapped,
            turns=range(_BREATH),
        )
        self.callees: dict[Operation, str] = {}

    def compile(self, op: Operation, parameters: list[Value]) -> Any:
        if op.type == "Call":
            name = self.callee(op)
        else:
            name, state = "finish", self.names(op.blocks[0].parameters)
            self.code = self.module.function(name, ["breathe", "depth", *self.names(parameters)])
            self.code.line(f"{state[0]} = True")
            self.turns(op.blocks[0])
            self.code.line(f"return {listed(state)}")
        self.module.load()
        return self.module.namespace[name]

    def names(self, values: Sequence[Value]) -> list[str]:
        return [
            literal(self.module, v) if isinstance(v, Constant) else f"v{v.serial}" for v in values
        ]

    def callee(self, call: Operation) -> str:
        if call not in self.callees:
            name = self.callees[call] = self.module.fresh("call_")
            [body], caller = call.blocks, getattr(self, "code", None)
            parameters = ["breathe", "depth", *self.names(body.parameters)]
            self.code = self.module.function(name, parameters)
            self.code.line("if not depth & 3: breathe()")
            self.block(body, call.outputs)
            self.code.line(f"return {listed(self.names(call.outputs))}")
            self.code = caller or self.code
        return self.callees[call]

    def block(self, block: Block, targets: Sequence[Value] | None = None) -> None:
        for op in block.operations:
            if op.blocks:
                with self.code.compound():
                    self.operation(op)
            else:
                self.operation(op)
        if block.results and targets:
            self.move(targets, block.results)

    def move(self, targets: Sequence[Value], sources: Sequence[Value]) -> None:
        moves = {t: s for t, s in zip(targets, sources, strict=True) if t is not s}
        if moves.keys().isdisjoint(moves.values()):
            for target, source in moves.items():
                self.code.assign(self.names([target]), self.names([source]))
        else:
            self.code.assign(self.names([*moves]), self.names([*moves.values()]))

    def turns(self, body: Block) -> None:
        [go] = self.names(body.parameters[:1])
        with self.code.under(f"while {go}:"):
            with self.code.under("for _ in turns:"):
                self.block(body, body.parameters)
                self.code.line(f"if not {go}: break")
            self.code.line("else: breathe()")
            if any(op.blocks for op in body.operations):  # short turns of long inner work
                self.code.line("breathe()")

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

    def operation(self, op: Operation) -> None:
        code, refer = self.code, self.module.refer
        inputs, outputs = self.names(op.inputs), self.names(op.outputs)
        match op.type:
            case "Cond":
                self.ladder(op)
            case "While":
                self.move(op.blocks[0].parameters, op.inputs)
                self.turns(op.blocks[0])
                self.move(op.outputs, op.blocks[0].parameters)
            case "Scope":
                with code.under("try:"):
                    self.block(op.blocks[0], op.outputs)
                with code.under("except Leave as leave:"):
                    code.line(f"if leave.scope is not {refer(op, 'op')}: raise")
                    code.line(f"{listed(outputs)} = leave.results")
            case "Exit":
                code.line(f"raise Leave({refer(op.attrs['target'], 'op')}, {listed(inputs)})")
            case "Call" | "Recurse":
                callee, depth = self.callee(op.attrs.get("target", op)), "depth"
                if op.type == "Recurse":
                    code.line(
                        f"if depth >= {MAX_DEPTH}: raise Stop({refer(too_deep(op), 'cause')})"
                    )
                    depth = "depth + 1"
                code.line(f"{listed(outputs)} = {callee}({', '.join(['breathe', depth, *inputs])})")
            case "Assert" | "Raise" | "Bail":
                test = ("not " if op.type == "Assert" else "") + (inputs[0] if inputs else "True")
                code.line(f"if {test}: raise Stop({refer(op.attrs['cause'], 'cause')})")
            case _:
                ufunc = None
                if op.primitive and op.outputs[0] in self.varying and is_approximate(op):
                    ufunc = op.primitive.array
                write_scalar(self.module, code, op, inputs, outputs, function=ufunc)
