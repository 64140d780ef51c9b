"""A time zone's offsets from UTC, in seconds, and a table of them that is built by asking it."""

import functools
from datetime import datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from autograph.prelude.dates.civil import DAY, FIRST_DAY, LAST_DAY, days_of

EPOCH, SECOND = datetime(1970, 1, 1), timedelta(seconds=1)

# What a table covers. The zone itself is asked about other times.
START, STOP = days_of(1900, 1, 1) * DAY, days_of(2100, 1, 1) * DAY
_STEP = 2 * DAY  # shorter than any offset in the time zone database has lasted


def is_known(zone: tzinfo | None) -> bool:
    """Whether the zone is one whose rules are certain, and whose offsets are whole seconds."""
    if type(zone) is timezone:
        return not zone.utcoffset(None).microseconds
    return zone is None or type(zone) is ZoneInfo


def fixed_offset(zone: tzinfo | None) -> int | None:
    """The zone's offset if it has only one. A naive time counts as UTC."""
    offset = timedelta() if zone is None else zone.utcoffset(None)
    return None if offset is None else offset // SECOND


def _moment(seconds: int) -> datetime:
    """No clock changes in the first or last days, where converting could leave the range."""
    return EPOCH + min(max(seconds, (FIRST_DAY + 2) * DAY), (LAST_DAY - 1) * DAY) * SECOND


def offset_at(zone: ZoneInfo, utc: int) -> int:
    moment = _moment(utc)
    return (zone.fromutc(moment.replace(tzinfo=zone)).replace(tzinfo=None) - moment) // SECOND


def offset_on_wall(zone: ZoneInfo, wall: int, fold: bool) -> int:
    return (zone.utcoffset(_moment(wall).replace(fold=fold)) or timedelta()) // SECOND


class Changes(NamedTuple):
    """`offsets[i]` holds before change `i`, and the last after all of them."""

    offsets: np.ndarray
    at: np.ndarray  # in UTC

    def on_wall(self, fold: bool) -> np.ndarray:
        """The changes by the wall clock. A skipped or repeated time is before, unless `fold`."""
        return self.at + (np.minimum if fold else np.maximum)(self.offsets[:-1], self.offsets[1:])


@functools.lru_cache(128)
def changes(zone: ZoneInfo) -> Changes:
    walls = np.arange(START - _STEP, STOP + 2 * _STEP, _STEP)
    seen = np.fromiter(map(zone.utcoffset, walls.astype("M8[s]").tolist()), object, len(walls))
    offsets, times = [seen[0] // SECOND], []
    for step in (seen[1:] != seen[:-1]).nonzero()[0].tolist():
        low, end = walls[step : step + 2].tolist()
        while offsets[-1] != seen[step + 1] // SECOND:
            high, before = end, offsets[-1] * SECOND
            while high - low > 1:
                middle = (low + high) // 2
                is_before = zone.utcoffset(EPOCH + middle * SECOND) == before
                low, high = (middle, high) if is_before else (low, middle)
            offsets.append(offset_on_wall(zone, low := high, False))
            times.append(high - max(offsets[-2:]))
    return Changes(np.array(offsets, np.int64), np.array(times, np.int64))
