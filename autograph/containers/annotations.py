"""The result that a function's return annotation declares."""

import dataclasses
import functools
import sys
import typing
from collections.abc import Callable
from types import NoneType, SimpleNamespace, UnionType
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Lists
from autograph_runtime.execute.forms import Form
from autograph_runtime.execute.slots import DTYPES, NUMBERS

from autograph.containers.results import as_one_column
from autograph.containers.times import UNITS, Times

if sys.version_info >= (3, 14):
    import annotationlib

_DEEPEST = 16  # a class may name itself


def annotated_result(function: Callable[..., Any]) -> Any:
    """A result for no elements, of the annotated type. None if there is none that resolves."""
    while isinstance(function, functools.partial):
        function = function.func
    try:
        if sys.version_info >= (3, 14):
            given = annotationlib.get_annotations(function, format=annotationlib.Format.FORWARDREF)
        else:
            given = function.__annotations__
        # Alone, since a parameter's annotation may name what only a type checker can see.
        holder = SimpleNamespace(__annotations__={"return": given["return"]})
        hint = typing.get_type_hints(holder, getattr(function, "__globals__", {}))["return"]
        return None if hint is Any else _empty(hint, _DEEPEST)
    except (AttributeError, KeyError, NameError, SyntaxError, TypeError):
        return None


def _empty(hint: Any, depth: int) -> Any:
    origin, options = typing.get_origin(hint), typing.get_args(hint)
    if not depth:
        return np.empty(0, object)
    if origin in (typing.Union, UnionType, typing.Literal):
        kinds = {*(map(type, options) if origin is typing.Literal else options)} - {NoneType}
        if kinds and kinds <= {*NUMBERS}:
            return _empty(max(kinds, key=NUMBERS.index), depth)
        return _empty(kinds.pop() if len(kinds) == 1 else object, depth)
    if (origin is list and options) or (origin is tuple and options[1:] == (...,)):
        return Lists(np.zeros(1, np.int64), as_one_column(_empty(options[0], depth - 1), 0))
    if origin is tuple and options:
        return tuple(_empty(option, depth - 1) for option in options)
    if not isinstance(hint, type):
        return np.empty(0, object)
    if hint in UNITS:
        return Times(np.empty(0, UNITS[hint]), hint, None, lambda where: [])
    if issubclass(hint, np.number | np.bool_):
        return np.empty(0, DTYPES.get(type(hint(0).item()), object))
    if form := _form(hint):
        hints = typing.get_type_hints(hint)
        names = getattr(hint, "_fields", form.keys)
        return form.hold([_empty(hints.get(name, object), depth - 1) for name in names])
    return np.empty(0, DTYPES.get(hint, object))


def _form(cls: type) -> Form | None:
    if typing.is_typeddict(cls):
        return Form(dict, tuple(typing.get_type_hints(cls)))
    if dataclasses.is_dataclass(cls):
        return Form(cls, tuple(field.name for field in dataclasses.fields(cls)))
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return Form(cls, range(len(cls._fields)))
    return None
