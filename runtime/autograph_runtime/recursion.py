"""Room for compiling, which nests many frames for each level of the user's code."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_DEPTH = 20_000
_HEAD = ctypes.c_int * 24  # the start of a PyThreadState, which is longer in every version

_thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))


@contextmanager
def deep_recursion() -> Iterator[None]:
    """Let this thread nest `_DEPTH` more frames.

    `sys.setrecursionlimit` would do so for all threads. But each counts down the frames that it has
    left, in the state that `cpython/pystate.h` declares, and that count can be topped up.
    """
    state, at = _HEAD.from_address(_thread_state()), _countdown()
    extra = _DEPTH if state[at] <= state[at + 1] else 0  # above the limit, it has been already
    state[at] += extra
    try:
        yield
    finally:
        state[at] -= extra


@cache
def _countdown() -> int:
    """Its position in `_HEAD`: it falls by one with each frame, and the limit comes next."""
    state = _HEAD.from_address(_thread_state())
    outer, inner = state[:], (lambda: state[:])()
    return next(at for at in range(len(outer)) if outer[at] - inner[at] == 1)
