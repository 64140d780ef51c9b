"""Giving a derivative to a result whose own calculation has none, or not the right one.

Outside a derivative, each of these returns its result untouched and traces nothing.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

from autograph_runtime.ir import Cause, Kind, opcodes
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.hints import Hint
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, is_number, scalar_of, type_of

from autograph.staging import calls

Function = Callable[..., Any]

order: ContextVar[int] = ContextVar("order", default=0)  # how many derivatives are being traced
_levels = itertools.count()


class CarefulTangents(Hint):
    """A tangent has come out as NaN, perhaps from a zero times an infinite slope."""


_CAREFUL = CarefulTangents()


@contextmanager
def order_changed(by: int) -> Iterator[None]:
    token = order.set(order.get() + by)
    try:
        yield
    finally:
        order.reset(token)


class Derivation:
    """One derivative, in as many directions as it has seeds."""

    def __init__(self) -> None:
        self.level, self.directions = next(_levels), 0
        self.careful = current().provides_for(_CAREFUL)

    def seed(self, number: Any) -> Symbol:
        """`number` as the parameter of the next direction."""
        self.directions += 1
        return self._mark(opcodes.Seed, number, direction=self.directions - 1, careful=self.careful)

    def hold(self, number: Any) -> Symbol:
        """`number` as it leaves the derivative, after which it has no tangent at this level."""
        return self._mark(opcodes.Seed, number)

    def tangent(self, direction: int, number: Any) -> Any:
        found = arithmetic.retype(self._mark(opcodes.Tangent, number, direction=direction), float)
        if not self.careful:
            cause = Cause("a derivative is NaN", current_source(), hints=frozenset([_CAREFUL]))
            current().builder.stop(opcodes.Assert, cause, found == found)
        return found

    def _mark(self, opcode: Any, number: Any, **attrs: Any) -> Symbol:
        attrs["level"] = self.level
        return current().builder.emit(opcode, [number], type_of(number), attrs=attrs)


def chain(result: Any, *terms: tuple[Any, Any]) -> Any:
    """`result`, whose tangent is the sum of the terms' tangents times their slopes."""
    if not order.get() or not _varies(result):
        return result
    inputs = [x for item, slope in terms if _varies(item) for x in (item, logic.to_float(slope))]
    return current().builder.emit(opcodes.Chain, [result, *inputs], result.type)


def _varies(value: Any) -> bool:
    return type(value) is Symbol and value.kind is Kind.FLOAT


def unchecked(code: Callable[[], Any]) -> Any:
    """Trace arithmetic that only a derivative needs. It gives IEEE's answers and raises nothing."""
    tracer = current()
    start, block = tracer.checkpoint(), tracer.builder.block
    try:
        with exceptions.handled_by(()):
            result = code()
    except Exception:
        tracer.rollback(start)
        raise
    for outer in block.operations[start.operations :]:
        for op in outer.walk():
            op.checks = tuple(check for check in op.checks if check.patch)
    tracer.path.facts.forget(start.facts)  # or the user's next operation might reuse one of these
    return result


def with_partials(
    results: list[Symbol],
    operands: Sequence[Any],
    partials: Sequence[Function | None],
    call_out: Callable[[Function], Any],
) -> list[Symbol]:
    """The results of a library's call, given a function for the partial derivative by each operand.

    One that can be traced has derivatives in turn. For any other, `call_out` emits a call.
    """
    if not order.get():
        return results

    def slopes(rule: Function | None) -> Any:
        try:
            found = unchecked(partial(calls.call, rule, *operands)) if rule else None
        except Unstageable:
            found = None
        parts = [*map(scalar_of, found if type(found) is tuple else [found])]
        if len(parts) == len(results) and all(map(is_number, parts)):
            return parts
        return unchecked(partial(call_out, rule or _unknown))

    with order_changed(-1):
        terms = [
            (x, slopes(rule)) for x, rule in zip(operands, partials, strict=True) if _varies(x)
        ]
    return [chain(y, *((x, row[at]) for x, row in terms)) for at, y in enumerate(results)]


class NoDerivative(Exception):
    """What a call raises that stands for a partial derivative which is not known."""


def _unknown(*operands: Any) -> Any:
    raise NoDerivative


def implicit(root: Any, function: Function) -> Any:
    """A root of `function`, with the derivatives that it has as a root, however it was found.

    Newton's steps from the root do not move it, and each doubles the order that they have right.
    """
    if not order.get() or not _varies(root):
        return root
    estimate = chain(root)
    for _ in range(order.get().bit_length()):
        level = Derivation()
        with order_changed(1):
            value = calls.call(float, function(level.seed(estimate)))
        slope = level.tangent(0, value)
        step = arithmetic.primitive(opcodes.Div, level.hold(value), slope, checked=())
        estimate = arithmetic.primitive(opcodes.Sub, estimate, step)
        estimate = arithmetic.retype(estimate, root.type)
    return chain(root, (estimate, 1.0))
