"""The native engine: explicit vector code for the host's processor, compiled by LLVM.

Vector code only ever finishes a lane or gives it up. The few that are given up are handed on to
an engine that says which of them bail and why. So a check costs no branch and no bookkeeping.
"""

from autograph_runtime.engines import Codec, Engine, Program
from autograph_runtime.engines.arena import Arena
from autograph_runtime.ir import Graph
from autograph_runtime.ir.analysis.costs import Costs


def _refusal(graph: Graph) -> str | None:
    from autograph_runtime.engines.native.jit import IS_RECENT  # it needs llvmlite

    return None if IS_RECENT else "it needs llvmlite 0.45 or later"


def compile_graph(graph: Graph) -> Program:
    from autograph_runtime.engines.native.program import NativeProgram  # it needs llvmlite

    return NativeProgram(graph)


def _codec(arena: Arena) -> Codec:
    from autograph_runtime.engines.native.codec import CompiledCodec  # it needs llvmlite

    return CompiledCodec(arena)


def _cost(graph: Graph) -> float:
    return Costs()[graph.root] / 8 - 0.001  # of what arrays would take


ENGINE = Engine(
    "native",
    compile_graph,
    _refusal,
    _cost,
    requires="llvmlite",
    takes_subgraphs=True,
    codec=_codec,
)
