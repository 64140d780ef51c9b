"""`Timestamp` and `Timedelta`: as `datetime` and `timedelta`, in a unit of their own."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, logic, settings, tables
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, function_of
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import Symbol, type_of
from pandas.tseries.frequencies import to_offset

from autograph.prelude.dates import civil, zones
from autograph.prelude.dates.civil import DAY
from autograph.staging.optional.pandas_core_tools import is_certain_zone
from autograph.staging.protocol import Overloads, StagedType
from autograph.staging.types.times import dates, datetimes, durations, forms, printing
from autograph.staging.types.times.dates import checked_day, date_fields
from autograph.staging.types.times.durations import MICROSECONDS, NANOSECONDS, SECONDS, ticks_in
from autograph.staging.types.times.forms import Clock, Form, is_a, rescaled, shaped, staged

_DIVIDES_EXACTLY = (pd.Timedelta(2**60 + 2) / 2).value == 2**59 + 1


def _methods(cls: type, table: dict[str, Form], plain: str) -> Overloads:
    """`plain` names those that have no form, but are pure."""
    names = [name for name in plain.split() if hasattr(cls, name)]
    return dates.methods_of(cls, {**dict.fromkeys(names), **table})  # type: ignore[dict-item]


class _WithMethods(forms.TimeType):
    """Cython's functions are bound here, since no general rule knows them."""

    def attribute(self, value: Any, name: str) -> Any:
        method = getattr(type_of(value), name, None) if name not in self.fields else None
        if callable(method) and method in self.methods:
            return MethodType(method, value)
        return super().attribute(value, name)

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        def form(like: Any, a: Any, b: Any) -> Any:
            is_numpys = type(b) is np.timedelta64
            return self.operate(
                symbol, like, a, forms.as_operand(pd.Timedelta(b)) if is_numpys else b
            )

        return forms.attempt(function_of(symbol, 2), form, (left, right))

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        return ValueType.pack_column(self, values, memory)


def _nanoseconds(value: Compound) -> Any:
    return value.parts[0] % 1000 if value.label.unit == "ns" else 0


def _rounded(how: str, ticks: Any, clock: Clock, freq: Any) -> Any:
    step, rest = divmod(to_offset(freq).nanos * clock.per_second, 10**9)
    if rest or step <= 0:
        return None
    if how == "round":
        return civil.nearest(ticks, step) * step
    return ticks - ticks % step if how == "floor" else ticks + -ticks % step


# Timestamp


def _is_month_end(value: Compound) -> Any:
    year, month, day = date_fields(value)
    return day == civil.month_length(year, month)


def _starts(months: int, value: Compound) -> Any:
    _, month, day = date_fields(value)
    return (day == 1) & ((month - 1) % months == 0)


def _ends(months: int, value: Compound) -> Any:
    return _is_month_end(value) & (date_fields(value)[1] % months == 0)


_CALENDAR: dict[str, Form] = {
    "nanosecond": _nanoseconds,
    "tz": lambda value: value.label.zone,
    "unit": lambda value: value.label.unit,
    "value": lambda value: rescaled(datetimes.instant(value), value.label, NANOSECONDS),
    "quarter": lambda value: (date_fields(value)[1] + 2) // 3,
    "week": lambda value: civil.iso_date_of(checked_day(value))[1],
    "day_of_week": lambda value: civil.weekday(dates.day_number(value)),
    "day_of_year": lambda value: civil.day_of_year(checked_day(value)),
    "days_in_month": lambda value: civil.month_length(*date_fields(value)[:2]),
    "is_leap_year": lambda value: civil.is_leap(date_fields(value)[0]),
    "is_month_start": partial(_starts, 1),
    "is_quarter_start": partial(_starts, 3),
    "is_year_start": partial(_starts, 12),
    "is_month_end": _is_month_end,
    "is_quarter_end": partial(_ends, 3),
    "is_year_end": partial(_ends, 12),
}
_ALIASES = {name.replace("_", ""): name for name in ("day_of_week", "day_of_year", "days_in_month")}
_ALIASES["weekofyear"] = "week"


def wall_of(value: Compound) -> Any:
    return datetimes.as_shown(value).parts[0]


def localized(like: Any, value: Compound, wall: Any) -> Any:
    """These ticks of `value`'s, on the wall of `like`'s zone."""
    if type(like) is not Compound or wall is None or not durations.is_within(like.label, value):
        return NotImplemented
    result = datetimes.on_wall(like, rescaled(wall, value.label, like.label))
    bail_where(datetimes.is_unclear(result), "the clocks skip or repeat a time")
    return result


def _round_stamp(how: str, like: Any, value: Compound, freq: Any) -> Any:
    return localized(like, value, _rounded(how, wall_of(value), value.label, freq))


def _normalize(like: Any, value: Compound) -> Any:
    return localized(like, value, _rounded("floor", value.parts[0], value.label, "24h"))


def _to_pydatetime(like: Compound, value: Compound) -> Compound:
    checked_day(value)
    bail_where(_nanoseconds(value) != 0, "nanoseconds are discarded, which warns")
    return shaped(like, rescaled(value.parts[0], value.label, MICROSECONDS), value.parts[1])


def _timestamp(like: float, value: Compound) -> Any:
    seconds = datetimes.instant(value) / value.label.per_second
    if type(seconds) is not Symbol:
        return round(seconds, 6)
    return arithmetic.primitive(opcodes.RoundDecimals, seconds, 1e6)


def _name(method: str, samples: list[Any], index: Callable[[Compound], Any]) -> Overloads:
    real = getattr(pd.Timestamp, method)

    def form(like: str, value: Compound) -> Any:
        return tables.pick([*map(real, samples)], index(value))

    return {real: staged(real, form, lambda value: True)}  # a locale would be set for the process


def _with_zone(real: Any, form: Form) -> Overloads:
    return {real: staged(real, form, lambda value, tz, *_, **__: is_certain_zone(tz))}


class Timestamps(_WithMethods, datetimes.Datetimes):
    dtypes = ""
    fields = {**datetimes.Datetimes.fields, **_CALENDAR}
    methods = {
        **_methods(
            pd.Timestamp,
            {
                **datetimes.METHODS,
                **{how: partial(_round_stamp, how) for how in ("floor", "ceil", "round")},
                "normalize": _normalize,
                "to_pydatetime": _to_pydatetime,
                "timestamp": _timestamp,
            },
            "as_unit ctime dst timetz to_datetime64 to_julian_date to_numpy tzname",
        ),
        **_with_zone(pd.Timestamp.astimezone, datetimes.converted),
        **_with_zone(pd.Timestamp.tz_convert, datetimes.converted),
        **_with_zone(
            pd.Timestamp.tz_localize,
            lambda like, value, tz: localized(like, value, wall_of(value)),
        ),
        **_name(
            "day_name",
            [pd.Timestamp(2001, 1, day) for day in range(1, 8)],
            lambda value: civil.weekday(dates.day_number(value)),
        ),
        **_name(
            "month_name",
            [pd.Timestamp(2001, month, 1) for month in range(1, 13)],
            lambda value: date_fields(value)[1] - 1,
        ),
    }

    def attribute(self, value: Any, name: str) -> Any:
        if name in _ALIASES:  # which newer versions deprecate
            settings.warn_once(partial(getattr, pd.Timestamp(0), name))
        return super().attribute(value, _ALIASES.get(name, name))

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        first, last = datetimes.bounds(clock := Clock.of(value.unit, value.tzinfo))
        if not zones.is_known(clock.zone) or not 1 <= value.year <= 9999:
            return None
        days = civil.days_of(value.year, value.month, value.day)
        seconds = days * DAY + dates.seconds_of(value.hour, value.minute, value.second)
        nanoseconds = (seconds * 10**6 + value.microsecond) * 1000 + value.nanosecond
        packed = Packed(
            (wall := rescaled(nanoseconds, NANOSECONDS, clock), bool(value.fold)), clock
        )
        is_consistent = self.to_ticks(packed)[0] == int(value.asm8.view(np.int64))
        return packed if first <= wall <= last and is_consistent else None

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        (wall, fold), clock = packed.parts, packed.label
        assert isinstance(clock, Clock)
        value = pd.Timestamp(np.datetime64(wall, clock.unit))  # type: ignore[call-overload]
        return value.replace(tzinfo=clock.zone, fold=int(fold)) if fold or clock.zone else value

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        ticks, unit, zone = self.to_ticks(packed)
        index = pd.DatetimeIndex(np.asarray(ticks).view(f"M8[{unit}]"))
        values = (index.tz_localize("UTC").tz_convert(zone) if zone else index).to_numpy(
            object, copy=True
        )
        # An instant cannot say that its wall time is skipped, or has a fold that means nothing.
        wall, fold = datetimes.wall_and_fold(Clock.of(unit, zone), ticks)
        for at in ((wall != packed.parts[0]) | (fold != packed.parts[1])).nonzero()[0]:
            one = Packed([part.item(at) for part in packed.parts], packed.label)
            values[at] = self.unpack(cls, one, memory)
        return values


class Indexes(StagedType):
    """A `DatetimeIndex`, as a set of holidays."""

    def contains(self, index: Any, item: Any) -> Any:
        is_naive = is_a(item, datetime) and item.label.zone is None and index.tz is None
        if (
            not is_naive
            or index.hasnans
            or not durations.is_within(clock := Clock(index.unit), item)
        ):
            return NotImplemented
        current().assumptions.read(index, "ticks", index.asi8.tobytes)
        return tables.position_of(index.asi8.tolist(), ticks_in(clock, item)) >= 0


# Timedelta


def _total_seconds(like: float, value: Compound) -> Any:
    fraction = value.parts[0] % value.label.per_second
    return ticks_in(SECONDS, value) + fraction / value.label.per_second


def _round_span(how: str, like: Compound, value: Compound, freq: Any) -> Any:
    ticks = _rounded(how, value.parts[0], value.label, freq)
    return (
        NotImplemented
        if ticks is None
        else durations.duration(like, rescaled(ticks, value.label, like.label))
    )


class Timedeltas(_WithMethods, durations.Durations):
    dtypes = ""
    fields = {
        **durations.Durations.fields,
        "nanoseconds": _nanoseconds,
        "unit": lambda value: value.label.unit,
        "value": partial(ticks_in, NANOSECONDS),
    }
    methods = _methods(
        pd.Timedelta,
        {
            "total_seconds": _total_seconds,
            **{how: partial(_round_span, how) for how in ("floor", "ceil", "round")},
        },
        "as_unit isoformat to_numpy to_pytimedelta to_timedelta64",
    ) | {divmod: durations.Durations.methods[divmod]}

    def scaled(self, symbol: str, value: Compound, number: Any) -> Any:
        """pandas drops the fraction. Its versions differ on which numbers go by way of a float."""
        bail_where(number == 0 if symbol == "/" else number != number, "a duration has no value")
        [ticks] = value.parts
        if type_of(number) is int and _DIVIDES_EXACTLY:
            is_rounded_down = (ticks % number != 0) & ((ticks < 0) != (number < 0))
            return durations.duration(value, ticks // number + is_rounded_down)
        rough = BINARY[symbol](logic.to_float(ticks), number)
        is_small = logic.both(abs(ticks) < 2**53, abs(rough) < 2.0**53)
        return cond(
            logic.either(is_small, number % 1 > 0),
            lambda: durations.duration(value, durations.truncated(rough)),
            lambda: forms.as_operand(pure_call(function_of(symbol, 2), (value, number))),
        )

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        return Packed((int(value.asm8.view(np.int64)),), Clock(value.unit))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        ticks, unit, _ = self.to_ticks(packed)
        return pd.Timedelta(np.timedelta64(ticks, unit))  # type: ignore[call-overload]

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        ticks, unit, _ = self.to_ticks(packed)
        return pd.TimedeltaIndex(ticks.view(f"m8[{unit}]")).to_numpy(object, copy=True)


TYPES = [
    Timestamps(pd.Timestamp, printing.methods(pd.Timestamp)),
    Timedeltas(pd.Timedelta),
    Indexes(pd.DatetimeIndex),
]
