"""The meaning of `External`: how every engine calls Python, for one lane or for many."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat, starmap
from typing import Any

import numpy as np

from autograph_runtime.ir.causes import Cause, Stop
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN, Kind
from autograph_runtime.ir.nodes import Operation
from autograph_runtime.ir.primitives.checks import MAY_FAIL

Failures = dict[Cause, Any]  # the positions of the lanes that bail for each cause

_MOST_RETRIES = 64


class Surprise(Exception):
    """A call did something that its operation does not provide for. The lane replays.

    `what` follows the function's name in the cause. `raises` if the element is expected to raise.
    """

    def __init__(self, what: str, raises: bool = False) -> None:
        super().__init__(what)
        self.raises = raises


def call_lane(op: Operation, *operands: Any) -> list[Any]:
    """The outputs for one lane. Raises `Stop` if the call fails or they do not fit."""
    if op.attrs.get("on_arrays"):
        columns = [
            a if at in op.attrs.get("tables", ()) else np.fromiter([a], op.inputs[at].kind.dtype)
            for at, a in enumerate(operands)
        ]
        outputs = [np.empty(1, value.kind.dtype) for value in op.outputs]
        for cause in _on_arrays(op, columns, outputs, 1):
            raise Stop(cause)
        return [out.item() for out in outputs]
    arguments = [
        cls(operand) if is_numpy_number(cls) else operand
        for operand, cls in zip(operands, op.attrs["types"], strict=True)
    ]
    try:
        returned = op.attrs["function"](*arguments)
    except Exception as error:
        raise Stop(_cause(op, error)) from None
    return unpack(op, returned)


def call_lanes(
    op: Operation,
    operands: Sequence[np.ndarray],
    outputs: Sequence[np.ndarray],
    size: int,
    stops: bool = False,
) -> Failures:
    """Fill `outputs` for `size` live lanes. A uniform operand is an array without dimensions.

    If it `stops`, the lanes after the first that raises are neither called nor reported.
    """
    if not size:
        return {}
    if op.attrs.get("on_arrays"):
        return _on_arrays(op, operands, outputs, size)
    return _one_by_one(op, operands, outputs, size, stops)


def _on_arrays(
    op: Operation, operands: Sequence[np.ndarray], outputs: Sequence[np.ndarray], size: int
) -> Failures:
    """A batch whose call raises is halved, so that few lanes bail besides those that caused it."""
    tables, failures = op.attrs.get("tables", ()), defaultdict(list)
    # NumPy takes shortcuts on an operand without a stride, so a uniform one is written out.
    columns = [a.view() if a.ndim else a.repeat(size) for a in operands]
    for column in columns:
        column.flags.writeable = False
    pending, retries = [(0, size)], _MOST_RETRIES
    while pending:
        start, end = pending.pop()
        batch = [a if at in tables else a[start:end] for at, a in enumerate(columns)]
        try:
            with np.errstate(all="ignore"):
                failed = _batch(op, batch, [out[start:end] for out in outputs], end - start)
        except Exception as error:
            if retries and end - start > 1:
                retries, middle = retries - 1, (start + end) // 2
                pending += [(middle, end), (start, middle)]
                continue
            # What one element raises in CPython need not be what its array did.
            failed = {_cause(op, error)._replace(exception=None): np.arange(end - start)}
        for cause, places in failed.items():
            failures[cause].append(places + start)
    return {cause: np.concatenate(places) for cause, places in failures.items()}


def _batch(
    op: Operation, arguments: list[np.ndarray], outputs: list[np.ndarray], size: int
) -> Failures:
    returned = op.attrs["function"](*arguments)
    parts = (returned,) if len(outputs) == 1 else returned
    if not isinstance(parts, tuple) or len(parts) != len(outputs):
        return {_misfit(op, returned): np.arange(size)}
    for part, out in zip(parts, outputs, strict=True):
        if type(part) is not np.ndarray or (part.shape, part.dtype) != (out.shape, out.dtype):
            return {_misfit(op, part): np.arange(size)}
    columns = [a for at, a in enumerate(arguments) if at not in op.attrs.get("tables", ())]
    failures, failed = {}, np.zeros(size, bool)
    for check in op.checks:
        if check is not MAY_FAIL and (failing := check.fails(parts[0], *columns) & ~failed).any():
            failures[op.cause(check)] = failing.nonzero()[0]
            failed |= failing
    for part, out in zip(parts, outputs, strict=True):
        out[:] = part
    return failures


def _one_by_one(
    op: Operation,
    operands: Sequence[np.ndarray],
    outputs: Sequence[np.ndarray],
    size: int,
    stops: bool,
) -> Failures:
    columns: list[Iterable[Any]] = []
    for values, cls in zip(operands, op.attrs["types"], strict=True):
        column = values.tolist() if values.ndim else repeat(values.item(), size)
        columns.append(map(cls, column) if is_numpy_number(cls) else column)
    function, returned, failed = op.attrs["function"], list[Any](), dict[int, Cause]()
    calls = map(function, *columns) if columns else starmap(function, repeat((), size))
    while len(returned) < size:
        try:
            returned.extend(calls)
            if len(returned) < size:
                raise StopIteration  # the function did, and `extend` took it for the end
        except Exception as error:
            failed[len(returned)] = cause = _cause(op, error)
            returned.append(None)
            if stops and cause.exception:
                break
    if failed or not _store(op, returned, outputs):
        for place, result in enumerate(returned):
            try:
                if place not in failed:
                    for out, part in zip(outputs, unpack(op, result), strict=True):
                        out[place] = part
            except Stop as stop:
                failed[place] = stop.cause
    failures = defaultdict(list)
    for place in sorted(failed):
        failures[failed[place]].append(place)
    return {cause: np.array(places) for cause, places in failures.items()}


def _store(op: Operation, returned: list[Any], outputs: Sequence[np.ndarray]) -> bool:
    """Store all the results at once, if all are as expected."""
    columns: Iterable[Any] = [returned]
    if len(outputs) != 1:
        if set(map(type, returned)) != {tuple} or set(map(len, returned)) != {len(outputs)}:
            return not outputs
        columns = zip(*returned, strict=True)
    for column, value, out in zip(columns, op.outputs, outputs, strict=True):
        if value.type is not object and set(map(type, column)) != {value.type}:
            return False
        try:
            out[...] = np.fromiter(column, out.dtype, len(out))
        except OverflowError:
            return False
    return True


def unpack(op: Operation, returned: Any) -> list[Any]:
    """The outputs in what the function returned for one lane."""
    if not op.outputs:
        return []
    parts = (returned,) if len(op.outputs) == 1 else returned
    if not isinstance(parts, tuple) or len(parts) != len(op.outputs):
        raise Stop(_misfit(op, returned))
    outputs = []
    for part, value in zip(parts, op.outputs, strict=True):
        if value.type is not object and type(part) is not value.type:
            raise Stop(_misfit(op, part))
        if value.kind is Kind.INT and not INT_MIN <= part <= INT_MAX:
            hints = frozenset(hint for check in op.checks for hint in check.hints)
            reason = f"{_label(op)} returned an int of more than 64 bits"
            raise Stop(Cause(reason, op.source, hints=hints))
        outputs.append(part if value.kind is Kind.OBJECT else value.kind.python(part))
    return outputs


def _cause(op: Operation, error: Exception) -> Cause:
    if type(error) is Surprise:
        return Cause(f"{_label(op)} {error}", op.source, Exception if error.raises else None)
    return Cause(f"{_label(op)} raised {type(error).__name__}", op.source, type(error))


def _misfit(op: Operation, returned: Any) -> Cause:
    found = type(returned).__name__
    if type(returned) is np.ndarray:
        found = f"{returned.ndim}-dimensional array of {returned.dtype}"
    wanted = ", ".join(value.type.__name__ for value in op.outputs)
    return Cause(f"{_label(op)} returned {found} where the trace expected {wanted}", op.source)


def _label(op: Operation) -> str:
    return str(op.attrs.get("label", "a call"))


def is_numpy_number(cls: type) -> bool:
    """Whether lanes of this class are stored as numbers, but are not Python's own."""
    return Kind.of(cls).python not in (cls, object)
