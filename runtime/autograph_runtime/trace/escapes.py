"""Regions that lanes can leave early, from any depth of branches and loops."""

from collections.abc import Callable
from typing import Any, NoReturn

from autograph_runtime.ir import Block
from autograph_runtime.trace.joins import Edge
from autograph_runtime.trace.merging import merge, settle
from autograph_runtime.trace.signals import Leave
from autograph_runtime.trace.tracer import LEFT, current

Exit = Callable[[Any], NoReturn]


def escapable(name: str, body: Callable[[Exit], Any]) -> Any:
    """Trace `body(exit)`. The result is what it returns, or what a lane passed to `exit`."""
    tracer = current()
    start, scope = tracer.checkpoint(), tracer.scope
    op = tracer.operation("Scope", name=tracer.graph.names.claim(scope + name))
    op.blocks.append(block := Block(tracer.graph, op, "body", op.name))

    def exit(value: Any) -> NoReturn:
        leaving = tracer.operation("Exit", attrs={"target": op})
        tracer.place(leaving)
        changes = tracer.heap.changes(start.heap)
        tracer.exits.append(Edge(tracer.block, settle(value), changes, leaving))
        raise Leave

    def inside() -> Any:
        tracer.scope = scope
        return body(exit)

    value = tracer.run(block, inside)
    recent = tracer.exits[start.exits :]
    edges = [edge for edge in recent if edge.exit and edge.exit.attrs["target"] is op]
    others = [edge for edge in recent if edge not in edges]
    tracer.exits[start.exits :] = others
    if all(edge.block is block for edge in edges):  # all lanes leave at one point
        if edges:
            block.operations.pop()
            value = edges[0].value
        tracer.splice(block)
        for edge in others:
            if edge.block is block:
                edge.block = tracer.block
        if value is LEFT:
            raise Leave
        return value
    if value is not LEFT:
        block.results = []
        edges.append(Edge(block, settle(value), tracer.heap.changes(start.heap)))
    tracer.facts.forget(start.facts)
    tracer.heap.undo(start.heap)
    return merge(op, edges, start.serial)
