"""Runs of differing length in one flat array, as text and lists are stored."""

import numpy as np

from autograph_runtime.execute.columns.base import Unfit
from autograph_runtime.execute.elements import Where
from autograph_runtime.ir import Cause
from autograph_runtime.ir.memory import LANE_WORDS

_TOO_LONG = Cause(f"an argument has more than {LANE_WORDS:,} items")
_MOST_PADDING = 4  # times the items themselves, in rows of one width
_WIDEST_ROW = 256
_RUNS_IN_A_SLICE = 64  # on average, for slices to be quicker than rows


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


def gathered(
    items: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The items of these runs in one array, which may be a view, and the runs' offsets in it.

    >>> gathered(np.arange(10), np.array([7, 2]), np.array([2, 3]))
    (array([7, 8, 2, 3, 4]), array([0, 2, 5]))
    """
    offsets = offsets_of(lengths)
    if not offsets[-1]:
        return items[:0], offsets
    shifts = starts - offsets[:-1]
    breaks = (shifts[1:] != shifts[:-1]).nonzero()[0] + 1
    if len(breaks) <= len(starts) // _RUNS_IN_A_SLICE:
        firsts = [0, *breaks.tolist()]
        sizes = np.diff(offsets[[*firsts, -1]]).tolist()
        slices = [items[at : at + n] for at, n in zip(starts[firsts].tolist(), sizes, strict=True)]
        return np.concatenate(slices) if len(breaks) else slices[0], offsets
    if items.itemsize < 8 and pads_well(lengths):
        rows, is_used = in_rows(items, starts, lengths)
        return rows[is_used], offsets
    return items[np.arange(offsets[-1]) + shifts.repeat(lengths)], offsets


def pads_well(lengths: np.ndarray) -> bool:
    """Whether rows as wide as the longest run would waste little."""
    width, count = int(lengths.max(initial=0)), len(lengths)
    return width <= _WIDEST_ROW and width * count <= _MOST_PADDING * (int(lengths.sum()) + count)


def in_rows(
    items: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A row for each run, filled up with whatever follows it, and which places the runs take."""
    width = int(lengths.max(initial=1))
    starts = starts * (lengths > 0)  # an empty run may be anywhere
    if (missing := int(starts.max(initial=0)) + width - len(items)) > 0:
        items = np.concatenate([items, np.zeros(missing, items.dtype)])
    # As one opaque item, a row is moved by one copy.
    size, items = items.itemsize, np.ascontiguousarray(items)
    windows = np.ndarray(len(items) - width + 1, f"V{width * size}", items, strides=(size,))
    return windows[starts].view(items.dtype).reshape(-1, width), used_places(lengths, width)


def used_places(lengths: np.ndarray, width: int) -> np.ndarray:
    return np.tri(width + 1, width, -1, bool).take(lengths, axis=0)


def require_room(words: np.ndarray) -> None:
    """Refuse the elements that would bring more words than a lane may have."""
    if words.max(initial=0) > LANE_WORDS:
        raise Unfit(words > LANE_WORDS, _TOO_LONG)
