"""The threads that help a call, and the caller's settings that they take on."""

import contextvars
import os
import sys
from collections.abc import Callable


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def with_callers_settings(work: Callable[[], None]) -> Callable[[], None]:
    """`work`, for another thread to run under this one's context variables and error states."""
    variables = contextvars.copy_context()  # NumPy's error state and decimal's context
    special = sys.modules.get("scipy.special")  # which keeps its own in C, for each thread
    if special is None or not hasattr(special, "errstate"):  # or is being imported
        return lambda: variables.run(work)
    state = special.geterr()

    def run() -> None:
        with special.errstate(**state):
            variables.run(work)

    return run
