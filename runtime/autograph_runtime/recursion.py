"""Room on the stack for work that nests many frames for each level of the user's code."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_DEPTH = 20_000

_lock = threading.Lock()
_saved_limits: list[int] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the recursion limit until the last thread that asked for it is done."""
    with _lock:
        _saved_limits.append(sys.getrecursionlimit())
        sys.setrecursionlimit(max(_DEPTH, _saved_limits[0]))
    try:
        yield
    finally:
        with _lock:
            sys.setrecursionlimit(_saved_limits.pop())
