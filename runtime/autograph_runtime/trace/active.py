"""The trace under way in this thread or task, if any. Light to import."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from autograph_runtime.trace.tracer import Tracer

active: ContextVar["Tracer | None"] = ContextVar("tracer", default=None)


def executing_eagerly() -> bool:
    """Whether operators run at once: true unless a graph is being traced or built."""
    return active.get() is None


class Marker:
    """A variable's content that is no Python value."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return self._name


UNBOUND = Marker("UNBOUND")  # reading it raises, as for a name with no value
UNSET = Marker("UNSET")  # never read, so it merges with any value to give that value
