"""Finds out beforehand that some replays cannot outdate a trace, which saves checking its guards.

Checking once after many replays would not do: by then, effects may have happened out of order.
"""

from collections.abc import Callable

import numpy as np
from autograph_runtime.execute.small import all_finish

from autograph.calls.arguments import Arguments
from autograph.calls.traced import Traced

_WORTH_IT = 1 << 18  # items that guards compare in about the time of a short trace


def are_harmless(
    positions: np.ndarray, arguments: Arguments, traced: Traced, past_effects: Callable[[], Traced]
) -> bool:
    """Whether the replays of these elements are sure to leave the guards of `traced` alone.

    They are if they get to the end of a trace that goes `past_effects`, and those effects write
    to nothing that either trace reads.
    """
    if traced.rehearsal is None:
        if not traced.guards.meets_known_effects or traced.guards.size * len(positions) < _WORTH_IT:
            return False
        traced.rehearsal = past_effects()
        traced.rehearsal.guards.leave_to(traced.guards)
    executable, guards = traced.rehearsal.executable, traced.rehearsal.guards
    if executable.layout is None or guards.reads_elements or not guards.hold():
        return False
    if guards.read_any(guards.written) or traced.guards.read_any(guards.written):
        return False
    if guards.written and len(guards.inputs()) > len(traced.guards.inputs()):
        return False  # one of those may be a part of what is written
    return all_finish(executable, arguments, positions, guards.inputs())
