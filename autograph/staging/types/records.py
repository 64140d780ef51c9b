"""Dataclasses and named tuples, whose methods Python generates without source."""

import dataclasses
import inspect
import math
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.instances import Instance
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, type_of

from autograph.staging import attributes, calls, operators
from autograph.staging.protocol import Overloads, by_cases


def generated_method(function: FunctionType, args: tuple[Any, ...]) -> Callable[..., Any] | None:
    """The staged form of a named tuple's or a dataclass's generated method, if this is one."""
    if not function.__code__.co_filename.startswith("<string>") or not args:
        return None
    name = function.__name__
    if name == "__new__" and function.__globals__.get("_tuple_new") is tuple.__new__:
        return function  # it only puts its arguments in a tuple
    owner = next((c for c in type_of(args[0]).__mro__ if vars(c).get(name) is function), None)
    if owner is None or "__dataclass_fields__" not in vars(owner):
        return None
    if function.__code__.co_qualname != f"__create_fn__.<locals>.{name}":
        return None
    if name == "__init__":
        return partial(_dataclass_init, owner, function)
    return partial(_dataclass_compare, owner, _ORDERINGS[name]) if name in _ORDERINGS else None


_ORDERINGS = {"__eq__": "==", "__lt__": "<", "__le__": "<=", "__gt__": ">", "__ge__": ">="}


@dataclasses.dataclass
class _Probe:
    """Shows what this Python's generated methods do."""

    items: list[float] = dataclasses.field(default_factory=list)
    error: float = math.nan


_FROM_FACTORY = inspect.signature(_Probe).parameters["items"].default
_EQUAL_BY_FIELD = _Probe() != _Probe()  # from 3.13 on; before, as tuples


def _dataclass_init(
    cls: Any, init: FunctionType, instance: Any, /, *args: Any, **kwargs: Any
) -> None:
    # A copy has no annotations, which `signature` would evaluate.
    bare = FunctionType(init.__code__, {}, None, init.__defaults__, init.__closure__)
    bare.__kwdefaults__ = init.__kwdefaults__
    signature = inspect.signature(bare)
    try:
        given = signature.bind(instance, *args, **kwargs).arguments
    except TypeError as error:
        raise Unstageable(f"a call has the wrong arguments: {error}") from None
    store = attributes.generic_set_attr if cls.__dataclass_params__.frozen else attributes.set_attr
    fields = dataclasses.fields(cls)
    given = {name: given.get(name, p.default) for name, p in signature.parameters.items()}
    for field in fields:
        if field.init and given[field.name] is not _FROM_FACTORY:
            store(instance, field.name, given[field.name])
        elif field.default_factory is not dataclasses.MISSING:
            store(instance, field.name, calls.call(field.default_factory))
        elif field.default is not dataclasses.MISSING and "__slots__" in vars(cls):
            store(instance, field.name, field.default)
    if "__post_init__" in init.__code__.co_names:
        declared = cls.__dataclass_fields__.values()
        values = [given[f.name] for f in declared if f not in fields and f.name in given]
        calls.call(attributes.get_attr(instance, "__post_init__"), *values)


def _dataclass_compare(cls: Any, symbol: str, instance: Any, other: Any) -> Any:
    if type_of(other) is not type_of(instance):
        return NotImplemented
    names = [field.name for field in dataclasses.fields(cls) if field.compare]
    if symbol == "==" and _EQUAL_BY_FIELD and names:
        # A copy that stands for several may be the other object, which decides only for a NaN.
        if any(type(x) is Instance or (type(x) is Mutable and x.frozen) for x in (instance, other)):
            for name in names:
                field = attributes.get_attr(instance, name)
                unequal = operators.truth(operators.compare("!=", field, field))
                bail_where(unequal, "dataclasses that hold a NaN are compared")
        return instance is other or _equal_fields(names, instance, other)
    left, right = (tuple(attributes.get_attr(x, name) for name in names) for x in (instance, other))
    return operators.compare(symbol, left, right)


def _equal_fields(names: list[str], instance: Any, other: Any) -> Any:
    equal = operators.compare("==", *(attributes.get_attr(x, names[0]) for x in (instance, other)))
    if len(names) == 1:
        return equal
    rest = partial(_equal_fields, names[1:], instance, other)
    return cond(operators.truth(equal), rest, lambda: equal)


def _replace(instance: Any, /, **changes: Any) -> Any:
    cls = type_of(instance)
    if not dataclasses.is_dataclass(cls) or not all(f.init for f in dataclasses.fields(cls)):
        raise Unstageable("dataclasses.replace is given something other than a simple dataclass")
    stored = dataclasses.fields(cls)
    for name, field in cls.__dataclass_fields__.items():
        if name not in changes and field._field_type.name != "_FIELD_CLASSVAR":  # type: ignore[attr-defined]
            if field not in stored and field.default is dataclasses.MISSING:
                raise Unstageable(f"dataclasses.replace is not given the InitVar {name}")
            changes[name] = attributes.get_attr(instance, name)
    return calls.call(cls, **changes)


OVERLOADS: Overloads = {dataclasses.replace: by_cases(_replace)}
