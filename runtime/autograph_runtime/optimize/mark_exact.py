"""Ask for libm's own bits where the last place shows: `int(27 ** (1 / 3))` must be 3.

Sets `attrs["exact"]` on inexact operations: on all of them under `strict_math`, and otherwise on
those whose value is rounded or tested for equality, with at most exact arithmetic in between.
"""

from math import inf

from autograph_runtime.graph import Graph, Kind, Operation
from autograph_runtime.optimize.edit import known
from autograph_runtime.optimize.flow import origins, reachable
from autograph_runtime.optimize.uses import operations

_KNIFE_EDGES = {"ToInt", "Floor", "Ceil", "Round", "RoundDecimals", "FloorDiv", "Equal", "NotEqual"}


def mark_exact(graph: Graph, strict_math: bool) -> None:
    ops = operations(graph.root)
    inexact = [op for op in ops if op.primitive and op.primitive.inexact]
    if inexact and not strict_math:
        edges = {value: made for value, made in origins(ops).items() if value.kind is Kind.FLOAT}
        observed = reachable((value for op in ops if _is_edge(op) for value in op.inputs), edges)
        inexact = [op for op in inexact if op.outputs[0] in observed]
    for op in inexact:
        op.attrs["exact"] = True


def _is_edge(op: Operation) -> bool:
    if op.type not in _KNIFE_EDGES:
        return False
    tests_for_nan = op.type.endswith("Equal") and op.inputs[0] is op.inputs[1]
    return not tests_for_nan and known(op.inputs[-1]) not in (inf, -inf)
