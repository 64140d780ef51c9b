"""One operation on one lane, by Python's own arithmetic: the meaning that engines must match."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.ir import Cause, Kind, Operation
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.primitives.checks import MAY_FAIL
from autograph_runtime.ir.primitives.row import Primitive


class Stop(Exception):
    """The lane bails."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause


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
    if row.result is Kind.INT and row.name in ("Pow", "LShift"):
        a, b = operands
        if b > 64 and abs(a) > (row.name == "Pow"):
            return None  # Python would fill the memory to find that out
    try:
        result = row.python(*operands)
    except (ArithmeticError, ValueError):
        return None
    fits = type(result) is row.result.value and (
        row.result is not Kind.INT or INT_MIN <= result <= INT_MAX
    )
    return result if fits else None


def _check(op: Operation, result: Any, operands: Sequence[Any]) -> None:
    for check in op.checks:
        if not check.patch and check.fails(result, *operands):
            raise Stop(op.cause(check))


def call_mapped(op: Operation, *operands: Any) -> list[Any]:
    """The outputs of a `Mapped` operation. Raises `Stop` if the call fails or they do not fit."""
    arguments = [
        cls(operand) if is_numpy_number(cls) else operand
        for operand, cls in zip(operands, op.attrs["types"], strict=True)
    ]
    try:
        returned = op.attrs["function"](*arguments)
    except Exception as error:
        raise Stop(raised(op, type(error))) from None
    return unpack(op, returned)


def unpack(op: Operation, returned: Any) -> list[Any]:
    """The outputs in what the function of a `Mapped` operation returned."""
    if not op.outputs:
        return []
    parts = (returned,) if len(op.outputs) == 1 else returned
    if not isinstance(parts, tuple) or len(parts) != len(op.outputs):
        raise Stop(op.cause(MAY_FAIL))
    outputs = []
    for part, value in zip(parts, op.outputs, strict=True):
        if value.type is not object and type(part) is not value.type:
            raise Stop(op.cause(MAY_FAIL))
        if value.kind is Kind.INT and not INT_MIN <= part <= INT_MAX:
            raise Stop(op.cause(MAY_FAIL))
        outputs.append(part if value.kind is Kind.OBJECT else value.kind.value(part))
    return outputs


def raised(op: Operation, exception: type[Exception]) -> Cause:
    return Cause(f"a call raised {exception.__name__}", op.source, exception)


def is_numpy_number(cls: type) -> bool:
    """Whether lanes of this class are stored as numbers, but are not Python's own."""
    return Kind.of(cls).value not in (cls, object)
