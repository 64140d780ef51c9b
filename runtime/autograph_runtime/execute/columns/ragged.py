"""Runs of differing length in one flat array, as text and lists are stored."""

import numpy as np

from autograph_runtime.execute.columns.base import Unfit
from autograph_runtime.execute.elements import Where
from autograph_runtime.ir import Cause
from autograph_runtime.ir.memory import LANE_WORDS

_TOO_LONG = Cause(f"an argument has more than {LANE_WORDS:,} items")


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each run starts if they follow one another, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def runs_at(offsets: np.ndarray, where: Where) -> tuple[np.ndarray, np.ndarray]:
    """The starts and lengths of these runs."""
    starts = offsets[:-1][where].astype(np.int64, copy=False)
    return starts, offsets[1:][where] - starts


def joined(starts: np.ndarray, lengths: np.ndarray) -> tuple[Where, np.ndarray]:
    """Where the items of these runs are, and the runs' offsets among just those.

    >>> joined(np.array([7, 2]), np.array([2, 3]))
    (array([7, 8, 2, 3, 4]), array([0, 2, 5]))
    """
    offsets = offsets_of(lengths)
    shifts = starts - offsets[:-1]
    moved = shifts[lengths > 0] if len(shifts) and shifts.min() != shifts.max() else shifts[:1]
    if not len(moved) or moved.min() == moved.max():
        first = int(moved[0]) if len(moved) else 0
        return slice(first, first + int(offsets[-1])), offsets
    return np.arange(offsets[-1]) + shifts.repeat(lengths), offsets


def require_room(words: np.ndarray) -> None:
    """Refuse the elements that would bring more words than a lane may have."""
    if words.max(initial=0) > LANE_WORDS:
        raise Unfit(words > LANE_WORDS, _TOO_LONG)
