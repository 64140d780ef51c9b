"""What sent elements to replay, in words."""

import linecache
import os
import sys
import warnings
from collections import Counter
from typing import Any, NamedTuple

from autograph_runtime.errors import FallbackWarning
from autograph_runtime.ir import Cause

_OURS = ("autograph", "autograph_runtime")


class Line(NamedTuple):
    """A cause of replay. `file` and `line` are None where no line of the function is to blame."""

    file: str | None
    line: int | None
    text: str
    reason: str
    count: int  # type: ignore[assignment]
    internal: bool = False

    @staticmethod
    def of(cause: Cause, count: int = 0) -> "Line":
        file, line = cause.source or (None, None)
        text = linecache.getline(file, line).strip() if file and line else ""
        return Line(file, line, text, cause.reason, count, cause.internal)

    def __str__(self) -> str:
        reason = self.reason
        if self.internal:
            reason = f"internal fault in autograph (please report it): {reason}"
        if self.file is None:
            return reason
        return f"{_short(self.file)}:{self.line}: {reason}" + (self.text and f"\n    {self.text}")


class Report:
    """How a call ran: `elements` in all, of which `replayed` went through the original function.

    `causes` has a `Line` for each reason, the most frequent first. `masked` counts the elements
    that came back masked or missing.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.elements = 0
        self.masked = 0
        self.remarks: dict[str, None] = {}
        self.counts: Counter[Cause] = Counter()

    @property
    def replayed(self) -> int:
        return self.counts.total()

    @property
    def causes(self) -> list[Line]:
        merged: Counter[Line] = Counter()
        for cause, count in self.counts.items():
            merged[Line.of(cause)] += count
        return [line._replace(count=count) for line, count in merged.most_common()]

    def __str__(self) -> str:
        summary = f"{self.name}: {_counted(self.elements)}, "
        if self.replayed:
            share = self.replayed / self.elements
            summary += f"{self.replayed:,} replayed ({'<1%' if share < 0.01 else f'{share:.0%}'})"
        else:
            summary += "none replayed"
        if self.masked:
            summary += f", {self.masked:,} masked"
        lines = [summary, *self.remarks]
        for cause in self.causes:
            lines += [f"  {_counted(cause.count)}", *(f"    {x}" for x in str(cause).splitlines())]
        return "\n".join(lines)

    __repr__ = __str__  # what a prompt or a notebook shows


def describe(cause: Cause) -> str:
    return str(Line.of(cause))


def warn_of_replay(report: Report) -> None:
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        level, frame = level + 1, frame.f_back
    message = (
        f"{report.name} replayed {report.replayed:,} of {report.elements:,} elements in Python,"
        f" which is slow. The main cause:\n{report.causes[0]}\n"
        'Its `explain` method lists every cause, and fallback="allow" silences this warning.'
    )
    warnings.warn(message, FallbackWarning, stacklevel=level)


def name_of(function: Any) -> str:
    function = getattr(function, "func", function)  # a partial
    return str(getattr(function, "__name__", type(function).__name__))


def _counted(count: int) -> str:
    return f"{count:,} element{'s' * (count != 1)}"


def _short(file: str) -> str:
    try:
        return file.removeprefix(os.getcwd() + os.sep)
    except OSError:  # the working directory is gone
        return file
