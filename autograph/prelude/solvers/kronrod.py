"""Gauss-Kronrod rules, with the error estimate of QUADPACK (Piessens and others, 1983)."""

import sys
from typing import NamedTuple

from autograph.prelude.solvers.steps import Function, ratio

EPSILON, TINY = sys.float_info.epsilon, sys.float_info.min

Floats = tuple[float, ...]


class Rule(NamedTuple):
    """The nodes on [0, 1], from the outside in and then the centre, and their weights."""

    nodes: Floats
    kronrod: Floats
    gauss: Floats  # of every other node, from the second
    order: tuple[int, ...]  # in which the pairs of nodes are taken, after the centre

    @property
    def offsets(self) -> Floats:
        return 0.0, *(side * self.nodes[node] for node in self.order for side in (-1, 1))


# fmt: off
RULE_21 = Rule(
    (0.995657163025808080736, 0.973906528517171720078, 0.930157491355708226001,
     0.865063366688984510732, 0.780817726586416897064, 0.679409568299024406234,
     0.562757134668604683339, 0.433395394129247190799, 0.294392862701460198131,
     0.148874338981631210885, 0.0),
    (0.011694638867371874278, 0.032558162307964727479, 0.054755896574351996031,
     0.075039674810919952767, 0.093125454583697605535, 0.109387158802297641899,
     0.123491976262065851078, 0.134709217311473325928, 0.142775938577060080797,
     0.147739104901338491375, 0.149445554002916905665),
    (0.066671344308688137594, 0.149451349150580593146, 0.219086362515982043996,
     0.269266719309996355091, 0.295524224714752870174),
    (1, 3, 5, 7, 9, 0, 2, 4, 6, 8),
)
RULE_15 = Rule(
    (0.991455371120812639207, 0.949107912342758524526, 0.864864423359769072790,
     0.741531185599394439864, 0.586087235467691130294, 0.405845151377397166907,
     0.207784955007898467601, 0.0),
    (0.022935322010529224964, 0.063092092629978553291, 0.104790010322250183840,
     0.140653259715525918745, 0.169004726639267902827, 0.190350578064785409913,
     0.204432940075298892414, 0.209482141084727828013),
    (0.129484966168869693271, 0.279705391489276667901, 0.381830050505118944950,
     0.417959183673469387755),
    (0, 1, 2, 3, 4, 5, 6),
)
# fmt: on


class Estimate(NamedTuple):
    area: float
    error: float
    mass: float  # the integral of the function's absolute value
    is_rough: bool  # whether the error is only bounded by how much the function varies


def estimate(rule: Rule, f: Function, start: float, stop: float) -> Estimate:
    """The integral from `start` up to `stop`."""
    centre, half = 0.5 * (start + stop), 0.5 * (stop - start)
    return _weighed(rule, sampled(f, centre, half, rule), half)


def _weighed(rule: Rule, values: Floats, half: float) -> Estimate:
    fine, coarse, mass, spread = _sums(rule, values)
    mass, spread, error = mass * half, spread * half, abs((fine - coarse) * half)
    if (spread > 0) & (error > 0):
        error = spread * min(1.0, ratio(200.0 * error, spread)) ** 1.5
    if mass > TINY / (50 * EPSILON):
        error = max(50 * EPSILON * mass, error)
    return Estimate(fine * half, error, mass, (error <= spread) & (error >= spread))


def sampled(f: Function, centre: float, half: float, rule: Rule) -> Floats:
    """Its staged form is a loop unless `f` is small, and gives numbers that need no memory."""
    return tuple(f(centre + half * offset) for offset in rule.offsets)


def _sums(rule: Rule, values: Floats) -> Floats:
    """Kronrod's and Gauss's sums, and Kronrod's of the values' size and distance from the mean."""
    fine = rule.kronrod[-1] * values[0]
    coarse, mass = rule.gauss[-1] * values[0] if len(rule.order) % 2 else 0.0, abs(fine)
    for at, node in enumerate(rule.order):
        left, right = values[2 * at + 1], values[2 * at + 2]
        fine += rule.kronrod[node] * (left + right)
        mass += rule.kronrod[node] * (abs(left) + abs(right))
        if node % 2:
            coarse += rule.gauss[node // 2] * (left + right)
    mean = 0.5 * fine
    spread = rule.kronrod[-1] * abs(values[0] - mean)
    for node in range(len(rule.order)):
        at = rule.order.index(node)
        left, right = values[2 * at + 1], values[2 * at + 2]
        spread += rule.kronrod[node] * (abs(left - mean) + abs(right - mean))
    return fine, coarse, mass, spread
