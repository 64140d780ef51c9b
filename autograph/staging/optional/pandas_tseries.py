"""`Timestamp` and `Timedelta`: as `datetime` and `timedelta`, in a unit of their own."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.ir import opcodes
from autograph_runtime.trace import arithmetic, logic, tables
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, function_of
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import Symbol, type_of
from pandas.tseries.frequencies import to_offset

from autograph.prelude.dates import civil, zones
from autograph.prelude.dates.civil import DAY
from autograph.staging.protocol import Overload, Overloads, StagedType, by_cases
from autograph.staging.types.times import dates, datetimes, durations, forms, parsing, printing
from autograph.staging.types.times.dates import checked_day, date_fields
from autograph.staging.types.times.durations import MICROSECONDS, SECONDS, ticks_in
from autograph.staging.types.times.forms import Clock, Form, is_a, rescaled, shaped, staged

_NANOSECONDS = Clock("ns")
_DIVIDES_EXACTLY = (pd.Timedelta(2**60 + 2) / 2).value == 2**59 + 1
_ISO = parsing.ISO_DATES | parsing.ISO_DATETIMES
_HAS_DATE = re.compile(r"\d{4}-\d\d-\d\d")  # other text may be completed from today's date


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
    "value": lambda value: rescaled(datetimes.instant(value), value.label, _NANOSECONDS),
    "quarter": lambda value: (date_fields(value)[1] + 2) // 3,
    "week weekofyear": lambda value: civil.iso_date_of(checked_day(value))[1],
    "day_of_week dayofweek": lambda value: civil.weekday(dates.day_number(value)),
    "day_of_year dayofyear": lambda value: civil.day_of_year(checked_day(value)),
    "days_in_month daysinmonth": lambda value: civil.month_length(*date_fields(value)[:2]),
    "is_leap_year": lambda value: civil.is_leap(date_fields(value)[0]),
    "is_month_start": partial(_starts, 1),
    "is_quarter_start": partial(_starts, 3),
    "is_year_start": partial(_starts, 12),
    "is_month_end": _is_month_end,
    "is_quarter_end": partial(_ends, 3),
    "is_year_end": partial(_ends, 12),
}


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
    return {real: staged(real, form, lambda value, tz, *_, **__: _is_certain_zone(tz))}


class Timestamps(_WithMethods, datetimes.Datetimes):
    dtypes = ""
    fields = {
        **datetimes.Datetimes.fields,
        **{name: form for names, form in _CALENDAR.items() for name in names.split()},
    }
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

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        first, last = datetimes.bounds(clock := Clock.of(value.unit, value.tzinfo))
        if not zones.is_known(clock.zone) or not 1 <= value.year <= 9999:
            return None
        days = civil.days_of(value.year, value.month, value.day)
        seconds = days * DAY + dates.seconds_of(value.hour, value.minute, value.second)
        nanoseconds = (seconds * 10**6 + value.microsecond) * 1000 + value.nanosecond
        packed = Packed(
            (wall := rescaled(nanoseconds, _NANOSECONDS, clock), bool(value.fold)), clock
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


def _new_timestamp(like: Any, *args: Any, tz: Any = None, unit: Any = None, **fields: Any) -> Any:
    if type(like) is not Compound:
        return NotImplemented
    if len(args) != 1:
        known = fields.keys() <= {"year", "month", "day", "hour", "minute", "second", "microsecond"}
        is_plain = known and len(args) <= 7 and tz is None and unit is None
        return datetimes.from_fields(like, *args, **fields) if is_plain else NotImplemented
    [value] = args
    if fields or not (is_a(value, date) or type_of(value) is int):
        return NotImplemented
    if type_of(value) is int:
        clock = Clock(unit or "ns")
        is_exact = clock.unit in forms.PER_SECOND and clock.per_second <= like.label.per_second
        return (
            datetimes.at_instant(like, rescaled(value, clock, like.label))
            if is_exact
            else NotImplemented
        )
    if tz is not None or unit is not None:
        return NotImplemented
    if value.type is date:
        return datetimes.on_wall(like, rescaled(value.parts[0] * DAY, SECONDS, like.label))
    return datetimes.on_wall(
        like, rescaled(value.parts[0], value.label, like.label), value.parts[1]
    )


def _is_certain(*args: Any, tz: Any = None, **fields: Any) -> bool:
    """Whether these arguments name a time without the help of the clock or the local zone."""
    texts = [x for x in (*args, fields.get("ts_input")) if issubclass(type_of(x), str)]
    has_date = all(type(text) is str and _HAS_DATE.match(text) for text in texts)
    return has_date and _is_certain_zone(tz)


def _is_certain_zone(tz: Any) -> bool:
    return not issubclass(type_of(tz), str) or (
        type(tz) is str and not tz.startswith(("tzlocal", "dateutil"))
    )


def _or_from_text(real: Any, otherwise: Overload) -> Overload:
    """Text that varies may be "now", or warn, so only that in ISO's usual forms is read."""

    def read(like: Compound, value: Any) -> Any:
        if type(value) is not Compound:
            raise Unstageable(f"{real.__name__} is given text that is not in ISO's usual form")
        return datetimes.on_wall(like, rescaled(value.parts[0], MICROSECONDS, like.label))

    def example(layout: str) -> Any:
        return forms.as_operand(real(datetime(2000, 1, 2).strftime(layout)))

    def overload(*args: Any, **kwargs: Any) -> Any:
        if kwargs or len(args) != 1 or not is_a(args[0], str):
            return otherwise(*args, **kwargs)
        like = example(_ISO[max(_ISO)])  # the unit may depend on the layout
        layouts = {size: one for size, one in _ISO.items() if example(one).label == like.label}
        return split(partial(read, like), parsing.read_iso(datetime, args[0], layouts))

    return by_cases(overload)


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
        "value": partial(ticks_in, _NANOSECONDS),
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


def _new_timedelta(like: Any, value: Any = None, unit: Any = None, **amounts: Any) -> Any:
    if type(like) is not Compound or "nanoseconds" in amounts:
        return NotImplemented
    if value is None:
        return durations.from_amounts(like, **amounts)
    if is_a(value, timedelta) and durations.is_within(like.label, value):
        return durations.duration(like, ticks_in(like.label, value))
    if type_of(value) is not int or amounts:
        return NotImplemented
    one = forms.as_operand(pd.Timedelta(1, unit))
    return durations.duration(like, value * ticks_in(like.label, one))


def _to_timedelta(*args: Any, **kwargs: Any) -> Any:
    """Of a number. Of a sequence it is an index."""
    if not args or type_of(args[0]) not in (int, float):
        return NotImplemented
    return staged(pd.to_timedelta, _new_timedelta)(*args, **kwargs)


TYPES = [
    Timestamps(pd.Timestamp, printing.methods(pd.Timestamp)),
    Timedeltas(pd.Timedelta),
    Indexes(pd.DatetimeIndex),
]
OVERLOADS: Overloads = {
    pd.Timestamp: _or_from_text(pd.Timestamp, staged(pd.Timestamp, _new_timestamp, _is_certain)),
    pd.Timedelta: staged(pd.Timedelta, _new_timedelta),
    pd.to_timedelta: by_cases(_to_timedelta),
    pd.to_datetime: _or_from_text(
        pd.to_datetime,
        staged(pd.to_datetime, None, lambda arg: type(arg) is str and _is_certain(arg)),
    ),
}
