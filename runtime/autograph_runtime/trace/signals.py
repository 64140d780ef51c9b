"""How tracing stops short, and whose line is to blame."""

import os
import sys
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, lru_cache
from traceback import walk_tb
from types import FrameType, FunctionType

from autograph_runtime.errors import AutographError, InvalidContextError
from autograph_runtime.ir import Cause, Source
from autograph_runtime.ir.causes import InLibrary


class Leave(BaseException):
    """No lane gets past this point of the current block, so its tracing is over."""


class Retrace(BaseException):
    """The trace has learnt something that the code before this point needed to know."""


class Unstageable(AutographError, TypeError):
    """The tracer cannot express this. Lanes that reach it bail."""

    def __init__(self, reason: str, hints: Iterable[Hashable] = ()) -> None:
        super().__init__(reason)
        self.hints = frozenset(hints)


PACKAGES = ("autograph", "autograph_runtime")
_is_ours: dict[str, bool] = {}
_caller: ContextVar[Source | None] = ContextVar("caller", default=None)  # of a library


def is_ours(value: object) -> bool:
    """Whether this is one of autograph's own functions, or an instance of one of its classes."""
    return is_our_definition(value if type(value) is FunctionType else type(value))


def is_our_definition(definition: type | FunctionType) -> bool:
    return str(definition.__module__).partition(".")[0] in PACKAGES  # Cython's is a descriptor


def _runs_our_code(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    if (ours := _is_ours.get(file)) is None:
        roots = (
            os.path.dirname(sys.modules[p].__file__ or "") for p in PACKAGES if p in sys.modules
        )
        ours = _is_ours[file] = file.startswith(tuple(root + os.sep for root in roots))
    return ours


@cache
def is_installed(file: str) -> bool:
    """Whether it is in the standard library or in an installed package."""
    in_package = not {"site-packages", "dist-packages"}.isdisjoint(file.split(os.sep))
    return in_package or file.startswith((os.path.dirname(os.__file__) + os.sep, "<frozen "))


@lru_cache(1 << 10)  # the operations of a line share one
def _source(file: str, line: int, caller: Source | None) -> Source:
    if caller is None or not is_installed(file):
        return Source(file, line)
    source = InLibrary(file, line)
    source.caller = caller
    return source


@contextmanager
def calling(function: FunctionType) -> Iterator[None]:
    """While `function` is traced. If this call enters a library, the library's lines name it."""
    source = current_source() if is_installed(function.__code__.co_filename) else None
    token = _caller.set(source if source and not is_installed(source.file) else _caller.get())
    try:
        yield
    finally:
        _caller.reset(token)


def current_source() -> Source | None:
    """The innermost line of the user's code on the stack."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and (_is_ours.get(frame.f_code.co_filename) or _runs_our_code(frame)):
        frame = frame.f_back
    return frame and _source(frame.f_code.co_filename, frame.f_lineno, _caller.get())


def cause_of(error: Exception, otherwise: Source | None) -> Cause:
    """Why lanes bail where tracing raised `error`."""
    frames = list(walk_tb(error.__traceback__))
    lines = [Source(f.f_code.co_filename, line) for f, line in frames if not _runs_our_code(f)]
    caller = next((line for line in lines[::-1] if not is_installed(line.file)), _caller.get())
    source = _source(*lines[-1], caller) if lines else otherwise
    if isinstance(error, Unstageable):
        return Cause(str(error), source, hints=error.hints)
    if isinstance(error, RecursionError):
        return Cause("calls are nested too deeply to trace", source)
    if isinstance(error, InvalidContextError):
        return Cause("a value made inside a loop is used after it, through a closure", source)
    reason = f"tracing raised {type(error).__name__}: {error}"
    return Cause(reason, source, internal=_runs_our_code(frames[-1][0]))
