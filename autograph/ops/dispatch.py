"""The switch between an operator's plain meaning and its staged one."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

from autograph_runtime.trace.active import active

F = TypeVar("F", bound=Callable[..., Any])


def stageable(eager: F) -> F:
    """In a trace, call the function of the same name in `staged.flow` instead."""

    @functools.wraps(eager)
    def operator(*args: Any, **kwargs: Any) -> Any:
        if active.get() is None:
            return eager(*args, **kwargs)
        import autograph.staging.flow as flow

        return getattr(flow, eager.__name__)(*args, **kwargs)

    return cast(F, operator)
