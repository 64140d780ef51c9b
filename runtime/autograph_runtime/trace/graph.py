"""The graph as its users meet it."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, ClassVar, Self

from autograph_runtime import ir
from autograph_runtime.ir.dot import to_dot
from autograph_runtime.ir.text import to_text
from autograph_runtime.trace.policy import BY_HAND
from autograph_runtime.trace.running import run_graph
from autograph_runtime.trace.tracer import Tracer, current


class Graph(ir.Graph):
    """The operations of a traced function, or those built by hand inside `with Graph():`."""

    language: ClassVar[Any]  # the staged forms of operators, which a front end supplies

    def run(self, outputs: Any, feeds: Mapping[Any, Any] | None = None) -> Any:
        """Compute `outputs` from arrays fed to the placeholders, and run the checks they need."""
        with self:
            return run_graph(self, outputs, feeds or {})

    def to_dot(self) -> str:
        """The graph in Graphviz's language, with branches and loops as clusters."""
        return to_dot(self)

    def __str__(self) -> str:
        return to_text(self)

    def __enter__(self) -> Self:
        Tracer(self, self.language, BY_HAND).push()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        current().pop()
