"""Regions that lanes can leave early, from any depth of branches and loops."""

from collections.abc import Callable
from typing import Any, NoReturn

from autograph_runtime.ir import opcodes
from autograph_runtime.trace.joins import Edge
from autograph_runtime.trace.merging import merge, settle
from autograph_runtime.trace.path import Exit
from autograph_runtime.trace.signals import Leave
from autograph_runtime.trace.tracer import LEFT, current


def escapable(name: str, body: Callable[[Exit], Any]) -> Any:
    """Trace `body(exit)`. The result is what it returns, or what a lane passed to `exit`."""
    tracer = current()
    start, scope = tracer.checkpoint(), tracer.builder.scope
    op = tracer.builder.operation(
        opcodes.Scope, name=tracer.builder.graph.names.claim(scope + name)
    )
    block = op.add_block("body", op.name)

    def exit(value: Any) -> NoReturn:
        leaving = tracer.builder.operation(opcodes.Exit, attrs={"target": op})
        tracer.builder.place(leaving)
        changes = tracer.path.heap.changes(start.heap)
        tracer.path.exits.append(Edge(tracer.builder.block, settle(value), changes, leaving))
        raise Leave

    def inside() -> Any:
        tracer.builder.scope = scope
        return body(exit)

    value = tracer.run(block, inside)
    recent = tracer.path.exits[start.exits :]
    edges = [edge for edge in recent if edge.exit and edge.exit.attrs["target"] is op]
    others = [edge for edge in recent if edge not in edges]
    tracer.path.exits[start.exits :] = others
    if all(edge.block is block for edge in edges):  # all lanes leave at one point
        if edges:
            block.operations.pop()
            value = edges[0].value
        tracer.builder.splice(block)
        for edge in others:
            if edge.block is block:
                edge.block = tracer.builder.block
        if value is LEFT:
            raise Leave
        return value
    if value is not LEFT:
        block.results = []
        edges.append(Edge(block, settle(value), tracer.path.heap.changes(start.heap)))
    tracer.path.facts.forget(start.facts)
    tracer.path.heap.undo(start.heap)
    return merge(op, edges, start.serial)
