"""`datetime`: the ticks on its wall clock, and its fold. Its zone is static.

Python adds to the wall clock, and within one zone compares and subtracts by it too. pandas does all
three in UTC, which `follows_wall` tells apart.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import repeat
from operator import attrgetter
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, COMPARISONS
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound, Memory, Packed
from autograph_runtime.trace.values import type_of

from autograph.prelude.dates import civil, zones
from autograph.prelude.dates.civil import DAY, FIRST_DAY, LAST_DAY
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types.times import dates, durations, forms, offsets
from autograph.staging.types.times.durations import MICROSECOND, MICROSECONDS, SECONDS, ticks_in
from autograph.staging.types.times.forms import (
    Clock,
    Form,
    TimeType,
    is_a,
    rescaled,
    shaped,
    staged,
)


def follows_wall(*values: Compound) -> bool:
    return all(value.type is datetime for value in values)


def bounds(clock: Clock) -> tuple[int, int]:
    """The first and last ticks of the years 1 to 9999, as far as they fit."""
    per_day = DAY * clock.per_second
    return max(FIRST_DAY * per_day, -INT_MAX), min((LAST_DAY + 1) * per_day - 1, INT_MAX)


def _is_outside(clock: Clock, ticks: Any) -> Any:
    first, last = bounds(clock)
    return logic.either(ticks < first, ticks > last)


def on_wall(like: Compound, wall: Any, fold: Any = False) -> Compound:
    bail_where(_is_outside(like.label, wall), "a time is out of range")
    result = shaped(like, wall, fold)
    if like.label.zone is not None and not follows_wall(like):
        bail_where(_is_outside(like.label, instant(result)), "a time is out of range")
    return result


def offset(value: Compound) -> Any:
    """Seconds ahead of UTC."""
    wall, fold = value.parts
    return offsets.on_wall(value.label.zone, rescaled(wall, value.label, SECONDS), fold)


def instant(value: Compound) -> Any:
    """The ticks in UTC."""
    clock = value.label
    return value.parts[0] - offset(value) * clock.per_second if clock.zone else value.parts[0]


def is_unclear(value: Compound) -> Any:
    return offsets.is_unclear(value.label.zone, rescaled(value.parts[0], value.label, SECONDS))


def wall_and_fold(clock: Clock, utc: Any) -> tuple[Any, Any]:
    if (fixed := zones.fixed_offset(clock.zone)) is not None:
        return utc + fixed * clock.per_second if fixed else utc, False
    ahead = offsets.at_instant(clock.zone, seconds := rescaled(utc, clock, SECONDS))
    fold = offsets.on_wall(clock.zone, seconds + ahead, False) != ahead
    return utc + ahead * clock.per_second, fold


def at_instant(like: Compound, utc: Any) -> Compound:
    if like.label.zone is not None:
        bail_where(_is_outside(like.label, utc), "a time is out of range")
    wall, fold = wall_and_fold(like.label, utc)
    bail_where(_is_outside(like.label, wall), "a time is out of range")
    return shaped(like, wall, fold)


def as_shown(value: Compound) -> Compound:
    """pandas' methods start from the instant, so a skipped time moves to what the clocks showed."""
    if follows_wall(value) or zones.fixed_offset(value.label.zone) is not None:
        return value
    return shaped(value, wall_and_fold(value.label, instant(value))[0], value.parts[1])


def from_fields(
    like: Any,
    year: Any,
    month: Any,
    day: Any,
    hour: Any = 0,
    minute: Any = 0,
    second: Any = 0,
    microsecond: Any = 0,
    tzinfo: Any = None,
    *,
    fold: Any = 0,
) -> Any:
    clock = hour, minute, second, microsecond
    if type(like) is not Compound or not dates.are_ints(year, month, day, *clock, fold):
        return NotImplemented
    days = dates.valid_day(year, month, day, *dates.time_bounds(*clock), (fold, 0, 1))
    seconds = days * DAY + dates.seconds_of(hour, minute, second)
    fraction = rescaled(microsecond, MICROSECONDS, like.label)
    return on_wall(like, seconds * like.label.per_second + fraction, fold != 0)


def replace(
    like: Any,
    value: Compound,
    year: Any = None,
    month: Any = None,
    day: Any = None,
    hour: Any = None,
    minute: Any = None,
    second: Any = None,
    microsecond: Any = None,
    *,
    tzinfo: Any = None,
    fold: Any = None,
) -> Any:
    day_given, clock_given = (year, month, day), (hour, minute, second, microsecond)
    if type(like) is not Compound or not dates.are_ints(*day_given, *clock_given, fold):
        return NotImplemented
    clock, value = like.label, as_shown(value)
    if not durations.is_within(clock, value) or (
        microsecond is not None and value.label.per_second < 10**6
    ):
        return NotImplemented  # the unit may depend on the value
    checks = [
        (0 if fold is None else fold, 0, 1),
        *dates.time_bounds(*dates.or_own(clock_given, [0] * 4)),
    ]
    wall = rescaled(value.parts[0], value.label, clock)
    if any(field is not None for field in day_given):
        days = dates.valid_day(*dates.or_own(day_given, dates.date_fields(value)), *checks)
        wall = wall + (days - dates.day_number(value)) * (DAY * clock.per_second)
    else:
        dates.require(*checks)
    lengths = *(seconds * clock.per_second for seconds in (3600, 60, 1)), clock.per_second // 10**6
    for new, old, length in zip(clock_given, dates.time_fields(value), lengths, strict=True):
        wall = wall if new is None else wall + (new - old) * length
    return on_wall(like, wall, value.parts[1] if fold is None else fold != 0)


def converted(like: Any, value: Compound, tz: Any) -> Any:
    if type(like) is not Compound:
        return NotImplemented
    if follows_wall(value) and tz is value.label.zone:
        return value
    return at_instant(like, rescaled(instant(value), value.label, like.label))


def is_aware(value: Any, *_: Any) -> bool:
    """A naive time is taken to be in the process's own zone, which may change."""
    zone = value.label.zone if type(value) is Compound else type(value) is datetime and value.tzinfo
    return isinstance(zone, tzinfo)


def _time_of_day(like: Compound, value: Compound) -> Compound:
    wall, fold = value.parts
    return shaped(
        like, rescaled(wall % (DAY * value.label.per_second), value.label, MICROSECONDS), fold
    )


def _time_tuple(like: Any, value: Compound) -> Any:
    return NotImplemented if value.label.zone else dates.time_tuple(like, value)


METHODS: dict[str, Form] = {
    **dates.DAY_METHODS,
    "date": lambda like, value: shaped(like, dates.checked_day(value)),
    "time": _time_of_day,
    "utcoffset": lambda like, value: None if like is None else shaped(like, offset(value) * 10**6),
    "replace": replace,
    "timetuple": _time_tuple,
}


class Datetimes(TimeType):
    parts = (int, bool)
    dtypes = "M"
    fields = {
        **dates.DATE_FIELDS,
        **dates.TIME_FIELDS,
        "tzinfo": lambda value: value.label.zone,
        "fold": lambda value: value.parts[1] + 0,
    }
    methods = {
        **dates.methods_of(datetime, METHODS),
        datetime.astimezone: staged(
            datetime.astimezone, converted, lambda value, tz: is_aware(value) and tz is not None
        ),
        datetime.timestamp: staged(
            datetime.timestamp, lambda like, value: instant(value) / 10**6, is_aware
        ),
    }

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        if not zones.is_known(value.tzinfo):
            return None
        wall = (value.replace(tzinfo=None) - zones.EPOCH) // MICROSECOND
        return Packed((wall, bool(value.fold)), Clock.of("us", value.tzinfo))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        (wall, fold), clock = packed.parts, packed.label
        assert isinstance(clock, Clock)
        value = zones.EPOCH + MICROSECOND * wall
        return value.replace(tzinfo=clock.zone, fold=fold) if fold or clock.zone else value

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        if values.dtype.kind == "M":
            has_time = np.datetime_data(values.dtype)[0] not in ("Y", "M", "W", "D", "generic")
            ticks = forms.exact_ticks(values, "us") if has_time else None
            return None if ticks is None else self.from_ticks(ticks, "us", None)
        items = values.tolist()
        used = {id(zone): zone for zone in map(attrgetter("tzinfo"), items)}.values()
        if (
            not all(map(zones.is_known, used))
            or len(clocks := {Clock.of("us", z) for z in used}) != 1
        ):
            return None
        getters: tuple[Any, ...] = (
            datetime.toordinal,
            *map(attrgetter, ("hour", "minute", "second", "microsecond", "fold")),
        )
        ordinal, *clock, microsecond, fold = (
            np.fromiter(map(get, items), np.int64, len(items)) for get in getters
        )
        seconds = (ordinal - civil.ORDINAL) * DAY + dates.seconds_of(*clock)
        return Packed((seconds * 10**6 + microsecond, fold != 0), clocks.pop())

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        (wall, fold), clock = packed.parts, packed.label
        assert isinstance(clock, Clock)
        values = wall.astype("M8[us]").astype(object)
        if clock.zone is not None:
            zoned = map(datetime.combine, values, map(datetime.time, values), repeat(clock.zone))
            values = np.fromiter(zoned, object, len(values))
        for at in fold.nonzero()[0]:
            values[at] = values[at].replace(fold=1)
        return values

    def from_ticks(self, ticks: np.ndarray, unit: str, zone: tzinfo | None) -> Packed | None:
        first, last = bounds(clock := Clock.of(unit, zone))
        margin = (
            0 if zones.is_known(zone) and zones.fixed_offset(zone) == 0 else DAY * clock.per_second
        )
        if not zones.is_known(zone) or not forms.within(ticks, first + margin, last - margin):
            return None
        wall, fold = wall_and_fold(clock, ticks)
        return Packed((wall, np.broadcast_to(fold, ticks.shape)), clock)

    def to_ticks(self, packed: Packed) -> tuple[np.ndarray, str, tzinfo | None]:
        value = Compound(datetime, *packed.parts, label=packed.label)
        return instant(value), value.label.unit, value.label.zone

    def sample(self, clock: Clock) -> Sequence[Any]:
        return rescaled(946_818_855_123_456, MICROSECONDS, clock), False  # 2 January 2000

    def truth(self, value: Any) -> Any:
        return True

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        if is_a(left, datetime) and is_a(right, datetime):
            return (
                _compare(symbol, left, right)
                if symbol in COMPARISONS
                else _between(like, left, right)
            )
        start, span = (left, right) if is_a(left, datetime) else (right, left)
        if not (is_a(like, datetime) and is_a(span, timedelta) and like.type is start.type):
            return NotImplemented
        clock, move = like.label, BINARY[symbol]
        if not follows_wall(start) and durations.is_within(clock, start, span):
            utc = rescaled(instant(start), start.label, clock)
            return at_instant(like, move(utc, ticks_in(clock, span)))
        if not follows_wall(start) or span.type is not timedelta:
            return NotImplemented
        wall = move(start.parts[0], span.parts[0])
        exceptions.throw_where(_is_outside(clock, wall), OverflowError)
        return shaped(like, wall, False)


def _on_one_wall(a: Compound, b: Compound) -> bool:
    return follows_wall(a, b) and a.label.zone is b.label.zone


def _between(like: Compound, a: Compound, b: Compound) -> Any:
    if _on_one_wall(a, b):
        return shaped(like, a.parts[0] - b.parts[0])
    if not durations.is_within(like.label, a, b):
        return NotImplemented
    end, start = (rescaled(instant(value), value.label, like.label) for value in (a, b))
    return durations.duration(like, end - start)


def _compare(symbol: str, a: Compound, b: Compound) -> Any:
    if _on_one_wall(a, b):
        return COMPARISONS[symbol](a.parts[0], b.parts[0])
    if (a.label.zone is None) != (b.label.zone is None):
        return symbol == "!="  # the others have raised

    def in_utc() -> Any:
        return forms.compare(symbol, instant(a), a.label, instant(b), b.label)

    if a.type is b.type and not (follows_wall(a) and symbol in ("==", "!=")):
        return in_utc()
    # Around a change of the clocks, each mixture of zones and classes has a rule of its own.
    is_special = logic.either(is_unclear(a), is_unclear(b))
    return cond(is_special, lambda: pure_call(COMPARISONS[symbol].function, (a, b)), in_utc)


def _combine(like: Any, cls: type, date: Compound, time: Any, tzinfo: Any = None) -> Any:
    if type(like) is not Compound or type(time) is not Compound:
        return NotImplemented
    return shaped(like, dates.checked_day(date) * (DAY * 10**6) + time.parts[0], time.parts[1])


def _from_timestamp(like: Any, cls: type, timestamp: Any, tz: Any) -> Any:
    if type(like) is not Compound or type_of(timestamp) not in (int, float):
        return NotImplemented
    since = durations.from_amounts(Compound(timedelta, label=MICROSECONDS), seconds=timestamp)
    return at_instant(like, since.parts[0])


def _from_utc_timestamp(like: Any, cls: type, timestamp: Any, /) -> Any:
    return _from_timestamp(like, cls, timestamp, None)


def _zone(key: Any) -> Any:
    if type(key) is not str:
        return NotImplemented
    pure_call(ZoneInfo, [key])
    return current().assumptions.read(ZoneInfo, ("zone", key), lambda: ZoneInfo(key))


OVERLOADS: Overloads = {
    datetime: staged(datetime, from_fields),
    ZoneInfo: by_cases(_zone),
    **dates.class_method(datetime, "combine", _combine),
    **dates.class_method(datetime, "utcfromtimestamp", _from_utc_timestamp),
    **dates.class_method(
        datetime, "fromtimestamp", _from_timestamp, lambda cls, timestamp, tz: tz is not None
    ),
}
