"""The native engine: explicit vector code for the host's processor, compiled by LLVM.

Native code only ever finishes a lane or gives it up. The NumPy engine runs the few that were given
up, and says which of them bail and why. So a check costs no branch and no bookkeeping.
"""

from autograph_runtime.engines import Program
from autograph_runtime.engines.numpy import NumpyProgram
from autograph_runtime.ir import Graph
from autograph_runtime.recursion import deep_recursion


class Uncompiled(NumpyProgram):
    def __init__(self, graph: Graph, reason: str) -> None:
        super().__init__(graph)
        self.remark = f"Ran on the NumPy engine, not natively: {reason}."


def compile_graph(graph: Graph) -> Program:
    # These need llvmlite, and the package must import without it.
    from autograph_runtime.engines.native.coverage import obstacle
    from autograph_runtime.engines.native.program import NativeProgram

    with deep_recursion():
        reason = obstacle(graph)
        return Uncompiled(graph, reason) if reason else NativeProgram(graph)
