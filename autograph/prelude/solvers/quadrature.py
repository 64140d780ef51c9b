"""Adaptive integration: QUADPACK's QAGS and QAGI (Piessens and others, 1983).

Each gives the integral and an estimate of its error.
"""

import math
from typing import NamedTuple

from autograph.prelude.solvers.epsilon import UNKNOWN, Limit
from autograph.prelude.solvers.kronrod import (
    EPSILON,
    RULE_15,
    RULE_21,
    TINY,
    Estimate,
    Rule,
    estimate,
)
from autograph.prelude.solvers.steps import Function, give_up, is_zero, rarely, ratio


class Goal(NamedTuple):
    absolute: float
    relative: float
    most_pieces: int

    def allowance(self, area: float) -> float:
        return max(self.absolute, self.relative * abs(area))


class Piece(NamedTuple):
    start: float
    stop: float
    area: float
    error: float


def finite(f: Function, start: float, stop: float, goal: Goal) -> tuple[float, float]:
    return _integral(RULE_21, f, start, stop, goal)


def infinite(f: Function, bound: float, way: int, goal: Goal) -> tuple[float, float]:
    """From `bound` up if `way` is 1 and down if it is -1. If it is 2, over the whole line."""

    def mapped(t: float) -> float:
        x = bound + ratio(min(way, 1) * (1.0 - t), t)
        return ratio(ratio(f(x) + f(-x) if way == 2 else f(x), t), t)

    return _integral(RULE_15, mapped, 0.0, 1.0, goal)


def _integral(
    rule: Rule, f: Function, start: float, stop: float, goal: Goal
) -> tuple[float, float]:
    if goal.most_pieces < 2 or not (goal.absolute > 0 or goal.relative >= 50 * EPSILON):
        give_up("quad is given a tolerance or a limit that it cannot meet")
    whole = estimate(rule, f, start, stop)
    if not whole.mass + whole.error < math.inf:
        give_up("an integrand is not finite")
    is_close = whole.error <= goal.allowance(whole.area)
    if (is_close and not whole.is_rough) or is_zero(whole.error):
        return whole.area, whole.error
    if not is_close and whole.error <= 100 * EPSILON * whole.mass:
        give_up("rounding keeps quad from its tolerance")
    if rule is RULE_21:
        rarely("an integral needs its range divided")
    return _refined(Partition(rule, f, Piece(start, stop, whole.area, whole.error)), whole, goal)


class Partition:
    """The pieces of a range. `ranked` has their positions by falling error, and `rank` the next."""

    def __init__(self, rule: Rule, f: Function, whole: Piece) -> None:
        self.rule, self.f = rule, f
        self.pieces, self.ranked, self.rank = [whole], [0], 0
        self.area, self.error = whole.area, whole.error
        self.stalls = self.setbacks = 0  # halvings that did not lessen the error, or increased it

    def next(self) -> Piece:
        return self.pieces[self.ranked[self.rank]]

    def next_is_wider(self, width: float) -> bool:
        return (piece := self.next()).stop - piece.start > width

    def halve(self) -> tuple[Piece, float]:
        """Divide the next piece. Give it, and the error of its halves."""
        old = self.next()
        middle = 0.5 * (old.start + old.stop)
        if max(abs(old.start), abs(old.stop)) <= (1 + 100 * EPSILON) * (abs(middle) + 1000 * TINY):
            give_up("an integrand behaves badly at a point")
        left, right = self._piece(old.start, middle), self._piece(middle, old.stop)
        area, error = left.area + right.area, left.error + right.error
        if not abs(area) + error < math.inf:
            give_up("an integrand is not finite")
        self.area, self.error = self.area + area - old.area, self.error + error - old.error
        self.stalls += (abs(old.area - area) <= 1e-5 * abs(area)) & (error >= 0.99 * old.error)
        self.setbacks += (len(self.pieces) >= 10) & (error > old.error)
        if self.stalls >= 5 or self.setbacks >= 20:
            give_up("rounding keeps quad from its tolerance")
        worse, better = (right, left) if right.error > left.error else (left, right)
        self._replace(worse, better)
        return old, error

    def _piece(self, start: float, stop: float) -> Piece:
        found = estimate(self.rule, self.f, start, stop)
        return Piece(start, stop, found.area, found.error)

    def _replace(self, worse: Piece, better: Piece) -> None:
        pieces, ranked = self.pieces, self.ranked
        position = ranked.pop(self.rank)
        pieces[position] = worse
        pieces.append(better)
        while self.rank > 0 and worse.error > pieces[ranked[self.rank - 1]].error:
            self.rank -= 1
        self._insert(len(pieces) - 1, self._insert(position, self.rank) + 1)

    def _insert(self, position: int, rank: int) -> int:
        """Rank a piece at `rank` or after, ahead of its equals."""
        pieces, ranked = self.pieces, self.ranked
        while rank < len(ranked) and pieces[position].error < pieces[ranked[rank]].error:
            rank += 1
        ranked.insert(rank, position)
        return rank

    def total(self) -> float:
        area = 0.0
        for piece in self.pieces:
            area += piece.area
        return area


def _refined(partition: Partition, whole: Estimate, goal: Goal) -> tuple[float, float]:
    """Halve the worst piece. Where that is among the narrowest, the wider ones are first made
    good, and the areas at such times are extrapolated.
    """
    narrow = 0.375 * (partition.next().stop - partition.next().start)
    limit, is_tidying = Limit(whole.area, 0.0), False
    wide_error = target = 0.0
    least, fruitless = UNKNOWN, 0
    while True:
        old, error = partition.halve()
        count = len(partition.pieces)
        # Past this, QUADPACK no longer ranks all the pieces.
        if count > goal.most_pieces // 2 + 2 or count >= goal.most_pieces:
            give_up("quad needs too many subdivisions")
        if partition.error <= goal.allowance(partition.area):
            return partition.total(), partition.error
        if count == 2:
            wide_error, target = partition.error, goal.allowance(partition.area)
            limit.entries[1] = partition.area
            continue
        if limit.is_useless():
            continue
        wide_error -= old.error
        if 0.5 * (old.start + old.stop) - old.start > narrow:
            wide_error += error
        if not is_tidying:
            if partition.next_is_wider(narrow):
                continue
            is_tidying, partition.rank = True, 1
        if wide_error > target:
            while partition.rank < count and not partition.next_is_wider(narrow):
                partition.rank += 1
            if partition.rank < count:
                continue
        area, error = limit.add(partition.area)
        if (fruitless := fruitless + 1) > 5 and least < 1e-3 * partition.error:
            give_up("quad's extrapolation does not converge")
        if error < least:
            least, fruitless, target = error, 0, goal.allowance(area)
            if error <= target:
                return _plausible(area, partition, whole), error
        partition.rank, is_tidying, narrow, wide_error = 0, False, 0.5 * narrow, partition.error


def _plausible(limit: float, partition: Partition, whole: Estimate) -> float:
    changes_sign = abs(whole.area) < (1 - 50 * EPSILON) * whole.mass
    if not (changes_sign and max(abs(limit), abs(partition.area)) <= 0.01 * whole.mass):
        if not 0.01 <= ratio(limit, partition.area) <= 100 or partition.error > abs(partition.area):
            give_up("an integral may diverge")
    return limit
