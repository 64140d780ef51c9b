"""Rewrites that make a graph cheaper to run, on any engine. Each pass changes a graph in place."""

from collections.abc import Callable, Sequence

from autograph_runtime.graph import Graph
from autograph_runtime.optimize.copy_graph import copy_graph
from autograph_runtime.optimize.lift_captures import lift_captures
from autograph_runtime.optimize.mark_exact import mark_exact
from autograph_runtime.optimize.remove_dead_values import remove_dead_values
from autograph_runtime.recursion import deep_recursion

Pass = Callable[[Graph], None]

PIPELINE: list[Pass] = [
    remove_dead_values,
]


def optimize(graph: Graph, strict_math: bool, passes: Sequence[Pass] = PIPELINE) -> Graph:
    """A copy of `graph` that is ready for an engine, even with no `passes`."""
    with deep_recursion():
        graph = copy_graph(graph)
        mark_exact(graph, strict_math)
        for rewrite in passes:
            rewrite(graph)
        lift_captures(graph)
    return graph
