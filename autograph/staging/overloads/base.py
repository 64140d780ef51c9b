"""What overloads share."""

import functools
from collections.abc import Callable
from typing import Any

from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.values import Choice, Symbol, is_number, type_of

Overloads = dict[Any, Callable[..., Any]]


def by_cases(overload: Callable[..., Any], count: int | None = None) -> Callable[..., Any]:
    """An overload that sees no choice in its first `count` positional arguments, or in any."""

    @functools.wraps(overload)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        head, rest = args[:count], args[count:] if count else ()
        return split(lambda *cases: overload(*cases, *rest, **kwargs), *head)

    return wrapper


def or_pure(function: Any, overload: Callable[..., Any]) -> Callable[..., Any]:
    """`by_cases`, where a case that the overload declines is left to the function itself."""

    @functools.wraps(overload)
    def attempt(*args: Any, **kwargs: Any) -> Any:
        result = overload(*args, **kwargs)
        return pure_call(function, args, kwargs) if result is NotImplemented else result

    return by_cases(attempt)


def symbolic_numbers(*values: Any) -> bool:
    return all(map(is_number, values)) and any(type(value) is Symbol for value in values)


def python_numbers(*values: Any) -> bool:
    return symbolic_numbers(*values) and all(type_of(v) in (bool, int, float) for v in values)


def widened(value: Any) -> Any:
    """An int-or-float as a float, for a function that would convert it anyway."""
    return value.as_float if type(value) is Choice and value.as_float is not None else value
