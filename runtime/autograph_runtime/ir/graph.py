"""A whole program."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, Self

from autograph_runtime.ir.names import Names
from autograph_runtime.ir.nodes import Block, Operation, Value


class Graph:
    """The operations of a traced function, or those built by hand inside `with Graph():`."""

    def __init__(self) -> None:
        self.root = Block(self, None, "root")  # its results are the program's outputs
        self.inputs: list[Value] = []
        self.constants: list[Operation] = []
        self.names = Names()
        self.traced = False  # then every check runs, whichever outputs are asked for

    @property
    def operations(self) -> list[Operation]:
        """Every operation, nested ones too."""
        return [*self.constants, *self.root.walk()]

    def run(self, outputs: Any, feeds: Mapping[Any, Any] | None = None) -> Any:
        """Compute `outputs` from arrays fed to the placeholders, and run the checks they need."""
        from autograph_runtime.trace.running import run_graph

        return run_graph(self, outputs, feeds or {})

    def to_dot(self) -> str:
        """The graph in Graphviz's language, with branches and loops as clusters."""
        from autograph_runtime.ir.dot import to_dot

        return to_dot(self)

    def __str__(self) -> str:
        from autograph_runtime.ir.text import to_text

        return to_text(self)

    def __enter__(self) -> Self:
        from autograph_runtime.trace.tracer import Tracer

        Tracer(self, by_hand=True).push()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        from autograph_runtime.trace.tracer import current

        current().pop()
