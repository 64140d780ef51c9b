"""The status stack: whether functions are being converted, and under which options."""

import enum
import functools
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar, Token
from types import FunctionType, MethodType
from typing import Any, NamedTuple, ParamSpec, Self, TypeVar

from autograph_runtime.context import Options
from autograph_runtime.errors import AutographError

P = ParamSpec("P")
R = TypeVar("R")


class Status(enum.Enum):
    UNSPECIFIED = 0
    ENABLED = 1
    DISABLED = 2


class ControlStatusCtx:
    """A status and options, in force inside a `with` block.

    >>> with ControlStatusCtx(Status.DISABLED):
    ...     control_status_ctx()
    ControlStatusCtx[status=Status.DISABLED, options=None]
    """

    def __init__(self, status: Status, options: Options | None = None) -> None:
        if not isinstance(status, Status):
            raise TypeError(f"status must be one of {', '.join(map(str, Status))}, not {status!r}")
        if options is not None and not isinstance(options, Options):
            raise TypeError(f"options must be an Options or None, not {type(options).__name__}")
        self.status = status
        self.options = options

    def __enter__(self) -> Self:
        outer = innermost()
        _stack.set(Level(self, outer, _owner(), outer.in_call))
        return self

    def __exit__(self, *exception: object) -> None:
        level = innermost()
        if level.context is not self or level.outer is None:
            raise AutographError(f"{self} is left out of order: the innermost is {level.context}")
        _stack.set(level.outer)

    def __repr__(self) -> str:
        return f"ControlStatusCtx[status={self.status}, options={self.options}]"


class NullCtx:
    """A context manager that does nothing."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


class Level(NamedTuple):
    """An entry of the stack. `in_call` is true inside any `@autograph` function."""

    context: ControlStatusCtx
    outer: "Level | None"
    owner: object
    in_call: bool


_BOTTOM = Level(ControlStatusCtx(Status.UNSPECIFIED), None, None, False)
_ENABLED = ControlStatusCtx(Status.ENABLED)
_stack: ContextVar[Level] = ContextVar("status", default=_BOTTOM)


def _owner() -> object:
    """Who is running. A new task inherits its creator's variables, but must not share its stack."""
    asyncio = sys.modules.get("asyncio.tasks")
    loop = asyncio and asyncio.events._get_running_loop()
    return (asyncio and loop and asyncio.current_task(loop)) or threading.get_ident()


def innermost() -> Level:
    level = _stack.get()
    return level if level is _BOTTOM or level.owner == _owner() else _BOTTOM


def control_status_ctx() -> ControlStatusCtx:
    """The innermost context of this thread or task."""
    return innermost().context


def enter_call() -> Token[Level]:
    """Push the context that an `@autograph` function runs under. `leave_call` takes the token."""
    outer = innermost()
    context = outer.context
    if context.status is Status.UNSPECIFIED:
        context = ControlStatusCtx(Status.ENABLED, context.options) if context.options else _ENABLED
    return _stack.set(Level(context, outer, _owner(), True))


leave_call = _stack.reset


def do_not_convert(function: Callable[P, R]) -> Callable[P, R]:
    """Run `function` under `Status.DISABLED`. It is never traced: elements that reach it replay."""
    if not callable(function):
        raise TypeError(f"do_not_convert takes a function, not {type(function).__name__}")

    @functools.wraps(function, updated=())
    def unconverted(*args: P.args, **kwargs: P.kwargs) -> R:
        with ControlStatusCtx(Status.DISABLED, control_status_ctx().options):
            return function(*args, **kwargs)

    vars(unconverted)["_autograph_unconverted"] = True
    return unconverted


def is_unconverted(function: Any) -> bool:
    """Whether `function` was made by `do_not_convert`."""
    if isinstance(function, MethodType):
        function = function.__func__
    return isinstance(function, FunctionType) and "_autograph_unconverted" in vars(function)
