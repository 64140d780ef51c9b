"""pandas' offsets that move a time by whole days on its wall clock.

Each is held as its multiple `n`, and `DateOffset` as its amounts too. Its keywords are static.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.value_types import Compound, Memory, Packed
from autograph_runtime.trace.values import is_number, type_of

from autograph.prelude.dates import civil
from autograph.staging.optional.pandas_tseries import localized, wall_of
from autograph.staging.protocol import Overloads
from autograph.staging.types.times import dates
from autograph.staging.types.times.forms import TimeType, is_a, shaped, staged

_AMOUNTS = "years", "months", "weeks", "days"

Move = Callable[[Any, Any, Compound], Any]  # a day, a multiple and an offset, to another day


def _in_month(months: Any, day: Any) -> Any:
    """This day of a month that is counted from the year 0, or else its last day."""
    bail_where(logic.either(months < 12, months >= 12 * 10_000), "a date is out of range")
    year, month = months // 12, months % 12 + 1
    last = civil.month_length(year, month)
    return civil.days_of(year, month, day - (day > last) * (day - last))


def _by_amounts(days: Any, n: Any, offset: Compound) -> Any:
    years, months, weeks, more = offset.parts[1:]
    year, month, day = civil.date_of(days)
    moved = _in_month(12 * year + month - 1 + n * (12 * years + months), day)
    return moved + n * (7 * weeks + more)


def _by_weekdays(days: Any, n: Any, offset: Compound) -> Any:
    """A weekend counts as the Friday before it, or going back as the Monday after."""
    weekday = civil.weekday(days)
    count = weekday - (weekday > 4) * (weekday - 4 - (n <= 0)) + n
    return days - weekday + count // 5 * 7 + count % 5


def _to_edge(period: int, is_end: bool, days: Any, n: Any, offset: Compound) -> Any:
    """To the start or end of every so many months. Reaching the nearest counts as a step."""
    year, month, day = civil.date_of(days)
    anchor = next((value for _, value in offset.label), 1)
    if is_end:
        ahead = (anchor - month) % period
        is_between = (ahead != 0) | (day != civil.month_length(year, month))
        months = ahead + period * (n - (is_between & (n > 0)))
    else:
        behind = (month - anchor) % period
        months = period * (n + (((behind != 0) | (day != 1)) & (n <= 0))) - behind
    return _in_month(12 * year + month - 1 + months, 31 if is_end else 1)


class CalendarOffsets(TimeType):
    fields = {"n": lambda value: value.parts[0]}

    def __init__(self, cls: type, move: Move) -> None:
        super().__init__(cls)
        self._move = move

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        is_plain = not value.normalize and not value.kwds.get("offset") and is_number(value.n)
        return Packed((value.n,), tuple(value.kwds.items())) if is_plain else None

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        keywords: Any = packed.label
        return cls(*packed.parts, **dict(keywords))

    def sample(self, clock: Any) -> Sequence[Any]:
        return (2,)

    def new(self, like: Any, n: Any = 1, **keywords: Any) -> Any:
        is_plain = type(like) is Compound and dates.are_ints(n)
        return (
            shaped(like, n) if is_plain and is_static(tuple(keywords.values())) else NotImplemented
        )

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        other, offset = (left, right) if type_of(right) in self.classes else (right, left)
        if type(like) is not Compound or symbol not in ("+", "-", "*"):
            return NotImplemented
        n, *amounts = offset.parts
        if symbol == "*":
            return shaped(like, n * other, *amounts) if dates.are_ints(other) else NotImplemented
        if not is_a(other, datetime) or (other.type is datetime and other.label.zone):
            return NotImplemented
        days = dates.checked_day(other)
        step = self._move(days, n if symbol == "+" else -n, offset) - days
        bail_where(wall_of(other) != other.parts[0], "the clocks skip a time")
        return localized(like, other, other.parts[0] + step * (civil.DAY * other.label.per_second))


class DateOffsets(CalendarOffsets):
    parts = (int,) * (1 + len(_AMOUNTS))

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        parts = value.n, *(value.kwds.get(name, 0) for name in _AMOUNTS)
        is_plain = value.kwds and value.kwds.keys() <= {*_AMOUNTS} and not value.normalize
        fits = all(type(part) is int and is_number(part) for part in parts)
        return Packed(parts, tuple(value.kwds)) if is_plain and fits else None

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        names: Any = packed.label
        amounts = dict(zip(_AMOUNTS, packed.parts[1:], strict=True))
        return cls(packed.parts[0], **{name: amounts[name] for name in names})

    def sample(self, clock: Any) -> Sequence[Any]:
        return 2, *(int(name in clock) for name in _AMOUNTS)

    def new(self, like: Any, n: Any = 1, **amounts: Any) -> Any:
        if type(like) is not Compound or not dates.are_ints(n, *amounts.values()):
            return NotImplemented
        is_plain = amounts.keys() <= {*_AMOUNTS}
        return (
            shaped(like, n, *(amounts.get(a, 0) for a in _AMOUNTS)) if is_plain else NotImplemented
        )


TYPES = [
    DateOffsets(pd.DateOffset, _by_amounts),
    CalendarOffsets(pd.offsets.BusinessDay, _by_weekdays),
    *(
        CalendarOffsets(getattr(pd.offsets, name + edge), partial(_to_edge, period, edge == "End"))
        for name, period in [("Month", 1), ("Quarter", 3), ("Year", 12)]
        for edge in ("Begin", "End")
    ),
]
OVERLOADS: Overloads = {cls: staged(cls, kind.new) for kind in TYPES for cls in kind.classes}
