"""Roots of a function that changes sign between two points.

Each method gives the root, the number of calls and the number of iterations, or None if the signs
at the ends agree.
"""

import math
from collections.abc import Callable

from autograph.prelude.solvers.steps import Function, give_up, is_zero, ratio

Found = tuple[float, int, int]
Point = tuple[float, float]  # an argument and the function's value there
Method = Callable[[Function, Point, Point, float, float, int], Found]


def bracketed(
    method: Method, f: Function, a: float, b: float, xtol: float, rtol: float, most: int
) -> Found | None:
    if not abs(b - a) < math.inf:
        give_up("a root is sought in an infinite bracket")
    at_a, at_b = _point(f, a), _point(f, b)
    if is_zero(at_a[1]) or is_zero(at_b[1]):
        return a if is_zero(at_a[1]) else b, 2, 0
    if (at_a[1] < 0) == (at_b[1] < 0):
        return None
    return method(f, at_a, at_b, xtol, rtol, most)


def _point(f: Function, x: float) -> Point:
    if (y := f(x)) != y:
        give_up("a function whose root is sought gives NaN")
    return x, y


def bisection(f: Function, start: Point, stop: Point, xtol: float, rtol: float, most: int) -> Found:
    x, is_negative, width, turns = start[0], start[1] < 0, stop[0] - start[0], 0
    while True:
        if (turns := turns + 1) > most:
            give_up("bisect does not converge")
        width *= 0.5
        middle, y = _point(f, x + width)
        if is_zero(y) or abs(width) < xtol + rtol * abs(middle):
            return middle, turns + 2, turns
        x = middle if (y < 0) == is_negative else x


def brent(f: Function, last: Point, best: Point, xtol: float, rtol: float, most: int) -> Found:
    """Brent's method (1973). The root stays between `best` and `far`."""
    far, turns = last, 0
    step = step_before = 0.0
    while True:
        if (turns := turns + 1) > most:
            give_up("brentq does not converge")
        has_two_points = (last[1] < 0) != (best[1] < 0)
        if has_two_points:
            far = last
            step = step_before = best[0] - last[0]
        if abs(far[1]) < abs(best[1]):
            last, best, far, has_two_points = best, far, best, True
        x, y = best
        least, half = (xtol + rtol * abs(x)) * 0.5, (far[0] - x) * 0.5
        if is_zero(y) or abs(half) < least:
            return x, turns + 1, turns
        guess = _secant(last, best) if has_two_points else _inverse_quadratic(last, best, far)
        is_improving = (abs(step_before) > least) & (abs(y) < abs(last[1]))
        is_short = (2 * abs(guess) < abs(step_before)) & (2 * abs(guess) < 3 * abs(half) - least)
        step_before, step = (step, guess) if is_improving & is_short else (half, half)
        moved = step if abs(step) > least else least if half > 0 else -least
        last, best = best, _point(f, x + moved)


def _secant(last: Point, best: Point) -> float:
    """The step from `best` to where the line through both points is zero."""
    return ratio(-best[1] * (best[0] - last[0]), best[1] - last[1])


def _inverse_quadratic(last: Point, best: Point, far: Point) -> float:
    to_last, to_far = _slope(best, last), _slope(best, far)
    rise = -best[1] * (far[1] * to_far - last[1] * to_last)
    return ratio(rise, to_far * to_last * (far[1] - last[1]))


def _slope(start: Point, stop: Point) -> float:
    return ratio(stop[1] - start[1], stop[0] - start[0])
