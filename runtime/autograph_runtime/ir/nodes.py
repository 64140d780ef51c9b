"""Values, operations and blocks. `opcodes` says what each operation means.

A block whose `results` are None is one that no lane leaves by its end.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from autograph_runtime.errors import InvalidContextError
from autograph_runtime.ir.causes import Cause, Check, Source
from autograph_runtime.ir.definition import OPCODES, Opcode, Primitive
from autograph_runtime.ir.kinds import Kind
from autograph_runtime.ir.opcodes import Const, While

clock = count()  # orders the making of everything in a trace


class Value:
    """One number or object for each lane: an output of `op`, or a parameter of its block."""

    __slots__ = ("op", "block", "type", "kind", "serial")

    def __init__(self, op: "Operation", cls: type, block: "Block | None" = None) -> None:
        self.op = op
        self.block: Any = block or op.block  # where it is defined; None for a constant
        self.type = cls  # the class that the user's code sees
        self.kind = Kind.of(cls)
        self.serial = next(clock)


class Constant(Value):
    """A value known in advance. A table's `value` is a flat array of items of this kind.

    An `undefined` constant stands where no lane will look, so any value will do.
    """

    __slots__ = ("value", "undefined")

    def __init__(self, value: Any, cls: type | None = None, undefined: bool = False) -> None:
        super().__init__(Operation(Const, (), None), cls or type(value))
        self.op.outputs.append(self)
        self.value = value
        self.undefined = undefined

    @property
    def is_table(self) -> bool:
        return isinstance(self.value, np.ndarray) and self.type is not np.ndarray

    def __repr__(self) -> str:
        return "undefined" if self.undefined else repr(self.value)


class Operation:
    """A step of the program."""

    # Passes over a large graph wait for memory, and slots spare them a pointer to follow.
    __slots__ = (
        "type", "name", "inputs", "outputs", "block", "blocks", "source", "primitive", "checks",
        "attrs", "__dict__", "__weakref__",
    )  # fmt: skip

    def __init__(
        self,
        type: str,
        inputs: Iterable[Value],
        block: "Block | None",
        *,
        name: str = "",
        source: Source | None = None,
        primitive: Primitive | None = None,
        checks: Sequence[Check] = (),
        attrs: dict[str, Any] | None = None,
    ) -> None:
        self.type: Opcode = OPCODES[type]
        self.name = name or str(type)
        self.inputs = list(inputs)
        self.outputs: list[Value] = []
        self.block = block
        # Few operations have blocks or control inputs, and lists for all would slow the collector.
        self.blocks: Sequence[Block] = ()
        self.source = source
        self.primitive = primitive
        self.checks = checks  # those that still have to be made, in order
        self.attrs = attrs or {}

    @cached_property
    def control_inputs(self) -> list["Operation"]:
        return []

    def add_block(self, role: str, name: str = "") -> "Block":
        if not isinstance(self.blocks, list):
            self.blocks = list(self.blocks)
        self.blocks.append(block := Block(self.graph, self, role, name))
        return block

    @property
    def graph(self) -> Any:
        return self.block.graph if self.block else None

    @property
    def control_flow_context(self) -> "Block | None":
        """The branch or loop that holds this operation, or None at the top of the graph."""
        return self.block if self.block and self.block.op else None

    @property
    def while_context(self) -> "Block | None":
        """The body of the nearest enclosing loop, or None."""
        enclosing = self.block.lineage() if self.block else ()
        return next((block for block in enclosing if block.op and block.op.type is While), None)

    def cause(self, check: Check) -> Cause:
        """Why a lane that fails `check` here bails."""
        return Cause(check.reason, self.source, check.exception, check.hints)

    def walk(self) -> Iterator["Operation"]:
        """This operation and all those nested in it, in program order."""
        return _walk([self])

    def dependencies(self) -> Iterator["Operation"]:
        """The operations that must run for this one to run, nested ones included."""
        yield from (value.op for value in self.inputs)
        yield from self.control_inputs
        for block in self.blocks:
            yield from (value.op for value in block.results or ())
            yield from block.operations

    def add_control_input(self, op: "Operation | Value") -> None:
        """Run `op` whenever this operation runs, and before it."""
        self.add_control_inputs([op])

    def add_control_inputs(self, ops: Iterable["Operation | Value"]) -> None:
        """Add several control inputs, or none of them if one is refused."""
        added = [self._checked_control_input(op) for op in ops]
        self.control_inputs[:] = dict.fromkeys([*self.control_inputs, *added])

    def _checked_control_input(self, given: "Operation | Value") -> "Operation":
        op = given.op if isinstance(given, Value) else given
        if not isinstance(op, Operation):
            raise TypeError(f"a control input is an Operation or a value, not {type(op).__name__}")
        if self.block is None or (op.block and not self.block.sees(op.block)):
            raise misplaced(op, self.name, self.graph)
        waiting = {self, *(b.op for b in self.block.lineage())}
        seen, pending = {op}, [op]
        while pending:
            if (current := pending.pop()) is self or (current is op and op in waiting):
                raise ValueError(f"{op.name} as a control input of {self.name} would make a cycle")
            fresh = set(current.dependencies()) - seen
            seen |= fresh
            pending += fresh
        return op

    def __repr__(self) -> str:
        return f"<Operation {self.name!r} type={self.type}>"


class Block:
    """A sequence of operations: the top of a graph, or a control-flow context of `op`.

    `role` is "root", "then", "test", "else" or "body".
    """

    def __init__(self, graph: Any, op: Operation | None, role: str, name: str = "") -> None:
        self.graph = graph
        self.op = op
        self.role = role
        self.name = name or role
        self.parameters: list[Value] = []
        self.operations: list[Operation] = []
        self.results: list[Value] | None = None
        self.serial = next(clock)

    def lineage(self) -> Iterator["Block"]:
        """This block and the blocks around it, innermost first."""
        block: Block | None = self
        while block is not None:
            yield block
            block = block.op.block if block.op else None

    def sees(self, other: "Block") -> bool:
        """Whether values of `other` may be used here."""
        if other.role == "test":
            return any(b.op is other.op and b.serial >= other.serial for b in self.lineage())
        return other in self.lineage()

    def walk(self) -> Iterator[Operation]:
        return _walk(self.operations)

    def __repr__(self) -> str:
        return f"<{self.op.type if self.op else 'Graph'} context {self.name!r}>"


def _walk(ops: Sequence[Operation]) -> Iterator[Operation]:
    pending = [*reversed(ops)]
    while pending:
        yield (op := pending.pop())
        if op.blocks:
            for block in reversed(op.blocks):
                pending += reversed(block.operations)


def misplaced(op: Operation, user: str, graph: Any) -> InvalidContextError:
    """The error for using `op` in an operation named `user` that cannot see it."""
    if op.graph is not graph or op.block is None:
        return InvalidContextError(f"{user} cannot use {op.name}, which is in another graph")
    return InvalidContextError(
        f"{user} cannot use {op.name}, which exists only inside {op.block.name};"
        " return it from that branch or loop instead"
    )
