"""Functions written in Python, bound methods, partials, and wrappers that are seen through."""

import functools
import inspect
import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, MethodWrapperType, ModuleType
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import shared, subgraphs
from autograph_runtime.trace.branches import split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable, calling
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Struct, is_tuple, type_of

from autograph import status
from autograph.converter import conversion
from autograph.converter.source import SourceUnavailable
from autograph.staging import calls, lookup
from autograph.staging.protocol import DECLINED, Overloads, StagedType
from autograph.staging.types.records import generated_method

PLACEHOLDER = getattr(functools, "Placeholder", object())  # new in 3.14
_CMethodType = type(re.compile("").match)  # of C methods that are told which class defines them

Args = tuple[Any, ...]
Keywords = dict[str, Any]


class Functions(StagedType):
    binds = True

    def call(self, function: FunctionType, args: Args, kwargs: Keywords) -> Any:
        if (generated := generated_method(function, args)) is not None:
            watch_function(function)
            return _checked(generated, args, kwargs)
        is_ours = lookup.in_prelude(function.__globals__) and not current().path.heap.made(function)
        code = conversion.staged(function) if is_ours else _staged(function)

        def run(arguments: Struct) -> Any:
            positional, values = arguments.parts
            return _checked(code, positional, dict(zip(arguments.label, values, strict=True)))

        arguments = Struct(dict, args, tuple(kwargs.values()), label=tuple(kwargs))
        name = function.__name__.strip("<>")
        if is_ours:
            return shared.invoke(function, name, partial(split, run), arguments)
        with calling(function) if current().path.calls else nullcontext():
            return subgraphs.call(function, name, partial(split, run), arguments)


def _checked(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ is None or error.__traceback__.tb_next is not None:
            raise
        raise Unstageable(f"a call has the wrong arguments: {error}") from None


def _staged(function: FunctionType) -> FunctionType:
    tracer = current()
    if tracer.path.heap.made(function):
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
        tracer.assumptions.read(function, name, partial(getattr, function, name))
    if function.__kwdefaults__:
        tracer.assumptions.guards.watch_contents(function.__kwdefaults__)


class Methods(StagedType):
    def call(self, method: Any, args: Args, kwargs: Keywords) -> Any:
        function = method.__func__ if type(method) is MethodType else _unbound(method)
        return (
            DECLINED if function is None else calls.call(function, method.__self__, *args, **kwargs)
        )


def _unbound(method: Any) -> Any:
    owner = method.__self__
    if owner is None or type(owner) is ModuleType:
        return None
    cls = owner if isinstance(owner, type) else type(owner)
    found = inspect.getattr_static(cls, method.__name__, None)
    return found if inspect.ismethoddescriptor(found) and callable(found) else None


class Partials(StagedType):
    """One that the trace made is a struct of its function, arguments and keywords' values."""

    def call(self, value: Any, args: Args, kwargs: Keywords) -> Any:
        if type(value) is partial:
            current().assumptions.guards.watch_contents(value.keywords)
            function, fixed, keywords = value.func, value.args, value.keywords
        else:
            function, fixed, values = value.parts
            keywords = dict(zip(value.label, values, strict=True))
        return calls.call(function, *_fill(fixed, args), **keywords | kwargs)


def _fill(fixed: tuple[Any, ...], args: tuple[Any, ...]) -> list[Any]:
    """The positional arguments of a partial's call, whose first ones take the placeholders."""
    given = iter(args)
    filled = [next(given, PLACEHOLDER) if arg is PLACEHOLDER else arg for arg in fixed]
    if any(arg is PLACEHOLDER for arg in filled):
        raise Unstageable("a partial is called with too few arguments")
    return [*filled, *given]


def _partial(function: Any, /, *args: Any, **kwargs: Any) -> Struct:
    misplaced = any(arg is PLACEHOLDER for arg in (*args[-1:], *kwargs.values()))
    if misplaced or calls.call(callable, function) is not True:
        raise Unstageable("partial is given arguments that it refuses")
    return Struct(partial, function, args, tuple(kwargs.values()), label=tuple(kwargs))


def _update_wrapper(wrapper: Any, wrapped: Any, assigned: Any = (), updated: Any = ()) -> Any:
    """Nothing to do: the attributes of a function made in the trace cannot be read."""
    return wrapper if callable(wrapper) and current().path.heap.made(wrapper) else NotImplemented


def _is_given(test: Callable[[type], bool], *args: Any) -> bool:
    return any(where(arg, lambda one: test(type_of(one))) is not False for arg in args)


class VectorizedFunctions(StagedType):
    """An `@autograph` function is traced as the function inside."""

    binds = True

    def call(self, wrapper: Any, args: Args, kwargs: Keywords) -> Any:
        has_array = _is_given(lambda cls: cls is np.ndarray, *args, *kwargs.values())
        if has_array or wrapper._conventions.signature:
            raise Unstageable("an @autograph function is called on an array inside another")
        keywords = {name: _item(value) for name, value in kwargs.items()}
        return calls.call(wrapper.__wrapped__, *map(_item, args), **keywords)


def _item(argument: Any) -> Any:
    def convert(one: Any) -> Any:
        return calls.call(np.generic.item, one) if issubclass(type_of(one), np.generic) else one

    is_numpy = where(argument, lambda one: issubclass(type_of(one), np.generic))
    return argument if is_numpy is False else split(convert, argument)


class CachedFunctions(StagedType):
    binds = True

    def call(self, wrapper: Any, args: Args, kwargs: Keywords) -> Any:
        if _is_given(lambda cls: cls.__hash__ is None, *args, *kwargs.values()):
            raise Unstageable("a cached function is given an argument that cannot be hashed")
        return _call_cached(wrapper, args, kwargs)


def _call_cached(wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    tracer, inner = current(), wrapper.__wrapped__
    if any(frame.function is inner for frame in tracer.path.calls):
        raise Unstageable("a cached function calls itself, which without its cache may never end")
    start, reads = tracer.checkpoint(), tracer.assumptions.data_reads
    _require_immutable(result := calls.call(inner, *args, **kwargs))
    if tracer.assumptions.data_reads == reads:
        return result
    # The cache may hold answers from before that data changed, so only the cache itself will do.
    traced = (
        op for outer in tracer.builder.block.operations[start.operations :] for op in outer.walk()
    )
    if any(op.type is opcodes.Bail and not op.attrs["cause"].hints for op in traced):
        raise Unstageable("a cached function reads outside data, and may have effects")
    tracer.rollback(start)
    return pure_call(wrapper, args, kwargs)


def _require_immutable(result: Any) -> None:
    """A cache gives one object to all callers, any of whom may have changed it."""
    if type(result) is Choice or is_tuple(result):
        for part in result if is_tuple(result) else (option for _, option in result.cases):
            _require_immutable(part)
    elif not is_atom_type(type_of(result)):
        raise Unstageable(f"a cached function returns {an_instance(type_of(result))}")


TYPES = [
    Functions(FunctionType),
    Methods(MethodType, BuiltinFunctionType, MethodWrapperType, _CMethodType),
    Partials(partial),
    CachedFunctions(type(functools.cache(print))),
]
OVERLOADS: Overloads = {partial: _partial, functools.update_wrapper: _update_wrapper}
