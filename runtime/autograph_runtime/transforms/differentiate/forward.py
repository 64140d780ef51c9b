"""Compute each tangent beside its value, for one level.

Control flow carries tangents as further state. In memory, each allocation is followed by a shadow
for each direction. An address's STRIDE is the way from one to the next, or 0 where there are none,
as in an argument's list; a stored address keeps its stride in the first shadow.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from autograph_runtime.ir import Cause, Constant, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import is_undefined
from autograph_runtime.ir.definition import Rule
from autograph_runtime.ir.memory import LANE_WORDS
from autograph_runtime.transforms.differentiate.activity import MEMORY, STRIDE, Activity
from autograph_runtime.transforms.differentiate.terms import Term
from autograph_runtime.transforms.rewriter import Rewriter

Slots = list[tuple[int, int]]  # positions in a list of values, each with a direction


class Forward(Rewriter):
    def __init__(self, activity: Activity, strict_math: bool) -> None:
        super().__init__()
        self.activity, self.strict_math = activity, strict_math
        self.shadows = activity.directions[MEMORY]
        self.tangents: dict[tuple[Value, int], Value] = {}
        self.slots: dict[Operation, tuple[Slots, Slots]] = {}  # that an operation takes and gives
        self.careful = False

    def term(self, value: Value) -> Term:
        return Term(value, self, self.strict_math)

    def tangent(self, value: Value, direction: int) -> Value:
        found = self.tangents.get((value, direction))
        return found or (value if is_undefined(value) else Constant(value.kind.zero))

    def add(self, op: Operation) -> None:
        self.op = op
        if op.type.steers:
            self.steer(op)
            return
        if op in self.activity.opaque:
            cause = Cause(f"{op.attrs.get('label', 'a use of bits')} has no derivative", op.source)
            bail = Operation(opcodes.Bail, [Constant(True)], self.block, attrs={"cause": cause})
            self.block.operations.append(bail)
        if self.shadows and op.type.writes:
            self.write_shadows(op)  # first: without a stride they are the words themselves
        if op.attrs.get("level") == self.activity.level:
            self.mark(op)
        elif self.shadows and op.type is opcodes.Allocate:
            self.allocate(op)
        self.block.operations.append(op)
        for value in () if op.type is opcodes.Allocate else op.outputs:
            for direction in self.activity.directions.get(value, ()):
                if (value, direction) not in self.tangents and (
                    found := self.derive(op, direction)
                ):
                    self.tangents[value, direction] = found

    def mark(self, op: Operation) -> None:
        """Settle a Seed or Tangent. It stays as a Chain, for the tangents of other levels."""
        [value], direction = op.inputs, op.attrs.get("direction")
        if op.type is opcodes.Tangent:
            value = self.emit(opcodes.Add, self.tangent(value, op.attrs["direction"]), 0.0)
        elif direction is not None:
            self.tangents[op.outputs[0], direction] = Constant(1.0)
            self.careful = op.attrs["careful"]
        op.type, op.inputs, op.attrs = opcodes.Chain, [value, value, Constant(1.0)], {}

    # Arithmetic

    def derive(self, op: Operation, direction: int) -> Value | None:
        if op.type is opcodes.Select:
            options = (self.tangent(value, direction) for value in op.inputs[1:])
            return self.emit(opcodes.Select, op.inputs[0], *options)
        if op.type is opcodes.Load:
            return self.load_shadow(op, direction)
        operands, rules = op.inputs, op.type.derivative
        if op.type is opcodes.Chain:
            operands, rules = op.inputs[1::2], tuple(map(self.scaling, op.inputs[2::2]))
        terms = [*map(self.term, [*op.outputs, *op.inputs])]
        shares = [
            self.share(rule, value, direction, terms)
            for value, rule in zip(operands, rules or (), strict=False)
            if rule and (value, direction) in self.tangents
        ]
        return reduce(operator.add, shares).value if shares else None

    def scaling(self, partial: Value) -> Rule:
        return lambda tangent, *_: tangent * partial

    def share(self, rule: Rule, operand: Value, direction: int, terms: list[Term]) -> Term:
        tangent = self.term(self.tangents[operand, direction])
        found: Term = rule(tangent, *terms)
        if self.careful and found is not tangent and (operand, direction) in self.activity.partial:
            return (tangent == 0.0).select(0.0, found)  # even if the slope is infinite
        return found

    # Control flow

    def steer(self, op: Operation) -> None:
        target = op.attrs.get("target", op)
        if op is target:
            self.slots[op] = self.widen(op)
        takes, gives = self.slots[target]
        op.inputs = self.extended(op.inputs, gives if op.type is opcodes.Exit else takes)
        if op.type.invokes:
            self.define(op.outputs, gives)
        for block in op.blocks:
            self.rebuild(block)
            if block.results and block.role != "test":
                block.results = self.extended(block.results, gives)
        self.block.operations.append(op)

    def widen(self, op: Operation) -> tuple[Slots, Slots]:
        """Give an operation with blocks the parameters and outputs that its tangents need."""
        parameters = op.blocks[0].parameters
        takes, gives = self.slots_of(parameters), self.slots_of(op.outputs)
        if op.type is opcodes.While:
            takes = gives = sorted({*takes, *gives})
        self.define(parameters, takes)
        self.define(op.outputs, gives)
        return takes, gives

    def slots_of(self, values: Sequence[Value]) -> Slots:
        directions = self.activity.directions
        return [(at, one) for at, value in enumerate(values) for one in directions.get(value, ())]

    def define(self, values: list[Value], slots: Slots) -> None:
        for at, direction in slots:
            value = values[at]
            values.append(Value(value.op, value.kind.python, value.block))
            self.tangents[value, direction] = values[-1]

    def extended(self, values: list[Value], slots: Slots) -> list[Value]:
        return values and [*values, *(self.tangent(values[at], one) for at, one in slots)]

    # Memory

    def allocate(self, op: Operation) -> None:
        size = opcodes.Max(opcodes.Min(self.term(op.inputs[0]), LANE_WORDS + 1), -1)
        op.inputs = [(size * (len(self.shadows) + 1)).value]
        self.tangents[op.outputs[0], STRIDE] = size.value

    def stride(self, address: Value) -> Term:
        return self.term(self.tangent(address, STRIDE))

    def shadow(self, address: Value, direction: int) -> Value:
        number = 1 if direction == STRIDE else self.shadows.index(direction) + 1
        way = opcodes.WrapMul(self.stride(address), number)
        found: Value = opcodes.WrapAdd(way, address).value
        return found

    def access(self, like: Operation, opcode: Any, *inputs: Value) -> Operation:
        op = Operation(opcode, inputs, self.block, source=like.source, attrs=like.attrs.copy())
        self.block.operations.append(op)
        return op

    def load_shadow(self, op: Operation, direction: int) -> Value:
        (address, offset), kind = op.inputs, op.outputs[0].kind
        load = self.access(op, opcodes.Load, self.shadow(address, direction), offset)
        load.outputs.append(Value(load, kind.python))
        return (self.stride(address) > 0).select(load.outputs[0], kind.zero).value

    def write_shadows(self, op: Operation) -> None:
        address, second, last = op.inputs
        if op.type.stores:
            for direction in {Kind.FLOAT: self.shadows, Kind.INT: [STRIDE]}.get(last.kind, ()):
                place = self.shadow(address, direction)
                self.access(op, op.type, place, second, self.tangent(last, direction))
            return
        size = (self.stride(address) > 0).select(last, 0)
        copied = (self.stride(second) > 0).select(size, 0)
        for direction in self.shadows:
            place = self.shadow(address, direction)
            self.access(op, opcodes.Copy, place, self.shadow(second, direction), copied.value)
            self.access(op, opcodes.Fill, place, (size - copied).value, Constant(0))
