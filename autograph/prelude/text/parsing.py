"""`int(text)` and `float(text)`. CPython reads what is not ASCII, and what has too many digits."""

import math

import numpy as np

from autograph.prelude.memory import Table, code, fails, in_cpython, lookup, view
from autograph.prelude.text.cases import isascii, lower
from autograph.prelude.text.searching import equal

_NO_DIGIT = 99
_UNDERSCORE, _PLUS, _MINUS, _POINT, _ZERO = map(ord, "_+-.0")

_DIGITS = Table(
    lambda: np.array([int(c, 36) if c.isalnum() else _NO_DIGIT for c in map(chr, range(128))])
)

#: Those that a float holds exactly.
POWERS_OF_TEN = tuple(float(10**k) for k in range(23))


def to_int(text: str, base: int = 10, /) -> int:
    if not 2 <= base <= 36:
        return in_cpython(int, int, text, base)
    if len(text) == 1:
        if (digit := lookup(_DIGITS, code(text, 0))) < base:
            return digit
        if code(text, 0) < 0x80:
            fails(ValueError, int, text, base)
        return in_cpython(int, int, text, base)
    digits, is_negative = _unsigned(text)
    value, i, room = 0, 0, (2**63 - 1) // base - 1
    while i < len(digits) and (digit := lookup(_DIGITS, code(digits, i))) < base and value <= room:
        value, i = value * base + digit, i + 1
    if 0 < i == len(digits):
        return -value if is_negative else value
    is_prefix = base != 10 and i == 1 and value == 0
    if is_prefix or value > room or _is_unusual(digits, i):
        return in_cpython(int, int, text, base)
    return fails(ValueError, int, text, base)


def in_runs(text: str, base: int, size: int, /) -> tuple[int, int, int, int]:
    """The sign of a plain numeral, and its three digits in `base**size`. Else the sign is 0."""
    digits, is_negative = _unsigned(text)
    high, middle, low, is_plain = 0, 0, 0, 0 < len(digits) <= 3 * size
    for i in range(len(digits) if is_plain else 0):
        if (len(digits) - i) % size == 0:
            high, middle, low = middle, low, 0
        digit = lookup(_DIGITS, code(digits, i))
        low, is_plain = low * base + min(digit, base - 1), is_plain & (digit < base)
    return (-1 if is_negative else 1) if is_plain else 0, high, middle, low


def to_float(text: str, /) -> float:
    """Clinger's fast path: one correctly rounded operation on two exact floats."""
    body, is_negative = _unsigned(text)
    mantissa, i, point = 0, 0, -1
    while i < len(body) and mantissa < 2**53:
        digit = code(body, i) - _ZERO
        if 0 <= digit <= 9:
            mantissa = mantissa * 10 + digit
        elif digit == _POINT - _ZERO and point < 0:
            point = i
        else:
            break
        i += 1
    has_digits, exponent = i > (point >= 0), point + 1 - i if point >= 0 else 0
    if has_digits and i + 1 < len(body) and code(body, i) | 32 == ord("e"):
        power, i = _exponent(body, i)
        exponent += power
    is_whole = has_digits and i == len(body)
    if is_whole and mantissa < 2**53 and abs(exponent) < len(POWERS_OF_TEN):
        scale = POWERS_OF_TEN[abs(exponent)]
        value = mantissa / scale if exponent < 0 else mantissa * scale
    elif is_whole or mantissa >= 2**53 or abs(exponent) > 999 or _is_unusual(body, i):
        return in_cpython(float, float, text)
    else:
        name = lower(body) if len(body) in (3, 8) else ""
        if equal(name, "nan"):
            return math.nan
        if not (equal(name, "inf") or equal(name, "infinity")):
            fails(ValueError, float, text)
        value = math.inf
    return -value if is_negative else value


def _exponent(text: str, mark: int) -> tuple[int, int]:
    """The number that follows the `e` at `mark`, and the index after as much as was read."""
    sign = code(text, mark + 1)
    i, power = mark + 1 + (sign in (_PLUS, _MINUS)), 0
    start = i
    while i < len(text) and 0 <= (digit := code(text, i) - _ZERO) <= 9 and power < 10**15:
        power, i = power * 10 + digit, i + 1
    return -power if sign == _MINUS else power, i if i > start else mark


def _unsigned(text: str) -> tuple[str, bool]:
    """What is left without white space and a sign, and whether that was a minus."""
    start, stop = 0, len(text)
    while start < stop and _is_blank(code(text, start)):
        start += 1
    while start < stop and _is_blank(code(text, stop - 1)):
        stop -= 1
    sign = code(text, start) if start < stop else 0
    return view(text, start + (sign in (_PLUS, _MINUS)), stop), sign == _MINUS


def _is_blank(point: int) -> bool:
    return (point == 32) | ((point >= 9) & (point <= 13))


def _is_unusual(text: str, stop: int) -> bool:
    """Whether what was read as far as `stop` may yet be a number to CPython."""
    return not isascii(text) or (0 < stop < len(text) and code(text, stop) == _UNDERSCORE)
