"""Control flow for vectors of lanes: a branch is a mask, and every arm runs in turn."""

from collections.abc import Sequence
from typing import Any

from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.emitter import Emitter, flatten
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.vectors import BOOL, Group, Variable, Vector, kinds_of
from autograph_runtime.ir import Block, Constant, Operation, Value
from autograph_runtime.ir import opcodes as o

_WORTH_SKIPPING = 40  # work that costs more than a mispredicted jump over it


class Join:
    """Where lanes that took different ways meet again, each with its own values."""

    def __init__(self, group: Group, outputs: Sequence[Value]) -> None:
        self._group = group
        self._values = [Variable(group.constant(0, kind)) for kind in kinds_of(outputs)]
        self._arrived = Variable(group.constant(False))

    def arrive(self, values: Sequence[Vector], first: bool = False) -> None:
        live = self._group.live
        self._arrived.set(live if first else self._arrived.get() | live)
        for variable, value in zip(self._values, values, strict=True):
            variable.set(value if first else live.select(value, variable.get()))

    def finish(self) -> list[Vector]:
        self._group.live = self._arrived.get()
        return [variable.get() for variable in self._values]


class MaskEmitter(Emitter):
    def __init__(self, machine: Machine, function: Function, vectors: int) -> None:
        super().__init__(machine, Group(function, machine.target, vectors, machine.library))
        self._scopes: dict[Operation, Join] = {}

    def scope(self, op: Operation) -> Sequence[Vector]:
        self._scopes[op] = join = Join(self.group, op.outputs)
        if (results := self.block(op.blocks[0])) is not None:
            join.arrive(results)
        return join.finish()

    def exit(self, scope: Operation, results: list[Vector]) -> None:
        self._scopes[scope].arrive(results)
        self.group.end()

    def cond(self, op: Operation, test: Vector) -> Sequence[Vector]:
        group, f = self.group, self.function
        join, end, before = Join(group, op.outputs), f.label(), group.live
        first, all_arrive, unskipped = True, True, 0
        for block in op.blocks:
            cost = self.machine.estimates.work(block.operations) + len(op.outputs)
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

    def loop(self, op: Operation, state: list[Vector]) -> Sequence[Vector]:
        return self.turns(op, stragglers=word(0))[1]

    def turns(self, op: Operation, stragglers: Ref) -> tuple[Vector, list[Vector]]:
        """Take turns until no more than `stragglers` lanes run. Return those, and the state.

        A lane that has finished runs on idly. Only what is read after the loop is kept from that.
        """
        group, f, [body] = self.group, self.function, op.blocks
        inputs = [self.read(value) for value in op.inputs]
        before, used = group.live, self.machine.used
        state = [
            Variable(first, first.uniform and op.outputs[at] not in used and _counts(body, at))
            for at, first in enumerate(inputs[1:], 1)
        ]
        running, present = Variable(group.sift(before & inputs[0])), Variable(before)
        with group.only(running.get()):
            f.enter(top := f.label())
            group.live = entering = running.get()
            checks = group.checks
            self.spend(body)
            old = [variable.get() for variable in state]
            self.values.update(zip(body.parameters, [group.constant(True), *old], strict=True))
            again, *new = self.block(body) or [group.constant(False), *old]
            for variable, output, a, b in zip(state, op.outputs[1:], new, old, strict=True):
                variable.set(entering.select(a, b) if output in used else a)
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

    def call(self, op: Operation, arguments: list[Any], depth: Ref) -> Sequence[Vector]:
        group, f, kinds = self.group, self.function, [BOOL, *kinds_of(op.outputs)]
        if not (callee := self.machine.callees.get((op, group.vectors))):
            returns = [group.type(kind) for kind in kinds for _ in range(group.vectors)]
            callee = self.declare(op, [group.live, *arguments], returns)
            MaskEmitter(self.machine, callee, group.vectors)._define(op, [group.live, *arguments])
        join = Join(group, op.outputs)
        with group.only(group.sift(group.live)):
            refs = f.parameters[0], depth, *flatten([group.live, *arguments])
            fields = iter(f.fields(f.call(callee.returns, callee.name, *refs)))
            group.live, *results = (
                Vector(group, kind, [next(fields) for _ in range(group.vectors)]) for kind in kinds
            )
            join.arrive(results, first=True)
        return join.finish()

    def _define(self, op: Operation, arguments: list[Any]) -> None:
        """It takes the live lanes before the block's parameters, and returns those that finish."""
        group, [body] = self.group, op.blocks
        live, *parameters = self.receive(arguments)
        group.begin(live)
        self.values.update(zip(body.parameters, parameters, strict=True))
        self.spend(body)
        results = self.block(body)
        self.function.return_fields(flatten([group.sift(group.live), *(results or ())]))


def _counts(body: Block, at: int) -> bool:
    """Whether each turn adds a constant to this item of a loop's state."""
    step = (body.results or body.parameters)[at].op
    return (
        step.type in (o.Add, o.Sub)
        and step.inputs[0] is body.parameters[at]
        and isinstance(step.inputs[1], Constant)
    )
