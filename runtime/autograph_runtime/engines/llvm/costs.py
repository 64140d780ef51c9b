"""Rough counts of vector instructions. They steer choices that never change a result."""

from collections.abc import Iterable

from autograph_runtime.ir import Kind, Operation
from autograph_runtime.ir import opcodes as o

_TURNS = 8  # a guess at the length of a loop
_SIZES = {o.Placeholder: 0, o.Lookup: 8, o.Search: 24, o.Mod: 16, o.FloorDiv: 16, o.Gcd: 40}
_WORK = {o.Div: 10, o.Sqrt: 16, o.Search: 60, o.Gcd: 300, o.Pow: 90, o.Erf: 200, o.Erfc: 200}
_FUNCTION_SIZE, _FUNCTION_WORK, _LIBM_WORK = 28, 40, 200
_RECURSION_WORK = 300
_SLOW = (o.Div, o.FloorDiv, o.Mod, o.Fmod, o.Sqrt)


def size(ops: Iterable[Operation]) -> int:
    """How much code these operations become."""
    return sum(_own_size(op) + sum(size(b.operations) for b in op.blocks) for op in ops)


def work(ops: Iterable[Operation]) -> int:
    """How long one vector takes through them, if some lane takes every branch."""
    total = 0
    for op in ops:
        inner = sum(work(block.operations) for block in op.blocks)
        total += _own_work(op) + inner * (_TURNS if op.type is o.While else 1)
    return total


def has_long_latency(op: Operation) -> bool:
    """Whether it holds a step that takes much longer than a multiplication."""
    return any(
        inner.type in _SLOW or (inner.primitive and inner.primitive.inexact) for inner in op.walk()
    )


def _own_size(op: Operation) -> int:
    if op.blocks:
        return len(op.blocks) * (2 + len(op.outputs) // 2)
    if op.primitive and op.primitive.inexact:
        return _FUNCTION_SIZE * (2 if op.type is o.Pow else 1)
    if op.type is o.Mul and op.outputs[0].kind is Kind.INT:
        return 4 + 2 * len(op.checks)
    return _SIZES.get(op.type, 1) + 2 * len(op.checks)


def _own_work(op: Operation) -> int:
    if op.attrs.get("exact"):
        return _LIBM_WORK
    if op.type is o.Recurse:
        return _RECURSION_WORK
    inexact = op.primitive and op.primitive.inexact
    return _WORK.get(op.type, _FUNCTION_WORK if inexact else _own_size(op))
