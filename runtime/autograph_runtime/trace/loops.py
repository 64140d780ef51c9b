"""Staged loops. A loop runs in Python while that is cheap, and otherwise becomes a While."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from autograph_runtime.ir import Operation, opcodes
from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import cond, construct_name
from autograph_runtime.trace.escapes import escapable
from autograph_runtime.trace.forcing import static_hints
from autograph_runtime.trace.heap import Field
from autograph_runtime.trace.hints import Turns, Unroll
from autograph_runtime.trace.memory import plus
from autograph_runtime.trace.merging import settle
from autograph_runtime.trace.path import Exit
from autograph_runtime.trace.shapes import (
    Lasting,
    Shape,
    flatten,
    never,
    older_than,
    shape_of,
    types_of,
)
from autograph_runtime.trace.signals import Leave, Unstageable, current_source
from autograph_runtime.trace.tracer import LEFT, current
from autograph_runtime.trace.value_types import any_like
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    Mutable,
    Symbol,
    any_of,
    is_number,
    is_tuple,
    type_of,
)
from autograph_runtime.trace.wide.words import is_wide

State = tuple[Any, ...]
Turn = Callable[[State], tuple[Any, State]]  # runs the body, then gives the next test's flag

_ROUNDS = 8  # tries at a shape that covers the state of every turn
_FEW_CONSTANTS = 4  # values of a variable, such as strings, that are kept as a choice
_SHORT = 8  # turns that are not worth a While, if their tests are static
_UNROLLED_SIZE = 400  # operations that unrolling may add before a While is tried
_UNROLLED_LISTS = 3_000  # the same, where a While would put a list in memory
_FIRST_TURNS = 4  # that are unrolled where there is no static bound; hints double them


def loop(go: Any, turn: Turn, state: State, bound: int | None = None, roll: bool = True) -> State:
    """Take turns while `go` holds. `bound` limits their number; without `roll`, it is unrolled."""
    tracer, source = current(), current_source()
    roll = roll and Unroll(source) not in tracer.assumptions.hints
    turns, size = 0, 0.0
    while (go := logic.known(go)) is True:
        ahead = turns if bound is None else bound - turns
        if roll and turns and ahead > _SHORT and ahead * size / turns > _UNROLLED_SIZE:
            is_small = ahead * size / turns < _UNROLLED_LISTS and bound is not None
            if (final := _Roller(go, turn, state, bound, is_small).trace()) is not None:
                return final
            roll = False
        if turns and not roll and bound is not None:
            tracer.budget.foresee(size, ahead * size / turns)
        tracer.budget.step()
        start, spent = tracer.checkpoint(), tracer.budget.spent
        next_go, next_state = turn(state)
        if roll and type(logic.known(next_go)) is Symbol and not tracer.policy.literal:
            tracer.rollback(start)
            break
        emitted = len(tracer.builder.block.operations) > start.operations
        size += tracer.budget.spent - spent if emitted else 0.1
        go, state, turns = next_go, next_state, turns + 1
    if go is False:
        return state
    is_small = bound is not None and bound - turns <= _SHORT
    if roll and (final := _Roller(go, turn, state, bound, is_small).trace()) is not None:
        return final
    if not tracer.policy.replays:
        raise Unstageable("a loop's state must settle on one form, but it changes on every turn")
    final = escapable("unrolled", lambda exit: _unroll(go, turn, state, bound, exit))
    assert final is not None
    return final


def count(turns: Any, action: Callable[[Any], Any]) -> None:
    """`action(index)` for each index below `turns`."""

    def turn(state: State) -> tuple[Any, State]:
        action(state[0])
        return (index := plus(state[0], 1)) < turns, (index,)

    loop(turns > 0, turn, (0,), turns if type(turns) is int else None)


def _unroll(go: Any, turn: Turn, state: State, bound: int | None, exit: Exit) -> State:
    """Trace turn after turn for the lanes that go on, so that what is static for them stays so."""
    tracer, source = current(), current_source()
    limit = _FIRST_TURNS
    while Turns(source, 2 * limit) in tracer.assumptions.hints:
        limit *= 2
    hints: set[Hashable] = set()
    for _ in range(limit if bound is None else bound + 1):
        if go is False:
            return state
        if not hints and type(go) is Symbol:
            hints |= static_hints(go)
        cond(go, lambda: None, lambda: exit(state))  # noqa: B023
        if tracer.budget.spent > tracer.budget.limit / 2:
            break
        go, state = turn(state)
        go = logic.known(go)
    else:
        hints.add(Turns(source, 2 * limit))
    cond(go, lambda: None, lambda: exit(state))
    raise Unstageable("a loop that has to be unrolled takes too many turns", hints)


class _Roller:
    """Finds, by fixpoint, the shapes of a loop's state and of the fields that its body writes.

    A container that keeps growing moves to memory, unless the loop `is_small` enough to unroll.
    """

    def __init__(
        self, go: Any, turn: Turn, state: State, bound: int | None, is_small: bool
    ) -> None:
        self.is_bounded, self.is_small = bound is not None, is_small
        self.lengths: dict[int, set[int]] = {}  # of the containers at each position
        self.grown: set[int] = set()
        self.tracer = current()
        self.go, self.turn, self.width = go, turn, len(state)
        self.start = self.tracer.checkpoint()
        self.lasting = older_than(self.start.serial)
        self.fields: list[Field] = []
        self.seen = [[settle(item)] for item in state]  # each position's values, the first on entry

    def trace(self) -> State | None:
        """Emit the While and return the last state, or None if the state never settles."""
        guessed = self._guess_numbers_vary()
        shapes = self._shapes()
        for _ in range(_ROUNDS):
            op, outcome = self._attempt(shapes)
            if outcome is not LEFT:
                self._observe(outcome[1], guessed)
                guessed = []
                if growing := self._growing():
                    if not self.is_small:
                        placement = self.tracer.path.heap.placement
                        placement.note_hints(growing, static_hints(self.go))
                        placement.move(growing, needed=not self.is_bounded)
                    if self.is_bounded:
                        self.tracer.rollback(self.start)
                        return None
                wider = self._shapes()
                if [s.signature for s in wider] != [s.signature for s in shapes]:
                    self.tracer.rollback(self.start)
                    shapes = wider
                    continue
            return self._finish(op, shapes, outcome)
        # Objects may be linked ever deeper.
        linked = (one for one in self.latest if type(one) is Mutable and not self.lasting(one))
        sites = [site for one in linked for site in one.sites]
        self.tracer.path.heap.placement.move(sites, needed=False)
        return None

    def _guess_numbers_vary(self) -> list[int]:
        """Most do, and guessing so saves a round. Return the positions of static ints."""
        guessed = [i for i, (item,) in enumerate(self.seen) if type(item) is int]
        for values in self.seen:
            if is_number(values[0]):
                values.append(any_of(type_of(values[0])))
        return guessed

    def _shapes(self) -> list[Shape]:
        return [shape_of(values, self.lasting) for values in self.seen]

    def _attempt(self, shapes: list[Shape]) -> tuple[Operation, Any]:
        tracer = self.tracer
        tracer.budget.step()
        name = construct_name("while", "while")
        op = tracer.builder.operation(opcodes.While, [self.go], name=name)
        op.inputs += flatten(shapes, [values[0] for values in self.seen], name)
        block = op.add_block("body", f"{name}/body")
        block.parameters = [Symbol(op, cls, block) for cls in [bool, *types_of(shapes)]]

        def body() -> tuple[Any, State]:
            go, state = self.turn(self._install(shapes, block.parameters[1:]))
            return logic.known(go), settle(state)

        return op, tracer.run(block, body)

    def _install(self, shapes: list[Shape], scalars: list[Any]) -> State:
        remaining = iter(scalars)
        values = [shape.build(remaining) for shape in shapes]
        for (holder, key), value in zip(self.fields, values[self.width :], strict=True):
            self.tracer.path.heap.write(holder, key, value)
        return tuple(values[: self.width])

    def _observe(self, state: State, guessed: list[int]) -> None:
        heap = self.tracer.path.heap
        changes = heap.changes(self.start.heap, self.start.serial)
        heap.undo(self.start.heap, self.start.serial)
        for holder, key in changes:
            if (holder, key) not in self.fields:
                self.fields.append((holder, key))
                self.seen.append([holder.get(key)])
        self.latest = [*state, *(changes[field] for field in self.fields)]
        for position, value in enumerate(self.latest):
            if position in guessed and (type_of(value) is not int or is_wide(value)):
                # As in `total = 0`: kept static, the int is known to be exact as a float.
                self.seen[position][1:] = [value] if type_of(value) in (float, int) else []
            else:
                self.seen[position].append(value)
                if len(self.seen[position]) > _FEW_CONSTANTS:
                    self.seen[position] += any_like(value)

    def _growing(self) -> set[Hashable]:
        """The sites of the containers that have come to a new length for the second time."""
        sites: set[Hashable] = set()
        for position, latest in enumerate(self.latest):
            first = self.seen[position][0]
            if position >= self.width and (field := self.fields[position - self.width])[1] is ITEMS:
                first, latest = (field[0].with_fields({ITEMS: items}) for items in (first, latest))
            known = self.lengths.setdefault(position, {n for _, n in _lengths(first, never)})
            if new := [(one, n) for one, n in _lengths(latest, self.lasting) if n not in known]:
                known.update(n for _, n in new)
                if position in self.grown:
                    sites.update(site for one, _ in new for site in one.sites)
                self.grown.add(position)
        return sites

    def _finish(self, op: Operation, shapes: list[Shape], outcome: Any) -> State:
        tracer, (block,) = self.tracer, op.blocks
        tracer.path.heap.undo(self.start.heap, self.start.serial)
        tracer.path.facts.forget(self.start.facts)
        if outcome is not LEFT:
            block.results = tracer.run(
                block,
                lambda: [
                    tracer.builder.value(outcome[0], op.name),
                    *flatten(shapes, self.latest, op.name),
                ],
            )
            if block.results is LEFT:
                block.results = None
        outputs = tracer.builder.place(op, [parameter.type for parameter in block.parameters])
        if self.go is True and (outcome is LEFT or outcome[0] is True):
            raise Leave
        return self._install(shapes, outputs[1:])


def _lengths(value: Any, lasting: Lasting) -> Iterator[tuple[Mutable, int]]:
    """Each container in a value that is copied from turn to turn, with each length that it has."""
    if type(value) is Choice or is_tuple(value):
        for part in value if is_tuple(value) else value.cases:
            yield from _lengths(part, lasting)
    elif type(value) is Mutable and not lasting(value):
        items = value.get(ITEMS)
        options = [option for _, option in items.cases] if type(items) is Choice else [items]
        yield from ((value, len(option)) for option in options if type(option) is tuple)
        yield from _lengths(tuple(value.fields.values()), lasting)
