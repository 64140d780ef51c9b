"""The structured graph that tracing builds and engines run."""

from autograph_runtime.ir.causes import Cause, Check, Source
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.graph import Graph
from autograph_runtime.ir.kinds import Kind
from autograph_runtime.ir.nodes import Block, Constant, Operation, Value

__all__ = [
    "Block",
    "Cause",
    "Check",
    "Constant",
    "Graph",
    "Kind",
    "Opcode",
    "Operation",
    "Source",
    "Value",
]
