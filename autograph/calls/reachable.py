"""The arrays that a call could read, found without running it."""

import gc
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
from autograph_runtime.trace.signals import PACKAGES, is_installed, is_our_definition

from autograph.calls.sources import global_names

_LEAVES = {NoneType, bool, int, float, complex, str, bytes, date, datetime, timedelta, Decimal}
_LEAVES |= {np.bool_, np.int64, np.float64, np.str_}


def reachable_arrays(root: Any, most: int) -> list[np.ndarray] | None:
    """Those that a value holds, or that code in it names. None past the `most` objects."""
    seen, pending = {id(root): root}, [root]
    while pending:
        if _LEAVES.issuperset(map(type, held := _held_by(pending.pop()))):
            continue  # quick for a long list of numbers or strings
        for value in held:
            if type(value) not in _LEAVES and id(value) not in seen:
                if len(seen) == most:
                    return None
                seen[id(value)] = value
                pending.append(value)
    return [value for value in seen.values() if issubclass(type(value), np.ndarray)]


def _held_by(value: Any) -> list[Any]:
    cls = type(value)  # `isinstance` would run the code of a proxy
    if issubclass(cls, FunctionType):
        return _named_by(value)
    if issubclass(cls, type) and is_our_definition(value):
        return []  # it leads to all of our code, and to none of the user's data
    if issubclass(cls, ModuleType):
        return [] if _is_library(vars(value)) else [*vars(value).values()]
    if issubclass(cls, np.ndarray) and value.dtype.hasobject:
        return gc.get_referents(value) + np.asarray(value).ravel().tolist()
    return gc.get_referents(value)


def _named_by(function: FunctionType) -> list[Any]:
    """A library's module leads to nearly everything, so only what the code names of it counts."""
    names = {*global_names(function.__code__)}
    found = gc.get_referents(*function.__closure__ or (), function.__kwdefaults__)
    found += [*(function.__defaults__ or ()), *map(function.__globals__.get, names)]
    if not _is_library(function.__globals__):  # it may import them
        found += map(sys.modules.get, {*names, *(name.partition(".")[0] for name in names)})
    opened = {sys}
    for value in found:
        if issubclass(type(value), ModuleType) and value not in opened:
            opened.add(value)
            found += map(vars(value).get, names)
    return [function.__dict__, *found]


def _is_library(namespace: dict[str, Any]) -> bool:
    package, file = str(namespace.get("__name__")).partition(".")[0], namespace.get("__file__")
    if package in PACKAGES:
        return True
    return is_installed(file) if file else package in sys.stdlib_module_names
