"""The switch between an operator's plain meaning and its staged one."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from autograph_runtime.trace.active import active

F = TypeVar("F", bound=Callable[..., Any])


def stageable(eager: F) -> F:
    """In a trace, call the function of the same name in the tracer's language instead."""

    @functools.wraps(eager)
    def operator(*args: Any, **kwargs: Any) -> Any:
        if (tracer := active.get()) is None:
            return eager(*args, **kwargs)
        return getattr(tracer.language, eager.__name__)(*args, **kwargs)

    return cast(F, operator)
