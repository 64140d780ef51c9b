"""Variables that may have no value, and assignment from inside a lambda."""

from collections.abc import Callable
from types import CellType
from typing import Any

from autograph_runtime.trace.active import UNBOUND, UNSET

from autograph.ops.dispatch import stageable

__all__ = ["UNBOUND", "UNSET", "assign", "bound", "cell_of", "unbound_error"]


@stageable
def bound(value: Any, name: str, free: bool = False) -> Any:
    """Return the value of the variable `name`, or raise as Python does if it has none."""
    if value is UNBOUND:
        raise unbound_error(name, free)
    return value


@stageable
def assign(variable: Callable[[], Any], value: Any) -> Any:
    """`assign(lambda: x, value)` is `(x := value)` in the scope that owns `x`."""
    cell_of(variable).cell_contents = value
    return value


def cell_of(variable: Any) -> CellType:
    """The cell that `lambda: x` reads: it closes over nothing else."""
    cell: CellType = variable.__closure__[0]
    return cell


def unbound_error(name: str, free: bool) -> NameError:
    if free:
        return NameError(
            f"cannot access free variable {name!r} where it is not associated with a value"
            " in enclosing scope",
            name=name,
        )
    return UnboundLocalError(
        f"cannot access local variable {name!r} where it is not associated with a value"
    )
