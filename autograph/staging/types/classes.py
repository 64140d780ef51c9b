"""Classes as values: making instances, subscripts, and the members of enums."""

import builtins
import enum
import inspect
from functools import partial
from operator import getitem
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.trace import exceptions, tables
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.instances import new_instance
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable, type_of

from autograph.staging import attributes, calls, lookup
from autograph.staging.protocol import Overloads, StagedType

_ELABORATE_ERRORS = (OSError, UnicodeError, SyntaxError, BaseExceptionGroup)
_ERRORS = [c for c in vars(builtins).values() if isinstance(c, type) and issubclass(c, Exception)]


class Classes(StagedType):
    subclasses = True

    def call(self, cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return _construct(cls, args, kwargs)

    def get_item(self, cls: type, key: Any) -> Any:
        if cls in (tuple, list, dict, set, frozenset, type):
            return pure_call(getitem, (cls, key))
        method = attributes.get_attr(cls, "__class_getitem__", lambda: None)
        if method is None:
            exceptions.throw(exceptions.opaque(TypeError))
        return calls.call(method, key)


class Enums(StagedType):
    def call(self, cls: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if len(args) != 1 or kwargs:
            raise Unstageable(f"{cls.__name__} is called to make a new enum")
        return split(partial(_member, cls), args[0])


def _construct(cls: type, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    new = lookup.class_attribute(cls, "__new__")
    init = lookup.class_attribute(cls, "__init__")
    if type(new) is staticmethod:
        instance = calls.call(new.__func__, cls, *args, **kwargs)
    elif new is object.__new__ and (init is not object.__init__ or not (args or kwargs)):
        instance = _allocate(cls)
    elif issubclass(cls, BaseException) and not issubclass(cls, _ELABORATE_ERRORS):
        instance = _allocate(cls, args=args)
    else:
        raise Unstageable(f"{an_instance(cls)} is made, whose workings are not known")

    def initialise(one: Any) -> None:
        if issubclass(type_of(one), cls) and init is not object.__init__:
            if calls.call(init, one, *args, **kwargs) is not None:
                raise Unstageable("__init__ returns a value")

    split(initialise, instance)
    return instance


def _allocate(cls: type, **fields: Any) -> Any:
    if inspect.isabstract(cls) or hasattr(cls, "__del__"):
        raise Unstageable(f"{cls.__name__} is abstract, or has a finaliser")
    return Mutable(cls, fields) if issubclass(cls, BaseException) else new_instance(cls)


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


def _new_object(cls: Any, /) -> Any:
    is_plain = isinstance(cls, type) and not any(
        type(vars(base).get("__new__")) is type(len) for base in cls.__mro__[:-1]
    )
    return _allocate(cls) if is_plain else NotImplemented


def _init_exception(error: Any, /, *args: Any) -> None:
    attributes.generic_set_attr(error, "args", args)


TYPES = [Classes(type), Enums(enum.EnumType)]
OVERLOADS: Overloads = {
    object.__new__: _new_object,
    object.__init__: lambda instance, /: None,
    **{cls.__init__: _init_exception for cls in _ERRORS if not issubclass(cls, _ELABORATE_ERRORS)},
}
