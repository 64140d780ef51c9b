"""Rewrites that make a graph cheaper to run, on any engine. Each pass changes a graph in place."""

from collections.abc import Callable, Sequence

from autograph_runtime.ir import Graph
from autograph_runtime.recursion import deep_recursion
from autograph_runtime.transforms.differentiate import differentiate
from autograph_runtime.transforms.optimize.carry_expressions import carry_expressions
from autograph_runtime.transforms.optimize.copy_graph import copy_graph
from autograph_runtime.transforms.optimize.flatten_branches import flatten_branches
from autograph_runtime.transforms.optimize.fold_constants import fold_constants
from autograph_runtime.transforms.optimize.hoist_invariants import hoist_invariants
from autograph_runtime.transforms.optimize.lift_captures import lift_captures
from autograph_runtime.transforms.optimize.mark_exact import mark_exact
from autograph_runtime.transforms.optimize.nest_after_exits import nest_after_exits
from autograph_runtime.transforms.optimize.nest_costly_tests import nest_costly_tests
from autograph_runtime.transforms.optimize.peel_raises import peel_raises
from autograph_runtime.transforms.optimize.prove_ranges import prove_ranges
from autograph_runtime.transforms.optimize.reduce_strength import reduce_strength
from autograph_runtime.transforms.optimize.remove_dead_values import remove_dead_values
from autograph_runtime.transforms.optimize.search_ladders import search_ladders
from autograph_runtime.transforms.optimize.share_subexpressions import share_subexpressions
from autograph_runtime.transforms.optimize.tabulate_results import tabulate_results

Pass = Callable[[Graph], None]

PIPELINE: list[Pass] = [
    remove_dead_values,
    fold_constants,
    peel_raises,
    share_subexpressions,
    prove_ranges,
    fold_constants,
    reduce_strength,
    remove_dead_values,
    flatten_branches,
    fold_constants,
    search_ladders,
    tabulate_results,
    hoist_invariants,
    share_subexpressions,
    carry_expressions,
    remove_dead_values,
    nest_costly_tests,
    nest_after_exits,
]


@deep_recursion
def optimize(
    graph: Graph, strict_math: bool, passes: Sequence[Pass] = PIPELINE, keep_subgraphs: bool = False
) -> Graph:
    """A copy of `graph` that is ready for an engine, even with no `passes`."""
    graph = copy_graph(graph, keep_subgraphs)
    mark_exact(graph, strict_math)
    differentiate(graph, strict_math)
    for rewrite in passes:
        rewrite(graph)
    lift_captures(graph)
    return graph
