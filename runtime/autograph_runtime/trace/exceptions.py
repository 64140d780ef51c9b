"""Exceptions of the user's program: control flow under a matching handler, a bail otherwise."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import Any, NamedTuple, NoReturn

from autograph_runtime.ir import Cause, opcodes
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.escapes import escapable
from autograph_runtime.trace.path import Exit, Handler
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Leave, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Mutable, Struct, type_of

BARRIER = Handler((), None)


@contextmanager
def handled_by(handlers: tuple[Handler, ...]) -> Iterator[None]:
    tracer = current()
    saved, tracer.path.handlers = tracer.path.handlers, handlers
    try:
        yield
    finally:
        tracer.path.handlers = saved


def barred() -> AbstractContextManager[None]:
    """A region whose exceptions no enclosing `try` can be traced to catch, so that they bail."""
    return handled_by((*current().path.handlers, BARRIER))


def attempt(body: Callable[[], Any], classes: tuple[type, ...], has_finally: bool = False) -> Any:
    """Trace `body`, and return for each lane the exception that stopped it, or None.

    Only `classes` stop here; with `has_finally`, so does whatever an outer handler will catch.
    """

    def guarded(exit: Exit) -> None:
        with handled_by((*current().path.handlers, Handler(classes, exit, has_finally))):
            body()

    return escapable("try", guarded)


class Awaited(NamedTuple):
    """What the enclosing `try` statements do with exceptions, whatever their order."""

    caught: tuple[type, ...]  # where the trace can follow
    seen: bool  # whether any may run code, there or behind a barrier


def awaited() -> Awaited:
    handlers = current().path.handlers
    followed = itertools.takewhile(lambda handler: handler.exit is not None, reversed(handlers))
    caught = tuple(cls for handler in followed for cls in handler.classes)
    return Awaited(caught, any(h.has_finally or h.classes for h in handlers))


def outcome_of(body: Callable[[], Any], caught: tuple[type, ...], seen: bool) -> Any:
    """Trace `body` apart from its callers, to a result and None, or no result and an exception."""

    def guarded(exit: Exit) -> Any:
        outer = [Handler((BaseException,), None)] if seen else []
        inner = [Handler(caught, lambda error: exit((UNSET, error)))] if caught else []
        with handled_by((*outer, *inner)):
            return body(), None

    return escapable("try", guarded)


def catcher(cls: type) -> Exit | None:
    """Where an exception of this class goes next, if a handler is going to catch it."""
    first = None
    for handler in reversed(current().path.handlers):
        if handler.exit is None:
            break
        if issubclass(cls, handler.classes):
            return first or handler.exit
        if handler.has_finally:
            first = first or handler.exit
    return None


def escapes_untouched(cls: type) -> bool:
    """Whether an exception of this class ends the element, with no code run on its way out."""
    return not any(h.has_finally or issubclass(cls, h.classes) for h in current().path.handlers)


def opaque(cls: type[BaseException]) -> Struct:
    """An exception of which only the class is known."""
    return Struct(cls)


def throw(error: Any) -> NoReturn:
    """Raise the exception `error` in every lane of the current block."""
    split(_throw, error)
    raise Leave


def _throw(error: Any) -> NoReturn:
    cls = type_of(error)
    if (exit := catcher(cls)) is not None:
        exit(error)
    tracer = current()
    if (
        not tracer.policy.replays
        and tracer.builder.block.op is None
        and isinstance(error, BaseException)
    ):
        raise error
    certain: Any = cls if escapes_untouched(cls) else None
    cause = Cause(f"{cls.__name__} is raised", current_source(), certain)
    tracer.builder.stop(opcodes.Raise, cause, error=partial(_real, error))
    raise Leave


def _real(error: Any) -> Any:
    """The exception for `Graph.run` to raise: with its arguments, if those are static."""
    if isinstance(error, BaseException):
        return error
    args = error.get("args") if type(error) is Mutable else ()
    return error.type.__new__(error.type, *(args if is_static(args) else ()))


def throw_where(flag: Any, cls: type[BaseException]) -> None:
    cond(flag, lambda: throw(opaque(cls)))
