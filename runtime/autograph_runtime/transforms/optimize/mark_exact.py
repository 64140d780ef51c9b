"""Ask for libm's own bits where the last place shows: `int(27 ** (1 / 3))` must be 3.

Sets `attrs["exact"]` on inexact operations: on all of them under `strict_math`, and otherwise on
those whose value goes on to be rounded or, within a few steps, tested for equality. Equality at the
end of a long calculation is a solver's guard against dividing by zero, and no knife edge.
"""

from math import inf

from autograph_runtime.ir import Graph, Kind, Operation, Value
from autograph_runtime.ir.analysis.constants import known
from autograph_runtime.ir.analysis.flow import origins, reachable
from autograph_runtime.ir.analysis.uses import operations

_ROUNDINGS = {"ToInt", "Floor", "Ceil", "Round", "RoundDecimals", "FloorDiv"}
_STEPS = 4  # arithmetic operations between an inexact one and a test for equality


def mark_exact(graph: Graph, strict_math: bool) -> None:
    ops = operations(graph.root)
    inexact = [op for op in ops if op.primitive and op.primitive.inexact]
    if inexact and not strict_math:
        observed = _observed(ops)
        inexact = [op for op in inexact if op.outputs[0] in observed]
    for op in inexact:
        op.attrs["exact"] = True


def _observed(ops: list[Operation]) -> set[Value]:
    made_from = {v: sources for v, sources in origins(ops).items() if v.kind is Kind.FLOAT}
    copied_from = {v: sources for v, sources in made_from.items() if not v.op.primitive}
    near = reachable((v for op in ops if _tests_equality(op) for v in op.inputs), copied_from)
    for _ in range(_STEPS):
        near |= reachable((source for v in near for source in made_from.get(v, ())), copied_from)
    return near | reachable(
        (v for op in ops if op.type in _ROUNDINGS for v in op.inputs), made_from
    )


def _tests_equality(op: Operation) -> bool:
    """Tests for NaN and for infinity do not count."""
    if op.type not in ("Equal", "NotEqual"):
        return False
    a, b = op.inputs
    return a is not b and known(b) not in (inf, -inf)
