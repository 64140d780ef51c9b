"""Built-ins about objects and their classes, `operator`, and function helpers."""

import builtins
import copy
import dataclasses
import functools
import operator
import typing
from functools import partial
from typing import Any

from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import BINARY, UNARY
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Struct, Symbol, type_of

from autograph.staging import attributes, calls, items, objects, operators, text
from autograph.staging.libraries import purity
from autograph.staging.overloads.base import Overloads, by_cases


def _type(value: Any, /) -> type:
    if type(value) is Symbol and value.type is object:
        raise Unstageable("the class of an object that varies is asked for")
    return type_of(value)


def _issubclass(cls: Any, classes: Any, /) -> bool:
    purity.require_plain_classes((cls, classes))
    return issubclass(cls, classes)


def _name(name: Any) -> str:
    if type(name) is not str:
        raise forced("an attribute's name varies", name)
    return name


def _getattr(value: Any, name: Any, default: Any = UNBOUND, /) -> Any:
    if default is UNBOUND:
        return attributes.get_attr(value, _name(name))
    return attributes.get_attr(value, _name(name), lambda: default)


def _hasattr(value: Any, name: Any, /) -> Any:
    return where(
        attributes.get_attr(value, _name(name), lambda: UNBOUND), lambda v: v is not UNBOUND
    )


def _super(cls: Any, instance: Any, /) -> Any:
    owner = (
        instance
        if issubclass(type(instance), type) and issubclass(instance, cls)
        else type_of(instance)
    )
    return attributes.Super(super, instance, label=cls) if cls in owner.__mro__ else NotImplemented


def _allocate(cls: Any, /) -> Any:
    is_plain = isinstance(cls, type) and not any(
        type(vars(base).get("__new__")) is type(len) for base in cls.__mro__[:-1]
    )
    return objects.allocate(cls) if is_plain else NotImplemented


def _init_exception(error: Any, /, *args: Any) -> None:
    attributes.generic_set_attr(error, "args", args)


def _partial(function: Any, /, *args: Any, **kwargs: Any) -> Struct:
    misplaced = any(arg is calls.PLACEHOLDER for arg in (*args[-1:], *kwargs.values()))
    if misplaced or _callable(function) is not True:
        raise Unstageable("partial is given arguments that it refuses")
    return Struct(partial, function, args, tuple(kwargs.values()), label=tuple(kwargs))


def _callable(value: Any, /) -> Any:
    return where(value, lambda one: attributes.special(one, "__call__") is not None)


def _get_attribute(value: Any, name: Any, /) -> Any:
    if issubclass(type_of(value), type | super):  # these have a `__getattribute__` of their own
        return NotImplemented
    return attributes.generic_get_attr(value, _name(name))


def _update_wrapper(wrapper: Any, wrapped: Any, assigned: Any = (), updated: Any = ()) -> Any:
    """Nothing to do: the attributes of a function made in the trace cannot be read."""
    return wrapper if callable(wrapper) and current().heap.made(wrapper) else NotImplemented


def _copy(value: Any, /) -> Any:
    cls = type_of(value)
    if is_atom_type(cls) or cls is tuple:
        return value
    if cls in (list, dict):
        return calls.call(vars(cls)["copy"], value)
    raise Unstageable(f"a {cls.__name__} is copied")


def _replace(instance: Any, /, **changes: Any) -> Any:
    cls = type_of(instance)
    if not dataclasses.is_dataclass(cls) or not all(f.init for f in dataclasses.fields(cls)):
        raise Unstageable("dataclasses.replace is given something other than a simple dataclass")
    stored = dataclasses.fields(cls)
    for name, field in cls.__dataclass_fields__.items():
        if name not in changes and field._field_type.name != "_FIELD_CLASSVAR":
            if field not in stored and field.default is dataclasses.MISSING:
                raise Unstageable(f"dataclasses.replace is not given the InitVar {name}")
            changes[name] = attributes.get_attr(instance, name)
    return calls.call(cls, **changes)


def _getter(get: Any) -> Any:
    def make(key: Any, /) -> Any:
        return calls.define(lambda value: get(value, key))

    return make


def _binary(symbol: str) -> Any:
    return lambda a, b, /: operators.binary(symbol, a, b)


def _unary(symbol: str) -> Any:
    return lambda a, /: operators.unary(symbol, a)


_ERRORS = [c for c in vars(builtins).values() if isinstance(c, type) and issubclass(c, Exception)]

OVERLOADS: Overloads = {
    type: by_cases(_type),
    isinstance: lambda value, classes, /: calls.is_instance(value, classes),
    issubclass: by_cases(_issubclass),
    callable: _callable,
    getattr: by_cases(_getattr, 2),
    hasattr: by_cases(_hasattr),
    setattr: by_cases(
        lambda target, name, value, /: attributes.set_attr(target, _name(name), value), 2
    ),
    super: by_cases(_super),
    str: lambda value, /: text.to_text(str, value),
    repr: lambda value, /: text.to_text(repr, value),
    format: lambda value, spec="", /: (
        text.format_value(value, "", spec)
        if calls.is_instance(spec, str) is True
        else NotImplemented
    ),
    object.__new__: _allocate,
    object.__init__: lambda instance, /: None,
    object.__getattribute__: by_cases(_get_attribute),
    object.__setattr__: by_cases(
        lambda target, name, value, /: attributes.generic_set_attr(target, _name(name), value), 2
    ),
    **{
        cls.__init__: _init_exception
        for cls in _ERRORS
        if not issubclass(cls, objects.ELABORATE_ERRORS)
    },
    partial: _partial,
    functools.update_wrapper: _update_wrapper,
    copy.copy: by_cases(_copy),
    dataclasses.replace: by_cases(_replace),
    typing.cast: lambda cls, value, /: value,
    **{function: _binary(symbol) for symbol, function in BINARY.items()},
    **{function: _unary(symbol) for symbol, function in UNARY.items() if function is not abs},
    operator.getitem: lambda container, key, /: items.get_item(container, key),
    operator.itemgetter: _getter(items.get_item),
}
