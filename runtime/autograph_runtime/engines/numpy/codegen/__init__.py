"""Writes a graph as Python source. Each kind of operation has one function that writes it."""

from autograph_runtime.engines.numpy.codegen import branches, functions, jumps, loops, operations
from autograph_runtime.engines.numpy.codegen.generator import Generator, Rule
from autograph_runtime.graph import Graph

RULES: dict[str, Rule] = {
    "Placeholder": lambda generator, op: None,
    "Select": operations.write_select,
    "Lookup": operations.write_lookup,
    "Search": operations.write_search,
    "Mapped": operations.write_mapped,
    "Cond": branches.write_cond,
    "While": loops.write_loop,
    "Scope": jumps.write_scope,
    "Exit": jumps.write_exit,
    "Assert": jumps.write_bail,
    "Raise": jumps.write_bail,
    "Bail": jumps.write_bail,
    "Call": functions.write_call,
    "Recurse": functions.write_call,
}


def generate(graph: Graph) -> Generator:
    """Write the function `run`, and those that it calls."""
    generator = Generator(graph, lambda op: RULES.get(op.type, operations.write_primitive))
    functions.write_function(generator, "run", graph.root, graph.inputs)
    return generator
