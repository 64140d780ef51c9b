"""The staged types, overloads and pure functions that are known, and the finding of them."""

import importlib
import pkgutil
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from autograph_runtime.recursion import deep_recursion
from autograph_runtime.trace.value_types import ValueType, add_value_type
from autograph_runtime.trace.values import type_of

from autograph.staging.protocol import Overload, StagedType

PLAIN = StagedType()  # of every other class: it leaves all to the general rules

_types: dict[type, StagedType] = {}
# Callables are keyed by identity, because hashing an arbitrary one could run the user's code.
_overloads: dict[int, list[Overload]] = {}
_methods: dict[int, dict[StagedType, Overload]] = {}
_pure: set[int] = set()
_kept: list[Any] = []  # so that no identity is reused
_waiting: dict[str, str] = {}  # our modules, by the optional library that each is for
_loading = threading.RLock()


def register(*types: StagedType, overloads: Any = (), pure: Iterable[Any] = ()) -> None:
    """Add what a file defines. Overloads that are added later are tried earlier."""
    for staged in types:
        for cls in staged.classes:
            _types[cls] = staged
            if isinstance(staged, ValueType):
                add_value_type(cls, staged)
        for function, overload in staged.methods.items():
            _methods.setdefault(_key(function), {})[staged] = overload
    for function, overload in dict(overloads).items():
        _overloads.setdefault(_key(function), []).insert(0, overload)
    _pure.update(map(_key, pure))


def _key(function: Any) -> int:
    _kept.append(function)
    return id(function)


def load(package: str) -> None:
    """Register each module of a package."""
    for name in _modules(package):
        _load(f"{package}.{name}")


def load_when_imported(package: str) -> None:
    """Register `scipy_stats` of a package, say, once the user has imported `scipy.stats`."""
    _waiting.update({name.replace("_", "."): f"{package}.{name}" for name in _modules(package)})


def load_optional() -> None:
    if sys.modules.keys().isdisjoint([*_waiting]):
        return
    with _loading:
        for library in [library for library in _waiting if library in sys.modules]:
            deep_recursion(_load)(_waiting[library])  # the call may have few frames left
            del _waiting[library]


def _modules(package: str) -> Iterator[str]:
    return (found.name for found in pkgutil.iter_modules(importlib.import_module(package).__path__))


def _load(name: str) -> None:
    defined = vars(importlib.import_module(name))
    types, overloads, pure = (defined.get(name, ()) for name in ("TYPES", "OVERLOADS", "PURE"))
    register(*types, overloads=overloads, pure=pure)


def type_for(value: Any, base: Any = None) -> StagedType:
    """The staged type of a value, or else that of the class `base` that it inherits from."""
    if staged := _types.get(type(value)) or _types.get(type_of(value)):
        return staged
    return staged if (staged := _types.get(base, PLAIN)).subclasses else PLAIN


def overloads_of(function: Any) -> Iterable[Overload]:
    return _overloads.get(id(function), ())


def methods_of(function: Any) -> dict[StagedType, Overload]:
    """The staged forms of `function`, by the type of its first argument."""
    return _methods.get(id(function), {})


def is_pure(function: Any) -> bool:
    return id(function) in _pure
