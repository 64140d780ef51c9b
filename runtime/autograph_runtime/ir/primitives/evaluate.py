"""One operation on one lane, by Python's own arithmetic: the meaning that engines must match."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.definition import Primitive
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN, Kind
from autograph_runtime.ir.nodes import Operation
from autograph_runtime.ir.primitives.table import LShift, Pow


def evaluate(op: Operation, *operands: Any) -> Any:
    """The result of a primitive operation. Raises `Stop` at the first check that fails."""
    assert op.primitive is not None
    result = python_result(op.primitive, operands)
    if result is not None:
        _check(op, result, operands)
        return result
    with np.errstate(all="ignore"):
        lanes = [
            np.array([operand], kind.dtype)
            for operand, kind in zip(operands, op.primitive.operands, strict=True)
        ]
        out = np.zeros(1, op.primitive.result.dtype)
        if op.primitive.array:
            op.primitive.array(*lanes, out=out)
        _check(op, out, lanes)
    return out.item()


def python_result(row: Primitive, operands: Sequence[Any]) -> Any:
    """What Python gives, or None if it raises or gives what the row's kind cannot hold."""
    if row.result is Kind.INT and row.name in (Pow, LShift):
        a, b = operands
        if b > 64 and abs(a) > (row.name is Pow):
            return None  # Python would fill the memory to find that out
    try:
        result = row.python(*operands)
    except (ArithmeticError, ValueError):
        return None
    fits = type(result) is row.result.python and (
        row.result is not Kind.INT or INT_MIN <= result <= INT_MAX
    )
    return result if fits else None


def _check(op: Operation, result: Any, operands: Sequence[Any]) -> None:
    for check in op.checks:
        if not check.patch and check.fails(result, *operands):
            raise Stop(op.cause(check))
