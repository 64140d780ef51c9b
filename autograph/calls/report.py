"""What sent elements to replay, in words."""

import linecache
import os
import sys
import textwrap
import warnings
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from autograph_runtime.errors import FallbackWarning
from autograph_runtime.execute.planner import Plan
from autograph_runtime.execute.tile import CallSite
from autograph_runtime.ir import Cause, Source
from autograph_runtime.ir.causes import InLibrary
from autograph_runtime.trace.signals import PACKAGES

QUICKER = "a plain loop is quicker"


class Line(NamedTuple):
    """A cause of replay. `file` and `line` are None where no line of the function is to blame.

    If the line is in a library, `caller` is the user's line that led there.
    """

    file: str | None
    line: int | None
    text: str
    reason: str
    count: int  # type: ignore[assignment]
    internal: bool = False
    caller: Source | None = None

    @staticmethod
    def of(cause: Cause, count: int = 0) -> "Line":
        if (source := cause.source) is None:
            return Line(None, None, "", cause.reason, count, cause.internal)
        text, caller = _text(source), source.caller if isinstance(source, InLibrary) else None
        return Line(source.file, source.line, text, cause.reason, count, cause.internal, caller)

    def __str__(self) -> str:
        reason = self.reason
        if self.internal:
            reason = f"internal fault in autograph (please report it): {reason}"
        if self.file is None:
            return reason
        lines = [f"{_short(self.file)}:{self.line}: {reason}", f"    {self.text}"]
        if caller := self.caller:
            lines += [f"called from {_short(caller.file)}:{caller.line}", f"    {_text(caller)}"]
        return "\n".join(line for line in lines if line.strip())


class Report:
    """How a call ran: `elements` in all, of which `replayed` went through the original function.

    `causes` has a `Line` for each reason, the most frequent first. `masked` counts the elements
    that came back masked or missing. `looped` counts those of the replayed that went through a
    plain loop because that was quicker. `engine` names the one that ran, if any did, and `traces`
    says how often the function has been traced so far. `calls` has a `Line` for each place where
    the program called Python for each element.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.elements = 0
        self.masked = 0
        self.looped = 0
        self.engine: str | None = None
        self.traces = 0
        self.call_counts: Counter[CallSite] = Counter()
        self.remarks: dict[str, None] = {}
        self.counts: Counter[Cause] = Counter()

    @property
    def replayed(self) -> int:
        return self.counts.total()

    @property
    def causes(self) -> list[Line]:
        return _lines(self.counts.items())

    @property
    def calls(self) -> list[Line]:
        sites = self.call_counts.items()
        return _lines((Cause(f"{s.label} is called in Python", s.source), n) for s, n in sites)

    def ran_on(self, plan: Plan) -> None:
        self.engine = plan.engine
        if plan.remark:
            self.remarks[plan.remark] = None

    def __str__(self) -> str:
        summary = f"{self.name}: {_counted(self.elements)}, "
        if self.replayed:
            share = self.replayed / self.elements
            summary += f"{self.replayed:,} replayed ({'<1%' if share < 0.01 else f'{share:.0%}'})"
        else:
            summary += "none replayed"
        if self.masked:
            summary += f", {self.masked:,} masked"
        engine = f"on the {self.engine} engine" if self.engine else "as a plain loop"
        lines = [summary, f"  ran {engine}, after {_counted(self.traces, 'trace')}"]
        lines += [f"  {remark}" for remark in self.remarks]
        for unit, found in (("element", self.causes), ("call", self.calls)):
            for line in found:
                lines += [f"  {_counted(line.count, unit)}", textwrap.indent(str(line), "    ")]
        return "\n".join(lines)

    __repr__ = __str__  # what a prompt or a notebook shows


def describe(cause: Cause) -> str:
    return str(Line.of(cause))


def callers_level() -> int:
    """The `stacklevel` at which a warning from the calling function names the user's line."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in PACKAGES:
        level, frame = level + 1, frame.f_back
    return level


def warn_of_replay(report: Report) -> None:
    main = next(line for line in report.causes if not line.reason.startswith(QUICKER))
    message = (
        f"{report.name} replayed {report.replayed:,} of {report.elements:,} elements in Python,"
        f" which is slow. The main cause:\n{main}\n"
        'Its `explain` method lists every cause, and fallback="allow" silences this warning.'
    )
    warnings.warn(message, FallbackWarning, stacklevel=callers_level())


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # a partial
    return str(getattr(function, "__name__", type(function).__name__))


def _lines(counts: Iterable[tuple[Cause, int]]) -> list[Line]:
    merged: Counter[Line] = Counter()
    for cause, count in counts:
        merged[Line.of(cause)] += count
    return [line._replace(count=count) for line, count in merged.most_common() if count]


def _text(source: Source) -> str:
    return linecache.getline(source.file, source.line).strip()


def _counted(count: int, unit: str = "element") -> str:
    return f"{count:,} {unit}{'s' * (count != 1)}"


def _short(file: str) -> str:
    try:
        return file.removeprefix(os.getcwd() + os.sep)
    except OSError:  # the working directory is gone
        return file
