"""`strptime` and `fromisoformat`. Text that is not in the usual form is left to CPython."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from functools import partial
from itertools import pairwise
from typing import Any

from autograph_runtime.ir import Source
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import exceptions, logic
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

Thunk = Callable[[], Any]

_TOKEN = re.compile("%.|.", re.DOTALL)
_WIDTHS = {"%Y": (4, 4), "%y": (2, 2), "%f": (6, 6)} | {f"%{c}": (1, 2) for c in "mdHMS"}
_ISO = {10: "%Y-%m-%d", 16: "%Y-%m-%dT%H:%M", 19: "%Y-%m-%dT%H:%M:%S", 26: "%Y-%m-%dT%H:%M:%S.%f"}
_SAMPLE = datetime(2000, 1, 2, 13, 14, 15, 123_456, UTC)
# No compound can hold this zone, so a call that gives it is taken to give objects.
_IN_ANY_ZONE = _SAMPLE.replace(tzinfo=timezone(timedelta(microseconds=1)))


@dataclass(frozen=True)
class ZonedText(Hint):
    """Let the text that this line parses name an offset from UTC."""

    source: Source | None


def _read(
    cls: type, string: Any, tokens: list[str], steps: list[Any], otherwise: Callable[[Any], Any]
) -> Any:
    """`otherwise` is given the code point that did not fit, or MATCHED if a number is to blame."""
    names = [token for token in tokens if token in _WIDTHS]
    outcome, numbers = calls.call(parsing.read, string, tuple(steps))
    found = dict(zip(names, numbers, strict=True))
    year = found.get("%Y", 1900)
    if "%y" in found:
        year = found["%y"] + 1900 + 100 * (found["%y"] < 69)
    month, day = found.get("%m", 1), found.get("%d", 1)
    hour, minute, second, microsecond = (found.get(name, 0) for name in ("%H", "%M", "%S", "%f"))
    is_valid = logic.both(
        outcome == parsing.MATCHED, year >= 1, month >= 1, month <= 12, day >= 1,
        day <= civil.month_length(year, month), hour < 24, minute < 60, second < 60,
    )  # fmt: skip

    def made() -> Compound:
        days = civil.days_of(year, month, day)
        if cls is date:
            return Compound(date, days, label=DAYS)
        seconds = days * civil.DAY + seconds_of(hour, minute, second)
        return Compound(datetime, seconds * 10**6 + microsecond, False, label=Clock("us"))

    return cond(is_valid, made, partial(otherwise, outcome))


def _strptime(cls: Any, string: Any, layout: Any) -> Any:
    if type_of(string) is not str or type(layout) is not str:
        return NotImplemented
    example = None
    with suppress(Exception), warnings_here("error"):
        example = datetime.strptime(_SAMPLE.strftime(layout), layout)
    if example is None or type(string) is str or "%Z" in layout:
        return NotImplemented
    example = _IN_ANY_ZONE if example.tzinfo else example
    in_cpython = partial(mapped, datetime.strptime, (string, layout), example=example)
    tokens = _TOKEN.findall(layout)
    is_plain = all(
        t in _WIDTHS or (len(t) == 1 and " " <= t <= "~" and not t.isdigit()) for t in tokens
    )
    if not is_plain or "  " in layout or {"%y", "%Y"} <= {*tokens}:
        return in_cpython()
    # If each number ends at a separator, there is only one way to read a text.
    is_sure = "%f" not in tokens and not any(
        a in _WIDTHS and b in _WIDTHS for a, b in pairwise(tokens)
    )

    def otherwise(point: Any) -> Any:
        """Blanks may repeat, a letter may be in the other case, and a digit in another script."""
        is_sign = logic.either(logic.both(point > 32, point < ord("A")), point == parsing.END)
        exceptions.throw_where(is_sure and is_sign, ValueError)
        return in_cpython()

    return _read(
        datetime, string, tokens, [_WIDTHS.get(token, token) for token in tokens], otherwise
    )


def _read_iso(cls: type, string: Any, sizes: list[int]) -> Any:
    """None, unless the text has one of these lengths and its numbers have their full width."""

    def read(size: int) -> Any:
        tokens = _TOKEN.findall(_ISO[size])
        steps = [(_WIDTHS[t][1],) * 2 if t in _WIDTHS else "T " if t == "T" else t for t in tokens]
        return _read(cls, string, tokens, steps, lambda point: None)

    length = text.length(string)
    arms = [(lambda size=size: length == size, partial(read, size)) for size in sizes]
    return ladder(arms, lambda: None)


def _or_else(value: Any, otherwise: Thunk) -> Any:
    return split(lambda one: otherwise() if one is None else one, value)


def _parse_if_naive(string: str) -> tuple[bool, datetime]:
    value = datetime.fromisoformat(string)
    return value.tzinfo is None, value.replace(tzinfo=None)


_parse_if_naive.__qualname__ = "datetime.fromisoformat"  # as `explain` calls it


def _from_iso(cls: Any, string: Any) -> Any:
    if type_of(string) is not str or type(string) is str:
        return NotImplemented
    if cls is date:
        return _or_else(
            _read_iso(date, string, [10]),
            lambda: mapped(date.fromisoformat, [string], example=date.min),
        )
    may_be_zoned = current().provides_for(hint := ZonedText(current_source()))

    def in_cpython() -> Any:
        is_naive, value = mapped(_parse_if_naive, [string], example=(True, datetime.min))
        if may_be_zoned:
            zoned = partial(mapped, datetime.fromisoformat, [string], example=_IN_ANY_ZONE)
            return cond(is_naive, lambda: value, zoned)
        bail_where(logic.negate(is_naive), "a time has an offset from UTC", [hint])
        return value

    def in_utc() -> Any:
        naive = _read_iso(datetime, text.view(string, 0, last), [16, 19, 26])
        return split(
            lambda one: (
                one if one is None else Compound(datetime, *one.parts, label=Clock.of("us", UTC))
            ),
            naive,
        )

    last = text.length(string) - 1
    ends_in_z = may_be_zoned and logic.both(last > 0, text.code(string, last) == ord("Z"))
    found = cond(ends_in_z, in_utc, lambda: _read_iso(datetime, string, [*_ISO]))
    return _or_else(found, in_cpython)


def _or_real(name: str, overload: Callable[..., Any], cls: Any, *args: Any) -> Any:
    def case(*values: Any) -> Any:
        result = overload(cls, *values)
        return pure_call(getattr(cls, name), values) if result is NotImplemented else result

    return split(case, *args) if cls is date or cls is datetime else NotImplemented


OVERLOADS: Overloads = {
    vars(datetime)["strptime"]: lambda cls, string, layout, /: _or_real(
        "strptime", _strptime, cls, string, layout
    ),
    **{
        vars(owner)["fromisoformat"]: lambda cls, string, /: _or_real(
            "fromisoformat", _from_iso, cls, string
        )
        for owner in (date, datetime)
    },
}
