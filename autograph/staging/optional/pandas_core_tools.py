"""The making of a `Timestamp` or a `Timedelta`: by its class, `to_datetime` or `to_timedelta`."""

import math
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from types import NoneType
from typing import Any

import pandas as pd
from autograph_runtime.ir import opcodes
from autograph_runtime.ir.external import Surprise
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import arithmetic, settings
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import Symbol, type_of

from autograph.prelude.dates.civil import DAY
from autograph.staging.protocol import Overloads, by_cases
from autograph.staging.types.times import datetimes, durations, forms, parsing
from autograph.staging.types.times.durations import (
    MICROSECONDS,
    NANOSECONDS,
    SECONDS,
    ticks_in,
    truncated,
)
from autograph.staging.types.times.forms import Clock, is_a, rescaled, staged

_ISO = parsing.ISO_DATES | parsing.ISO_DATETIMES
_HAS_DATE = re.compile(r"\d{4}-\d\d-\d\d")  # other text may be completed from today's date
_FIELDS = {"year", "month", "day", "hour", "minute", "second", "microsecond"}
_GAPS = (NoneType, type(pd.NA), type(pd.NaT))


def _counted(like: Compound, number: Any, unit: str | None, make: Any) -> Any:
    """`make(like, ticks)` of so many units. A float with a fraction is counted in nanoseconds."""
    one = forms.as_operand(pd.Timedelta(1, unit))  # type: ignore[arg-type]

    def in_unit(unit: str, ticks: Any) -> Any:
        return make(Compound(like.type, label=like.label._replace(unit=unit)), ticks)

    def of_float() -> Any:
        whole, length = truncated(number), ticks_in(NANOSECONDS, one)
        fraction = _round(number - whole, int(math.log10(length)))
        return cond(
            number == whole,
            lambda: in_unit(one.label.unit, whole * one.parts[0]),
            lambda: in_unit("ns", whole * length + truncated(fraction * length)),
        )

    if type_of(number) is float:
        is_fine = one.label.unit != "ns"
        return cond(number != number, lambda: pd.NaT, of_float) if is_fine else NotImplemented
    is_exact = ticks_in(like.label, one) > 0
    return make(like, number * ticks_in(like.label, one)) if is_exact else NotImplemented


def _round(number: Any, digits: int) -> Any:
    if type(number) is not Symbol:
        return round(number, digits)
    return arithmetic.primitive(opcodes.RoundDecimals, number, 10.0**digits)


# Timestamp


def _new_timestamp(like: Any, *args: Any, tz: Any = None, unit: Any = None, **fields: Any) -> Any:
    if type(like) is not Compound:
        return NotImplemented
    if len(args) != 1:
        is_plain = fields.keys() <= _FIELDS and len(args) <= 7 and tz is None and unit is None
        return datetimes.from_fields(like, *args, **fields) if is_plain else NotImplemented
    [value] = args
    if type_of(value) in (int, float) and not fields:
        return _counted(like, value, unit, datetimes.at_instant)
    if fields or not is_a(value, date) or tz is not None or unit is not None:
        return NotImplemented
    if value.type is date:
        return datetimes.on_wall(like, rescaled(value.parts[0] * DAY, SECONDS, like.label))
    wall, fold = value.parts
    return datetimes.on_wall(like, rescaled(wall, value.label, like.label), fold)


def _to_datetime(like: Any, arg: Any, *, unit: Any = None, utc: Any = False, **options: Any) -> Any:
    """`options` are for text."""
    if is_a(arg, pd.Timestamp) and not utc:
        return arg
    if (utc and is_a(arg, date)) or options.get("format") is not None:
        return NotImplemented
    if is_a(arg, datetime):  # which loses its fold
        naive = forms.shaped(arg, arg.parts[0], False)
        return NotImplemented if arg.label.zone else _new_timestamp(like, naive)
    return _new_timestamp(like, arg, unit=unit)


def _is_certain(*args: Any, tz: Any = None, **fields: Any) -> bool:
    """Whether these arguments name a time without the help of the clock or the local zone."""
    texts = [x for x in (*args, fields.get("ts_input")) if issubclass(type_of(x), str)]
    has_date = all(type(text) is str and _HAS_DATE.match(text) for text in texts)
    return has_date and is_certain_zone(tz)


def _is_certain_scalar(
    arg: Any, *, errors: Any = None, format: Any = None, unit: Any = None, utc: Any = None
) -> bool:
    is_scalar = type_of(arg) in (str, int, float, date, datetime, pd.Timestamp, *_GAPS)
    return is_scalar and _is_certain(arg) and type(format) in (str, NoneType)


def is_certain_zone(tz: Any) -> bool:
    return not issubclass(type_of(tz), str) or (
        type(tz) is str and not tz.startswith(("tzlocal", "dateutil"))
    )


def _read_at(like: Compound, value: Compound) -> Compound:
    return datetimes.on_wall(like, rescaled(value.parts[0], MICROSECONDS, like.label))


def _from_iso(real: Any, text: Any) -> Any:
    """Text that varies may be "now", or warn, so only that in ISO's usual forms is read."""

    def read(value: Any) -> Any:
        if type(value) is not Compound:
            raise Unstageable(f"{real.__name__} is given text that is not in ISO's usual form")
        return _read_at(like, value)

    def example(layout: str) -> Any:
        return forms.as_operand(real(datetime(2000, 1, 2).strftime(layout)))

    like = example(_ISO[max(_ISO)])  # the unit may depend on the layout
    layouts = {size: one for size, one in _ISO.items() if example(one).label == like.label}
    return split(read, parsing.read_iso(datetime, text, layouts))


def _from_layout(text: Any, layout: Any, errors: str) -> Any:
    """Text that is not in the layout's usual form is left to pandas."""

    def to_datetime(one: str) -> tuple[bool, Any]:
        if settings.names_the_clock([one]):
            raise Surprise("may read the clock")
        value = pd.to_datetime(one, format=layout, errors=errors)  # type: ignore[call-overload]
        return (True, example) if value is pd.NaT else (False, value)

    def in_pandas(outcome: Any = None) -> Any:
        is_missing, value = mapped(to_datetime, [text], example=(False, example))
        return cond(is_missing, lambda: pd.NaT, lambda: value)

    to_datetime.__qualname__ = "to_datetime"  # as `explain` calls it
    example = None
    if type(layout) is str and re.search("%[Yy]", layout) and not re.search("%[zZ]|%f%", layout):
        with suppress(Exception), warnings_here("error"):
            example = pd.to_datetime(parsing.SAMPLE.strftime(layout), format=layout)
    if type(like := forms.as_operand(example)) is not Compound:
        raise Unstageable("to_datetime is given a format that varies, or has a zone or no year")
    settings.watch_locale(datetime.strptime)
    if type(text) is str:
        return in_pandas()
    return parsing.read_as(datetime, text, layout, partial(_read_at, like), in_pandas)


def _timestamp(*args: Any, **kwargs: Any) -> Any:
    if len(args) == 1 and is_a(args[0], str) and not kwargs:
        return _from_iso(pd.Timestamp, *args)
    return staged(pd.Timestamp, _new_timestamp, _is_certain)(*args, **kwargs)


def _any_to_datetime(arg: Any, **options: Any) -> Any:
    errors = options.get("errors", "raise")
    if type_of(arg) is str and options.keys() <= {"errors", "format"} and type(errors) is str:
        if options.get("format") is not None and errors in ("raise", "coerce"):
            return _from_layout(arg, options["format"], errors)
        if type(arg) is not str and errors in ("raise", "coerce"):
            return _from_iso(pd.to_datetime, arg)
    return staged(pd.to_datetime, _to_datetime, _is_certain_scalar)(arg, **options)


# Timedelta


def _of_amounts(
    like: Compound,
    *,
    weeks: Any = 0,
    days: Any = 0,
    hours: Any = 0,
    minutes: Any = 0,
    seconds: Any = 0,
    milliseconds: Any = 0,
    microseconds: Any = 0,
) -> Any:
    """With floats among them. The unit is a microsecond wherever that is fine enough."""

    def in_unit(clock: Clock) -> Compound:
        shape = Compound(like.type, label=clock)
        return durations.duration(shape, rescaled(ticks, NANOSECONDS, clock))

    seconds = ((weeks * 7 + days) * 24 + hours) * 3600 + minutes * 60 + seconds
    parts = seconds * 10**9, milliseconds * 10**6, microseconds * 10**3
    ticks = sum(truncated(part) if type_of(part) is float else part for part in parts)
    return cond(ticks % 1000 == 0, partial(in_unit, MICROSECONDS), partial(in_unit, NANOSECONDS))


def _new_timedelta(like: Any, value: Any = None, unit: Any = None, **amounts: Any) -> Any:
    if type(like) is not Compound or "nanoseconds" in amounts:
        return NotImplemented
    if value is None:
        classes = {*map(type_of, amounts.values())}
        has_floats = classes in ({float}, {int, float})
        return (_of_amounts if has_floats else durations.from_amounts)(like, **amounts)
    if is_a(value, timedelta) and durations.is_within(like.label, value):
        return durations.duration(like, ticks_in(like.label, value))
    if type_of(value) not in (int, float) or amounts:
        return NotImplemented
    return _counted(like, value, unit, durations.duration)


def _to_timedelta(*args: Any, **kwargs: Any) -> Any:
    """Of a number. Of a sequence it is an index."""
    if not args or type_of(args[0]) not in (int, float):
        return NotImplemented
    return staged(pd.to_timedelta, _new_timedelta)(*args, **kwargs)


OVERLOADS: Overloads = {
    pd.Timestamp: by_cases(_timestamp),
    pd.Timedelta: staged(pd.Timedelta, _new_timedelta),
    pd.to_datetime: by_cases(_any_to_datetime),
    pd.to_timedelta: by_cases(_to_timedelta),
}
