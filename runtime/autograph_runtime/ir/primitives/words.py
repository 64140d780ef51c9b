"""Arithmetic on 64 bits that wraps, or reads them as unsigned: for hashes and wide ints.

Each meaning is followed by its array form.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

_MASK = 2**64 - 1
_HALF, _LOW = np.uint64(32), np.uint64(2**32 - 1)


def signed(a: int) -> int:
    """The int64 that has the low 64 bits of `a`."""
    return (a + 2**63 & _MASK) - 2**63


def wrapping(python: Callable[[int, int], int]) -> Callable[[int, int], int]:
    return lambda a, b: signed(python(a, b))


def _unsigned(a: Any) -> Any:
    return np.asarray(a, np.int64).view(np.uint64)


def shift_left(a: int, b: int) -> int:
    return signed(a << (b & 63))


def shift_left_array(a: Any, b: Any, out: Any) -> None:
    np.left_shift(a, b & 63, out=out)


def shift_right(a: int, b: int) -> int:
    return signed((a & _MASK) >> (b & 63))


def shift_right_array(a: Any, b: Any, out: Any) -> None:
    np.right_shift(_unsigned(a), _unsigned(b & 63), out=out.view(np.uint64))


def less(a: int, b: int) -> bool:
    return a & _MASK < b & _MASK


def less_array(a: Any, b: Any, out: Any) -> None:
    np.less(_unsigned(a), _unsigned(b), out=out)


def high_product(a: int, b: int) -> int:
    return signed((a & _MASK) * (b & _MASK) >> 64)


def high_product_array(a: Any, b: Any, out: Any) -> None:
    a, b = _unsigned(a), _unsigned(b)
    a_high, a_low, b_high, b_low = a >> _HALF, a & _LOW, b >> _HALF, b & _LOW
    middle, carry, high = a_low * b_low, a_low * b_high, out.view(np.uint64)
    middle >>= _HALF  # in place, since new arrays are not in cache
    middle += np.multiply(a_high, b_low, out=high)
    carry += np.bitwise_and(middle, _LOW, out=high)
    carry >>= _HALF
    middle >>= _HALF
    np.multiply(a_high, b_high, out=high)
    high += middle
    high += carry


def long_quotient(high: int, low: int, divisor: int) -> int:
    high, low, divisor = high & _MASK, low & _MASK, divisor & _MASK
    return signed((high << 64 | low) // divisor) if high < divisor else 0


def long_quotient_array(high: Any, low: Any, divisor: Any, out: Any) -> None:
    """Long division in base 2**32 (Knuth's algorithm D), with the divisor's top bit moved up."""
    high, low = (_unsigned(np.broadcast_to(a, out.shape)) for a in (high, low))
    divisor = _unsigned(np.atleast_1d(divisor))
    fits, divisor = high < divisor, np.maximum(divisor, np.uint64(1))
    shift = _unsigned(64 - _unsigned_length(divisor))
    rest = high << shift | low >> np.uint64(1) >> np.uint64(63) - shift
    low, divisor = low << shift, divisor << shift
    top, bottom = divisor >> _HALF, divisor & _LOW
    quotient = np.zeros(len(out), np.uint64)
    for digit in (low >> _HALF, low & _LOW):
        guess = rest // top  # at most 2 too large
        have, need = (rest - guess * top) << _HALF | digit, guess * bottom
        guess -= (need > have).astype(np.uint64) + ((need > have) & (need - have > divisor))
        rest = (rest << _HALF | digit) - guess * divisor
        quotient = quotient << _HALF | guess
    np.multiply(quotient, fits, out=out.view(np.uint64))


def bit_length(a: int) -> int:
    return (a & _MASK).bit_length()


def bit_length_array(a: Any, out: Any) -> None:
    out[:] = _unsigned_length(_unsigned(a))


def _unsigned_length(a: Any) -> Any:
    for shift in (1, 2, 4, 8, 16, 32):
        a = a | a >> np.uint64(shift)
    return np.bitwise_count(a).astype(np.int64)


def bit_count(a: int) -> int:
    return (a & _MASK).bit_count()


def bit_count_array(a: Any, out: Any) -> None:
    out[:] = np.bitwise_count(_unsigned(a))
