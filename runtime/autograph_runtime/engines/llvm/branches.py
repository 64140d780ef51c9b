"""Control flow for one lane at a time: real branches, loops and calls.

A lane ends with a status: `FINISHED`, `GIVEN_UP`, or the index of its cause in `Machine.causes`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.emitter import Emitter, flatten
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Group, Vector, kinds_of
from autograph_runtime.ir import Cause, Kind, Operation

GIVEN_UP, FINISHED = 0, 1


class Meeting:
    """A place that the lane reaches by several ways, with values that depend on the way."""

    def __init__(self, group: Group, kinds: Sequence[Kind]) -> None:
        self._group, self._kinds, self._label = group, kinds, group.function.label()
        self._ways: list[tuple[str, list[Ref]]] = []

    def arrive(
        self, values: Sequence[Vector] | None, when: Vector | None = None, rarely: bool = False
    ) -> None:
        f = self._group.function
        if values is None or f.current is None or (when and when.known is False):
            return
        self._ways.append((f.current, flatten(values)))
        if when and when.known is None:
            f.branch(when.parts[0], self._label, rarely)
        else:
            f.jump(self._label)

    def open(self) -> list[Vector]:
        """Go on from here. Ways may still be added, as the next turn of a loop is."""
        group = self._group
        types = [group.type(kind) for kind in self._kinds]
        refs = group.function.meet(self._label, types, self._ways)
        return [Vector(group, kind, [ref]) for kind, ref in zip(self._kinds, refs, strict=True)]


class Lane(Group):
    """A group of one, which is live wherever it runs, and jumps away from a check that it fails."""

    def __init__(self, function: Function, machine: Machine) -> None:
        super().__init__(function, machine.target, 1, machine.library)
        self._causes = machine.causes

    def begin(self, live: Vector) -> None:
        self._over, self._status = Meeting(self, [INT]), GIVEN_UP

    def give_up(self, lanes: Vector | bool, cause: Cause | None = None) -> None:
        if cause:
            self._causes.append(cause)
        status = self.constant(len(self._causes) - 1 if cause else GIVEN_UP)
        self._over.arrive([status], self.live.like(lanes), rarely=True)

    def settle(self) -> None:
        pass

    def sift(self, lanes: Vector) -> Vector:
        return lanes

    def retire(self) -> Vector:
        self._status = FINISHED
        return self.live

    def end(self) -> None:
        self._over.arrive([self.constant(self._status)])
        self._status = GIVEN_UP

    def lost(self) -> tuple[Vector, Vector]:
        [status] = self._over.open()
        return status != FINISHED, status

    def end_unless_finished(self, status: Vector) -> None:
        self._over.arrive([status], status != FINISHED, rarely=True)

    def any(self, mask: Vector) -> Ref:
        return mask.parts[0]

    @contextmanager
    def only(self, lanes: Vector, skip: bool = True, rarely: bool = False) -> Iterator[None]:
        if lanes.known:
            yield
        else:
            with self.function.when(lanes.parts[0], rarely):
                yield


class BranchEmitter(Emitter):
    """For a target that is one lane wide."""

    group: Lane

    def __init__(self, machine: Machine, function: Function) -> None:
        super().__init__(machine, Lane(function, machine))
        self._scopes: dict[Operation, Meeting] = {}

    def cond(self, op: Operation, test: Vector) -> Sequence[Vector]:
        after = Meeting(self.group, kinds_of(op.outputs))
        for block in op.blocks:
            if block.role == "test":
                [test] = self.block(block) or [self.group.constant(False, BOOL)]
            else:
                with self.group.only(test if block.role == "then" else self.group.live):
                    after.arrive(self.block(block))
        return after.open()

    def loop(self, op: Operation, state: list[Vector]) -> Sequence[Vector]:
        group, [body], kinds = self.group, op.blocks, kinds_of(op.outputs[1:])
        turn, after = Meeting(group, kinds), Meeting(group, kinds)

        def turn_or_leave(state: list[Vector] | None) -> None:
            if state is not None:
                turn.arrive(state[1:], when=state[0])
                after.arrive(state[1:])

        turn_or_leave(state)
        self.values.update(zip(body.parameters, [group.live, *turn.open()], strict=True))
        self.spend(body)
        turn_or_leave(self.block(body))
        return [group.constant(False), *after.open()]

    def scope(self, op: Operation) -> Sequence[Vector]:
        self._scopes[op] = after = Meeting(self.group, kinds_of(op.outputs))
        after.arrive(self.block(op.blocks[0]))
        return after.open()

    def exit(self, scope: Operation, results: list[Vector]) -> None:
        self._scopes[scope].arrive(results)

    def call(self, op: Operation, arguments: list[Any], depth: Ref) -> Sequence[Vector]:
        group, f, kinds = self.group, self.function, [INT, *kinds_of(op.outputs)]
        if not (callee := self.machine.callees.get((op, 1))):
            callee = self.declare(op, arguments, [group.type(kind) for kind in kinds])
            BranchEmitter(self.machine, callee)._define(op, arguments)
        returned = f.call(callee.returns, callee.name, f.parameters[0], depth, *flatten(arguments))
        fields = zip(kinds, f.fields(returned), strict=True)
        status, *results = (Vector(group, kind, [field]) for kind, field in fields)
        group.end_unless_finished(status)
        return results

    def _define(self, op: Operation, arguments: list[Any]) -> None:
        """It returns the lane's status before the results."""
        group, [body] = self.group, op.blocks
        self.values.update(zip(body.parameters, self.receive(arguments), strict=True))
        group.begin(group.live)
        self.spend(body)
        if (results := self.block(body)) is not None:
            self.function.return_fields([word(FINISHED), *flatten(results)])
        self.function.return_fields(group.lost()[1].parts)
