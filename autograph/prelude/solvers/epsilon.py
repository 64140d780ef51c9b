"""The limit of a sequence, by Wynn's epsilon algorithm (1956) with QUADPACK's safeguards."""

import sys

from autograph.prelude.memory import Buffer, reserve
from autograph.prelude.solvers.kronrod import EPSILON
from autograph.prelude.solvers.steps import give_up, load, ratio, store

UNKNOWN = sys.float_info.max  # an error that there is no estimate of
_MOST_TERMS = 46


class Limit:
    """It keeps the even columns of the table's last two diagonals, in turn, the deepest first."""

    def __init__(self) -> None:
        self.entries, self.size = reserve(_MOST_TERMS + 2), 0
        self.recent, self.count = (0.0, 0.0, 0.0), 0  # of the estimates that it has given

    def begin(self, first: float, second: float) -> None:
        store(self.entries, 0, first)
        store(self.entries, 1, second)
        self.size = 2

    def is_useless(self) -> bool:
        return self.size == 1

    def add(self, term: float) -> tuple[float, float]:
        """Take the next term, and estimate the limit and its error."""
        if self.count >= _MOST_TERMS:
            give_up("quad extrapolates too many times")
        limit, error, self.size = _extended(self.entries, self.size + 1, term)
        if self.size == 0:
            self.count = _MOST_TERMS
        else:
            error = self._error_of(limit)
        return limit, max(error, 5 * EPSILON * abs(limit))

    def _error_of(self, limit: float) -> float:
        first, second, third = self.recent
        self.recent, self.count = (second, third, limit), self.count + 1
        moved = abs(limit - third) + abs(limit - second) + abs(limit - first)
        return UNKNOWN if self.count < 4 else moved


def _extended(entries: Buffer, size: int, term: float) -> tuple[float, float, int]:
    """Add a diagonal. Give its best entry, how far that moved, and the size that is still sound.

    That is 0 if the table has converged, and is left unfinished.
    """
    store(entries, size - 1, UNKNOWN)
    best, least, kept = term, UNKNOWN, size
    place, south = size - 1, term
    # Wynn's cross rule gives the entry to the east of `centre` from its three other neighbours.
    while (place >= 2) & (kept == size):
        north, centre = load(entries, place - 2), load(entries, place - 1)
        west = load(entries, place)
        if _agree(south, centre) & _agree(centre, north):
            return south, abs(south - centre) + abs(centre - north), 0
        store(entries, place, south)
        total = ratio(1.0, centre - west) + ratio(1.0, south - centre) - ratio(1.0, centre - north)
        is_flat = _agree(centre, west) | _agree(south, centre) | _agree(centre, north)
        if is_flat or not abs(total * centre) > 1e-4:
            kept = size - place
        else:
            east = centre + ratio(1.0, total)
            if (moved := abs(south - centre) + abs(east - south) + abs(centre - north)) <= least:
                best, least = east, moved
            place, south = place - 2, east
    store(entries, place, south)
    for index in range(kept):
        store(entries, index, load(entries, index + size - kept))
    return best, least, kept


def _agree(a: float, b: float) -> bool:
    return abs(a - b) <= max(abs(a), abs(b)) * EPSILON
