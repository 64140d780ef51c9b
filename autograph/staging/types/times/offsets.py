"""A zone's offset in seconds, at a time in seconds that is an int, an array or a symbol."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace import logic, tables
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.values import Symbol

from autograph.prelude.dates import zones


def at_instant(zone: Any, utc: Any) -> Any:
    if (fixed := zones.fixed_offset(zone)) is not None:
        return fixed
    return _stepwise(zone, lambda changes: changes.at, partial(zones.offset_at, zone), utc)


def on_wall(zone: Any, wall: Any, fold: Any) -> Any:
    if (fixed := zones.fixed_offset(zone)) is not None:
        return fixed
    if type(fold) is Symbol:
        return cond(fold, partial(on_wall, zone, wall, True), partial(on_wall, zone, wall, False))
    if type(fold) is np.ndarray:
        offsets = on_wall(zone, wall, False)
        offsets[fold] = on_wall(zone, wall[fold], True)
        return offsets
    ask = partial(zones.offset_on_wall, zone, fold=fold)
    return _stepwise(zone, lambda changes: changes.on_wall(fold), ask, wall)


def is_unclear(zone: Any, wall: Any) -> Any:
    """Whether the clocks skip or repeat this time."""
    return on_wall(zone, wall, False) != on_wall(zone, wall, True)


def _stepwise(
    zone: Any, steps: Callable[[zones.Changes], np.ndarray], ask: Callable[[int], int], time: Any
) -> Any:
    if type(time) is int:
        return ask(time)
    changes = zones.changes(zone)
    if type(time) is np.ndarray:
        offsets = changes.offsets[steps(changes).searchsorted(time, "right")]
        outside = (time < zones.START) | (time >= zones.STOP)
        offsets[outside] = [*map(ask, time[outside].tolist())]
        return offsets

    def look_up() -> Any:
        if not len(changes.at):
            return changes.offsets.item()
        index = tables.search(steps(changes).tolist(), time, Kind.INT, "right")
        return tables.pick(changes.offsets.tolist(), index)

    def utcoffset(seconds: int) -> int:
        return ask(seconds)

    is_covered = logic.both(time >= zones.START, time < zones.STOP)
    return cond(is_covered, look_up, lambda: mapped(utcoffset, [time], example=0, total=True))
