"""The limit of a sequence, by Wynn's epsilon algorithm (1956) with QUADPACK's safeguards."""

import sys

from autograph.prelude.solvers.kronrod import EPSILON
from autograph.prelude.solvers.steps import give_up, ratio

UNKNOWN = sys.float_info.max  # an error that there is no estimate of
_MOST_TERMS = 48


class Limit:
    """It keeps the even columns of the table's last two diagonals, in turn, the deepest first."""

    def __init__(self, first: float, second: float) -> None:
        self.entries = [first, second]
        self.recent, self.count = (0.0, 0.0, 0.0), 0  # of the estimates that it has given

    def is_useless(self) -> bool:
        return len(self.entries) == 1

    def add(self, term: float) -> tuple[float, float]:
        """Take the next term, and estimate the limit and its error."""
        entries, size = self.entries, len(self.entries) + 1
        if size > _MOST_TERMS:
            give_up("quad extrapolates too many times")
        entries.append(UNKNOWN)
        best, least, kept = term, UNKNOWN, size
        place, south = size - 1, term
        # Wynn's cross rule gives the entry to the east of `centre` from its three other neighbours.
        while place >= 2 and kept == size:
            north, centre, west = entries[place - 2], entries[place - 1], entries[place]
            if _agree(south, centre) and _agree(centre, north):
                give_up("quad extrapolates a sequence that has converged")
            entries[place] = south
            total = ratio(1.0, centre - west) + ratio(1.0, south - centre)
            total -= ratio(1.0, centre - north)
            is_flat = _agree(centre, west) | _agree(south, centre) | _agree(centre, north)
            if is_flat or not abs(total * centre) > 1e-4:
                kept = size - place
            else:
                east = centre + ratio(1.0, total)
                if (error := abs(south - centre) + abs(east - south) + abs(centre - north)) <= least:
                    best, least = east, error
                place, south = place - 2, east
        entries[place] = south
        del entries[: size - kept]
        return best, self._error_of(best)

    def _error_of(self, limit: float) -> float:
        first, second, third = self.recent
        self.recent, self.count = (second, third, limit), self.count + 1
        if self.count < 4:
            return UNKNOWN
        moved = abs(limit - third) + abs(limit - second) + abs(limit - first)
        return max(moved, 5 * EPSILON * abs(limit))


def _agree(a: float, b: float) -> bool:
    return abs(a - b) <= max(abs(a), abs(b)) * EPSILON
