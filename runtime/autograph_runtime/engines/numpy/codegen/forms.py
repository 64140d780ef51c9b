"""Which array form computes a primitive operation."""

from collections.abc import Callable
from typing import Any

from autograph_runtime.ir import Operation
from autograph_runtime.ir.primitives.libm import calls_libm, exact_array


def is_approximate(op: Operation) -> bool:
    """Whether the array form may differ from Python's, so that a lone lane has to use it too."""
    row = op.primitive
    if row is None or not row.inexact or op.attrs.get("exact") or calls_libm(row):
        return False
    if len(row.operands) == 1:
        return True
    # A ufunc of two numbers takes many times as long as Python does, too long for a lone lane.
    assert op.block is not None
    return not any(block.op and block.op.type.repeats for block in op.block.lineage())


def array_form(op: Operation) -> Callable[..., Any]:
    row = op.primitive
    assert row is not None
    if row.array and (not row.inexact or is_approximate(op)):
        return row.array
    return exact_array(row)
