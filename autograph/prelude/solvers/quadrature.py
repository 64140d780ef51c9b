"""Adaptive integration: QUADPACK's QAGS and QAGI (Piessens and others, 1983).

Each gives the integral and an estimate of its error.
"""

import math
from typing import NamedTuple

from autograph.prelude.solvers import pieces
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
from autograph.prelude.solvers.pieces import Subinterval
from autograph.prelude.solvers.steps import Function, give_up, is_zero, rarely, ratio

_MOST_PIECES = 128


class Goal(NamedTuple):
    absolute: float
    relative: float
    most_pieces: int

    def allowance(self, area: float) -> float:
        return max(self.absolute, self.relative * abs(area))


def finite(f: Function, start: float, stop: float, goal: Goal) -> tuple[float, float]:
    return _integral(RULE_21, f, start, stop, goal)


def infinite(f: Function, bound: float, way: int, goal: Goal) -> tuple[float, float]:
    """From `bound` up if `way` is 1 and down if it is -1. If it is 2, over the whole line."""
    return _integral(RULE_15, Folded(f, bound, way), 0.0, 1.0, goal)


class Folded:
    """An integrand on an infinite range, as one from 0 to 1."""

    def __init__(self, f: Function, bound: float, way: int) -> None:
        self.f, self.bound, self.way = f, bound, way

    def __call__(self, t: float) -> float:
        x = self.bound + ratio((1.0 - t) * min(self.way, 1), t)
        return ratio(ratio(self.f(x) + self.f(-x) if self.way == 2 else self.f(x), t), t)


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
    # Past half of the limit, QUADPACK no longer ranks all the pieces.
    room = min(goal.most_pieces // 2 + 2, goal.most_pieces - 1, _MOST_PIECES)
    partition = Partition(rule, f, Subinterval(start, stop, whole.area, whole.error), room)
    return _refined(partition, whole, goal)


class Partition:
    """A range that is being divided. The piece at `rank` is the next to be."""

    def __init__(self, rule: Rule, f: Function, whole: Subinterval, room: int) -> None:
        self.rule, self.f, self.width = rule, f, whole.stop - whole.start
        self.pieces, self.room = pieces.undivided(whole, room), room
        self.count, self.rank, self.area, self.error = 1, 0, whole.area, whole.error
        self.stalls = self.setbacks = 0  # halvings that did not lessen the error, or increased it

    def halve(self) -> tuple[Subinterval, float]:
        """Divide the next piece. Give it, and the error of its halves."""
        if self.count >= self.room:
            give_up("quad needs too many subdivisions")
        old = pieces.at_rank(self.pieces, self.rank)
        middle = 0.5 * (old.start + old.stop)
        if max(abs(old.start), abs(old.stop)) <= (1 + 100 * EPSILON) * (abs(middle) + 1000 * TINY):
            give_up("an integrand behaves badly at a point")
        left, right = self._piece(old.start, middle), self._piece(middle, old.stop)
        area, error = left.area + right.area, left.error + right.error
        if not abs(area) + error < math.inf:
            give_up("an integrand is not finite")
        self.area, self.error = self.area + area - old.area, self.error + error - old.error
        self.stalls += (abs(old.area - area) <= 1e-5 * abs(area)) & (error >= 0.99 * old.error)
        self.setbacks += (self.count >= 10) & (error > old.error)
        if (self.stalls >= 5) | (self.setbacks >= 20):
            give_up("rounding keeps quad from its tolerance")
        worse, better = (right, left) if right.error > left.error else (left, right)
        self.rank = pieces.replace(self.pieces, self.count, self.rank, worse, better)
        self.count += 1
        return old, error

    def _piece(self, start: float, stop: float) -> Subinterval:
        found = estimate(self.rule, self.f, start, stop)
        return Subinterval(start, stop, found.area, found.error)

    def skip_to_wider(self, width: float) -> None:
        self.rank = pieces.first_wider(self.pieces, width, self.rank, self.count)


def _refined(partition: Partition, whole: Estimate, goal: Goal) -> tuple[float, float]:
    """Halve the worst piece. Once that is among the narrowest, the wider ones are made good, and
    the areas at those times are extrapolated.
    """
    limit, narrow, is_tidying = Limit(), 0.375 * partition.width, False
    wide_error = target = 0.0
    least, fruitless = UNKNOWN, 0
    while True:
        old, error = partition.halve()
        if partition.error <= (allowance := goal.allowance(partition.area)):
            return pieces.total_area(partition.pieces, partition.count), partition.error
        if partition.count == 2:
            wide_error, target = partition.error, allowance
            limit.begin(whole.area, partition.area)
            continue
        if limit.is_useless():
            continue
        wide_error -= old.error
        if 0.5 * (old.start + old.stop) - old.start > narrow:
            wide_error += error
        if not is_tidying:
            if (worst := pieces.at_rank(partition.pieces, 0)).stop - worst.start > narrow:
                continue
            is_tidying, partition.rank = True, 1
        if wide_error > target:
            partition.skip_to_wider(narrow)
            if partition.rank < partition.count:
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
