"""`date`: a count of days. `time`, without a zone: a count of microseconds."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any

import numpy as np
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.value_types import Compound, Memory, Packed
from autograph_runtime.trace.values import type_of

from autograph.prelude.dates import civil
from autograph.prelude.dates.civil import DAY, FIRST_DAY, LAST_DAY
from autograph.staging.protocol import Overloads
from autograph.staging.types.times import forms
from autograph.staging.types.times.durations import MICROSECONDS, SECONDS, ticks_in
from autograph.staging.types.times.forms import Clock, Form, TimeType, rescaled, shaped, staged

DAYS = Clock("D")


def day_number(value: Compound) -> Any:
    """The day of a date, or on a datetime's wall clock."""
    return (
        value.parts[0] if value.label == DAYS else value.parts[0] // (DAY * value.label.per_second)
    )


def checked_day(value: Compound) -> Any:
    """`day_number`, with bounds that spare the calendar every check for overflow."""
    days = day_number(value)
    bail_where(days < FIRST_DAY, "a date is before the year 1")
    bail_where(days > LAST_DAY, "a date is after the year 9999")
    return days


def date_fields(value: Compound) -> tuple[Any, Any, Any]:
    return civil.date_of(checked_day(value))


def time_fields(value: Compound) -> tuple[Any, Any, Any, Any]:
    """The hour, minute, second and microsecond."""
    ticks, clock = value.parts[0], value.label
    seconds, fraction = rescaled(ticks, clock, SECONDS) % DAY, ticks % clock.per_second
    return (
        seconds // 3600,
        seconds // 60 % 60,
        seconds % 60,
        rescaled(fraction, clock, MICROSECONDS),
    )


def require(*fields: tuple[Any, Any, Any]) -> None:
    """Raise ValueError unless each field is within its bounds."""

    def refuse() -> None:
        for value, _, _ in fields:  # CPython raises OverflowError instead
            bail_where(logic.either(value < -(2**31), value >= 2**31), "a field is out of range")
        exceptions.throw(exceptions.opaque(ValueError))

    cond(
        logic.either(*(f for value, low, high in fields for f in (value < low, value > high))),
        refuse,
    )


def valid_day(year: Any, month: Any, day: Any, *others: tuple[Any, Any, Any]) -> Any:
    """`others` are checked with the date."""
    require((year, 1, 9999), (month, 1, 12), (day, 1, 31), *others)
    exceptions.throw_where(day > civil.month_length(year, month), ValueError)
    return civil.days_of(year, month, day)


def time_bounds(*fields: Any) -> list[tuple[Any, int, int]]:
    return [(field, 0, high) for field, high in zip(fields, (23, 59, 59, 999_999), strict=True)]


def seconds_of(hour: Any, minute: Any, second: Any) -> Any:
    return (hour * 60 + minute) * 60 + second


def or_own(given: Sequence[Any], own: Sequence[Any]) -> list[Any]:
    return [old if new is None else new for new, old in zip(given, own, strict=True)]


def are_ints(*values: Any) -> bool:
    return all(value is None or type_of(value) is int for value in values)


def each(read: Callable[[Compound], Sequence[Any]], names: str) -> dict[str, Form]:
    return {name: lambda value, at=at: read(value)[at] for at, name in enumerate(names.split())}


DATE_FIELDS = each(date_fields, "year month day")
TIME_FIELDS = each(time_fields, "hour minute second microsecond")

#: The methods that a datetime inherits.
DAY_METHODS: dict[str, Form] = {
    "weekday": lambda like, value: civil.weekday(day_number(value)),
    "isoweekday": lambda like, value: civil.weekday(day_number(value)) + 1,
    "toordinal": lambda like, value: checked_day(value) + civil.ORDINAL,
    "isocalendar": lambda like, value: shaped(like, *civil.iso_date_of(checked_day(value))),
}


def time_tuple(like: Any, value: Compound) -> Any:
    days, clock = checked_day(value), time_fields(value)[:3] if value.label != DAYS else (0, 0, 0)
    fields = *civil.date_of(days), *clock, civil.weekday(days), civil.day_of_year(days), -1
    return shaped(like, *fields) if type(like) is Compound else NotImplemented


def methods_of(cls: type, table: dict[str, Form]) -> Overloads:
    return {getattr(cls, name): staged(getattr(cls, name), form) for name, form in table.items()}


def _date(like: Compound, year: Any, month: Any, day: Any) -> Any:
    return (
        shaped(like, valid_day(year, month, day)) if are_ints(year, month, day) else NotImplemented
    )


def _replace_date(
    like: Compound, value: Compound, year: Any = None, month: Any = None, day: Any = None
) -> Any:
    return _date(like, *or_own((year, month, day), date_fields(value)))


class Dates(TimeType):
    dtypes = "M"
    fields = DATE_FIELDS
    methods = methods_of(date, {**DAY_METHODS, "replace": _replace_date, "timetuple": time_tuple})

    def pack(self, value: date, memory: Memory) -> Packed:
        return Packed((value.toordinal() - civil.ORDINAL,), DAYS)

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        return date.fromordinal(packed.parts[0] + civil.ORDINAL)

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        if values.dtype.kind == "O":
            ordinals = np.fromiter(map(date.toordinal, values.tolist()), np.int64, len(values))
            return Packed((ordinals - civil.ORDINAL,), DAYS)
        is_date = np.datetime_data(values.dtype)[0] in ("Y", "M", "W", "D")
        days = forms.exact_ticks(values, "D") if is_date else None
        return None if days is None else self.from_ticks(days, "D", None)

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        return packed.parts[0].astype("M8[D]").astype(object)

    def from_ticks(self, ticks: np.ndarray, unit: str, zone: tzinfo | None) -> Packed | None:
        return Packed((ticks,), DAYS) if forms.within(ticks, FIRST_DAY, LAST_DAY) else None

    def sample(self, clock: Clock) -> Sequence[Any]:
        return (civil.days_of(2000, 1, 2),)

    def truth(self, value: Any) -> Any:
        return True

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        classes = type_of(left), type_of(right)
        if classes == (date, date):
            [a], [b] = left.parts, right.parts
            return (
                COMPARISONS[symbol](a, b)
                if symbol != "-"
                else shaped(like, (a - b) * (DAY * 10**6))
            )
        if classes not in ((date, timedelta), (timedelta, date)):
            return NotImplemented
        start, span = (left, right) if classes[0] is date else (right, left)
        days = ticks_in(SECONDS, span) // DAY
        days = start.parts[0] + days if symbol == "+" else start.parts[0] - days
        exceptions.throw_where(logic.either(days < FIRST_DAY, days > LAST_DAY), OverflowError)
        return shaped(like, days)


def _time(like: Any, hour: Any = 0, minute: Any = 0, second: Any = 0, microsecond: Any = 0) -> Any:
    if type(like) is not Compound or not are_ints(hour, minute, second, microsecond):
        return NotImplemented
    require(*time_bounds(hour, minute, second, microsecond))
    return shaped(like, seconds_of(hour, minute, second) * 10**6 + microsecond, False)


def _replace_time(
    like: Any,
    value: Compound,
    hour: Any = None,
    minute: Any = None,
    second: Any = None,
    microsecond: Any = None,
) -> Any:
    made = _time(like, *or_own((hour, minute, second, microsecond), time_fields(value)))
    return made if made is NotImplemented else shaped(like, made.parts[0], value.parts[1])


class TimesOfDay(TimeType):
    parts = (int, bool)  # and the fold, which only `combine` makes use of
    fields = {**TIME_FIELDS, "tzinfo": lambda value: None, "fold": lambda value: value.parts[1] + 0}
    methods = methods_of(time, {"replace": _replace_time})

    def pack(self, value: time, memory: Memory) -> Packed | None:
        ticks = seconds_of(value.hour, value.minute, value.second) * 10**6 + value.microsecond
        return None if value.tzinfo is not None else Packed((ticks, bool(value.fold)), MICROSECONDS)

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        seconds, microsecond = divmod(packed.parts[0], 10**6)
        hour, minute, second = seconds // 3600, seconds // 60 % 60, seconds % 60
        return time(hour, minute, second, microsecond, fold=packed.parts[1])

    def from_ticks(self, ticks: np.ndarray, unit: str, zone: tzinfo | None) -> Packed | None:
        is_valid = unit == "us" and forms.within(ticks, 0, DAY * 10**6 - 1)
        return Packed((ticks, np.zeros(ticks.shape, bool)), MICROSECONDS) if is_valid else None

    def sample(self, clock: Clock) -> Sequence[Any]:
        return 47_655_123_456, False

    def truth(self, value: Any) -> Any:
        return True

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        if type_of(left) is type_of(right):
            return COMPARISONS[symbol](left.parts[0], right.parts[0])
        return NotImplemented


def day_of_ordinal(ordinal: Any) -> Any:
    require((ordinal, FIRST_DAY + civil.ORDINAL, LAST_DAY + civil.ORDINAL))
    return ordinal - civil.ORDINAL


def day_of_iso_date(year: Any, week: Any, day: Any) -> Any:
    require((year, 1, 9999), (week, 1, 53), (day, 1, 7))
    days = civil.iso_days_of(year, week, day)
    is_beyond = logic.either(days >= civil.iso_days_of(year + 1, 1, 1), days > LAST_DAY)
    exceptions.throw_where(is_beyond, ValueError)
    return days


def _count_weekdays(like: Any, begin: Any, end: Any, /) -> Any:
    """`begin` counts and `end` does not, whichever comes first."""
    if type_of(begin) is not date or type_of(end) is not date:
        return NotImplemented
    [first], [last] = begin.parts, end.parts
    is_backward = last < first
    count = civil.weekdays_before(last + is_backward) - civil.weekdays_before(first + is_backward)
    return arithmetic.retype(count, np.int64)


def _midnight(like: Compound, days: Any) -> Compound:
    return shaped(like, days) if like.type is date else shaped(like, days * (DAY * 10**6), False)


def class_method(cls: type, name: str, form: Form | None, when: Any = None) -> Overloads:
    """For a class method that is called on `date` or `datetime`, and not on a subclass."""
    method = vars(cls)[name]

    def real(owner: type, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(owner, name)(*args, **kwargs)

    real.__name__, real.__qualname__ = name, f"{cls.__name__}.{name}"
    overload = staged(real, form, when)
    return {
        method: lambda owner, /, *args, **kwargs: (
            overload(owner, *args, **kwargs) if owner in (date, datetime) else NotImplemented
        )
    }


OVERLOADS: Overloads = {
    date: staged(date, _date),
    time: staged(time, _time),
    np.busday_count: staged(
        np.busday_count, _count_weekdays, lambda *args, out=None, **_: out is None and len(args) < 6
    ),
    **class_method(date, "fromordinal", lambda like, cls, n, /: _midnight(like, day_of_ordinal(n))),
    **class_method(
        date,
        "fromisocalendar",
        lambda like, cls, year, week, day: _midnight(like, day_of_iso_date(year, week, day)),
    ),
}
