"""Pickles a vectorized function: by name where another process can import it, else by value."""

import copyreg
import functools
from types import FunctionType
from typing import Any

from autograph.calls.sources import WithSource, named, travels, with_source

_with_source = with_source  # stored pickles name it so


def reduce(function: Any) -> str | tuple[Any, ...]:
    if not travels(function):
        return function.__qualname__
    original = function._portable if named(function) is function else function.__wrapped__
    names = {k: v for k, v in vars(function).items() if k in ("__name__", "__qualname__")}
    state = WithSource(original), function._options, function._conventions, names
    # As state, not as arguments, because a recursive function refers to itself.
    return copyreg.__newobj__, (type(function),), state  # type: ignore[attr-defined]


def restore(function: Any, state: tuple[Any, ...]) -> None:
    original, options, conventions, names = state
    function.__init__(original, options, conventions)
    vars(function).update(names)


def portable(function: Any) -> Any:
    """A copy of the original under a name that leads to it, as the decorator has taken its own.

    `pickle` saves that name, while `cloudpickle` saves the code.
    """
    original = function.__wrapped__
    if not isinstance(original, FunctionType):
        return original
    twin = FunctionType(original.__code__, original.__globals__, closure=original.__closure__)
    for name in (*functools.WRAPPER_ASSIGNMENTS, "__defaults__", "__kwdefaults__", "__dict__"):
        setattr(twin, name, getattr(original, name))
    twin.__qualname__ = f"{function.__qualname__}._portable"
    return twin
