"""Data that can be handed to a function that is run, not traced: it leads to no user code."""

import datetime
import enum
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from types import BuiltinFunctionType, FunctionType
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from autograph_runtime.errors import an_instance
from autograph_runtime.ir.external import Surprise
from autograph_runtime.trace import value_types
from autograph_runtime.trace.classes import is_sealed
from autograph_runtime.trace.settings import is_fixed_zone
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    Compound,
    InMemory,
    Mutable,
    Poison,
    Struct,
    Symbol,
    ZeroDim,
    is_tuple,
    type_of,
)

IMMUTABLE: frozenset[type] = frozenset(
    {type(None), type(...), type(NotImplemented), bool, int, float, complex, str, bytes, range}
    | {datetime.date, datetime.time, datetime.datetime, datetime.timedelta, datetime.timezone}
    | {Decimal, Fraction, re.Pattern, re.Match, ZoneInfo}
)

_CONSTRUCTORS = ("__init__", "__new__", "__new_member__", "__annotate_func__")
_CONTAINERS = (tuple, list, dict, set, frozenset)

Filler = Callable[[Sequence[Any]], Any]


class Undecided(Exception):
    """There is a choice inside the data, which has to be split first."""

    def __init__(self, choice: Any, key: int) -> None:
        self.choice = choice
        self.key = key  # under which a template is to be given the alternative


def is_atom_type(cls: type) -> bool:
    """Whether operations on this class's instances are the library's own. See also `is_atom`."""
    if cls in IMMUTABLE or cls is type or cls in value_types.VALUE_TYPES:
        return True
    if issubclass(cls, enum.Enum):
        return not _has_users_hooks(cls)
    return issubclass(cls, np.generic | np.dtype) and cls.__module__.startswith("numpy")


def is_atom(value: Any) -> bool:
    """Whether this object can never change, and leads to none of the user's code."""
    cls = type(value)
    if issubclass(cls, datetime.datetime | datetime.time) and is_atom_type(cls):
        return is_fixed_zone(value.tzinfo)
    if cls is re.Match:
        return type(value.string) in (str, bytes)
    if cls in IMMUTABLE or cls is type:
        return True
    if issubclass(cls, np.void) or (issubclass(cls, np.dtype) and value.fields):
        return False  # a record is a view of its array, and fields can be renamed
    return is_atom_type(cls)


def _has_users_hooks(cls: type) -> bool:
    own = [base for base in cls.__mro__ if not is_sealed(base)]
    return any(_is_users_hook(*item) for base in own for item in vars(base).items())


def _is_users_hook(name: str, method: Any) -> bool:
    if not name.startswith("__") or name in _CONSTRUCTORS:
        return False
    method = method.__func__ if type(method) in (classmethod, staticmethod) else method
    if type(method) is FunctionType:
        return method.__module__ not in ("enum", "collections", "typing")
    is_data = not callable(method) and not hasattr(type(method), "__get__")
    is_built_in = type(method) is BuiltinFunctionType or hasattr(method, "__objclass__")
    return not (is_data or is_built_in or name in ("__class_getitem__", "__objclass__"))


class Template:
    """Python data with holes where it holds symbols. Outside containers in it get guarded."""

    def __init__(self, resolved: dict[int, Any] | None = None) -> None:
        self.symbols: list[Symbol] = []
        self.outside: set[int] = set()  # the ids of the containers that the trace did not make
        self.originals: dict[int, tuple[Any, Any]] = {}  # and their stand-ins, by the ids of those
        self.uses_numpy = self.uses_decimal = False
        self.classes: list[type] = []  # whose constructors or class methods are not known
        self._resolved = resolved or {}

    def filler(self, value: Any) -> Filler:
        """A function from one item for each of `symbols` to the real data."""
        while id(value) in self._resolved:
            value = self._resolved[id(value)]
        value = value_types.boxed(value)
        self.uses_numpy |= issubclass(type_of(value), np.generic | np.ndarray)
        self.uses_decimal |= type_of(value) is Decimal
        if type(value) is Symbol:
            return self._hole(value)
        if type(value) in (Choice, Poison):
            raise Undecided(value, id(value))
        if is_tuple(value):
            cls, parts = type(value), [*map(self.filler, value)]
            if _has_users_hooks(cls):
                raise _not_plain(value)
            return lambda items: tuple.__new__(cls, [part(items) for part in parts])
        if type(value) is Compound:
            numbers = self.filler(value.parts)
            return lambda items: value_types.unpacked(value, numbers(items))
        if type(value) is Struct and value.type in (range, slice):
            arguments = self.filler(value.parts)
            return lambda items: value.type(*arguments(items))
        if type(value) is Mutable and value.type in (list, dict, np.ndarray):
            return partial(self._copy, value, self.filler(value.get(ITEMS)))
        if isinstance(value, InMemory) and value.type in (list, tuple, dict, np.ndarray):
            return self._spelled_out(value)
        if type(value) is ZeroDim:
            scalar = self.filler(value.parts[0])
            return lambda items: read_only(np.array(scalar(items)))
        self._guard(value)
        if type(value) is np.ndarray:
            view = read_only(value.view())
            self.originals[id(view)] = value, view
            return lambda items: view
        return lambda items: value

    def _spelled_out(self, container: InMemory) -> Filler:
        if (items := self._resolved.get(~id(container))) is None:
            if (found := container.as_object()) is not None:
                hole, unpack = self._hole(found[0]), found[1]
                return lambda lane: unpack(hole(lane))
            raise Undecided(container.spelled_out(), ~id(container))
        contents = self.filler(items)
        return lambda lane: container.type(contents(lane))

    def _copy(self, original: Mutable, contents: Filler, items: Sequence[Any]) -> Any:
        found = contents(items)
        copy = read_only(np.array(found)) if original.type is np.ndarray else original.type(found)
        if not items:
            self.originals[id(copy)] = original, copy
        return copy

    def _hole(self, symbol: Symbol) -> Filler:
        if not is_atom_type(symbol.type):
            raise _not_plain(symbol)
        position, cls = len(self.symbols), symbol.type
        self.symbols.append(symbol)
        if issubclass(cls, np.generic):
            return lambda items: cls(items[position])
        if issubclass(cls, datetime.datetime | datetime.time | re.Match):
            return lambda items: _require_atom(items[position])
        return lambda items: items[position]

    def _guard(self, value: Any) -> None:
        cls = type(value)
        self.uses_decimal |= cls is Decimal or value is Decimal
        if cls is type and not (is_atom_type(value) or value in (*_CONTAINERS, object)):
            self.classes.append(value)
        if is_atom(value) or id(value) in self.outside:
            return
        if cls is slice:
            return self._guard((value.start, value.stop, value.step))
        is_array = cls in (np.ndarray, np.void) and not value.dtype.hasobject
        is_plain_tuple = is_tuple(value) and not _has_users_hooks(cls)
        if not (is_array or is_plain_tuple or cls in _CONTAINERS):
            raise _not_plain(value)
        self.outside.add(id(value))
        if not isinstance(value, tuple | frozenset):
            current().assumptions.guards.watch_contents(value)
        if not is_array:
            for item in value.items() if cls is dict else value:
                self._guard(item)


def real(value: Any) -> Any:
    """Data that holds no symbol as Python objects, guarded."""
    return Template().filler(value)(())


def _require_atom(item: Any) -> Any:
    if not is_atom(item):
        raise Surprise(f"is given {an_instance(type(item))} that may run other code")
    return item


def read_only(array: np.ndarray) -> np.ndarray:
    """So that a call with `out=` or the like fails, and does not write."""
    array.flags.writeable = False
    return array


def _not_plain(value: Any) -> Unstageable:
    what = an_instance(type_of(value))
    if type(value) is Struct and issubclass(value.type, BaseException):
        return Unstageable(f"the message of {what} that an operation raised is not known")
    return Unstageable(f"{what} is passed to a function that is not traced")


def is_static(value: Any) -> bool:
    """Whether this is immutable data with no symbol in it."""
    return all(map(is_static, value)) if type(value) is tuple else is_atom(value)
