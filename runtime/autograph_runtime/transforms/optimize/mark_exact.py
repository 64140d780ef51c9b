"""Ask for libm's own bits where the last place can show: `int(27 ** (1 / 3))` must be 3.

An operation may stay inexact only if every use of its value, all the way out, is known to be
continuous or to be a test against a threshold. The others get `attrs["exact"]`, and under
`strict_math` all do. So do all in a graph whose time goes on text, lists or calls of Python: it may
be slower than the plain loop, which can stand in for it only if their bits are the same.
"""

from collections.abc import Iterator
from math import inf
from typing import Any

from autograph_runtime.ir import Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import known
from autograph_runtime.ir.analysis.costs import Costs
from autograph_runtime.ir.analysis.flow import origins, reachable
from autograph_runtime.ir.analysis.uses import operations

_EXACT = 50.0  # in the nanoseconds of `costs`: a call of `math` for each lane
_MOST_SLOWING = 1.3


def mark_exact(graph: Graph, strict_math: bool) -> None:
    ops = operations(graph.root)
    inexact = [op for op in ops if op.primitive and op.primitive.inexact]
    marked = inexact
    if inexact and not strict_math and not _costs_little(graph, ops):
        observed = _observed(ops)
        marked = [op for op in inexact if op.outputs[0] in observed]
    for op in marked:
        op.attrs["exact"] = True
    graph.is_exact = all(op.attrs.get("exact") for op in inexact)


class _CostsIfExact(Costs):
    def of(self, op: Operation) -> float:
        return _EXACT if op.primitive and op.primitive.inexact else super().of(op)


def _costs_little(graph: Graph, ops: list[Operation]) -> bool:
    may_lose = any(
        op.type.reads or (op.type is opcodes.External and not op.attrs.get("on_arrays"))
        for op in ops
    )
    return may_lose and _CostsIfExact()[graph.root] <= _MOST_SLOWING * Costs()[graph.root]


def _observed(ops: list[Operation]) -> set[Any]:
    """The values that reach a step, through any number of operations or through memory."""
    made_from: dict[Any, list[Any]] = origins(op for op in ops if not _is_threshold(op))
    for op in ops:  # all the floats in memory count as one
        if op.type is opcodes.Load and op.outputs[0].kind is Kind.FLOAT:
            made_from[op.outputs[0]] = [opcodes.Store]
        elif _stores_float(op):
            made_from[opcodes.Store].append(op.inputs[-1])
    return reachable((value for op in ops for value in _stepped_on(op)), made_from)


def _stepped_on(op: Operation) -> Iterator[Value]:
    """The inputs of `op` in which the least change may make a large one."""
    if op.type.steers or op.type is opcodes.Select or _is_threshold(op) or _stores_float(op):
        return
    continuous = op.type.continuous or op.attrs.get("continuous")
    yield from (value for value in op.inputs if not continuous or value.kind is not Kind.FLOAT)


def _stores_float(op: Operation) -> bool:
    return op.type.stores and op.inputs[-1].kind is Kind.FLOAT


def _is_threshold(op: Operation) -> bool:
    """An equality is one only as a test for NaN or infinity."""
    if op.type.threshold or not op.type.compares:
        return op.type.threshold and op.inputs[0].kind is Kind.FLOAT
    a, b = op.inputs
    return a is b or known(a) in (inf, -inf) or known(b) in (inf, -inf)
