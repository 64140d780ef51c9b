"""The state of one trace, and the emitting of operations into its current block."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from autograph_runtime.errors import InvalidContextError
from autograph_runtime.ir import Block, Cause, Constant, Graph, Operation, Source, Value
from autograph_runtime.ir.nodes import clock, misplaced
from autograph_runtime.trace.active import UNSET, Marker, active
from autograph_runtime.trace.facts import Facts
from autograph_runtime.trace.guards import Guards, Reader
from autograph_runtime.trace.heap import Heap
from autograph_runtime.trace.joins import Edge, Joins, undefined
from autograph_runtime.trace.signals import Leave, Unstageable, cause_of, current_source
from autograph_runtime.trace.values import Symbol, is_number

BUDGET = 80_000  # operations, calls and turns, discarded ones included

LEFT = Marker("LEFT")  # the outcome of a block that no lane leaves by its end


class Checkpoint(NamedTuple):
    serial: int
    operations: int
    heap: int
    facts: int
    names: int
    exits: int


class Tracer:
    """With `by_hand`, the code is not converted: its errors are the user's, and do not bail."""

    def __init__(
        self,
        graph: Graph,
        *,
        by_hand: bool = False,
        hints: frozenset[Hashable] = frozenset(),
        volatile: frozenset[Hashable] = frozenset(),
        mask: bool = False,
    ) -> None:
        self.graph = graph
        self.by_hand = by_hand
        self.hints = hints
        self.mask = mask
        self.block = graph.root
        self.scope = ""  # the prefix of new names
        self.control_inputs: tuple[Operation, ...] = ()
        self.origin: Source | None = None  # blamed when no line of the user's is on the stack
        self.spent = 0
        self.lenient = False  # while merging: a value of another path is one that no lane reads
        self.heap = Heap()
        self.facts = Facts()
        self.joins = Joins()
        self.guards = Guards()
        self.exits: list[Edge] = []
        self.handlers: tuple[Any, ...] = ()  # see `exceptions`
        self.handling: Any = None  # the exception that a bare `raise` raises again
        self.calls: list[Any] = []  # see `subgraphs`
        self.recursive: dict[object, type | None] = {}  # functions, and their results' classes
        self.data_reads = 0  # of outside variables that hold neither code nor a module
        self.outside_inputs: dict[Hashable, Symbol] = {}
        self._volatile = volatile
        self._constants: dict[Any, Constant] = {}

    def push(self) -> None:
        self._token = active.set(self)

    def pop(self) -> None:
        active.reset(self._token)

    # Operations

    def operation(
        self, type: str, inputs: Iterable[Any] = (), name: str = "", **details: Any
    ) -> Operation:
        """A new operation of the current block, not yet placed in it."""
        self.spent += 1
        name = name or self.graph.names.claim(self.scope + type)
        values = [self.value(item, name) for item in inputs]
        source = current_source() or self.origin
        op = Operation(type, values, self.block, name=name, source=source, **details)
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

    def emit(self, type: str, inputs: Iterable[Any], result: type, **details: Any) -> Symbol:
        return self.place(self.operation(type, inputs, **details), [result])[0]

    def value(self, item: Any, user: str = "a result", cls: type = object) -> Value:
        """`item` as an input in the current block. UNSET gives any value of class `cls`."""
        if not isinstance(item, Value):
            return undefined(cls) if item is UNSET else self._constant(item)
        if item.block is self.block or item.block is self.graph.root:
            return item
        if isinstance(item, Constant) or self.block.sees(item.block):
            return item
        reached = None if self.by_hand else self.joins.reach(item, self.block)
        if reached is None:
            if self.lenient:
                return undefined(item.type)
            raise misplaced(item.op, user, self.graph)
        return reached

    def _constant(self, item: Any) -> Constant:
        cls = type(item)
        key = (cls, repr(item)) if cls in (float, str) or is_number(item) else id(item)
        if key not in self._constants:
            stored = item.item() if is_number(item) and isinstance(item, np.generic) else item
            self._constants[key] = self.register(Constant(stored, cls))
        return self._constants[key]

    def register(self, constant: Constant) -> Constant:
        # Outside `names`, whose claims can be taken back: constants outlive a discarded attempt.
        constant.op.name = f"Const:{len(self.graph.constants)}"
        self.graph.constants.append(constant.op)
        return constant

    def input(self, label: str, cls: type, mode: str) -> Symbol:
        op = self.operation(
            "Placeholder",
            name=self.graph.names.claim(self.scope + label),
            attrs={"mode": mode, "label": label},
        )
        (symbol,) = self.place(op, [cls])
        self.graph.inputs.append(symbol)
        return symbol

    def read(self, holder: Any, name: Hashable, reader: Reader) -> Any:
        """Read outside state under a guard. A number that keeps changing becomes an input."""
        key, value = (id(holder), name), reader()
        if key in self._volatile and type(value) in (int, float) and is_number(value):
            if ("static", key) not in self.hints:
                return self._outside_input(key, reader, type(value))
        self.guards.watch(key, reader, value)
        return value

    def _outside_input(self, key: tuple[int, Hashable], reader: Reader, cls: type) -> Symbol:
        if key not in self.outside_inputs:
            name, attrs = f"{key[1]}:{len(self.outside_inputs)}", {"mode": "uniform", "label": key}
            op = Operation("Placeholder", (), self.graph.root, name=name, attrs=attrs)
            self.outside_inputs[key] = Symbol(op, cls)
            op.outputs.append(self.outside_inputs[key])
            self.guards.add_input(key, reader, cls)
        return self.outside_inputs[key]

    # Blocks

    def run(self, block: Block, code: Callable[[], Any]) -> Any:
        """Trace `code` into `block`, and return its result or LEFT. A failure becomes a Bail."""
        saved = self.block, self.scope
        self.block, self.scope = block, block.name + "/" if block.op else self.scope
        try:
            return code()
        except Leave:
            return LEFT
        except Exception as error:
            if self.by_hand:
                raise
            self.stop("Bail", cause_of(error, current_source() or self.origin))
            return LEFT
        finally:
            self.block, self.scope = saved

    def stop(self, type: str, cause: Cause, where: Any = True, **attrs: Any) -> Operation:
        """Emit an operation at which lanes bail."""
        op = self.operation(type, [] if where is True else [where], attrs={"cause": cause, **attrs})
        op.source = cause.source
        self.place(op)
        return op

    def splice(self, block: Block) -> None:
        """Move the operations of a block that proved needless into the current one."""
        for op in block.operations:
            op.block = self.block
            for output in op.outputs:
                output.block = self.block
        self.block.operations += block.operations

    def step(self) -> None:
        """Count a call or a turn against the budget."""
        self.spent += 1
        if self.spent > BUDGET and not self.by_hand:
            raise Unstageable("the function is too large to trace")

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(
            next(clock),
            len(self.block.operations),
            self.heap.mark(),
            self.facts.mark(),
            self.graph.names.mark(),
            len(self.exits),
        )

    def rollback(self, point: Checkpoint) -> None:
        """Discard what the current block has traced since `point`."""
        del self.block.operations[point.operations :]
        del self.exits[point.exits :]
        self.heap.undo(point.heap, older_than=point.serial)
        self.heap.detach(point.heap)
        self.facts.forget(point.facts)
        self.graph.names.release(point.names)


def current() -> Tracer:
    tracer = active.get()
    if tracer is None:
        raise InvalidContextError("a graph's values can be used only inside `with graph:`")
    return tracer
