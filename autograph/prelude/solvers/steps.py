"""What the solvers stand on. Each has a staged form."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from autograph.prelude.memory import Buffer

Function = Callable[[float], float]


class GivenUp(Exception):
    """SciPy would warn or fail here, so the element is left to it."""


def give_up(reason: str) -> NoReturn:
    raise GivenUp(reason)


def rarely(case: str) -> None:
    """What follows is traced only once an element has got here."""


def load(buffer: Buffer, index: int) -> float:
    """`memory.get`, for a float."""
    assert index >= 0 and type(buffer[index]) is float
    return buffer[index]


def store(buffer: Buffer, index: int, x: float) -> None:
    assert index >= 0
    buffer[index] = float(x)


def ratio(a: float, b: float) -> float:
    """`a / b`, which gives an infinity or a NaN where Python would raise."""
    with np.errstate(all="ignore"):
        return float(np.divide(a, b))


def is_zero(x: float) -> bool:
    """A test against a threshold. With `==`, all that led to `x` would need libm's own bits."""
    return abs(x) <= 0.0
