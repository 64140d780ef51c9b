"""State of the process that functions which are otherwise pure may read."""

import datetime
import decimal
import locale
import warnings
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from traceback import walk_stack
from typing import Any

import numpy as np

from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace.hints import Warns
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import current

_READ_THE_LOCALE = ("format", "format_map", "__format__", "strptime")
_CLOCK_WORDS = frozenset(["now", "today", b"now", b"today"])


def _read(owner: object, name: Hashable, reader: Callable[[], Any]) -> Any:
    assumptions = current().assumptions
    assumptions.reads_settings = True
    return assumptions.read(owner, name, reader)


def require_silent_underflow() -> None:
    """NumPy's other floating-point errors are checked for, but this one is too common."""
    if _read(np, "underflow", lambda: np.geterr()["under"]) != "ignore":
        raise Unstageable("NumPy has been set to report underflow")


def watch_print_options() -> None:
    """For text that is made from NumPy's arrays or scalars."""
    options = dict(_read(np, "print options", _print_options))
    if options.get("formatter") or options.get("override_repr"):
        raise Unstageable("NumPy has been set to print with a function of the user's")


def _print_options() -> tuple[Any, ...]:
    return tuple(np.get_printoptions().items())


def watch_decimal_context() -> None:
    _read(decimal, "context", _decimal_context)


def _decimal_context() -> tuple[Any, ...]:
    context = decimal.getcontext()
    limits = context.prec, context.Emin, context.Emax, context.clamp
    return *limits, context.rounding, context.capitals, *context.traps.values()


def watch_locale(function: Any) -> None:
    if getattr(function, "__name__", None) in _READ_THE_LOCALE:
        _read(locale, "locale", partial(locale.setlocale, locale.LC_ALL))


def warn_once(action: Callable[[], object]) -> None:
    """Give the warning that `action` gives, if any, for an operation that always does the same.

    Python's filters usually show it once for a line. That is done here, once a lane has come this
    far. Lanes replay if the filters ask for more.
    """
    try:
        with warnings_here("error"):
            action()
        return
    except Warning as caught:
        warning = caught.with_traceback(None)
    if (source := current_source()) is None:
        raise Unstageable(f"there is a warning: {warning}")
    frames = (frame for frame, _ in walk_stack(None) if frame.f_code.co_filename == source.file)
    namespace = next(frames).f_globals
    module, hint = namespace.get("__name__", "<string>"), Warns(source, str(warning))
    treatment = _read(warnings, hint, partial(_treatment, warning, module, source.line))
    if treatment == "ignore":
        return
    is_shown_once = treatment in ("default", "module", "once")
    if not is_shown_once or hint not in current().assumptions.hints:
        raise Unstageable(f"there is a warning: {warning}", [hint] * is_shown_once)
    registry = namespace.setdefault("__warningregistry__", {})
    warnings.warn_explicit(warning, type(warning), source.file, source.line, module, registry)


def _treatment(warning: Warning, module: str, line: int) -> str:
    """What the filters do with it."""

    def matches(pattern: Any, text: str) -> bool:
        return pattern is None or (pattern == text if type(pattern) is str else pattern.match(text))

    for action, message, category, modules, own_line in [*warnings.filters]:
        if isinstance(warning, category) and own_line in (0, line):
            if matches(message, str(warning)) and matches(modules, module):
                return action
    return "default"


def names_the_clock(values: Iterable[Any]) -> bool:
    """Whether NumPy would read the clock if it took one of these for a time."""
    return any(map(_names_the_clock, values))


def _names_the_clock(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return value.strip().lower() in _CLOCK_WORDS
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "SUT" and names_the_clock(value.ravel().tolist())
    return isinstance(value, tuple | list) and names_the_clock(value)


def is_fixed_zone(zone: datetime.tzinfo | None) -> bool:
    """Whether a time zone's answers depend on nothing that can change."""
    cls = type(zone)
    return zone is None or cls.__module__ == "pytz.tzfile" or _name(cls) in _FIXED_ZONES


def _name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


_FIXED_ZONES = frozenset(
    ["datetime.timezone", "zoneinfo.ZoneInfo", "pytz.UTC", "pytz._FixedOffset"]
    + [f"dateutil.tz.tz.{name}" for name in ("tzutc", "tzoffset", "tzfile")]
)
