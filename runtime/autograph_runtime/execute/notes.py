"""Says which element an exception came from."""

import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = _brief.maxlong = 80


def shown(value: Any) -> str:
    """A repr that is short, and that never raises."""
    try:
        return _brief.repr(value)
    except ValueError:  # an int with too many digits to print
        return f"<{type(value).__name__}>"


def element_note(
    position: int, shape: tuple[int, ...], values: Iterable[tuple[str, Any]], label: str = ""
) -> str:
    """
    >>> element_note(5, (2, 3), [("x", -1.5), ("unit", "m")])
    "at element (1, 2): x=-1.5, unit='m'"
    """
    index = position if len(shape) == 1 else tuple(map(int, np.unravel_index(position, shape)))
    arguments = ", ".join(f"{name}={shown(value)}" for name, value in values)
    return f"at element {index}{label and f' ({label})'}{arguments and ': '}{arguments}"
