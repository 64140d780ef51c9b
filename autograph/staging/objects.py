"""Making instances, and the methods that Python generates without source."""

import dataclasses
import enum
import inspect
import math
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from autograph_runtime.trace import exceptions, tables
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, type_of

from autograph.staging import attributes, calls, operators


def construct(cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if issubclass(cls, enum.Enum) and len(args) == 1 and not kwargs:
        return split(partial(_member, cls), args[0])
    if attributes.class_attribute(type(cls), "__call__") is not type.__call__:
        raise Unstageable(f"{cls.__name__} has a metaclass that takes part in making instances")
    new = attributes.class_attribute(cls, "__new__")
    init = attributes.class_attribute(cls, "__init__")
    if type(new) is staticmethod:
        instance = calls.call(new.__func__, cls, *args, **kwargs)
    elif new is object.__new__ and (init is not object.__init__ or not (args or kwargs)):
        instance = allocate(cls)
    elif issubclass(cls, BaseException) and not issubclass(cls, ELABORATE_ERRORS):
        instance = allocate(cls, args=args)
    else:
        raise Unstageable(f"a {cls.__name__} is made, whose workings are not known")

    def initialise(one: Any) -> None:
        if issubclass(type_of(one), cls) and init is not object.__init__:
            if calls.call(init, one, *args, **kwargs) is not None:
                raise Unstageable("__init__ returns a value")

    split(initialise, instance)
    return instance


ELABORATE_ERRORS = (OSError, UnicodeError, SyntaxError, BaseExceptionGroup)


def allocate(cls: type, **fields: Any) -> Mutable:
    if inspect.isabstract(cls) or hasattr(cls, "__del__"):
        raise Unstageable(f"{cls.__name__} is abstract, or has a finaliser")
    return Mutable(cls, dict(fields.items()))


def _member(cls: type[enum.Enum], value: Any) -> Any:
    if type(value) is cls:
        return value
    members = [*cls]
    values = [member.value for member in members]
    if not is_static(tuple(values)):
        raise Unstageable(f"the values of {cls.__name__} are not plain data")
    position = tables.position_of(values, value)

    def missing() -> Any:
        if inspect.getattr_static(cls, "_missing_") is not vars(enum.Enum)["_missing_"]:
            raise Unstageable(f"{cls.__name__} makes members on demand")
        exceptions.throw(exceptions.opaque(ValueError))

    cond(position < 0, missing)
    return tables.pick(members, position)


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
        if any(type(x) is Mutable and x.frozen for x in (instance, other)):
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
