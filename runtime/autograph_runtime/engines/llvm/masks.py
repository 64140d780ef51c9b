"""Control flow for vectors of lanes: a branch is a mask, and every arm runs in turn."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

from autograph_runtime.engines.llvm.assembly import Function, Ref
from autograph_runtime.engines.llvm.costs import WORTH_SKIPPING
from autograph_runtime.engines.llvm.emitter import Emitter, flatten
from autograph_runtime.engines.llvm.forms import write_primitive
from autograph_runtime.engines.llvm.machine import Machine
from autograph_runtime.engines.llvm.melding import Step, melded
from autograph_runtime.engines.llvm.vectors import (
    BOOL,
    Group,
    RareLanes,
    Variable,
    Vector,
    kinds_of,
)
from autograph_runtime.ir import Block, Constant, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.flow import arms, tests
from autograph_runtime.ir.analysis.uses import operations

# Where their operands are the same in every lane, so are their results.
_KEEP_UNIFORM = {o.Add, o.Sub, o.Mul, o.Neg, o.And, o.Or, o.Not, o.Select, o.ToFloat}

Test = Callable[[Vector], Ref]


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


def _tallies(body: Block) -> set[int]:
    """The places in a loop's state that nothing in it reads but their own step."""
    reads = Counter(value for op in operations(body) for value in op.inputs)
    places = enumerate(zip(body.parameters, body.results or (), strict=False))
    return {at for at, (old, new) in places if reads[old] == 1 and not reads[new]}


class MaskEmitter(Emitter):
    def __init__(self, machine: Machine, function: Function, vectors: int) -> None:
        super().__init__(machine, Group(function, machine.target, vectors, machine.library))
        self._scopes: dict[Operation, Join] = {}
        self._skips: list[list[str] | None] = []  # the jumps to the end of each open block
        self.detours: dict[Block, Callable[[], None]] = {}  # each takes lanes from an arm

    def skip_if_idle(self) -> None:
        """If no lane is live, jump over the rest of the arm or scope that is being written."""
        if self._skips and (jumps := self._skips[-1]) is not None:
            f = self.function
            jumps.append(jumps[0] if jumps else f.label())
            f.branch(f.binary("xor", self.group.any(self.group.live), 1), jumps[0])

    @contextmanager
    def _skippable(self, allowed: bool = True) -> Iterator[None]:
        self._skips.append([] if allowed else None)
        yield
        if jumps := self._skips.pop():
            self.function.enter(jumps[0])

    def scope(self, op: Operation) -> Sequence[Vector]:
        self._scopes[op] = join = Join(self.group, op.outputs)
        with self._skippable():
            if (results := self.block(op.blocks[0])) is not None:
                join.arrive(results)
        return join.finish()

    def exit(self, scope: Operation, results: list[Vector]) -> None:
        self._scopes[scope].arrive(results)
        self.group.end()

    def cond(self, op: Operation, test: Vector) -> Sequence[Vector]:
        if (steps := self.machine.estimates.flat_steps(op)) is not None:
            return self._flat_cond(op, test, steps)
        group, f = self.group, self.function
        join, end, before = Join(group, op.outputs), f.label(), group.live
        first, all_arrive, unskipped = True, True, 0
        for block in op.blocks:
            cost = self.machine.estimates.work(block.operations) + len(op.outputs)
            if block.role == "test":
                if (unskipped := unskipped + cost + 8) >= WORTH_SKIPPING:
                    f.branch(f.binary("xor", group.any(group.live), 1), end)
                    unskipped = 0
                entering = group.live
                with self._skippable(allowed=False):  # later arms read its values
                    [test] = self.block(block) or [group.constant(False)]
                all_arrive &= group.live is entering
                continue
            entering = group.live & test if block.role == "then" else group.live
            if entering.known is False:
                continue
            with group.only(entering, skip=cost >= WORTH_SKIPPING), self._skippable():
                if block in self.detours:
                    self.detours[block]()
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

    def _flat_cond(self, op: Operation, test: Vector, steps: list[Step]) -> Sequence[Vector]:
        """The tests alone pick the results. Masks serve only checks, and LLVM drops the rest."""
        group, before = self.group, self.group.live
        passed, masks = [test], []
        for block in op.blocks:
            if block.role == "test":
                passed += self.block(block) or []
            elif block.role == "then":
                masks.append(group.live & passed[-1])
                group.live &= ~passed[-1]
        masks.append(group.live)

        def pick(values: dict[int, Value]) -> Vector:
            *others, (_, last) = values.items()
            picked = self.read(last)
            for arm, value in reversed(others):
                picked = passed[arm].select(self.read(value), picked)
            return picked

        for step in steps:
            group.live = reduce(lambda a, b: a | b, (masks[arm] for arm in step))
            first, *others = step.values()
            if others:
                places = range(len(first.inputs))
                operands = [
                    pick({arm: each.inputs[i] for arm, each in step.items()}) for i in places
                ]
                result = write_primitive(melded(step), *operands)
                self.values.update((each.outputs[0], result) for each in step.values())
            else:
                self.write(first)
            group.settle()
        group.live = before
        if group.turning and group.target.is_avx512:
            passed = [self._test_of_bits_again(value, op) for value in tests(op)]
        rows = [arm.results or [] for arm in arms(op)]
        return [pick(dict(enumerate(column))) for column in zip(*rows, strict=True)]

    def _test_of_bits_again(self, test: Value, cond: Operation) -> Vector:
        """`x & m == 0` is one instruction, but two if the arms' rare jumps come before its use."""
        near = cond.block, *cond.blocks
        if test.op.type in (o.Equal, o.NotEqual) and (bits := test.op.inputs[0]).op.type is o.And:
            if test.block in near and bits.block in near:
                self.write(bits.op)
                self.write(test.op)
        return self.read(test)

    def loop(self, op: Operation, state: list[Vector]) -> Sequence[Vector]:
        return self.turns(op)[1]

    def turns(
        self, op: Operation, begins: Test | None = None, goes_on: Test | None = None
    ) -> tuple[Vector, list[Vector]]:
        """Take turns while any lane runs. Return those that still do, and the state.

        A caller with a queue for them may end it sooner, by tests of the running lanes.
        A lane that has finished runs on idly. Only what is read after the loop is kept from that.
        """
        group, f, [body] = self.group, self.function, op.blocks
        inputs = [self.read(value) for value in op.inputs]
        before, used = group.live, self.machine.used
        uniform = self._uniform_state(op, inputs, set())
        if not (in_step := 0 in uniform):  # lanes leave at different turns, with different values
            uniform = self._uniform_state(op, inputs, _tallies(body))
        state = {at: Variable(first, at in uniform) for at, first in enumerate(inputs) if at}
        kept = {  # each lane's own last value, beside a uniform one for those that still run
            at: Variable(inputs[at]) if at in uniform else state[at]
            for at in state
            if op.outputs[at] in used and not in_step
        }
        running, present = Variable(group.sift(before & inputs[0])), Variable(before)
        with f.when((begins or group.any)(running.get())):
            failed = RareLanes(group)
            f.enter(resume := f.label())  # all that is rare stays out of the inner loop
            group.live = running.get()
            self.machine.spend(group, 0)
            f.enter(top := f.label())
            group.live = entering = running.get()
            old = [variable.get() for variable in state.values()]
            self.values.update(zip(body.parameters, [group.constant(True), *old], strict=True))
            with group.in_turn(failed):
                again, *new = self.block(body) or [group.constant(False), *old]
            for (at, variable), value in zip(state.items(), new, strict=True):
                if at in kept:
                    kept[at].set(entering.select(value, kept[at].get()))
                if kept.get(at) is not variable:
                    variable.set(value)
            if not (all_stay := group.live is entering):
                present.set(present.get() ^ (entering ^ group.live))
            if not (keeps_all := in_step and all_stay and not goes_on):
                running.set(again & group.live)
            going = again if keeps_all else running.get()
            has_fuel = self.machine.burn(group, self.machine.estimates.turn_work(body))
            is_usual = f.binary("and", has_fuel, failed.is_empty())
            f.branch(f.binary("and", (goes_on or group.any)(going), is_usual), top)
            failed.drop_from(running)
            if not goes_on:
                f.branch(group.any(going & running.get()), resume, rarely=True)
        group.live = before if all_stay else present.get()
        last = [variable.get() for variable in (state | kept).values()]
        return running.get(), [group.constant(False), *last]

    def _uniform_state(self, op: Operation, first: list[Vector], but: set[int]) -> set[int]:
        """The places in a loop's state that every lane agrees on at each turn."""
        [body] = op.blocks
        places = {at for at, value in enumerate(first) if value.uniform} - but
        while True:
            inside = {body.parameters[at] for at in places}
            for step in body.operations:
                is_simple = step.type in _KEEP_UNIFORM or step.type.compares
                if is_simple and all(
                    self._is_uniform(value, body, inside) for value in step.inputs
                ):
                    inside.update(step.outputs)
            results = body.results or body.parameters
            steady = {at for at in places if self._is_uniform(results[at], body, inside)}
            if steady == places:
                return places
            places = steady

    def _is_uniform(self, value: Value, body: Block, inside: set[Value]) -> bool:
        if isinstance(value, Constant) or value.block is body:
            return isinstance(value, Constant) or value in inside
        return bool(self.values[value].uniform)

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
