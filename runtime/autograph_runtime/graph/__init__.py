"""The structured graph that tracing builds and engines run."""

from autograph_runtime.graph.causes import Cause, Check, Source
from autograph_runtime.graph.graph import Graph
from autograph_runtime.graph.kinds import Kind
from autograph_runtime.graph.nodes import Block, Constant, Operation, Value

__all__ = ["Block", "Cause", "Check", "Constant", "Graph", "Kind", "Operation", "Source", "Value"]
