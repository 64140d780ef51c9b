"""Calls. A callee is overloaded, run because it is pure, traced, or else not called at all."""

import inspect
from collections.abc import Callable, Sequence
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MethodDescriptorType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple, NoReturn

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.trace.branches import bail_where, split, usable, where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Poison, Symbol, type_of

from autograph import status
from autograph.converter import conversion
from autograph.staging import effects, lookup, registry
from autograph.staging.lookup import special, staged_type
from autograph.staging.protocol import DECLINED, accepts


def invoke(function: Any, args: Sequence[Any]) -> Any:
    """Call a branch or a loop's body, which is part of its caller and opens no scope."""
    if type(function) is FunctionType and conversion.is_staged(function.__code__):
        return function(*args)
    return call(function, *args) if current().policy.converts else function(*args)


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    if type(function) in (Choice, Poison):
        return split(lambda one: call(one, *args, **kwargs), function)
    if effects.skips_call(function, args, kwargs):
        return None
    registry.load_optional()
    base = None
    if type(function) in (MethodDescriptorType, WrapperDescriptorType) and args:
        _check_receiver(base := function.__objclass__, args[0])
    overloads = registry.overloads_of(function)
    if args and (methods := registry.methods_of(function)):
        first, rest = usable(args[0]), args[1:]
        options = [option for _, option in first.cases] if type(first) is Choice else [first]
        found = [methods.get(registry.type_for(option, base)) for option in options]
        if len(found) > 1 and any(found):
            return split(lambda one: call(function, one, *rest, **kwargs), first)
        args, overloads = (first, *rest), [*filter(None, found), *overloads]
    for overload in overloads:
        if (result := _try_overload(overload, args, kwargs)) is not NotImplemented:
            return result
    if registry.is_pure(function):
        return pure_call(function, args, kwargs)
    if type(function) is Symbol:
        raise Unstageable(f"{name_of(function)} that varies is called")
    result = staged_type(function, "__call__").call(function, args, kwargs)
    return _call_instance(function, args, kwargs) if result is DECLINED else result


def _call_instance(instance: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    method = special(instance, "__call__")
    if not registry.type_for(method).binds:
        raise Unstageable(f"{name_of(instance)} is not known to be free of effects")
    return call(method, instance, *args, **kwargs)


def _check_receiver(cls: type, receiver: Any) -> None:
    """A method of a class written in C takes only that class's instances."""
    if cls is not object:
        is_other = where(receiver, lambda one: not issubclass(type_of(one), cls))
        bail_where(is_other, f"a method of {cls.__name__} is called on another class")


def name_of(function: Any) -> str:
    if isinstance(function, type | BuiltinFunctionType | np.ufunc) or inspect.isroutine(function):
        return str(getattr(function, "__qualname__", function.__name__))
    return an_instance(type_of(function))


def _try_overload(overload: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return overload(*args, **kwargs)
    except Unstageable:
        raise
    except TypeError:
        if accepts(inspect.signature(overload), args, kwargs):
            raise
        return NotImplemented


def define(function: Any) -> Any:
    return current().path.heap.adopt(function)


class OwnManager(NamedTuple):
    """One of autograph's context managers, which may be entered while tracing."""

    manager: Any


def enter(manager: Any) -> Any:
    if type(manager) is OwnManager:
        return manager.manager
    if type(manager) not in (status.ControlStatusCtx, status.NullCtx):
        raise Unstageable("a with statement runs code whose effects are not known")
    return manager


def unsupported(reason: str) -> NoReturn:
    raise Unstageable(reason)


def is_instance(value: Any, classes: Any) -> Any:
    """`isinstance`, as a flag."""
    if isinstance(classes, Choice | Poison | Symbol):
        raise forced("isinstance is given a class that varies", classes)

    def test(option: Any) -> bool:
        if type(option) is Symbol and option.type is object:
            raise Unstageable("the class of an object that varies is tested")
        if type(special(option, "__class__")) is not GetSetDescriptorType:
            raise Unstageable("isinstance is given an object that overrides __class__")
        if issubclass(type_of(option), classes):
            return True
        if not lookup.is_inherited(special(option, "__getattribute__"), "__getattribute__"):
            raise Unstageable("isinstance is given an object that overrides __getattribute__")
        lookup.require_known_getter(option)
        return False

    lookup.require_plain_classes(classes)
    return where(value, test)
