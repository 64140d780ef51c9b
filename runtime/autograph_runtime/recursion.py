"""Room for compiling, which nests many frames for each level of the user's code."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_DEPTH = 20_000

_lock = threading.Lock()
_saved: list[tuple[int, bool]] = []


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Raise the recursion limit until the last thread that asked for it is done.

    The cycle collector rests meanwhile: it would walk the growing graph again and again.
    """
    with _lock:
        _saved.append((sys.getrecursionlimit(), gc.isenabled()))
        sys.setrecursionlimit(max(_DEPTH, _saved[0][0]))
        gc.disable()
    try:
        yield
    finally:
        with _lock:
            limit, collecting = _saved.pop()
            sys.setrecursionlimit(limit)
            if collecting:
                gc.enable()
