"""Emits operations into the current block of a graph."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from autograph_runtime.ir import (
    Block,
    Cause,
    Constant,
    Graph,
    Kind,
    Operation,
    Source,
    Value,
    opcodes,
)
from autograph_runtime.ir.analysis.constants import undefined
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.nodes import misplaced
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.budget import Budget
from autograph_runtime.trace.joins import Joins
from autograph_runtime.trace.policy import Policy
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.values import Compound, Symbol, is_number


class Builder:
    def __init__(self, graph: Graph, policy: Policy, budget: Budget) -> None:
        self.graph = graph
        self.block = graph.root
        self.scope = ""  # the prefix of new names
        self.control_inputs: tuple[Operation, ...] = ()
        self.origin: Source | None = None  # blamed when no line of the user's is on the stack
        self.joins = Joins()
        self.merging = False  # then a value of another path is one that no lane reads
        self.subgraphs: dict[Operation, Any] = {}  # the copy of each, and its position in the root
        self._policy, self._budget = policy, budget
        self._constants: dict[Any, Constant] = {}

    def claim(self, name: str) -> str:
        """`name` in the current scope, made unique."""
        return self.graph.names.claim(self.scope + name)

    def operation(
        self, opcode: Opcode, inputs: Iterable[Any] = (), name: str = "", **details: Any
    ) -> Operation:
        """A new operation of the current block, not yet placed in it."""
        self._budget.spent += 1
        name = name or self.claim(opcode)
        values = [self.value(item, name) for item in inputs]
        source = current_source() or self.origin
        op = Operation(opcode, values, self.block, name=name, source=source, **details)
        for control in self.control_inputs:
            if control.block is not None and not self.block.sees(control.block):
                raise misplaced(control, name, self.graph)
            op.control_inputs.append(control)
        return op

    def place(self, op: Operation, types: Sequence[type] = ()) -> list[Symbol]:
        """Add `op` to the current block, with new outputs of these classes."""
        outputs = [Symbol(op, cls) for cls in types]
        op.outputs += outputs
        self.block.operations.append(op)
        return outputs

    def emit(self, opcode: Opcode, inputs: Iterable[Any], result: type, **details: Any) -> Symbol:
        return self.place(self.operation(opcode, inputs, **details), [result])[0]

    def stop(self, opcode: Opcode, cause: Cause, where: Any = True, **attrs: Any) -> Operation:
        """Emit an operation at which lanes bail."""
        op = self.operation(
            opcode, [] if where is True else [where], attrs={"cause": cause, **attrs}
        )
        op.source = cause.source
        self.place(op)
        return op

    def input(self, label: str, cls: type, mode: str) -> Symbol:
        attrs = {"mode": mode, "label": label}
        symbol = self.emit(opcodes.Placeholder, (), cls, name=self.claim(label), attrs=attrs)
        self.graph.inputs.append(symbol)
        return symbol

    def value(self, item: Any, user: str = "a result", cls: type = object) -> Value:
        """`item` as an input in the current block. UNSET gives any value of class `cls`."""
        if not isinstance(item, Value):
            if type(item) is Compound and item.type is int:
                raise Unstageable("an integer that may not fit in 64 bits is used as one that does")
            return undefined(Kind.of(cls)) if item is UNSET else self._constant(item)
        if item.block is self.block or item.block is self.graph.root:
            return item
        if isinstance(item, Constant) or self.block.sees(item.block):
            return item
        if not self._policy.literal:
            if (reached := self.joins.reach(item, self.block)) is not None:
                return reached
            if self.merging:
                return undefined(item.kind)
        raise misplaced(item.op, user, self.graph)

    def _constant(self, item: Any) -> Constant:
        cls = type(item)
        key = (cls, repr(item)) if cls in (float, str) or is_number(item) else id(item)
        if key not in self._constants:
            stored = item.item() if is_number(item) and isinstance(item, np.generic) else item
            self._constants[key] = self.register(Constant(stored, cls))
        return self._constants[key]

    def table(self, items: np.ndarray, cls: type | None = None) -> Constant:
        """A flat array as a constant. Equal arrays of numbers give the same one."""
        cls = cls or (float if items.dtype.kind == "f" else int)
        key = (cls, id(items) if items.dtype.hasobject else items.tobytes())
        if key not in self._constants:
            self._constants[key] = self.register(Constant(items, cls))
        return self._constants[key]

    def register(self, constant: Constant) -> Constant:
        # Outside `names`, whose claims can be taken back: constants outlive a discarded attempt.
        constant.op.name = f"Const:{len(self.graph.constants)}"
        self.graph.constants.append(constant.op)
        return constant

    def splice(self, block: Block) -> None:
        """Move the operations of a block that proved needless into the current one."""
        for op in block.operations:
            op.block = self.block
            for output in op.outputs:
                output.block = self.block
        self.block.operations += block.operations
