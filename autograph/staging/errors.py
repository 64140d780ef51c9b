"""`raise`, `assert` and `try`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

from autograph_runtime.ir import Cause, Operation, opcodes
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import cond, ladder, only, split, where
from autograph_runtime.trace.signals import Leave, Unstageable, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import MODELS, type_of

from autograph.staging import calls, operators

Thunk = Callable[[], Any]


def _is_observed() -> bool:
    """Whether more matters of an exception than that the lane bails."""
    tracer = current()
    is_called_by_hand = not tracer.policy.replays and tracer.path.calls
    return bool(tracer.path.handlers or tracer.assumptions.mask or is_called_by_hand)


def _given(value: Any) -> Any:
    """The value of an argument that may be a function which gives it."""
    return calls.invoke(value, ()) if callable(value) and not isinstance(value, type) else value


def Assert(condition: Any, message: Any = None) -> Operation | None:
    tracer, holds = current(), logic.known(operators.truth(condition))

    def error() -> Any:
        return calls.call(AssertionError, *(() if message is None else (_given(message),)))

    def error_by_hand() -> AssertionError:
        given = message() if callable(message) else message
        return AssertionError() if message is None else AssertionError(given)

    if holds is True:
        return None
    by_hand = not tracer.policy.replays
    if holds is False and by_hand and tracer.builder.block.op is None and not tracer.path.calls:
        raise error_by_hand()
    needs_message = callable(message) and _is_observed() and (tracer.assumptions.mask or by_hand)
    if needs_message or exceptions.catcher(AssertionError):
        cond(holds, lambda: None, lambda: exceptions.throw(error()))
        return None
    certain = not callable(message) and exceptions.escapes_untouched(AssertionError)
    cause = Cause("an assertion failed", current_source(), AssertionError if certain else None)
    op = tracer.builder.operation(opcodes.Assert, [holds], attrs={"cause": cause})
    tracer.builder.place(op)
    if by_hand:
        op.attrs["error"] = error_by_hand
    elif holds is False:
        raise Leave
    else:
        tracer.path.facts.learn(holds, True)
    return op


def Raise(exception: Any) -> Operation:
    tracer = current()
    if _is_observed():
        split(_throw, _given(exception))
    op = tracer.builder.stop(opcodes.Raise, Cause("an exception is raised", current_source()))
    if not tracer.policy.replays:
        op.attrs["error"] = exception if callable(exception) else lambda: exception
        if tracer.builder.block.op is None:
            return op
    raise Leave


def raise_from(exception: Any, cause: Any) -> Any:
    is_valid = where(cause, lambda c: c is None or issubclass(type_of(c), BaseException))
    if _is_observed() and is_valid is not True:
        raise Unstageable("an exception's cause is not an exception")
    return Raise(lambda: exception) if not current().policy.replays else Raise(exception)


def _throw(exception: Any) -> NoReturn:
    if issubclass(type(exception), type) and issubclass(exception, BaseException):
        exception = calls.call(exception)
    if not issubclass(type_of(exception), BaseException):
        raise Unstageable("what is raised is not an exception")
    exceptions.throw(exception)


def reraise() -> NoReturn:
    if (error := current().path.handling) is None:
        raise Unstageable("a bare raise has no exception to raise")
    exceptions.throw(error)


def try_(
    body: Thunk, handlers: Sequence[Any], orelse: Thunk | None, finalbody: Thunk | None
) -> None:
    handled = partial(_try_except, body, handlers, orelse) if handlers else body
    if finalbody is None:
        handled()
        return
    error = exceptions.attempt(handled, (), has_finally=True)
    _while_handling(None, finalbody)
    cond(where(error, _is_error), lambda: exceptions.throw(only(error, _is_error)))


def _is_error(outcome: Any) -> bool:
    return outcome is not None


def _try_except(body: Thunk, handlers: Sequence[Any], orelse: Thunk | None) -> None:
    with exceptions.barred():
        classes = [_classes(BaseException if names is None else names()) for names, _ in handlers]
    error = exceptions.attempt(body, tuple(cls for group in classes for cls in group))

    def arm(group: tuple[type, ...], handler: Callable[[Any], Any]) -> tuple[Thunk, Thunk]:
        def matches(outcome: Any) -> bool:
            return issubclass(type_of(outcome), group)

        def handle() -> None:
            caught = only(error, matches)
            _while_handling(caught, partial(handler, caught))

        return partial(where, error, matches), handle

    arms = [arm(group, handler) for group, (_, handler) in zip(classes, handlers, strict=True)]
    ladder(arms, orelse or (lambda: None))


def _classes(given: Any) -> tuple[type, ...]:
    group = given if type(given) is tuple else (given,)
    if any(isinstance(c, MODELS) or not isinstance(c, type) for c in group) or not all(
        issubclass(c, BaseException) for c in group
    ):
        raise Unstageable("an except clause does not name fixed exception classes")
    return group


def _while_handling(error: Any, code: Thunk) -> None:
    tracer = current()
    saved, tracer.path.handling = tracer.path.handling, error
    try:
        code()
    finally:
        tracer.path.handling = saved
