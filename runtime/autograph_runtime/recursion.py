"""Room for compiling, which nests many frames for each level of the user's code."""

import ctypes
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_DEPTH = 20_000
_HEAD = ctypes.c_int * 24  # the start of a PyThreadState, which is longer in every version

_thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))


def deep_recursion(function: Callable[P, T]) -> Callable[P, T]:
    """Let `function` nest `_DEPTH` more frames.

    `sys.setrecursionlimit` would do so for all threads. But each counts down the frames that it has
    left, in the state that `cpython/pystate.h` declares, and that count can be topped up.
    """

    @wraps(function)
    def with_room(*args: P.args, **kwargs: P.kwargs) -> T:
        state, at = _HEAD.from_address(_thread_state()), _countdown()
        if state[at] > state[at + 1]:  # above the limit, it has been topped up already
            return function(*args, **kwargs)
        state[at] += _DEPTH
        try:
            return _in_large_chunk(partial(function, *args, **kwargs))
        finally:
            state[at] -= _DEPTH

    return with_room


@cache
def _countdown() -> int:
    """Its position in `_HEAD`: it falls by one with each frame, and the limit comes next."""
    state = _HEAD.from_address(_thread_state())
    outer, inner = state[:], (lambda: state[:])()
    return next(at for at in range(len(outer)) if outer[at] - inner[at] == 1)


def _in_large_chunk(work: Callable[[], T]) -> T:
    """Avoid hot splits: CPython maps and unmaps 16 KiB whenever a call crosses the end of a chunk.

    A larger frame gets a chunk of the next power of two, and the frames below it use the rest.
    """
    return work()


_in_large_chunk.__code__ = _in_large_chunk.__code__.replace(co_stacksize=1 << 16)
