"""Comparing strings, and finding one in another."""

from autograph.prelude.memory import code, fails, in_cpython, view

# A search for a longer needle can take quadratic time here, which CPython's avoids.
_LONGEST_NEEDLE = 256


def equal(a: str, b: str, /) -> bool:
    return len(a) == len(b) and stands_at(a, b, 0)


def compare(a: str, b: str, /) -> int:
    """Negative, zero or positive, as `a` sorts before, with or after `b`."""
    i, shared, difference = 0, min(len(a), len(b)), 0
    while (i < shared) & (difference == 0):
        difference = code(a, i) - code(b, i)
        i += 1
    return difference or len(a) - len(b)


def digest(text: str, /) -> int:
    """A hash below 2**32, for tables of our own. It is FNV-1a, on whole code points."""
    state = 0x811C9DC5
    for i in range(len(text)):
        state = ((state ^ code(text, i)) & 0xFFFFFFFF) * 0x01000193 & 0xFFFFFFFF
    return state ^ state >> 15


def stands_at(text: str, part: str, start: int) -> bool:
    """Whether `part`, for which there is room, is found at this very place."""
    i = 0
    while i < len(part) and code(text, start + i) == code(part, i):
        i += 1
    return i == len(part)


def position_of(text: str, point: int, start: int, stop: int) -> int:
    """Where a code point first stands in this range, or else `stop`. Traced, one operation."""
    assert 0 <= start <= stop <= len(text)
    return next((i for i in range(start, stop) if code(text, i) == point), stop)


def first(text: str, part: str, start: int, stop: int) -> int:
    end = stop - len(part) + 1  # of the places where there is room for it
    if start >= end or len(part) == 0:
        return start if start < end else -1
    if len(part) > _LONGEST_NEEDLE:
        return in_cpython(int, str.find, text, part, start, stop)
    at = scan(text, part, start, end)
    return at if at < end else -1


def scan(text: str, part: str, start: int, end: int) -> int:
    """The first of these places where `part`, which is not empty, stands. Or else `end`."""
    at = position_of(text, code(part, 0), start, end)
    while len(part) > 1 and at < end and not stands_at(text, part, at):
        at = position_of(text, code(part, 0), at + 1, end)
    return at


def last(text: str, part: str, start: int, stop: int) -> int:
    at = stop - len(part)
    while at >= start and not stands_at(text, part, at):
        at -= 1
    return at if at >= start else -1


def contains(text: str, part: str, /) -> bool:
    return first(text, part, 0, len(text)) >= 0


def find(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    return first(text, part, _start(text, start), _stop(text, end))


def rfind(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    return last(text, part, _start(text, start), _stop(text, end))


def index(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    at = find(text, part, start, end)
    return at if at >= 0 else fails(ValueError, str.index, text, part, start, end)


def rindex(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    at = rfind(text, part, start, end)
    return at if at >= 0 else fails(ValueError, str.rindex, text, part, start, end)


def count(text: str, part: str, start: int | None = None, end: int | None = None, /) -> int:
    at, stop, found = _start(text, start), _stop(text, end), -1
    while at >= 0:
        found += 1
        at = first(text, part, at, stop)
        if at >= 0:
            at += max(len(part), 1)
    return found


def startswith(
    text: str, prefix: str | tuple[str, ...], start: int | None = None, end: int | None = None, /
) -> bool:
    at, stop, found = _start(text, start), _stop(text, end), False
    for part in prefix if isinstance(prefix, tuple) else (prefix,):
        found = found or (at <= stop - len(part) and stands_at(text, part, at))
    return found


def endswith(
    text: str, suffix: str | tuple[str, ...], start: int | None = None, end: int | None = None, /
) -> bool:
    at, stop, found = _start(text, start), _stop(text, end), False
    for part in suffix if isinstance(suffix, tuple) else (suffix,):
        found = found or (at <= stop - len(part) and stands_at(text, part, stop - len(part)))
    return found


def removeprefix(text: str, prefix: str, /) -> str:
    return view(text, len(prefix) if startswith(text, prefix) else 0, len(text))


def removesuffix(text: str, suffix: str, /) -> str:
    return view(text, 0, len(text) - (len(suffix) if endswith(text, suffix) else 0))


def _start(text: str, start: int | None) -> int:
    """It may lie past the end, where not even the empty string is found."""
    if start is None:
        return 0
    return max(start + len(text), 0) if start < 0 else +start


def _stop(text: str, end: int | None) -> int:
    return len(text) if end is None else min(_start(text, end), len(text))
