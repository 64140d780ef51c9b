"""Pickles a vectorized function: by name where another process can import it, else by value."""

import copyreg
import functools
import gc
import linecache
import os
import sys
from collections.abc import Iterable, Iterator
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any

from autograph.function import Vectorized

_HOLDERS = (
    tuple,
    list,
    dict,
    CellType,
    MethodType,
    functools.partial,
    property,
    staticmethod,
    classmethod,
)


def reduce(function: Vectorized[..., Any]) -> str | tuple[Any, ...]:
    named = _named(function) is function
    if named and not _goes_by_value(function.__module__):
        return function.__qualname__
    original = function._portable if named else function.__wrapped__
    names = {k: v for k, v in vars(function).items() if k in ("__name__", "__qualname__")}
    state = original, function._options, function._conventions, names, _sources(original)
    # As state, not as arguments, because a recursive function refers to itself.
    return copyreg.__newobj__, (Vectorized,), state  # type: ignore[attr-defined]


def restore(function: Vectorized[..., Any], state: tuple[Any, ...]) -> None:
    original, options, conventions, names, sources = state
    for file, lines in sources.items():
        if linecache.getlines(file) != lines and not os.path.exists(file):
            linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
    Vectorized.__init__(function, original, options, conventions)
    vars(function).update(names)


def _named(function: Any) -> Any:
    """What is found under the function's own name."""
    try:
        module = sys.modules[function.__module__]
        return functools.reduce(getattr, function.__qualname__.split("."), module)
    except (KeyError, AttributeError):
        return None


def _goes_by_value(module: str) -> bool:
    cloudpickle = sys.modules.get("cloudpickle")
    registered = cloudpickle.list_registry_pickle_by_value() if cloudpickle else ()
    return module == "__main__" or any(f"{module}.".startswith(f"{name}.") for name in registered)


def portable(function: Vectorized[..., Any]) -> Any:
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


def _sources(function: Any) -> dict[str, list[str]]:
    """The text of the scripts and notebook cells that `function` needs in order to be traced."""
    files, seen, pending = set(), {}, [function]
    while pending:
        if id(value := pending.pop()) not in seen:
            seen[id(value)] = value
            pending += _reached_from(value)
            if isinstance(value, FunctionType) and _travels(value):
                files.add(value.__code__.co_filename)
    return {file: lines for file in sorted(files) if (lines := linecache.getlines(file))}


def _travels(value: FunctionType | type) -> bool:
    return _goes_by_value(str(value.__module__)) or "<" in value.__qualname__


def _reached_from(value: Any) -> Iterable[Any]:
    if isinstance(value, FunctionType | type) and not _travels(value):
        return ()
    if isinstance(value, FunctionType):
        used = [value.__globals__.get(name) for name in _global_names(value.__code__)]
        return [*used, value.__closure__, value.__defaults__, value.__kwdefaults__]
    if isinstance(value, Vectorized):
        return [value.__wrapped__]
    if isinstance(value, type):
        return [*vars(value).values(), *value.__bases__]
    return gc.get_referents(value) if isinstance(value, _HOLDERS) else [type(value)]


def _global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
