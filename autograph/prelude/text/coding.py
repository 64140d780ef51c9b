"""Encoding and decoding. Bytes are held as the string that has them for its code points."""

from collections.abc import Sequence

from autograph.prelude.memory import code, fails, finish, put, reserve
from autograph.prelude.text.cases import isascii

_LEAST = (0, 0x80, 0x800, 0x10000)  # code points that need one, two, three and four bytes


def to_utf8(text: str, /) -> str:
    if isascii(text):
        return text
    out, length = reserve(4 * len(text)), 0
    for i in range(len(text)):
        point = code(text, i)
        if 0xD800 <= point < 0xE000:
            fails(UnicodeEncodeError, str.encode, text)
        more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
        put(out, length, (0xFF80 >> more & 0xFF if more else 0) | point >> 6 * more)
        for j in range(more):
            put(out, length + more - j, 0x80 | point >> 6 * j & 0x3F)
        length += 1 + more
    return finish(out, length)


def from_utf8(data: str, /) -> str:
    if isascii(data):
        return data
    out, length, i = reserve(len(data)), 0, 0
    while i < len(data):
        point = code(data, i)
        more = (point >= 0xC0) + (point >= 0xE0) + (point >= 0xF0)
        is_valid = (point < 0x80 or 0xC0 <= point < 0xF8) and i + more < len(data)
        point &= 0x3F >> more if more else 0x7F
        for j in range(1, more + 1 if is_valid else 0):
            is_valid &= code(data, i + j) >> 6 == 2
            point = point << 6 | code(data, i + j) & 0x3F
        if not (is_valid and _LEAST[more] <= point <= 0x10FFFF) or 0xD800 <= point < 0xE000:
            fails(UnicodeDecodeError, _decoded, data, "utf-8")
        put(out, length, point)
        length, i = length + 1, i + 1 + more
    return finish(out, length)


def to_ascii(text: str, /) -> str:
    return text if isascii(text) else fails(UnicodeEncodeError, str.encode, text, "ascii")


def from_ascii(data: str, /) -> str:
    return data if isascii(data) else fails(UnicodeDecodeError, _decoded, data, "ascii")


def only_ascii(text: str, /) -> str:
    """Either way, with errors="ignore"."""
    out, length = reserve(len(text)), 0
    for i in range(len(text)):
        put(out, length, code(text, i))
        length += code(text, i) < 0x80
    return finish(out, length)


def _decoded(data: str, encoding: str) -> str:
    return data.encode("latin-1").decode(encoding)


def from_numbers(numbers: Sequence[int], /) -> str:
    out, length = reserve(len(numbers)), 0
    for number in numbers:
        if not 0 <= number < 256:
            fails(ValueError, bytes, numbers)
        put(out, length, number)
        length += 1
    return finish(out, length)


def to_hex(data: str, /) -> str:
    out = reserve(2 * len(data))
    for i in range(2 * len(data)):
        digit = code(data, i >> 1) >> 4 - 4 * (i & 1) & 15
        put(out, i, digit + (87 if digit > 9 else 48))
    return finish(out, 2 * len(data))
