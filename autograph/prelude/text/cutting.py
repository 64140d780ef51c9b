"""The methods of `str` that give parts of it. Each part is a view."""

from autograph.prelude.memory import code, fails, lookup, view
from autograph.prelude.text.characters import LINE_BREAK, SPACE
from autograph.prelude.text.searching import first, last, position_of


def strip(text: str, chars: str | None = None, /) -> str:
    return rstrip(lstrip(text, chars), chars)


def lstrip(text: str, chars: str | None = None, /) -> str:
    start = 0
    while start < len(text) and _is_stripped(code(text, start), chars):
        start += 1
    return view(text, start, len(text))


def rstrip(text: str, chars: str | None = None, /) -> str:
    stop = len(text)
    while stop > 0 and _is_stripped(code(text, stop - 1), chars):
        stop -= 1
    return view(text, 0, stop)


def _is_stripped(point: int, chars: str | None) -> bool:
    if chars is None:
        return lookup(SPACE, point)
    return position_of(chars, point, 0, len(chars)) < len(chars)


def partition(text: str, sep: str, /) -> tuple[str, str, str]:
    if len(sep) == 0:
        fails(ValueError, str.partition, text, sep)
    at = first(text, sep, 0, len(text))
    return _around(text, at, at + len(sep)) if at >= 0 else _around(text, len(text), len(text))


def rpartition(text: str, sep: str, /) -> tuple[str, str, str]:
    if len(sep) == 0:
        fails(ValueError, str.rpartition, text, sep)
    at = last(text, sep, 0, len(text))
    return _around(text, at, at + len(sep)) if at >= 0 else _around(text, 0, 0)


def _around(text: str, start: int, stop: int) -> tuple[str, str, str]:
    return view(text, 0, start), view(text, start, stop), view(text, stop, len(text))


def split(text: str, /, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    parts: list[str] = []
    if sep is None:
        rest = lstrip(text)
        while len(rest) > 0:
            stop = len(rest) if len(parts) == maxsplit else 1
            while stop < len(rest) and not lookup(SPACE, code(rest, stop)):
                stop += 1
            parts.append(view(rest, 0, stop))
            rest = lstrip(view(rest, stop, len(rest)))
        return parts
    if len(sep) == 0:
        fails(ValueError, str.split, text, sep)
    start = 0
    while start <= len(text):
        at = -1 if len(parts) == maxsplit else first(text, sep, start, len(text))
        stop = at if at >= 0 else len(text)
        parts.append(view(text, start, stop))
        start = stop + len(sep)
    return parts


def rsplit(text: str, /, sep: str | None = None, maxsplit: int = -1) -> list[str]:
    parts: list[str] = []
    if sep is None:
        rest = rstrip(text)
        while len(rest) > 0:
            start = 0 if len(parts) == maxsplit else len(rest) - 1
            while start > 0 and not lookup(SPACE, code(rest, start - 1)):
                start -= 1
            parts.append(view(rest, start, len(rest)))
            rest = rstrip(view(rest, 0, start))
    else:
        if len(sep) == 0:
            fails(ValueError, str.rsplit, text, sep)
        stop = len(text)
        while stop >= 0:
            at = -1 if len(parts) == maxsplit else last(text, sep, 0, stop)
            parts.append(view(text, at + len(sep) if at >= 0 else 0, stop))
            stop = at
    parts.reverse()
    return parts


def splitlines(text: str, /, keepends: bool = False) -> list[str]:
    lines, start = [], 0
    while start < len(text):
        stop = start
        while stop < len(text) and not lookup(LINE_BREAK, code(text, stop)):
            stop += 1
        after = min(stop + 1, len(text))
        if after < len(text) and code(text, stop) == 13 and code(text, after) == 10:
            after += 1
        lines.append(view(text, start, after if keepends else stop))
        start = after
    return lines
