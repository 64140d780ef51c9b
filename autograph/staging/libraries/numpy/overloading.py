"""What the overloads of NumPy's functions share."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Mutable

from autograph.staging.arrays import is_strided
from autograph.staging.protocol import Overload, Overloads, accepts, by_cases


def pure(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """`pure_call`, whose copies of local arrays would not round as strided ones do."""
    if any(type(arg) is Mutable and is_strided(arg) for arg in args):
        raise Unstageable(f"{function.__name__} is given an array that is not in C order")
    return pure_call(function, args, kwargs)


def overloads(table: Overloads) -> Overloads:
    """The table, and the methods of the same names. A case that they decline goes to `pure`."""

    def overload(function: Any, form: Overload) -> Overload:
        signature = inspect.signature(form)

        def attempt(*args: Any, **kwargs: Any) -> Any:
            result = NotImplemented
            if accepts(signature, args, kwargs):
                result = form(*args, **kwargs)
            return pure(function, *args, **kwargs) if result is NotImplemented else result

        return by_cases(attempt)

    twins = {f: form for f, form in table.items() if f is not np.sort}  # whose method is in place
    methods = {vars(np.ndarray).get(f.__name__): form for f, form in twins.items()}
    return {f: overload(f, form) for f, form in (methods | table).items() if callable(f)}
