"""Calls. Most are traced inline; one that recurses under a varying test becomes a Call."""

from collections.abc import Callable
from typing import Any

from autograph_runtime.ir import opcodes
from autograph_runtime.trace.exceptions import barred
from autograph_runtime.trace.merging import settle
from autograph_runtime.trace.path import Activation
from autograph_runtime.trace.shapes import Shape, flatten, older_than, shape_of
from autograph_runtime.trace.signals import Leave, Unstageable
from autograph_runtime.trace.tracer import LEFT, current
from autograph_runtime.trace.values import Struct, Symbol, any_of, is_number

_ROUNDS = 10
_MAX_INLINE_DEPTH = 250  # well below CPython's limit, so that replay decides on RecursionError

Body = Callable[[Any], Any]


class _Restart(BaseException):
    """The innermost call has called itself. Tracing it again as a Call saves an inline copy."""


def call(function: object, name: str, body: Body, arguments: Any) -> Any:
    """Trace `body(arguments)` as a call of `function`, in a name scope."""
    tracer = current()
    tracer.budget.step()
    if len(tracer.path.calls) > _MAX_INLINE_DEPTH:
        raise Unstageable(f"calls are nested more than {_MAX_INLINE_DEPTH} deep")
    outer = next(
        (frame for frame in reversed(tracer.path.calls) if frame.function is function), None
    )
    if outer is not None and outer.recurse is not None:
        return outer.recurse(arguments)
    recurses = outer is not None and outer.block is not tracer.builder.block
    if recurses and outer is tracer.path.calls[-1] and function not in tracer.assumptions.recursive:
        tracer.assumptions.recursive[function] = None
        raise _Restart
    if recurses or (outer is None and function in tracer.assumptions.recursive):
        subgraph = _Subgraph(function, name, body, arguments)
        if subgraph.trace():
            return subgraph.place()
    start, scope = tracer.checkpoint(), tracer.builder.scope
    try:
        tracer.builder.scope = tracer.builder.graph.names.claim(scope + name) + "/"
        return _within(Activation(function, tracer.builder.block), body, arguments)
    except _Restart:
        tracer.rollback(start)
    finally:
        tracer.builder.scope = scope
    return call(function, name, body, arguments)


def _within(frame: Activation, body: Body, arguments: Any) -> Any:
    calls = current().path.calls
    calls.append(frame)
    try:
        return body(arguments)
    finally:
        calls.pop()


def _holds_symbol(value: Any) -> bool:
    """Symbolic arguments mostly change with the depth, so they are parameters from the start."""
    parts = value.parts if type(value) is Struct else value
    return any(map(_holds_symbol, parts)) if type(parts) is tuple else type(value) is Symbol


class _Subgraph:
    """Finds, by fixpoint, shapes that cover the arguments and the result at every depth."""

    def __init__(self, function: object, name: str, body: Body, arguments: Any) -> None:
        self.tracer = current()
        self.function, self.name, self.body = function, name, body
        self.start = self.tracer.checkpoint()
        self.arguments: list[Any] = [arguments]
        self.results: list[Any] = []
        if cls := self.tracer.assumptions.recursive.get(function):  # a guess that saves a round
            self.results.append(any_of(cls))

    def _shape(self, values: list[Any]) -> Shape:
        is_older = older_than(self.start.serial)
        return shape_of(values, lambda v: is_older(v) and not _holds_symbol(v))

    def _signature(self) -> Any:
        return [self._shape(seen).signature for seen in (self.arguments, self.results) if seen]

    def trace(self) -> bool:
        """Trace the body until the shapes settle. False if it does not recurse after all."""
        for _ in range(_ROUNDS):
            before = self._signature()
            result = self._attempt()
            if len(self.arguments) == 1:
                self.tracer.rollback(self.start)
                return False
            if result is not LEFT:
                self.results.append(result)
            if self._signature() == before:
                if result is not LEFT:
                    self._close(result)
                return True
            self.tracer.rollback(self.start)
        raise Unstageable("a recursive function's arguments or results change form with its depth")

    def _attempt(self) -> Any:
        tracer = self.tracer
        self.takes = self._shape(self.arguments)
        self.gives = self._shape(self.results) if self.results else None
        name = tracer.builder.claim(self.name)
        self.op = tracer.builder.operation(
            opcodes.Call, flatten([self.takes], self.arguments[:1], name), name
        )
        block = self.op.add_block("body", name)
        block.parameters = [Symbol(self.op, cls, block) for cls in self.takes.types]
        frame = Activation(self.function, block, self.recurse)
        given = self.takes.build(iter(block.parameters))
        floor, tracer.path.heap.floor = tracer.path.heap.floor, self.start.serial
        try:
            with barred():
                return tracer.run(block, lambda: settle(_within(frame, self.body, given)))
        finally:
            tracer.path.heap.floor = floor
            tracer.path.facts.forget(self.start.facts)

    def _close(self, result: Any) -> None:
        assert self.gives is not None
        if (
            self.function in self.tracer.assumptions.recursive
            and type(result) is Symbol
            and is_number(result)
        ):
            self.tracer.assumptions.recursive[self.function] = result.type
        shapes, (block,) = [self.gives], self.op.blocks
        results = self.tracer.run(block, lambda: flatten(shapes, [result], self.op.name))
        block.results = None if results is LEFT else results

    def recurse(self, arguments: Any) -> Any:
        self.arguments.append(arguments)
        if self.gives is None or self._shape(self.arguments).signature != self.takes.signature:
            # Only the last round is kept, and it gets here only if the recursion has no end.
            raise Unstageable("a recursive function has no base case that can be traced")
        inputs = flatten([self.takes], [arguments], self.op.name)
        op = self.tracer.builder.operation(opcodes.Recurse, inputs, attrs={"target": self.op})
        return self.gives.build(iter(self.tracer.builder.place(op, self.gives.types)))

    def place(self) -> Any:
        outputs = self.tracer.builder.place(self.op, self.gives.types if self.gives else ())
        if self.gives is None:
            raise Leave
        return self.gives.build(iter(outputs))
