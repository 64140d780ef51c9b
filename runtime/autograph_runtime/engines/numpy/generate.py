"""Write the straight-line part of a program: one ufunc call for each operation."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from autograph_runtime.engines.numpy import arrays, lanes
from autograph_runtime.engines.numpy.buffers import Frame, Slots
from autograph_runtime.engines.numpy.forms import array_form
from autograph_runtime.engines.numpy.mapping import map_lanes
from autograph_runtime.engines.numpy.scalars import literal, write_scalar
from autograph_runtime.engines.numpy.screens import SCREENS
from autograph_runtime.engines.numpy.writer import Function, Module, listed
from autograph_runtime.graph import Block, Constant, Graph, Kind, Operation, Value
from autograph_runtime.optimize.costs import Costs
from autograph_runtime.optimize.uniformity import varying_values
from autograph_runtime.optimize.uses import Captures

_SELECTS = {Kind.BOOL: arrays.select_flags, Kind.OBJECT: arrays.select_objects}


class Generator:
    """Names values, gives them buffers, and writes the operations that have no blocks."""

    code: Function
    slots: Slots
    frame: Frame

    def __init__(self, graph: Graph) -> None:
        self.varying = varying_values(graph)
        self.captures, self.costs = Captures(), Costs()
        self.module = Module(
            count=lanes.count,
            empty=np.empty,
            asarray=np.asarray,
            isfinite=np.isfinite,
            box=arrays.box,
            fill=arrays.fill,
            magnitude=arrays.magnitude,
        )
        self._frames = count()
        self._numbers: dict[Value, int] = {}
        self._constants: dict[str, str] = {}

    def control(self, op: Operation, unread: Collection[Value]) -> None:
        """Write an operation that steers lanes. Nothing reads the outputs in `unread`."""
        raise NotImplementedError

    # Values

    def variable(self, value: Value) -> str:
        return f"v{self._numbers.setdefault(value, len(self._numbers))}"

    def name(self, value: Value) -> str:
        """An array if `value` varies, and else a Python object."""
        if value in self.varying:
            return self.frame.names[value]
        return literal(self.module, value) if isinstance(value, Constant) else self.variable(value)

    def operand(self, value: Value) -> str:
        """`value` in a form that NumPy broadcasts."""
        name = self.name(value)
        if value in self.varying:
            return name
        if value.kind is Kind.OBJECT:
            return f"box({name})"
        if isinstance(value, Constant):  # ufuncs take arrays quicker than numbers
            if name not in self._constants:
                array = np.array(value.value, value.kind.dtype)
                hint = "k_" + name.replace(".", "_").replace("-", "m").replace("+", "")
                self._constants[name] = self.module.refer(array, hint)
            return self._constants[name]
        return name

    def define(self, value: Value) -> str:
        """The variable for a value that is about to be assigned."""
        name = self.variable(value)
        if value in self.varying:
            self.frame.names[value] = name
        return name

    def buffer(self, value: Value) -> str:
        """An array to compute `value` into."""
        if value in self.frame.homes:
            return self.frame.homes[value]
        slot = self.frame.slots[value] = self.slots.take(value.kind)
        return self.frame.view(slot, value.kind)

    def allocate(self, value: Value) -> str:
        """Bind `value` to an array that is yet to be filled."""
        name = self.define(value)
        self.code.line(f"{name} = {self.buffer(value)}")
        return name

    def release(self, values: Iterable[Value]) -> None:
        for value in values:
            if value in self.frame.slots:
                self.slots.free(self.frame.slots.pop(value))
                if value.kind is Kind.OBJECT:
                    self.spent.append(self.frame.names[value])

    def magnitude(self, value: Value) -> str:
        """A number that no lane's absolute value exceeds, measured once."""
        if isinstance(value, Constant):
            return f"({literal(self.module, Constant(abs(value.value)))})"
        if value not in self.varying:
            return f"abs({self.name(value)})"
        if value not in self.frame.magnitudes:
            name = self.frame.magnitudes[value] = self.module.fresh("m")
            self.code.line(f"{name} = magnitude({self.name(value)})")
        return self.frame.magnitudes[value]

    # Blocks

    def new_frame(self) -> Frame:
        return Frame(next(self._frames))

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        outer, self.frame = self.frame, frame
        yield
        self.release(list(frame.slots))
        self.frame = outer

    def last_reads(self, block: Block) -> dict[Value, int]:
        """The position of the last operation that reads each value. The results come after all."""
        reads = self.captures.reads
        last = {value: at for at, op in enumerate(block.operations) for value in reads(op)}
        last.update(dict.fromkeys(block.results or (), len(block.operations)))
        return last

    def block(self, block: Block, borrowed: Collection[Value] = ()) -> None:
        """Write the operations, freeing buffers as their values die, except for `borrowed` ones."""
        last = self.last_reads(block)
        for at, op in enumerate(block.operations):
            dying = [v for v in self.captures.reads(op) if last[v] == at and v not in borrowed]
            unread = [v for v in op.outputs if v not in last and v not in borrowed]
            self.spent: list[str] = []
            if op.blocks:
                with self.code.compound():
                    self.control(op, unread)
            elif not op.outputs and op.type != "Mapped" or op.type == "Recurse":
                self.control(op, unread)
            elif op.type != "Placeholder":
                self.operation(op, dying, bool(unread))
            self.spent = []
            self.release(dying + unread)
            if self.spent:
                self.code.line(f"{' = '.join(self.spent)} = None")

    # Operations

    def operation(self, op: Operation, dying: Sequence[Value], unread: bool) -> None:
        if self.varying.isdisjoint(op.outputs or op.inputs):
            operands, targets = [*map(self.name, op.inputs)], [*map(self.define, op.outputs)]
            write_scalar(self.module, self.code, op, operands, targets, self.frame.lanes)
        elif op.primitive:
            self.primitive(op, dying, unread)
        elif op.type == "Mapped":
            operands = [
                self.operand(v) if v in self.varying else f"box({self.name(v)})" for v in op.inputs
            ]
            outputs = listed([self.allocate(value) for value in op.outputs])
            arguments = [self.frame.lanes, self.module.refer(op, "op"), listed(operands), outputs]
            self.code.line(self.call(map_lanes, *arguments))
        else:
            self.structural(op)

    def call(self, function: Any, *arguments: str) -> str:
        name = self.module.refer(function, function.__name__.replace("2", "_2").replace("1", "_1"))
        return f"{name}({', '.join(arguments)})"

    def structural(self, op: Operation) -> None:
        [output], first = op.outputs, self.name(op.inputs[0])
        operands, out = [*map(self.operand, op.inputs[1:])], self.buffer(output)
        if op.type == "Lookup":
            call = self.call(arrays.lookup, first, *operands, out)
        elif op.type == "Search":
            call = self.call(arrays.search, first, *operands, str(op.attrs["side"] != "left"), out)
        elif op.inputs[0] in self.varying:
            call = self.call(_SELECTS.get(output.kind, arrays.select), first, *operands, out)
        else:
            call = f"fill({out}, {operands[0]} if {first} else {operands[1]})"
        self.code.line(f"{self.define(output)} = {call}")

    def primitive(self, op: Operation, dying: Sequence[Value], unread: bool) -> None:
        [output], form = op.outputs, array_form(op)
        operands = [*map(self.operand, op.inputs)]
        checks_after = op.checks and checks_need_result(op)
        if op.checks and not checks_after:
            self.check(op, "None", operands)
            if unread:
                return
        if isinstance(form, np.ufunc):
            if not checks_after:
                self.release(dying)  # the result can overwrite an operand
            out = self.buffer(output)
            out = f"out={out}" if form in (np.maximum, np.minimum) else out
            self.code.line(f"{self.define(output)} = {self.call(form, *operands, out)}")
        else:
            self.code.line(self.call(form, *operands, f"out={self.allocate(output)}"))
        if checks_after:
            self.check(op, self.name(output), operands)

    def check(self, op: Operation, result: str, operands: list[str]) -> None:
        fields = dict(zip("ab", operands, strict=False), r=result, n=self.frame.size)
        screens = {}
        for check in op.checks:
            screen = SCREENS.get(check)
            if screen is None:
                fails = self.module.refer(check.fails, "fails")
                screens[f"count({fails}({', '.join([result, *operands])}))"] = None
                continue
            for letter, value in zip("ab", op.inputs, strict=False):
                if f"{{m{letter}}}" in screen:
                    fields[f"m{letter}"] = self.magnitude(value)
            if "{mr}" in screen and len(op.checks) == 1:
                fields["mr"] = self.frame.magnitudes[op.outputs[0]] = self.module.fresh("m")
            screens[screen.format_map({"mr": "_", **fields})] = None
        arguments = ", ".join([self.module.refer(op, "op"), result, *operands])
        with self.code.under(f"if {' or '.join(screens)}:"):
            self.code.line(f"{self.frame.lanes}.check({arguments})")
            if "mr" in fields:
                self.code.line(f"{fields['mr']} = 2**63")


def checks_need_result(op: Operation) -> bool:
    """Whether the checks come after the operation, which must then leave its operands intact."""
    return any(
        check.patch or ("{r}" in SCREENS[check] if check in SCREENS else check.reads_result)
        for check in op.checks
    )


def overwrites_safely(op: Operation) -> bool:
    """Whether the result of `op` may go into the buffer of an operand."""
    return (
        bool(op.primitive) and isinstance(array_form(op), np.ufunc) and not checks_need_result(op)
    )
