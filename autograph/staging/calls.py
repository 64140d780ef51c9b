"""Calls. A callee is overloaded, converted, run because it is pure, or else not called at all."""

import functools
import inspect
from collections.abc import Callable, Sequence
from functools import partial
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MethodDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple, NoReturn

import numpy as np
from autograph_runtime.trace import subgraphs
from autograph_runtime.trace.branches import bail_where, split, where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    Choice,
    Poison,
    Struct,
    Symbol,
    type_of,
)

from autograph import status
from autograph.converter import conversion
from autograph.converter.source import SourceUnavailable
from autograph.staging import attributes, objects, overloads, wrappers
from autograph.staging.libraries import purity

PLACEHOLDER = getattr(functools, "Placeholder", object())  # new in 3.14


def invoke(function: Any, args: Sequence[Any]) -> Any:
    """Call a branch or a loop's body, which is part of its caller and opens no scope."""
    if type(function) is FunctionType and conversion.is_staged(function.__code__):
        return function(*args)
    return function(*args) if current().by_hand else call(function, *args)


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    cls = type(function)
    if cls in (MethodDescriptorType, WrapperDescriptorType) and args:
        _check_receiver(function.__objclass__, args[0])
    if (overload := overloads.find(function)) is not None:
        if (result := _try_overload(overload, args, kwargs)) is not NotImplemented:
            return result
    if purity.is_pure(function):
        return pure_call(function, args, kwargs)
    if cls is FunctionType:
        return _call_function(function, args, kwargs)
    if cls is MethodType:
        return call(function.__func__, function.__self__, *args, **kwargs)
    if cls in (Choice, Poison):
        return split(lambda one: call(one, *args, **kwargs), function)
    if issubclass(cls, type):
        return objects.construct(function, args, kwargs)
    if cls is partial:
        current().guards.watch_contents(function.keywords)
        return call(function.func, *_fill(function.args, args), **{**function.keywords, **kwargs})
    if cls is Struct and function.type is partial:
        (target, fixed, values), names = function.parts, function.label
        return call(target, *_fill(fixed, args), **dict(zip(names, values, strict=True)) | kwargs)
    if wrappers.is_wrapper(function):
        return wrappers.call(function, args, kwargs)
    if cls in (BuiltinFunctionType, MethodWrapperType) and (method := _unbound(function)):
        return call(method, function.__self__, *args, **kwargs)
    if cls is not Symbol and (method := attributes.users_method(function, "__call__")):
        return call(method, *args, **kwargs)
    raise Unstageable(f"{name_of(function)} is not known to be free of effects")


def _check_receiver(cls: type, receiver: Any) -> None:
    """A method of a class written in C takes only that class's instances."""
    if cls is not object:
        is_other = where(receiver, lambda one: not issubclass(type_of(one), cls))
        bail_where(is_other, f"a method of {cls.__name__} is called on another class")


def _fill(fixed: tuple[Any, ...], args: tuple[Any, ...]) -> list[Any]:
    """The positional arguments of a partial's call, whose first ones take the placeholders."""
    given = iter(args)
    filled = [next(given, PLACEHOLDER) if arg is PLACEHOLDER else arg for arg in fixed]
    if any(arg is PLACEHOLDER for arg in filled):
        raise Unstageable("a partial is called with too few arguments")
    return [*filled, *given]


def name_of(function: Any) -> str:
    if isinstance(function, type | BuiltinFunctionType | np.ufunc) or inspect.isroutine(function):
        return str(getattr(function, "__qualname__", function.__name__))
    return f"a {type_of(function).__name__}"


def _try_overload(overload: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    try:
        return overload(*args, **kwargs)
    except Unstageable:
        raise
    except TypeError:
        try:
            inspect.signature(overload).bind(*args, **kwargs)
        except TypeError:
            return NotImplemented
        raise


def _unbound(method: Any) -> Any:
    owner = method.__self__
    if owner is None or type(owner) is ModuleType:
        return None
    cls = owner if isinstance(owner, type) else type(owner)
    found = inspect.getattr_static(cls, method.__name__, None)
    return found if inspect.ismethoddescriptor(found) and callable(found) else None


def _call_function(function: FunctionType, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (generated := objects.generated_method(function, args)) is not None:
        watch_function(function)
        return _checked(generated, args, kwargs)
    code = _staged(function)

    def body(arguments: Any) -> Any:
        return split(run, arguments)

    def run(arguments: Struct) -> Any:
        positional, values = arguments.parts
        return _checked(code, positional, dict(zip(arguments.label, values, strict=True)))

    arguments = Struct(dict, args, tuple(kwargs.values()), label=tuple(kwargs))
    return subgraphs.call(function, function.__name__.strip("<>"), body, arguments)


def _checked(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ is None or error.__traceback__.tb_next is not None:
            raise
        raise Unstageable(f"a call has the wrong arguments: {error}") from None


def _staged(function: FunctionType) -> FunctionType:
    tracer = current()
    if tracer.heap.made(function):
        return function
    if (
        status.is_unconverted(function)
        or status.control_status_ctx().status is status.Status.DISABLED
    ):
        raise Unstageable(f"conversion is disabled for {function.__qualname__}")
    watch_function(function)
    try:
        return conversion.staged(function)
    except SourceUnavailable as error:
        raise Unstageable(str(error)) from None


def watch_function(function: FunctionType) -> None:
    tracer = current()
    for name in ("__code__", "__defaults__", "__kwdefaults__"):
        tracer.read(function, name, partial(getattr, function, name))
    if function.__kwdefaults__:
        tracer.guards.watch_contents(function.__kwdefaults__)


def define(function: Any) -> Any:
    return current().heap.adopt(function)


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
        if type(attributes.special(option, "__class__")) is not GetSetDescriptorType:
            raise Unstageable("isinstance is given an object that overrides __class__")
        return issubclass(type_of(option), classes)

    purity.require_plain_classes(classes)
    return where(value, test)
