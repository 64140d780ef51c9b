"""Making strings out of others."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from autograph.prelude.memory import (
    Buffer,
    Table,
    code,
    fails,
    fill,
    finish,
    lookup,
    put,
    put_text,
    reserve,
    view,
)
from autograph.prelude.text import searching

_DELETED = 1 << 30


def concat(*parts: str) -> str:
    return join("", parts)


def join(sep: str, parts: Sequence[str], /) -> str:
    size = 0
    for part in parts:
        size += len(part) + len(sep)
    out, length = reserve(size), 0
    for part in parts:
        put_text(out, length, part)
        length += len(part)
        if len(sep) > 0:
            put_text(out, length, sep)
            length += len(sep)
    return finish(out, max(size - len(sep), 0))


def repeat(text: str, times: int, /) -> str:
    size = len(text) * max(times, 0)
    out, length = reserve(size), 0
    if len(text) == 1:
        fill(out, 0, size, code(text, 0))
        return finish(out, size)
    while length < size:
        put_text(out, length, text)
        length += len(text)
    return finish(out, size)


def stride(text: str, start: int, count: int, step: int, /) -> str:
    """An extended slice, whose indexes are all in range."""
    out = reserve(count)
    for i in range(count):
        put(out, i, code(text, start + i * step))
    return finish(out, count)


def character(point: int, /) -> str:
    if not 0 <= point <= 0x10FFFF:
        if abs(point) < 2**31:
            fails(ValueError, chr, point)
        fails(Exception, chr, point)  # which one depends on the version
    out = reserve(1)
    put(out, 0, +point)
    return finish(out, 1)


def replace(text: str, old: str, new: str, count: int = -1, /) -> str:
    at = searching.first(text, old, 0, len(text))
    if at < 0:
        return text
    if len(old) == 1 and len(new) <= 1 and count < 0:
        return _swapped(text, code(old, 0), new)
    growth = len(new) - len(old)
    out = reserve(len(text) + (growth * searching.count(text, old) if growth > 0 else 0))
    done, length = 0, 0
    while at >= 0 and count != 0:
        put_text(out, length, view(text, done, at))
        put_text(out, length + at - done, new)
        done, length, count = at + len(old), length + at - done + len(new), max(count - 1, -1)
        at = searching.first(text, old, at + max(len(old), 1), len(text))
    put_text(out, length, view(text, done, len(text)))
    return finish(out, length + len(text) - done)


def _swapped(text: str, old: int, new: str) -> str:
    """One character for another or for none, with no branch that depends on the text."""
    out, length, other = reserve(len(text)), 0, code(new, 0) if len(new) > 0 else 0
    for i in range(len(text)):
        point = code(text, i)
        put(out, length, other if point == old else point)
        length += 1 if len(new) > 0 else point != old
    return finish(out, length)


def translated(text: str, table: dict[str, str], /) -> str:
    """`translate`, by a table that has characters for its keys and strings for its values."""
    return "".join(table.get(character, character) for character in text)


def shifted(text: str, shifts: Table, /) -> str:
    """`translate`, by a table from `shifts_for`."""
    out, length = reserve(len(text)), 0
    for i in range(len(text)):
        shift = lookup(shifts, point := code(text, i))
        put(out, length, point + shift)
        length += shift != _DELETED
    return finish(out, length)


@lru_cache(maxsize=64)
def shifts_for(pairs: tuple[tuple[str, str], ...]) -> Table:
    """For characters that each become one other, or none. This is run, and not traced."""
    shifts = np.zeros(max((ord(old) for old, _ in pairs), default=0) + 2, np.int64)
    for old, new in pairs:
        shifts[ord(old)] = ord(new) - ord(old) if new else _DELETED
    return Table(lambda: shifts)


def ljust(text: str, width: int, fillchar: str = " ", /) -> str:
    if len(fillchar) != 1:
        fails(TypeError, str.ljust, text, width, fillchar)
    return padded(text, 0, 0, max(width, len(text)), code(fillchar, 0))


def rjust(text: str, width: int, fillchar: str = " ", /) -> str:
    if len(fillchar) != 1:
        fails(TypeError, str.rjust, text, width, fillchar)
    size = max(width, len(text))
    return padded(text, 0, size - len(text), size, code(fillchar, 0))


def center(text: str, width: int, fillchar: str = " ", /) -> str:
    if len(fillchar) != 1:
        fails(TypeError, str.center, text, width, fillchar)
    size = max(width, len(text))
    # An odd space goes to the left in an odd width, and to the right in an even one.
    return padded(text, 0, (size - len(text) + size % 2) // 2, size, code(fillchar, 0))


def zfill(text: str, width: int, /) -> str:
    size = max(width, len(text))
    signs = 1 if len(text) > 0 and code(text, 0) in (43, 45) else 0
    return padded(text, signs, size - len(text), size, 48)


def padded(text: str, at: int, gap: int, size: int, point: int) -> str:
    """Fill up to `size` with a code point: `gap` of them at an index, and the rest at the end."""
    out = reserve(size)
    fill(out, 0, size, point)
    put_text(out, 0, view(text, 0, at))
    put_text(out, at + gap, view(text, at, len(text)))
    return finish(out, size)


def appended(out: Buffer, length: int, capacity: int, text: str) -> tuple[Buffer, int, int]:
    """Add to a string whose final length is not known. Give its buffer, length and capacity."""
    if length + len(text) > capacity:
        out, capacity = grown(out, length, length + len(text))
    put_text(out, length, text)
    return out, length + len(text), capacity


def grown(out: Buffer, length: int, needed: int) -> tuple[Buffer, int]:
    """A copy of a buffer with room for more than is `needed`, and its capacity."""
    larger = reserve(capacity := 2 * needed + 30)
    if length > 0:
        put_text(larger, 0, finish(out, length))
    return larger, capacity
