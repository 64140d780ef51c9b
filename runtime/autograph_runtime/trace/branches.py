"""Staged branches: ladders of tests, and case splits over choices."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from autograph_runtime.ir import Block, Cause, Operation, opcodes
from autograph_runtime.trace import logic
from autograph_runtime.trace.joins import Edge
from autograph_runtime.trace.merging import merge, settle
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import LEFT, current
from autograph_runtime.trace.values import Choice, Poison, Symbol

Thunk = Callable[[], Any]


def cond(flag: Any, yes: Thunk, no: Thunk = lambda: None) -> Any:
    """`yes()` where the flag, a static or symbolic bool, is true, and `no()` elsewhere."""
    if type(flag) is not Symbol:
        return yes() if flag else no()
    return ladder([(lambda: flag, yes)], no)


def ladder(
    arms: Iterable[tuple[Thunk, Thunk]], default: Thunk, cases: dict[Thunk, Any] | None = None
) -> Any:
    """The result of the arm of the first test that holds. Each test gives a flag.

    `cases` gives for each arm, where they are known, the flag of exactly the lanes that take it.
    """
    remaining = iter(arms)
    flag, arm = _next_arm(remaining, default)
    return arm() if flag is True else _Ladder(flag, cases or {}).trace(arm, remaining, default)


def _next_arm(arms: Iterator[tuple[Thunk, Thunk]], default: Thunk) -> tuple[Any, Thunk]:
    for test, arm in arms:
        if (flag := logic.known(test())) is not False:
            return flag, arm
    return True, default


class _Ladder:
    def __init__(self, flag: Any, cases: dict[Thunk, Any]) -> None:
        self.tracer = tracer = current()
        self.flag, self.cases = flag, cases
        self.start = tracer.checkpoint()
        self.name = construct_name("if", "cond")
        self.op = tracer.builder.operation(opcodes.Cond, [flag], name=self.name)
        self.edges: list[Edge] = []
        self.private_writes: list[Any] = []  # to objects that an arm made, which need no merging

    def trace(self, arm: Any, remaining: Iterator[tuple[Thunk, Thunk]], default: Thunk) -> Any:
        tracer, flag = self.tracer, self.flag
        while flag is not True:
            mark = tracer.path.facts.mark()
            tracer.path.facts.learn(flag, True)
            self._take(self._block("then"), arm)
            tracer.path.facts.forget(mark)
            tracer.path.facts.learn(flag, False)
            block = self._block("test")
            outcome = tracer.run(block, partial(self._test, remaining, default))
            flag, arm = (True, None) if outcome is LEFT else outcome
        block.role = "else"
        if arm is not None:
            self._take(block, arm)
        tracer.path.facts.forget(self.start.facts)
        tracer.path.heap.undo(self.start.heap)
        tracer.path.heap.attach(self.private_writes)
        if len(self.edges) == 1:
            tracer.path.facts.learn(self.flag, self.edges[0].block is self.op.blocks[0])
        return merge(self.op, self.edges, self.start.serial)

    def _test(self, remaining: Iterator[tuple[Thunk, Thunk]], default: Thunk) -> tuple[Any, Thunk]:
        flag, arm = _next_arm(remaining, default)
        if flag is not True:
            self.tracer.builder.block.results = [self.tracer.builder.value(flag)]
        return flag, arm

    def _block(self, role: str) -> Block:
        tracer = self.tracer
        name = tracer.builder.graph.names.claim(
            f"{self.name}/{'then' if role == 'then' else 'else'}"
        )
        return self.op.add_block(role, name)

    def _take(self, block: Block, arm: Thunk) -> None:
        heap, entered = self.tracer.path.heap, self.tracer.checkpoint()
        value = self.tracer.run(block, lambda: settle(arm()))
        if value is not LEFT:
            block.results = []
            changes = heap.changes(self.start.heap, entered.serial)
            self.edges.append(Edge(block, value, changes, flag=self.cases.get(arm)))
        heap.undo(entered.heap, older_than=entered.serial)
        self.private_writes += heap.detach(entered.heap)


def construct_name(keyword: str, by_hand: str) -> str:
    """A unique name for a branch or loop: after its line, unless the graph is built by hand."""
    tracer, source = current(), current_source()
    name = by_hand if tracer.policy.literal or source is None else f"{keyword}_{source.line}"
    return tracer.builder.claim(name)


def bail_where(flag: Any, reason: str, hints: Iterable[Any] = ()) -> Operation | None:
    """Retire the lanes where `flag` is true."""
    flag, tracer = logic.known(flag), current()
    if flag is True:
        raise Unstageable(reason, hints)
    if flag is False:
        return None
    op = tracer.builder.stop(
        opcodes.Bail, Cause(reason, current_source(), hints=frozenset(hints)), flag
    )
    tracer.path.facts.learn(flag, False)
    return op


def split(function: Callable[..., Any], *args: Any) -> Any:
    """`function(*args)`, traced once for each combination of the choices among `args`."""
    undecided = [i for i, arg in enumerate(args) if type(arg) is Choice or type(arg) is Poison]
    if not undecided:
        return function(*args)
    # The widest first: it often decides the others.
    widest = max(undecided, key=lambda i: len(getattr(args[i], "cases", ())))
    return _split_at(widest, function, args)


def _split_at(position: int, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    def given(option: Any) -> Any:
        return split(function, *(option if arg is args[position] else arg for arg in args))

    def assuming(flag: Any, option: Any) -> Any:
        for other, _ in value.cases:
            if type(other) is Symbol:
                current().path.facts.learn(other, other is flag)
        return given(option)

    value = usable(args[position])
    if type(value) is not Choice:
        return given(value)
    current().budget.step()
    cases: dict[Thunk, Any] = {partial(assuming, *case): case[0] for case in value.cases}
    *arms, last = [(partial(logic.known, flag), arm) for arm, flag in cases.items()]
    return ladder(arms, last[1], cases)


def usable(value: Any) -> Any:
    """A choice as the current path has it, after lanes that hold poison have bailed."""
    if type(value) is Choice:
        for flag, option in value.cases:
            if type(option) is Poison:
                bail_where(flag, option.reason)
        value = settle(value)
    if type(value) is Poison:
        raise Unstageable(value.reason)
    return value


def where(value: Any, test: Callable[[Any], bool]) -> Any:
    """The flag for lanes whose alternative passes a test that is decided while tracing."""
    value = usable(value)
    if type(value) is not Choice:
        return test(value)
    flags = [flag for flag, option in value.cases if test(option)]
    return len(flags) == len(value.cases) or logic.either(*flags)


def only(value: Any, test: Callable[[Any], bool]) -> Any:
    """`value`, on a path where it is known to pass `test`."""
    if type(value) is not Choice:
        return value
    cases = [case for case in value.cases if test(case[1])]
    return cases[0][1] if len(cases) == 1 else Choice(cases, value.as_float, value.exact)
