"""How a lane's value is stored."""

import enum
from typing import Any

import numpy as np

INT_MIN, INT_MAX = -(2**63), 2**63 - 1
EXACT_INT = 2**53  # float64 holds every int up to this magnitude


class Kind(enum.Enum):
    BOOL = bool
    INT = int
    FLOAT = float
    OBJECT = object

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are keys everywhere

    @property
    def python(self) -> Any:
        """The class of one lane's value, when Python holds it."""
        return _CLASSES[self]

    @property
    def zero(self) -> Any:
        return None if self is Kind.OBJECT else self.python()

    @property
    def dtype(self) -> np.dtype[Any]:
        return _DTYPES[self]

    @staticmethod
    def of(cls: type) -> "Kind":
        """The storage for values of exactly this class."""
        return NUMBER_KINDS.get(cls) or Kind.OBJECT


NUMBER_KINDS: dict[type, Kind] = {
    bool: Kind.BOOL,
    int: Kind.INT,
    float: Kind.FLOAT,
    np.bool_: Kind.BOOL,
    np.int64: Kind.INT,
    np.float64: Kind.FLOAT,
}

LETTERS = {"b": Kind.BOOL, "i": Kind.INT, "f": Kind.FLOAT, "o": Kind.OBJECT}  # in signatures

_CLASSES = {Kind.BOOL: bool, Kind.INT: int, Kind.FLOAT: float, Kind.OBJECT: object}
_DTYPES: dict[Kind, np.dtype[Any]] = {
    Kind.BOOL: np.dtype(np.bool_),
    Kind.INT: np.dtype(np.int64),
    Kind.FLOAT: np.dtype(np.float64),
    Kind.OBJECT: np.dtype(object),
}
