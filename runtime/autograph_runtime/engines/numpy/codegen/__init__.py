"""Writes a graph as Python source. Each kind of operation has one function that writes it."""

from collections.abc import Callable
from typing import NamedTuple

from autograph_runtime.engines.numpy.codegen import (
    branches,
    functions,
    jumps,
    loops,
    memory,
    operations,
)
from autograph_runtime.engines.numpy.codegen.callee import TOP_LEVEL_BYTES
from autograph_runtime.engines.numpy.codegen.generator import Generator, Rule
from autograph_runtime.ir import Graph, opcodes
from autograph_runtime.ir.definition import Opcode

_TILE_BYTES = 16 << 20

RULES: dict[Opcode, Rule] = {
    opcodes.Placeholder: lambda generator, op: None,
    opcodes.Select: operations.write_select,
    opcodes.Lookup: operations.write_lookup,
    opcodes.Search: operations.write_search,
    opcodes.External: operations.write_external,
    opcodes.Cond: branches.write_cond,
    opcodes.While: loops.write_loop,
    opcodes.Scope: jumps.write_scope,
    opcodes.Exit: jumps.write_exit,
    opcodes.Assert: jumps.write_bail,
    opcodes.Raise: jumps.write_bail,
    opcodes.Bail: jumps.write_bail,
    opcodes.Call: functions.write_call,
    opcodes.Recurse: functions.write_call,
    **memory.RULES,
}


class Generated(NamedTuple):
    run: Callable[..., None]
    source: str
    most_lanes: int  # that fit in the memory set aside for a tile
    uses_memory: bool
    cost: float  # roughly the nanoseconds for each lane


def generate(graph: Graph) -> Generated:
    g = Generator(graph, lambda op: RULES.get(op.type, operations.write_primitive))
    lane_bytes = functions.write_function(g, "run", graph.root, graph.inputs)
    fitting = [TOP_LEVEL_BYTES // callee.lane_bytes for callee in g.callees.values()]
    source = g.module.load()
    most_lanes = min([_TILE_BYTES // lane_bytes, *fitting])
    uses_memory = any(op.type in memory.RULES for op in graph.root.walk())
    return Generated(
        g.module.namespace["run"], source, most_lanes, uses_memory, g.costs[graph.root]
    )
