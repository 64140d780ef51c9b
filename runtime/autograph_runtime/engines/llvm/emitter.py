"""Operations as code for one group of lanes. Control flow is left to a subclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.llvm import tables
from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.elementary import Base
from autograph_runtime.engines.llvm.forms import form_of, steady_bases, write_primitive
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.tables import Table
from autograph_runtime.engines.llvm.vectors import INT, Group, Vector, kind_of
from autograph_runtime.ir import Block, Constant, Kind, Operation, Value
from autograph_runtime.ir import opcodes as o

Writer = Callable[[Operation], Sequence[Vector]]


class Emitter(ABC):
    """Writes the body of one function."""

    def __init__(self, machine: Machine, group: Group) -> None:
        self.machine, self.group, self.function = machine, group, group.function
        self.values: dict[Value, Any] = {}  # vectors and tables
        self.overrides: dict[Operation, Writer] = {}
        self.depth = word(0)  # of recursion

    def read(self, value: Value) -> Any:
        if not isinstance(value, Constant):
            return self.values[value]
        kind, items = kind_of(value), value.value
        if value.kind is Kind.OBJECT:
            handles = self.machine.handles(items if value.is_table else [items])
            items = handles if value.is_table else handles.item()
        if not value.is_table:
            return self.group.constant(items, kind)
        address = self.machine.constant_address(tables.readable(items, kind))
        return Table(kind, address, word(len(items)), items)

    def spend(self, body: Block) -> None:
        self.machine.spend(self.group, self.machine.estimates.turn_work(body))

    def block(self, block: Block) -> list[Vector] | None:
        """Its results, or None if no lane gets to its end."""
        for op in block.operations:
            if op.type.steers or op in self.overrides:
                self.group.settle()
            if op.type not in (o.Placeholder, o.Subgraph):
                self.write(op)
        self.group.settle()
        if block.results is None:
            self.group.end()
            return None
        return [self.read(value) for value in block.results]

    def write(self, op: Operation) -> None:
        write = self.overrides.get(op, self.operation)
        outputs = self._with_logarithms(op, write) if op.type is o.While else write(op)
        self.values.update(zip(op.outputs, outputs, strict=True))

    def _with_logarithms(self, loop: Operation, write: Writer) -> Sequence[Vector]:
        """LLVM would not move those of the bases out of the loop."""
        bases = steady_bases(loop) if self.group.target.inlines("pow") else ()
        plain = {v: x for v in bases if type(x := self.values.get(v)) is Vector}
        self.values.update((value, Base(x)) for value, x in plain.items())
        outputs = write(loop)
        self.values.update(plain)
        return outputs

    def operation(self, op: Operation) -> Sequence[Vector]:
        inputs = [self.read(value) for value in op.inputs]
        if form_of(op):
            return [write_primitive(op, *inputs)]
        match op.type:
            case o.Identity:
                return inputs
            case o.Select:
                return [inputs[0].select(*inputs[1:])]
            case o.Lookup:
                return [tables.lookup(*inputs)]
            case o.Search:
                return [tables.search(inputs[0], inputs[1], op.attrs["side"])]
            case o.Cond:
                return self.cond(op, *inputs)
            case o.While:
                return self.loop(op, inputs)
            case o.Scope:
                return self.scope(op)
            case o.Exit:
                self.exit(op.attrs["target"], inputs)
                return []
            case o.Call:
                return self.call(op, inputs, self.depth)
            case o.Invoke:
                return self.call(op.attrs["target"], inputs, self.depth)
            case o.Recurse:
                self.group.give_up(self.group.splat(self.depth, INT) >= MAX_DEPTH, too_deep(op))
                self.group.give_up(self.machine.is_stack_full(self.group))
                self.group.settle()
                depth = self.function.binary("add", self.depth, 1)
                return self.call(op.attrs["target"], inputs, depth)
            case o.Assert:
                self.group.give_up(~inputs[0], op.attrs["cause"])
                return []
            case o.Raise | o.Bail:
                self.group.give_up(inputs[0] if inputs else True, op.attrs["cause"])
                return []
        return self.machine.operation(self.group, op, inputs)

    @abstractmethod
    def cond(self, op: Operation, test: Vector) -> Sequence[Vector]: ...

    @abstractmethod
    def loop(self, op: Operation, state: list[Vector]) -> Sequence[Vector]: ...

    @abstractmethod
    def scope(self, op: Operation) -> Sequence[Vector]: ...

    @abstractmethod
    def exit(self, scope: Operation, results: list[Vector]) -> None: ...

    @abstractmethod
    def call(self, op: Operation, arguments: list[Any], depth: Ref) -> Sequence[Vector]: ...

    def declare(self, op: Operation, arguments: list[Any], returns: list[str]) -> Function:
        """A function of the machine's pointer, the depth, and values like `arguments`."""
        takes = ["ptr", "i64", *(ref.type for ref in flatten(arguments))]
        name = f"@call{len(self.machine.callees)}"
        function = Function(self.machine.module, name, f"{{{', '.join(returns)}}}", takes)
        self.machine.callees[op, self.group.vectors] = function
        return function

    def receive(self, arguments: list[Any]) -> list[Any]:
        """The parameters of a function that was declared with `arguments`."""
        _, self.depth, *refs = self.function.parameters
        given = iter(refs)
        return [
            Table(like.kind, next(given), next(given))
            if isinstance(like, Table)
            else Vector(self.group, like.kind, [next(given) for _ in like.parts])
            for like in arguments
        ]


def flatten(values: Sequence[Vector | Table]) -> list[Ref]:
    return [
        r for v in values for r in (v.parts if isinstance(v, Vector) else (v.address, v.length))
    ]
