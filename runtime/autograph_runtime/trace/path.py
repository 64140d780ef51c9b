"""The state of the path that is being traced."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from autograph_runtime.ir import Block
from autograph_runtime.trace.facts import Facts
from autograph_runtime.trace.heap import Heap
from autograph_runtime.trace.joins import Edge
from autograph_runtime.trace.placement import Placement

Exit = Callable[[Any], NoReturn]


class Handler(NamedTuple):
    """An enclosing `try`. One with no `exit` is a barrier: exceptions that reach it bail."""

    classes: tuple[type, ...]
    exit: Exit | None
    has_finally: bool = False


class Activation(NamedTuple):
    """A call that is being traced. If it became a Call, `recurse` makes another on arguments."""

    function: object
    block: Block
    recurse: Callable[[Any], Any] | None = None


class Path:
    def __init__(self, placement: Placement) -> None:
        self.heap = Heap(placement)
        self.facts = Facts()
        self.exits: list[Edge] = []  # taken so far, from scopes that are still open
        self.handlers: tuple[Handler, ...] = ()
        self.handling: Any = None  # the exception that a bare `raise` raises again
        self.calls: list[Activation] = []
