"""Guided self-scheduling: threads claim the lanes of one tile without going back to Python.

Each claim is a part of what is left. The early ones are long, so that threads fault in pages of
their own, and the late ones short, so that all finish together.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident

import numpy as np

from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.native.state import WHOLE_GROUPS, Field, RunState

_NEXT, _PARTS, _LEAST = range(3)  # the words of a schedule
_RESERVE = 3  # shortest claims, which last about as long as a helper's way out through Python


class Schedule:
    """For one tile, with claims of more than `least` lanes.

    The thread that makes it must run too. The last lanes are left to it, so that it does not have
    to sleep until its helpers are out.
    """

    __slots__ = ("_words", "_owner", "_reserve")

    def __init__(self, threads: int, least: int) -> None:
        self._words = np.array([0, 2 * threads, least], np.int64)
        self._owner, self._reserve = get_ident(), _RESERVE * least

    def join(self, state: np.ndarray) -> np.ndarray:
        """Prepare this thread's state. Return the words that all threads share."""
        state[Field.RESERVE] = 0 if get_ident() == self._owner else self._reserve
        return self._words

    def cancel(self) -> None:
        self._words[_NEXT] = 1 << 62


@contextmanager
def each_claim(f: Function, lanes: Ref, end: str) -> Iterator[tuple[Ref, Ref]]:
    """A loop over the starts and stops of this thread's claims. Without a schedule, it has all."""
    state, first, following = RunState(f), f.local(word(0)), f.local(lanes)
    schedule = state.get(Field.SCHEDULE, "ptr")
    is_shared = f.emit("i1", f"icmp ne {schedule}, null")
    state.set(Field.CLAIMED, word(0))
    f.enter(top := f.label())
    with f.when(is_shared):
        cursor = f.offset(schedule, _NEXT)
        taken = f.emit("i64", f"load atomic i64, {cursor} monotonic, align 8")
        left = f.binary("sub", f.binary("sub", lanes, state.get(Field.RESERVE)), taken)
        f.branch(f.binary("icmp sle", left, 0), end)
        size = _claim_size(f, schedule, left)
        start = f.emit("i64", f"atomicrmw add {cursor}, {size} monotonic")
        f.branch(f.binary("icmp sge", start, lanes), end)  # another thread got in between
        stop = f.intrinsic("i64", "smin.i64", f.binary("add", start, size), lanes)
        f.store(start, first)
        f.store(stop, following)
        claimed = f.binary("add", state.get(Field.CLAIMED), f.binary("sub", stop, start))
        state.set(Field.CLAIMED, claimed)
    yield f.load("i64", first), f.load("i64", following)
    f.branch(is_shared, top)
    f.enter(end)


def _claim_size(f: Function, schedule: Ref, left: Ref) -> Ref:
    parts, least = (f.load("i64", f.offset(schedule, at)) for at in (_PARTS, _LEAST))
    size = f.intrinsic("i64", "smax.i64", f.binary("udiv", left, parts), least)
    return f.binary("mul", f.binary("add", f.binary("udiv", size, WHOLE_GROUPS), 1), WHOLE_GROUPS)
