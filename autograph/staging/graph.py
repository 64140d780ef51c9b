"""The graph whose values follow Python's rules."""

from typing import Any, ClassVar

from autograph_runtime.trace import graph

from autograph.staging import flow


class Graph(graph.Graph):
    """The operations of a traced function, or those built by hand inside `with Graph():`."""

    language: ClassVar[Any] = flow
