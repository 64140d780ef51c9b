"""Built-ins about objects and their classes, and `operator`."""

import copy
import functools
import operator
import typing
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace.active import UNBOUND
from autograph_runtime.trace.branches import where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import BINARY, UNARY
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Symbol, type_of

from autograph.staging import attributes, calls, items, lookup, operators
from autograph.staging.protocol import Overloads, by_cases


def _type(value: Any, /) -> type:
    if type(value) is Symbol and value.type is object:
        raise Unstageable("the class of an object that varies is asked for")
    return type_of(value)


def _issubclass(cls: Any, classes: Any, /) -> bool:
    lookup.require_plain_classes((cls, classes))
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


def _callable(value: Any, /) -> Any:
    return where(value, lambda one: lookup.special(one, "__call__") is not None)


def _get_attribute(value: Any, name: Any, /) -> Any:
    if issubclass(type_of(value), type | super):  # these have a `__getattribute__` of their own
        return NotImplemented
    return attributes.generic_get_attr(value, _name(name))


def _copy(value: Any, /) -> Any:
    cls = type_of(value)
    if is_atom_type(cls) or cls is tuple:
        return value
    if cls in (list, dict):
        return calls.call(vars(cls)["copy"], value)
    raise Unstageable(f"{an_instance(cls)} is copied")


def _getter(get: Any) -> Any:
    def make(key: Any, /, *more: Any) -> Any:
        if not more:
            return calls.define(lambda value: get(value, key))
        return calls.define(lambda value: tuple(get(value, one) for one in (key, *more)))

    return make


def _method_caller(name: Any, /, *args: Any, **kwargs: Any) -> Any:
    name = _name(name)
    return calls.define(lambda value: calls.call(attributes.get_attr(value, name), *args, **kwargs))


def _dotted(value: Any, name: Any) -> Any:
    return functools.reduce(attributes.get_attr, name.split("."), value)


def _attribute_getter(*names: Any) -> Any:
    is_known = names and all(type(name) is str for name in names)
    return _getter(_dotted)(*names) if is_known else NotImplemented


def _binary(symbol: str) -> Any:
    return lambda a, b, /: operators.binary(symbol, a, b)


def _unary(symbol: str) -> Any:
    return lambda a, /: operators.unary(symbol, a)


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
    object.__getattribute__: by_cases(_get_attribute),
    object.__setattr__: by_cases(
        lambda target, name, value, /: attributes.generic_set_attr(target, _name(name), value), 2
    ),
    copy.copy: by_cases(_copy),
    typing.cast: lambda cls, value, /: value,
    **{row.function: _binary(symbol) for symbol, row in BINARY.items()},
    **{row.function: _unary(symbol) for symbol, row in UNARY.items() if symbol != "abs"},
    operator.getitem: lambda container, key, /: items.get_item(container, key),
    operator.methodcaller: _method_caller,
    operator.attrgetter: _attribute_getter,
    operator.itemgetter: _getter(items.get_item),
}
