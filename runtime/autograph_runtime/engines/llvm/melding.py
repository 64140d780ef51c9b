"""Run the arms of a short branch side by side, so that they share their costly steps.

    if t: y = (a - 1) / p    ->    q = select(t, a - 1, b) / select(t, p, 3)
    else: y = b / 3 + 1            y = select(t, q, q + 1)

Each lane still takes just the steps of its own arm, on the same operands.
"""

from collections import defaultdict, deque
from collections.abc import Hashable

from autograph_runtime.engines.llvm.forms import form_of
from autograph_runtime.ir import Kind, Operation
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.analysis.flow import arms

Step = dict[int, Operation]  # what is written at once, by the number of the arm that it is in

_COSTLY = (o.Div, o.Sqrt, o.Fmod, o.Erf, o.Erfc)


def is_straight(op: Operation) -> bool:
    """Whether it takes no jump and makes no call."""
    if op.primitive:
        return form_of(op) is not None
    return op.type in (o.Identity, o.Select, o.Lookup) or bool(op.type.bails and op.inputs)


def steps(cond: Operation) -> list[Step]:
    """All the operations of the arms, in an order that keeps the order within each."""
    pending = [deque(arm.operations) for arm in arms(cond)]
    found: list[Step] = []
    while any(pending):
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for arm, ops in enumerate(pending):
            while ops and not _sort_of(ops[0]):
                found.append({arm: ops.popleft()})
            if ops:
                waiting[_sort_of(ops[0])].append(arm)
        if waiting:  # first the sort that the fewest other arms have yet to reach
            ahead = [sort for ops in pending for sort in set(map(_sort_of, ops))]
            sort = min(waiting, key=lambda sort: ahead.count(sort) - len(waiting[sort]))
            found.append({arm: pending[arm].popleft() for arm in waiting[sort]})
    return found


def _sort_of(op: Operation) -> Hashable:
    """What operations must have in common to be one, or None if that would not pay."""
    if not (row := op.primitive) or set(row.operands) != {Kind.FLOAT}:
        return None
    return (
        (op.type, row.numpy, op.attrs.get("exact")) if row.inexact or op.type in _COSTLY else None
    )


def melded(step: Step) -> Operation:
    """One operation for all of them. A check that only another arm needs gives up few lanes."""
    first, *_ = ops = step.values()
    checks = list({check.fails: check for op in ops for check in op.checks}.values())
    return Operation(
        first.type, (), None, primitive=first.primitive, checks=checks, attrs=first.attrs
    )
