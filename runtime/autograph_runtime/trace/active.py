"""The trace under way in this thread or task, if any. Light to import."""

from contextvars import ContextVar
from typing import Any

from autograph_runtime.errors import InvalidContextError

active: ContextVar[Any] = ContextVar("tracer", default=None)  # a Tracer, or None


def executing_eagerly() -> bool:
    """Whether operators run at once: true unless a graph is being traced or built."""
    return active.get() is None


def outside_graph() -> InvalidContextError:
    return InvalidContextError("a graph's values can be used only inside `with graph:`")


class Marker:
    """A variable's content that is no Python value."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


UNBOUND = Marker("UNBOUND")  # reading it raises, as for a name with no value
UNSET = Marker("UNSET")  # never read, so it merges with any value to give that value
