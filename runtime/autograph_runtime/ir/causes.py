"""Why a lane leaves the vectorized program."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple


class Source(NamedTuple):
    """A line of the user's code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class InLibrary(Source):
    """A line of an installed library, and the line of the user's own that led there."""

    caller: Source

    def __eq__(self, other: object) -> bool:
        is_same_line = tuple.__eq__(self, other) is True
        return is_same_line and (not isinstance(other, InLibrary) or self.caller == other.caller)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = Source.__hash__


class Cause(NamedTuple):
    """What stopped a lane.

    `exception` is the class that CPython is certain to raise for the element, when that is known.
    `hints` name assumptions of the trace: traced again with them, the lane would not have stopped.
    `internal` marks a fault in autograph itself.
    """

    reason: str
    source: Source | None = None
    exception: type[BaseException] | None = None
    hints: frozenset[Hashable] = frozenset()
    internal: bool = False


class Check(NamedTuple):
    """A condition under which the machine operation is not Python's.

    `fails(result, *operands)` uses operators and `abs` only, so that it runs on numbers, arrays,
    symbols and an engine's own values alike. It ignores `result` unless `reads_result` is set.
    A failing lane bails, except under `patch`: there it takes its result from the Python function.
    `name` tells checks apart. `overflow` marks one that fails just where an int result is too wide.
    `hints` are those of its `Cause`.
    """

    reason: str
    fails: Callable[..., Any]
    exception: type[Exception] | None = None
    reads_result: bool = False
    patch: bool = False
    name: str = ""
    overflow: bool = False
    hints: frozenset[Hashable] = frozenset()


class Stop(Exception):
    """The lane bails."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause
