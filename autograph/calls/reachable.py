"""The arrays that a call could read, found without running it."""

import gc
import sys
import weakref
from collections.abc import Iterator
from contextvars import ContextVar
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import CodeType, FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from autograph_runtime.trace.signals import PACKAGES, is_installed

from autograph.converter.source import all_code

_LEAVES = {NoneType, bool, int, float, complex, str, bytes, date, datetime, timedelta, Decimal}
_LEAVES |= {np.bool_, np.int64, np.float64, np.str_}


def reachable_arrays(root: Any, most: int) -> list[np.ndarray] | None:
    """Those that a value holds, or that code in it names. None if the search is incomplete."""
    seen, pending = {id(root): root}, [root]
    while pending:
        if _LEAVES.issuperset(map(type, held := _held_by(pending.pop()))):
            continue  # quick for a long list of numbers or strings
        for value in held:
            if type(value) not in _LEAVES and id(value) not in seen:
                if len(seen) == most or type(value) in weakref.ProxyTypes:
                    return None
                seen[id(value)] = value
                pending.append(value)
    return [value for value in seen.values() if issubclass(type(value), np.ndarray)]


def _held_by(value: Any) -> list[Any]:
    cls = type(value)  # `isinstance` would run the code of a proxy
    if issubclass(cls, FunctionType):
        return _named_by(value)
    if issubclass(cls, type):
        home = getattr(sys.modules.get(str(value.__module__)), "__dict__", {})
        if home.get(value.__name__) is value and _is_closed(home):
            return []
    if issubclass(cls, ModuleType):
        is_library = _is_closed(space := vars(value))
        return [] if is_library or is_installed(space.get("__file__") or "") else [*space.values()]
    if issubclass(cls, weakref.ref):  # classes keep such lists of their kin
        return [] if issubclass(type(target := weakref.ref.__call__(value)), type) else [target]
    if cls is ContextVar:
        return [value.get(None), *gc.get_referents(value)]
    if issubclass(cls, np.ndarray) and value.dtype.hasobject:
        return gc.get_referents(value) + np.asarray(value).ravel().tolist()
    return gc.get_referents(value)


def _named_by(function: FunctionType) -> list[Any]:
    """A library's module leads to nearly everything, so only what the code names of it counts."""
    namespace = function.__globals__
    names = set() if _is_closed(namespace) else {*_names(function.__code__)}
    found = gc.get_referents(*function.__closure__ or (), function.__kwdefaults__)
    found += [*(function.__defaults__ or ()), *map(namespace.get, names)]
    found += map(sys.modules.get, _imports(names, namespace.get("__package__") or ""))
    opened = {sys}
    for value in found:
        if issubclass(type(value), ModuleType) and value not in opened:
            opened.add(value)
            found += map(vars(value).get, names)
    return [function.__dict__, *found]


def _names(code: CodeType) -> Iterator[str]:
    """With its strings, which may go to `getattr` or the like."""
    for inner in all_code(code):
        yield from inner.co_names
        yield from (constant for constant in inner.co_consts if isinstance(constant, str))


def _imports(names: set[str], package: str) -> Iterator[str]:
    """The modules that these names could stand for in an import, absolute or relative."""
    yield from names
    yield from (name.partition(".")[0] for name in names)
    while package:
        yield from (f"{package}.{name}".rstrip(".") for name in names)
        package = package.rpartition(".")[0]


def _is_closed(namespace: dict[str, Any]) -> bool:
    """Whether a module is ours or Python's. Its code reads only what it is given of the user's."""
    package, file = str(namespace.get("__name__")).partition(".")[0], namespace.get("__file__")
    is_standard = package in sys.stdlib_module_names and (not file or is_installed(file))
    return is_standard or package in PACKAGES
