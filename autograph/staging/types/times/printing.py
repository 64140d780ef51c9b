"""`strftime`, `isoformat`, `str` and `format` of dates and times."""

import locale
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from autograph_runtime.trace import logic, memory, tables
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import Symbol

from autograph.prelude.dates import civil
from autograph.staging import calls, text
from autograph.staging.protocol import Overloads
from autograph.staging.types.times import datetimes
from autograph.staging.types.times.dates import checked_day, date_fields, day_number, time_fields
from autograph.staging.types.times.forms import is_a, staged

# A layout whose directives read nothing but the value and the locale.
_IS_PURE = re.compile(r"(?:[^%]|%[-_0^]?[aAbBCdDeFgGhHIjklmMnprRStTuUVwWxXyY]|%[fzZ%]|%:z)*")
_TOKEN = re.compile(r"%-?.|[ -~]")
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M", "%D": "%m/%d/%y"}


class Digits(NamedTuple):
    number: Any  # that is not negative, and fits
    width: int


def _name(directive: str, samples: Sequence[date], index: Any) -> Any:
    return tables.pick([sample.strftime(directive) for sample in samples], index)


def _week(first_weekday: int, value: Compound) -> Digits:
    days = checked_day(value)
    return Digits((civil.day_of_year(days) + 6 - civil.weekday(days - first_weekday)) // 7, 2)


def _unpadded(form: Callable[[Compound], Digits], value: Compound) -> Any:
    return calls.call(str, number) if type(number := form(value).number) is Symbol else str(number)


WEEK = [date(2001, 1, day) for day in range(1, 8)]
MONTHS = [date(2001, month, 1) for month in range(1, 13)]
HALVES = [datetime(2001, 1, 1, hour) for hour in (0, 12)]

_OF_DATES: dict[str, Callable[[Compound], Any]] = {
    "%Y": lambda value: Digits(date_fields(value)[0], 4),
    "%y": lambda value: Digits(date_fields(value)[0] % 100, 2),
    "%m": lambda value: Digits(date_fields(value)[1], 2),
    "%d": lambda value: Digits(date_fields(value)[2], 2),
    "%j": lambda value: Digits(civil.day_of_year(checked_day(value)), 3),
    "%u": lambda value: Digits(civil.weekday(day_number(value)) + 1, 1),
    "%w": lambda value: Digits(civil.weekday(day_number(value) + 1), 1),
    "%G": lambda value: Digits(civil.iso_date_of(checked_day(value))[0], 4),
    "%V": lambda value: Digits(civil.iso_date_of(checked_day(value))[1], 2),
    "%U": partial(_week, 6),
    "%W": partial(_week, 0),
    "%a": lambda value: _name("%a", WEEK, civil.weekday(day_number(value))),
    "%A": lambda value: _name("%A", WEEK, civil.weekday(day_number(value))),
    "%b": lambda value: _name("%b", MONTHS, date_fields(value)[1] - 1),
    "%B": lambda value: _name("%B", MONTHS, date_fields(value)[1] - 1),
}
_OF_TIMES: dict[str, Callable[[Compound], Any]] = {
    "%H": lambda value: Digits(time_fields(value)[0], 2),
    "%I": lambda value: Digits((time_fields(value)[0] + 11) % 12 + 1, 2),
    "%M": lambda value: Digits(time_fields(value)[1], 2),
    "%S": lambda value: Digits(time_fields(value)[2], 2),
    "%f": lambda value: Digits(time_fields(value)[3], 6),
    "%p": lambda value: _name("%p", HALVES, time_fields(value)[0] // 12),
}


def _pieces(value: Compound, layout: str) -> list[Any] | None:
    """Digits and strings. None if the layout has a directive with no form."""
    forms = {
        **(_OF_DATES if is_a(value, date) else {}),
        **({} if value.type is date else _OF_TIMES),
    }
    forms |= {f"%-{c}": partial(_unpadded, forms[f"%{c}"]) for c in "dmjHIMS" if f"%{c}" in forms}
    forms["%%"] = lambda value: "%"
    tokens = _TOKEN.findall(re.sub("%.", lambda found: _SHORTHANDS.get(found[0], found[0]), layout))
    if (
        not layout.isascii()
        or not layout.isprintable()
        or not all(t in forms for t in tokens if "%" in t)
    ):
        return None
    return [forms[token](value) if "%" in token else token for token in tokens]


def _joined(pieces: Sequence[Any]) -> Any:
    """Each run of digits and constants is written in place, with no copy."""
    runs = groupby(pieces, lambda piece: type(piece) in (Digits, str))
    return text.concat(
        *(s for is_fixed, run in runs for s in ([_written([*run])] if is_fixed else run))
    )


def _written(pieces: list[Digits | str]) -> Any:
    points: list[Any] = []
    for piece in pieces:
        if isinstance(piece, str):
            points += map(ord, piece)
        else:
            points += [48 + piece.number // 10**k % 10 for k in reversed(range(piece.width))]
    if Symbol not in map(type, points):
        return "".join(map(chr, points))
    address = memory.allocate(len(points))
    for at, point in enumerate(points):
        memory.store(address, at, point, "text")
    return text.make(address, len(points))


def _strftime(real: Any, like: str, value: Compound, format: str) -> Any:
    if (pieces := _pieces(value, format)) is None:
        return NotImplemented
    # Systems differ on whether a short year is padded.
    is_short = any(d in format for d in ("%Y", "%G", "%F")) and date_fields(value)[0] <= 1000
    return cond(
        is_short, lambda: mapped(real, (value, format), example=""), partial(_joined, pieces)
    )


def _reads_only_the_locale(value: Any, format: Any) -> bool:
    current().assumptions.read(locale, "locale", partial(locale.setlocale, locale.LC_ALL))
    return type(format) is str and bool(_IS_PURE.fullmatch(format))


def _isoformat(
    real: Any, like: str, value: Compound, sep: Any = "T", timespec: Any = "auto"
) -> Any:
    clocks = {
        "hours": "%H",
        "minutes": "%R",
        "seconds": "%T",
        "microseconds": "%T.%f",
        "auto": "%T",
    }
    if value.type is date:
        return _joined(_pieces(value, "%F") or ())
    if timespec not in clocks or type(sep) is not str:
        return NotImplemented
    is_unusual, zone = False, []
    if value.label.zone is not None:
        minutes = abs(ahead := datetimes.offset(value)) // 60
        sign = tables.pick("+-", (ahead < 0) + 0)
        is_unusual, zone = (
            ahead % 60 != 0,
            [sign, Digits(minutes // 60, 2), ":", Digits(minutes % 60, 2)],
        )
    if value.label.unit == "ns":
        is_unusual = logic.either(is_unusual, value.parts[0] % 1000 != 0)
    day = [] if value.type is time else [*(_pieces(value, "%F") or ()), sep]

    def printed(clock: str) -> Any:
        return _joined([*day, *(_pieces(value, clock) or ()), *zone])

    def usual() -> Any:
        has_fraction = timespec == "auto" and time_fields(value)[3] != 0
        return cond(has_fraction, partial(printed, "%T.%f"), partial(printed, clocks[timespec]))

    return cond(is_unusual, lambda: mapped(real, (value, sep, timespec), example=""), usual)


def methods(cls: Any) -> Overloads:
    """The ways to print this class."""

    def iso(like: str, value: Compound, *args: Any, **kwargs: Any) -> Any:
        return _isoformat(cls.isoformat, like, value, *["T"][: cls is time], *args, **kwargs)

    strftime = staged(cls.strftime, partial(_strftime, cls.strftime), _reads_only_the_locale)
    as_str = staged(str, lambda like, value, /: _isoformat(cls.isoformat, like, value, " "))

    def formatted(value: Any, spec: Any = "", /) -> Any:
        return as_str(value) if type(spec) is str and not spec else strftime(value, spec)

    return {
        cls.strftime: strftime,
        cls.isoformat: staged(cls.isoformat, iso),
        str: lambda value, /: as_str(value),
        format: formatted,
    }
