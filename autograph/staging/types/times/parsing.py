"""`strptime` and `fromisoformat`. Text that is not in the usual form is left to CPython."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import partial
from itertools import pairwise
from typing import Any

from autograph_runtime.ir import Source
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import exceptions, logic, tables
from autograph_runtime.trace.branches import bail_where, cond, ladder, split
from autograph_runtime.trace.hints import Hint
from autograph_runtime.trace.mapped import mapped, pure_call
from autograph_runtime.trace.signals import current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import type_of

from autograph.prelude.dates import civil, parsing
from autograph.staging import calls, text
from autograph.staging.protocol import Overloads
from autograph.staging.types.times.dates import DAYS, seconds_of
from autograph.staging.types.times.forms import Clock
from autograph.staging.types.times.printing import HALVES, MONTHS, WEEK

Thunk = Callable[[], Any]
Sequel = Callable[[Any], Any]

_CLASSES = date, datetime, time
_TOKEN = re.compile("%.|.", re.DOTALL)
_WIDTHS = {"%Y": (4, 4), "%y": (2, 2), "%f": (6, 6)} | {f"%{c}": (1, 2) for c in "mdHIMS"}
_NAMED: dict[str, Sequence[date]] = {
    "%a": WEEK,
    "%A": WEEK,
    "%b": MONTHS,
    "%B": MONTHS,
    "%p": HALVES,
}
_RIVALS = {"%y", "%Y"}, {"%H", "%I"}, {"%m", "%b", "%B"}  # of which the last would count
# The usual ISO layouts, by the length of their text.
ISO_DATES = {10: "%Y-%m-%d"}
_ISO_TIMES = {5: "%H:%M", 8: "%H:%M:%S", 15: "%H:%M:%S.%f"}
ISO_DATETIMES = {11 + size: f"%Y-%m-%dT{layout}" for size, layout in _ISO_TIMES.items()}
SAMPLE = datetime(2000, 1, 2, 13, 14, 15, 123_456, UTC)


@dataclass(frozen=True)
class ZonedText(Hint):
    """Let the text that this line parses name an offset from UTC."""

    source: Source | None


def _in_any_zone(cls: Any) -> Any:
    """No compound can hold this zone, so a call that gives it is taken to give objects."""
    return cls.max.replace(tzinfo=timezone(timedelta(microseconds=1)))


def _names(token: str) -> list[str]:
    return [sample.strftime(token) for sample in _NAMED[token]]


def _step(token: str) -> parsing.Step | None:
    if token not in _NAMED:
        is_literal = len(token) == 1 and " " <= token <= "~" and not token.isdigit()
        return token if is_literal else _WIDTHS.get(token)
    names = _names(token)
    are_words = all(name.isascii() and name.isalpha() for name in names)
    is_clear = len({*map(str.lower, names)}) == len(names)
    most = max(map(len, names))
    return most if are_words and is_clear and most <= parsing.MOST_LETTERS else None


def _read(
    cls: type, string: Any, tokens: list[str], steps: list[Any], then: Sequel, otherwise: Sequel
) -> Any:
    """`otherwise` is given the code point that did not fit, or MATCHED if a number is to blame."""
    names = [token for token in tokens if len(token) > 1]
    outcome, numbers = calls.call(parsing.read, string, tuple(steps))
    found = dict(zip(names, numbers, strict=True))
    year = found.get("%Y", 1900)
    if "%y" in found:
        year = found["%y"] + 1900 + 100 * (found["%y"] < 69)
    places = {
        token: tables.position_of([parsing.word(n, 0, len(n))[0] for n in _names(token)], number)
        for token, number in found.items()
        if token in _NAMED
    }
    month, day = found.get("%m", places.get("%b", places.get("%B", 0)) + 1), found.get("%d", 1)
    hour, minute, second, microsecond = (found.get(name, 0) for name in ("%H", "%M", "%S", "%f"))
    checks = [place >= 0 for place in places.values()]
    if "%I" in found:
        hour = found["%I"] % 12 + 12 * places.get("%p", 0)
        checks += [found["%I"] >= 1, found["%I"] <= 12]
    is_valid = logic.both(
        *checks, outcome == parsing.MATCHED, year >= 1, month >= 1, month <= 12, day >= 1,
        day <= civil.month_length(year, month), hour < 24, minute < 60, second < 60,
    )  # fmt: skip

    def made() -> Compound:
        days = 0 if cls is time else civil.days_of(year, month, day)
        if cls is date:
            return Compound(date, days, label=DAYS)
        seconds = days * civil.DAY + seconds_of(hour, minute, second)
        return Compound(cls, seconds * 10**6 + microsecond, False, label=Clock("us"))

    return cond(is_valid, lambda: then(made()), partial(otherwise, outcome))


def _itself(value: Any) -> Any:
    return value


def read_as(cls: type, string: Any, layout: str, then: Sequel, otherwise: Sequel) -> Any:
    """`then` of what `strptime` gives. `otherwise` is given None if the layout is not known."""
    tokens = _TOKEN.findall(layout)
    steps = [*map(_step, tokens)]
    if None in steps or "  " in layout or any(len(some & {*tokens}) > 1 for some in _RIVALS):
        return otherwise(None)
    return _read(cls, string, tokens, steps, then, otherwise)


def _strptime(cls: Any, string: Any, layout: Any) -> Any:
    if type_of(string) is not str or type(layout) is not str:
        return NotImplemented
    example = None
    with suppress(Exception), warnings_here("error"):
        example = cls.strptime(SAMPLE.strftime(layout), layout)
    if example is None or type(string) is str or "%Z" in layout:
        return NotImplemented
    example = _in_any_zone(cls) if getattr(example, "tzinfo", None) else example
    in_cpython = partial(mapped, cls.strptime, (string, layout), example=example)
    tokens = _TOKEN.findall(layout)
    # If each number and word ends at something else, there is only one way to read a text.
    is_sure = "%f" not in tokens and not any(
        (a in _WIDTHS and b in _WIDTHS) or (a in _NAMED and (b in _NAMED or b.isalpha()))
        for a, b in pairwise(tokens)
    )

    def otherwise(point: Any) -> Any:
        """Blanks may repeat, a letter may be in the other case, and a digit in another script."""
        if is_sure and point is not None:
            is_sign = logic.either(logic.both(point > 32, point < ord("A")), point == parsing.END)
            exceptions.throw_where(is_sign, ValueError)
        return in_cpython()

    return read_as(cls, string, layout, _itself, otherwise)


def read_iso(cls: type, string: Any, layouts: dict[int, str]) -> Any:
    """None, unless the text has one of these lengths and its numbers have their full width."""

    def read(size: int) -> Any:
        tokens = _TOKEN.findall(layouts[size])
        steps = [(_WIDTHS[t][1],) * 2 if t in _WIDTHS else "T " if t == "T" else t for t in tokens]
        return _read(cls, string, tokens, steps, _itself, lambda point: None)

    length = text.length(string)
    arms = [(lambda size=size: length == size, partial(read, size)) for size in layouts]
    return ladder(arms, lambda: None)


def _or_else(value: Any, otherwise: Thunk) -> Any:
    return split(lambda one: otherwise() if one is None else one, value)


def _from_iso(cls: Any, string: Any) -> Any:
    if type_of(string) is not str or type(string) is str:
        return NotImplemented
    if cls is date:
        found = read_iso(date, string, ISO_DATES)
        return _or_else(found, lambda: mapped(date.fromisoformat, [string], example=date.min))
    may_be_zoned = current().provides_for(hint := ZonedText(current_source()))

    def fromisoformat(text: str) -> tuple[bool, Any]:
        value = cls.fromisoformat(text)
        return value.tzinfo is None, value.replace(tzinfo=None)

    fromisoformat.__qualname__ = f"{cls.__name__}.fromisoformat"  # as `explain` calls it

    def in_cpython() -> Any:
        is_naive, value = mapped(fromisoformat, [string], example=(True, cls.min))
        if may_be_zoned:
            zoned = partial(mapped, cls.fromisoformat, [string], example=_in_any_zone(cls))
            return cond(is_naive, lambda: value, zoned)
        bail_where(logic.negate(is_naive), "a time has an offset from UTC", [hint])
        return value

    if cls is time:
        return _or_else(read_iso(time, string, _ISO_TIMES), in_cpython)

    def in_utc() -> Any:
        naive = read_iso(datetime, text.view(string, 0, last), ISO_DATETIMES)
        return split(
            lambda one: (
                one if one is None else Compound(datetime, *one.parts, label=Clock.of("us", UTC))
            ),
            naive,
        )

    last = text.length(string) - 1
    ends_in_z = may_be_zoned and logic.both(last > 0, text.code(string, last) == ord("Z"))
    naive = partial(read_iso, datetime, string, ISO_DATES | ISO_DATETIMES)
    return _or_else(cond(ends_in_z, in_utc, naive), in_cpython)


def _class_method(name: str, overload: Callable[..., Any], count: int) -> Overloads:
    """For those classes that have it, called on themselves with `count` arguments."""

    def call(cls: Any, /, *args: Any) -> Any:
        def case(*values: Any) -> Any:
            result = overload(cls, *values)
            return pure_call(getattr(cls, name), values) if result is NotImplemented else result

        is_known = any(cls is known for known in _CLASSES) and len(args) == count
        return split(case, *args) if is_known else NotImplemented

    return {vars(cls)[name]: call for cls in _CLASSES if name in vars(cls)}


OVERLOADS = _class_method("strptime", _strptime, 2) | _class_method("fromisoformat", _from_iso, 1)
