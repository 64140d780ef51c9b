"""Calls through `@autograph` and `lru_cache`, which are traced as the function inside."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.trace.branches import split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Complex, is_tuple, type_of

from autograph.function import Vectorized
from autograph.staging import calls

_Cached = type(functools.cache(print))


def is_wrapper(function: Any) -> bool:
    return type(function) in (Vectorized, _Cached)


def call(wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    def is_given(test: Callable[[type], bool]) -> bool:
        flags = (where(arg, lambda one: test(type_of(one))) for arg in (*args, *kwargs.values()))
        return any(flag is not False for flag in flags)

    if type(wrapper) is _Cached:
        if is_given(lambda cls: cls.__hash__ is None):
            raise Unstageable("a cached function is given an argument that cannot be hashed")
        return _call_cached(wrapper, args, kwargs)
    if is_given(lambda cls: cls is np.ndarray) or wrapper._conventions.signature:
        raise Unstageable("an @autograph function is called on an array inside another")
    keywords = {name: _item(value) for name, value in kwargs.items()}
    return calls.call(wrapper.__wrapped__, *map(_item, args), **keywords)


def _item(argument: Any) -> Any:
    def convert(one: Any) -> Any:
        return calls.call(np.generic.item, one) if issubclass(type_of(one), np.generic) else one

    is_numpy = where(argument, lambda one: issubclass(type_of(one), np.generic))
    return argument if is_numpy is False else split(convert, argument)


def _call_cached(wrapper: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    tracer, inner = current(), wrapper.__wrapped__
    if any(frame.function is inner for frame in tracer.calls):
        raise Unstageable("a cached function calls itself, which without its cache may never end")
    start, reads = tracer.checkpoint(), tracer.data_reads
    _require_immutable(result := calls.call(inner, *args, **kwargs))
    if tracer.data_reads == reads:
        return result
    # The cache may hold answers from before that data changed, so only the cache itself will do.
    traced = (op for outer in tracer.block.operations[start.operations :] for op in outer.walk())
    if any(op.type == "Bail" and not op.attrs["cause"].hints for op in traced):
        raise Unstageable("a cached function reads outside data, and may have effects")
    tracer.rollback(start)
    return pure_call(wrapper, args, kwargs)


def _require_immutable(result: Any) -> None:
    """A cache gives one object to all callers, any of whom may have changed it."""
    if type(result) is Choice or is_tuple(result):
        for part in result if is_tuple(result) else (option for _, option in result.cases):
            _require_immutable(part)
    elif type(result) is not Complex and not is_atom_type(type_of(result)):
        raise Unstageable(f"a cached function returns a {type_of(result).__name__}")
