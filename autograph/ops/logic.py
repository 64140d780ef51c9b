"""Expressions that stop early, as functions. Operands that may be skipped come as thunks."""

import operator
from collections.abc import Callable
from typing import Any

from autograph_runtime.trace.operators import COMPARISONS

from autograph.ops.dispatch import stageable

Thunk = Callable[[], Any]

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    **{symbol: row.function for symbol, row in COMPARISONS.items()},
    "is": operator.is_,
    "is not": operator.is_not,
    "in": lambda item, items: item in items,
    "not in": lambda item, items: item not in items,
}


@stageable
def and_(value: Any, *rest: Thunk) -> Any:
    for operand in rest:
        if not value:
            break
        value = operand()
    return value


@stageable
def or_(value: Any, *rest: Thunk) -> Any:
    for operand in rest:
        if value:
            break
        value = operand()
    return value


@stageable
def all_(value: Any, *rest: Thunk) -> Any:
    """The truth of an `and`, for use as a test."""
    for operand in rest:
        if not value:
            return False
        value = operand()
    return bool(value)


@stageable
def any_(value: Any, *rest: Thunk) -> Any:
    """The truth of an `or`, for use as a test."""
    for operand in rest:
        if value:
            return True
        value = operand()
    return bool(value)


@stageable
def not_(value: Any) -> Any:
    return not value


@stageable
def chain(left: Any, symbol: str, operand: Thunk, *links: Any) -> Any:
    """`a < b <= c` is `chain(a, "<", lambda: b, "<=", lambda: c)`."""
    right = operand()
    result = _COMPARISONS[symbol](left, right)
    return chain(right, *links) if links and result else result
