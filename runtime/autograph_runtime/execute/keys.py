"""Cache keys for plain arguments: by type and value for atoms and tuples, else by identity."""

import enum
import sys
from collections.abc import Hashable, Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_ATOMS = {type(None), bool, int, str, bytes}


class Identity:
    """Equal only for the same object, which it keeps alive so that its id is not reused."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.value is self.value


def key_of(value: Any) -> Any:
    """
    >>> len({key_of(value) for value in (0, False, 0.0, -0.0, (0,), (0.0,), (0.0,))})
    6
    """
    cls = type(value)
    if cls in _ATOMS:
        return cls, value
    if cls in (float, complex, range):
        return cls, repr(value)  # tells the zeros apart, and makes NaN equal to itself
    if cls is tuple or (issubclass(cls, tuple) and hasattr(cls, "_fields")):
        if not hasattr(value, "__dict__"):
            return cls, *map(key_of, tuple.__iter__(value))
    if issubclass(cls, np.number | np.bool_) and cls is value.dtype.type:
        return cls, value.dtype, value.tobytes()
    if cls is MethodType:  # made anew by each lookup
        return cls, Identity(value.__func__), Identity(value.__self__)
    return Identity(value)


def borrows(key: Hashable) -> bool:
    """Whether `key` holds an object that its owner may expect to be freed."""
    return not all(map(is_permanent, _identities(key)))


def _identities(key: Hashable) -> Iterator[Any]:
    if isinstance(key, Identity):
        yield key.value
    elif isinstance(key, tuple):
        for part in key:
            yield from _identities(part)


def is_gap(value: Any) -> bool:
    """Whether it is None, `pd.NA` or `pd.NaT`."""
    cls = type(value)
    return value is None or (cls.__name__ in ("NAType", "NaTType") and "pandas" in cls.__module__)


def is_permanent(value: Any) -> bool:
    """Whether it lasts as long as its module does."""
    if is_gap(value) or value is np.ma.masked:
        return True
    if type(value) is dict:
        name = value.get("__name__")
        return type(name) is str and getattr(sys.modules.get(name), "__dict__", None) is value
    if isinstance(value, FunctionType | BuiltinFunctionType | type):
        module = sys.modules.get(value.__module__)
        return module is not None and vars(module).get(value.__name__) is value
    return isinstance(value, enum.Enum | ModuleType | CodeType | np.ufunc)
