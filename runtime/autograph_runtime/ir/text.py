"""A graph as indented text: an operation a line, with its name and its source line."""

from collections.abc import Iterator

from autograph_runtime.ir.graph import Graph
from autograph_runtime.ir.labels import Labels, location
from autograph_runtime.ir.nodes import Block
from autograph_runtime.recursion import deep_recursion

_REMARK_COLUMN = 52


@deep_recursion
def to_text(graph: Graph) -> str:
    return "\n".join(_lines(graph.root, Labels(), ""))


def _lines(block: Block, labels: Labels, indent: str) -> Iterator[str]:
    for op in block.operations:
        call = labels.call(op)
        code = indent + (f"{labels.typed(op.outputs)} = {call}" if op.outputs else call)
        if op.control_inputs:
            code += f" after {', '.join(control.name for control in op.control_inputs)}"
        yield f"{code:{_REMARK_COLUMN}}  # {op.name}  {location(op)}".rstrip()
        for inner in op.blocks:
            parameters = f"({labels.typed(inner.parameters)})" if inner.parameters else ""
            yield f"{indent}  {inner.role}{parameters}:"
            yield from _lines(inner, labels, indent + "    ")
    if (ending := labels.ending(block)) is not None:
        yield indent + ending
