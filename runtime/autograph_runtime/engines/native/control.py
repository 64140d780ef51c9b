"""Operations as code for one group of lanes, with masks for control flow."""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.engines.limits import MAX_DEPTH
from autograph_runtime.engines.native import breathing, tables
from autograph_runtime.engines.native.costs import work
from autograph_runtime.engines.native.forms import write_primitive
from autograph_runtime.engines.native.frame import Frame, Layout, Slot
from autograph_runtime.engines.native.ir import Function, Ref, pointer, word
from autograph_runtime.engines.native.tables import Table
from autograph_runtime.engines.native.vectors import BOOL, INT, Group, Variable, Vector
from autograph_runtime.ir import Block, Constant, Operation, Value

_STRAIGHT = {"Identity", "Select", "Lookup", "Search", "Assert", "Raise", "Bail"}
_WORTH_SKIPPING = 40  # work that costs more than a mispredicted jump over it
_STACK_BYTES = 256 << 10  # that recursion may use


class Join:
    """Where lanes that took different ways meet again, each with its own values."""

    def __init__(self, group: Group, outputs: Sequence[Value]) -> None:
        self._group = group
        self._values = [Variable(group.constant(0, value.kind)) for value in outputs]
        self._arrived = Variable(group.constant(False))

    def arrive(self, values: Sequence[Vector], first: bool = False) -> None:
        live = self._group.live
        self._arrived.set(live if first else self._arrived.get() | live)
        for variable, value in zip(self._values, values, strict=True):
            variable.set(value if first else live.select(value, variable.get()))

    def finish(self) -> list[Vector]:
        self._group.live = self._arrived.get()
        return [variable.get() for variable in self._values]


class Writer:
    """Writes the body of one function."""

    def __init__(self, group: Group, layout: Layout, used: set[Value]) -> None:
        self.group, self.layout, self.used = group, layout, used
        self.function, self.frame = group.function, Frame(group.function)
        self.values: dict[Value, Any] = {}  # vectors and tables
        self.scopes: dict[Operation, Join] = {}
        self.callees: dict[Operation, Function] = {}
        self.depth = word(0)  # of recursion

    def read(self, value: Value) -> Any:
        if not isinstance(value, Constant):
            return self.values[value]
        if not value.is_table:
            return self.group.constant(value.value, value.kind)
        self.layout.tables.append(items := tables.readable(value.value, value.kind))
        return Table(value.kind, pointer(items.ctypes.data), word(len(value.value)), value.value)

    def block(self, block: Block) -> list[Vector] | None:
        """Its results, or None if no lane gets to its end."""
        for op in block.operations:
            if not op.primitive and op.type not in _STRAIGHT:
                self.group.settle()
            if op.type != "Placeholder":
                self.values.update(zip(op.outputs, self.operation(op), strict=True))
        self.group.settle()
        if block.results is None:
            self.group.end()
            return None
        return [self.read(value) for value in block.results]

    def operation(self, op: Operation) -> Sequence[Vector]:
        inputs = [self.read(value) for value in op.inputs]
        match op.type:
            case "Identity":
                return inputs
            case "Select":
                return [inputs[0].select(*inputs[1:])]
            case "Lookup":
                return [tables.lookup(*inputs)]
            case "Search":
                return [tables.search(inputs[0], inputs[1], op.attrs["side"])]
            case "Cond":
                return self.cond(op, *inputs)
            case "While":
                return self.turns(op, stragglers=word(0))[1]
            case "Scope":
                self.scopes[op] = join = Join(self.group, op.outputs)
                if (results := self.block(op.blocks[0])) is not None:
                    join.arrive(results)
                return join.finish()
            case "Exit":
                self.scopes[op.attrs["target"]].arrive(inputs)
                self.group.end()
                return []
            case "Call":
                self.define(op, inputs)
                return self.call(op, inputs, self.depth)
            case "Recurse":
                return self.recurse(op, inputs)
            case "Assert":
                self.group.give_up(~inputs[0])
                return []
            case "Raise" | "Bail":
                self.group.give_up(inputs[0] if inputs else True)
                return []
        return [write_primitive(op, *inputs)]

    # Branches

    def cond(self, op: Operation, test: Vector) -> Sequence[Vector]:
        group, f = self.group, self.function
        join, end, before = Join(group, op.outputs), f.label(), group.live
        first, all_arrive, unskipped = True, True, 0
        for block in op.blocks:
            cost = work(block.operations) + len(op.outputs)
            if block.role == "test":
                if (unskipped := unskipped + cost + 8) >= _WORTH_SKIPPING:
                    f.branch(f.binary("xor", group.any(group.live), 1), end)
                    unskipped = 0
                entering = group.live
                [test] = self.block(block) or [group.constant(False)]
                all_arrive &= group.live is entering
                continue
            entering = group.live & test if block.role == "then" else group.live
            if entering.known is False:
                continue
            with group.only(entering, skip=cost >= _WORTH_SKIPPING):
                if (results := self.block(block)) is not None:
                    join.arrive(results, first)
                    first = False
                all_arrive &= results is not None and group.live is entering
            group.live &= ~test
        f.enter(end)
        outputs = join.finish()
        if all_arrive:
            group.live = before
        return outputs

    # Loops

    def turns(self, op: Operation, stragglers: Ref) -> tuple[Vector, list[Vector]]:
        """Take turns until no more than `stragglers` lanes run. Return those, and the state.

        A lane that has finished runs on idly. Only what is read after the loop is kept from that.
        """
        group, f, [body] = self.group, self.function, op.blocks
        inputs = [self.read(value) for value in op.inputs]
        before = group.live
        state = [
            Variable(first, first.uniform and op.outputs[at] not in self.used and _counts(body, at))
            for at, first in enumerate(inputs[1:], 1)
        ]
        running, present = Variable(group.sift(before & inputs[0])), Variable(before)
        with group.only(running.get()):
            f.enter(top := f.label())
            group.live = entering = running.get()
            checks = group.checks
            breathing.spend(group, self.layout, 8 + work(body.operations))
            old = [variable.get() for variable in state]
            self.values.update(zip(body.parameters, [group.constant(True), *old], strict=True))
            again, *new = self.block(body) or [group.constant(False), *old]
            for variable, output, a, b in zip(state, op.outputs[1:], new, old, strict=True):
                variable.set(entering.select(a, b) if output in self.used else a)
            if not (all_stay := group.live is entering):
                present.set(present.get() ^ (entering ^ group.live))
            again &= group.live
            running.set(again := group.sift(again) if group.checks > checks else again)
            if stragglers == word(0):
                f.branch(group.any(again), top)
            else:
                f.branch(f.binary("icmp ugt", group.count(again), stragglers), top)
        group.live = before if all_stay else present.get()
        return running.get(), [group.constant(False), *(variable.get() for variable in state)]

    # Recursion

    def define(self, op: Operation, inputs: list[Any]) -> None:
        """Make a function of the frame, the depth, the live lanes and the block's parameters."""
        outer, [body], module = self.group, op.blocks, self.function.module
        kinds = [BOOL, *(value.kind for value in op.outputs)]
        returns = ", ".join(outer.type(kind) for kind in kinds for _ in range(outer.vectors))
        takes = ["ptr", "i64", *(ref.type for ref in _flatten([outer.live, *inputs]))]
        f = Function(module, f"@call{len(module.functions)}", f"{{{returns}}}", takes)
        self.callees[op] = f
        group = Group(f, outer.target, outer.vectors)
        inner = Writer(group, self.layout, self.used)
        inner.callees = self.callees
        _, inner.depth, *refs = f.parameters
        given = iter(refs)
        live, *arguments = (
            Table(like.kind, next(given), next(given))
            if isinstance(like, Table)
            else Vector(group, like.kind, [next(given) for _ in like.parts])
            for like in [outer.live, *inputs]
        )
        assert isinstance(live, Vector)
        group.begin(live)
        inner.values.update(zip(body.parameters, arguments, strict=True))
        breathing.spend(group, self.layout, 8 + work(body.operations))
        results = inner.block(body)
        returned = Ref(f.returns, "zeroinitializer")
        for at, ref in enumerate(_flatten([group.sift(group.live), *(results or ())])):
            returned = f.emit(f.returns, f"insertvalue {returned}, {ref}, {at}")
        f.do(f"ret {returned}")

    def recurse(self, op: Operation, inputs: list[Any]) -> Sequence[Vector]:
        f = self.function
        here = f.cast("ptrtoint", f.local(word(0)), "i64")
        stack = self.group.splat(f.binary("sub", self.frame.get(Slot.STACK), here), INT)
        self.group.give_up(
            (self.group.splat(self.depth, INT) >= MAX_DEPTH) | (stack > _STACK_BYTES)
        )
        self.group.settle()
        return self.call(op.attrs["target"], inputs, f.binary("add", self.depth, 1))

    def call(self, op: Operation, inputs: list[Any], depth: Ref) -> Sequence[Vector]:
        group, f, callee = self.group, self.function, self.callees[op]
        join = Join(group, op.outputs)
        with group.only(group.sift(group.live)):
            arguments = self.frame.address, depth, *_flatten([group.live, *inputs])
            returned = f.call(callee.returns, callee.name, *arguments)
            results = []
            for at, kind in enumerate([BOOL, *(value.kind for value in op.outputs)]):
                places = range(at * group.vectors, (at + 1) * group.vectors)
                parts = [f.emit(group.type(kind), f"extractvalue {returned}, {i}") for i in places]
                results.append(Vector(group, kind, parts))
            group.live = results[0]
            join.arrive(results[1:], first=True)
        return join.finish()


def _counts(body: Block, at: int) -> bool:
    """Whether each turn adds a constant to this item of a loop's state."""
    step = (body.results or body.parameters)[at].op
    return (
        step.type in ("Add", "Sub")
        and step.inputs[0] is body.parameters[at]
        and isinstance(step.inputs[1], Constant)
    )


def _flatten(values: Sequence[Vector | Table]) -> list[Ref]:
    return [
        r for v in values for r in (v.parts if isinstance(v, Vector) else (v.address, v.length))
    ]
