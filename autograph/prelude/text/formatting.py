"""Ints, floats and strings as text, under a specification that is known in advance."""

import math
from bisect import bisect_right

from autograph.prelude.memory import code, finish, in_cpython, put, reserve, view
from autograph.prelude.text.building import concat, padded
from autograph.prelude.text.cases import isprintable
from autograph.prelude.text.cutting import rstrip
from autograph.prelude.text.parsing import POWERS_OF_TEN
from autograph.prelude.text.searching import contains
from autograph.prelude.text.specs import Spec

_SPLITTER = 2.0**27 + 1
_DECADES = tuple(float(f"1e{k}") for k in range(-22, 23))


def int_text(number: int, /) -> str:
    """`str(number)`."""
    if 0 <= number < 10_000:
        return _short_int_text(number)
    out, length = reserve(20), 0
    rest = -number if number > 0 else number
    while length == 0 or rest:  # on the negative side, which has room for every int64
        length += 1
        put(out, 20 - length, 48 - rest % -10)
        rest = (rest + 9) // 10
    put(out, 19 - length, 45)
    return finish(out, 20, 20 - length - (number < 0))


def _short_int_text(number: int) -> str:
    """With no loop. At this size, a product and a shift divide by 10 exactly."""
    out, start = reserve(4), 3 - (number > 9) - (number > 99) - (number > 999)
    for place in (3, 2, 1, 0):
        rest = number * 6554 >> 16
        put(out, place, 48 + number - 10 * rest)
        number = rest
    return finish(out, 4, start)


def float_text(number: float, /) -> str:
    """`str(number)`."""
    body = _shortest(abs(number), "")
    if len(body) == 0:
        return in_cpython(str, str, number)
    return concat("-", body) if math.copysign(1.0, number) < 0 else body


def quoted(text: str, /) -> str:
    """`repr(text)`."""
    if not isprintable(text) or contains(text, "'") or contains(text, "\\"):
        return in_cpython(str, repr, text)
    return concat("'", text, "'")


def format_text(text: str, spec: Spec, /) -> str:
    if spec.precision >= 0:
        text = view(text, 0, min(spec.precision, len(text)))
    return _aligned(text, 0, spec)


def format_int(number: int, spec: Spec, words: int = 1, /) -> str:
    """An int whose size fits in so many `words`."""
    if spec.is_fixed_point or spec.is_scientific:
        return format_float(float(number), spec)
    letter = 65 if spec.style == "X" else 97
    body = _digits(abs(number), 1, spec.base, letter, spec.separator, words)
    return _signed(body, number < 0, spec)


def format_float(number: float, spec: Spec, /) -> str:
    if spec.is_fixed_point:
        body = _fixed_point(abs(number), spec)
    elif spec.is_scientific:
        body = _scientific(abs(number), spec)
    else:
        body = _shortest(abs(number), spec.separator)
        if len(body) == 0:
            body = in_cpython(str, format, abs(number), spec.separator)
    return _signed(body, number == number and math.copysign(1.0, number) < 0, spec)


def _signed(body: str, is_negative: bool, spec: Spec) -> str:
    sign = "-" if is_negative else spec.plus
    if is_negative or spec.plus or spec.prefix:
        body = concat(sign, spec.prefix, body)
    return _aligned(body, len(sign) + len(spec.prefix), spec)


def _aligned(text: str, head: int, spec: Spec) -> str:
    if spec.width == 0 or len(text) >= spec.width:
        return text
    room = spec.width - len(text)
    gap = 0 if spec.align == "<" else room // 2 if spec.align == "^" else room
    return padded(text, head if spec.align == "=" else 0, gap, spec.width, ord(spec.fill))


def _digits(number: int, least: int, base: int, letter: int, separator: str, words: int = 1) -> str:
    """A number that is not negative, with at least so many digits."""
    size = words * (80 if base == 2 else 28)
    out, length, count = reserve(size), 0, 0
    while (number > 0) | (count < least):
        if separator and count > 0 and count % (3 if base == 10 else 4) == 0:
            length += 1
            put(out, size - length, code(separator, 0))
        digit, length, count = number % base, length + 1, count + 1
        put(out, size - length, digit + (letter - 10 if base > 10 and digit > 9 else 48))
        number //= base
    return finish(out, size, size - length)


def _fixed_point(number: float, spec: Spec) -> str:
    """A float that is not negative, rounded half to even from its exact value."""
    places, suffix = spec.precision, "%" if spec.style == "%" else ""
    scaled = number * 100 if suffix else number
    if not scaled < 2.0**62:
        return _in_cpython(number, spec)
    whole, scale = int(scaled), POWERS_OF_TEN[places]
    product, error = _exact_product(scaled - whole, scale)
    fraction = int(product)
    excess = (product - fraction - 0.5) or error
    if excess > 0 or (excess == 0 and (fraction if places else whole) % 2):
        fraction += 1
    if fraction == scale:
        whole, fraction = whole + 1, 0
    point, tail = (".", _digits(fraction, places, 10, 0, "")) if places else ("", "")
    return concat(_digits(whole, 1, 10, 0, spec.separator), point, tail, suffix)


def _scientific(number: float, spec: Spec) -> str:
    """A float that is not negative, in style `e` or `g`."""
    is_general = spec.style in ("g", "G")
    count = max(spec.precision, 1) if is_general else spec.precision + 1
    exponent = bisect_right(_DECADES, number) - 23 if number else 0
    if abs(exponent) >= 22 or count - exponent > len(POWERS_OF_TEN):
        return _in_cpython(number, spec)
    digits = _rounded(number, count - 1 - exponent)
    if digits == 10**count:
        digits, exponent = digits // 10, exponent + 1
    if is_general and -4 <= exponent < count:
        places, suffix = count - 1 - exponent, ""
    else:
        mark, sign = "e" if spec.style.islower() else "E", "-" if exponent < 0 else "+"
        places, suffix = count - 1, concat(mark, sign, _digits(abs(exponent), 2, 10, 0, ""))
    whole, fraction = divmod(digits, int(POWERS_OF_TEN[places]))
    tail = rstrip(_digits(fraction, places, 10, 0, ""), "0" if is_general else "")
    return concat(_digits(whole, 1, 10, 0, spec.separator), "." if tail else "", tail, suffix)


def _rounded(number: float, shift: int) -> int:
    """`number * 10**shift`, which has at most 14 digits, half to even from its exact value."""
    scale = POWERS_OF_TEN[abs(shift)]
    if shift >= 0:
        product, error = _exact_product(number, scale)
        excess = (product - (whole := int(product)) - 0.5) or error
    else:
        product, error = _exact_product((whole := int(number / scale)) + 0.5, scale)
        excess = (number - product) or -error
    return whole + (excess > 0 or (excess == 0 and whole % 2 == 1))


def _in_cpython(number: float, spec: Spec) -> str:
    return in_cpython(str, format, number, f"{spec.separator}.{spec.precision}{spec.style}")


def _exact_product(a: float, b: float) -> tuple[float, float]:
    """Dekker's product: the rounded one, and what rounding took away."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _halves(number: float) -> tuple[float, float]:
    spread = number * _SPLITTER
    high = spread - (spread - number)
    return high, number - high


def _shortest(number: float, separator: str) -> str:
    """`repr` of a float that is not negative, or "" if that takes an exponent or over 15 digits.

    No two decimals of 15 digits are the same float, so one that reads back is the shortest.
    """
    if not (1e-4 <= number < 1e14 or number == 0):
        return ""
    places = 1
    while places < 18 and number * POWERS_OF_TEN[places + 1] < 1e15:
        places += 1
    scale = POWERS_OF_TEN[places]
    digits = round(number * scale)
    if digits / scale != number:
        return ""
    whole, fraction = divmod(digits, int(scale))
    tail = rstrip(_digits(fraction, places, 10, 0, ""), "0") if fraction else "0"
    return concat(_digits(whole, 1, 10, 0, separator), ".", tail)
