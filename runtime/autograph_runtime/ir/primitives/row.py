"""What a row of the primitives table says."""

from collections.abc import Callable
from typing import Any, NamedTuple

from autograph_runtime.ir import Check, Kind


class Primitive(NamedTuple):
    """One operation on operands of fixed kinds.

    `python` is its meaning and the oracle for every engine. `array` is the same on arrays, called
    like a ufunc with `out=`; without one, `python` is called for each lane. The array form is
    total: lanes that fail a check get an arbitrary value. Only a ufunc's `out` may be one of its
    operands. An `inexact` form may be up to 4 ULP off, except in an operation with
    `attrs["exact"]`.

    The last two columns only help the optimiser. `cost` is roughly the nanoseconds that the array
    form takes for each lane, and `bounds` maps the operands' ranges to the result's.
    """

    name: str
    operands: tuple[Kind, ...]
    result: Kind
    python: Callable[..., Any]
    array: Callable[..., Any] | None
    checks: tuple[Check, ...] = ()
    inexact: bool = False
    cost: float = 10.0
    bounds: Callable[..., Any] | None = None
