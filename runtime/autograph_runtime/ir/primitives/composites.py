"""Meanings and array forms that are more than one library call."""

import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

_DECIMALS = {10.0**n: n for n in range(23)}


def comparable(a: int, b: float) -> float:
    """A float that compares with `b` as the int `a` does."""
    if float(a) != b or a == b:
        return float(a)
    return math.nextafter(b, math.inf if a > b else -math.inf)


def float_bits(a: float) -> int:
    return int(struct.unpack("q", struct.pack("d", a))[0])


def bits_float(a: int) -> float:
    return float(struct.unpack("d", struct.pack("q", a))[0])


def whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    """A rounding that gives a float, as C's do."""
    return lambda a: math.copysign(rounding(a), a) if math.isfinite(a) else a


def round_decimals(a: float, scale: float) -> float:
    """`round(a, n)`, where `scale` is the exactly representable 10**n."""
    return round(a, _DECIMALS.get(scale) or round(math.log10(scale)))


def cast(a: Any, *_: Any, out: Any) -> None:
    np.copyto(out, a, casting="unsafe")


def float_bits_array(a: Any, out: Any) -> None:
    np.copyto(out.view(np.float64), a)


def bits_float_array(a: Any, out: Any) -> None:
    np.copyto(out.view(np.int64), a)


def to_int(rounding: np.ufunc) -> Callable[..., None]:
    def array(a: Any, out: Any) -> None:
        rounding(a, out=out, casting="unsafe")

    return array


def isqrt_array(a: Any, out: Any) -> None:
    np.sqrt(a, out=out, casting="unsafe")


def power_array(a: Any, b: Any, out: Any) -> None:
    np.power(a, np.maximum(b, 0), out=out)


def round_decimals_array(a: Any, scale: Any, out: Any) -> None:
    np.divide(np.rint(a * scale), scale, out=out)


def float_power_array(a: Any, b: Any, out: Any) -> None:
    """`np.power`, without the shortcuts that it takes when the exponent has no stride."""
    if not np.ndim(b):
        (np.float_power if float(b) in (-1, 0, 0.5, 1, 2) else np.power)(a, b, out=out)
    elif len(out) == 1:
        out[:] = np.power(a, b.repeat(2))[0]
    else:
        np.power(a, b, out=out)


def extreme(ufunc: np.ufunc) -> Callable[..., None]:
    """Python's `max` or `min`, which keep the first operand where neither is the greater."""

    def array(a: Any, b: Any, out: Any) -> None:
        ufunc(a, b, out=out)
        # Only a tie between unlike zeros, or a NaN in second place, can have gone wrong.
        if not getattr(b, "ndim", 0) and abs(b) > 0:
            return
        least = out.item(out.argmin())
        if least != least or (least <= 0 and (_has_negative_zero(a) or _has_negative_zero(b))):
            ties = np.equal(a < b, a > b).nonzero()[0]
            out[ties] = a[ties] if np.ndim(a) else a

    return array


def _has_negative_zero(a: Any) -> bool:
    bits = np.asarray(a).view(np.int64)
    return bool(bits.item(bits.argmin()) == -(2**63))


def _divides_quickly(a: Any, b: Any) -> bool:
    """Whether `b` and every quotient have at most 26 bits, so that their products are exact."""
    if np.ndim(b) or np.size(a) < 256 or not 2.0**-100 < (divisor := float(b)) < 2.0**100:
        return False
    largest = max(a[a.argmax()], -a[a.argmin()])
    return (math.frexp(divisor)[0] * 2**26).is_integer() and bool(largest < divisor * 2**26)


def floor_divide(a: Any, b: Any, out: Any) -> None:
    if not _divides_quickly(a, b):
        np.floor_divide(a, b, out=out)
        return
    np.floor(np.divide(a, b, out=out), out=out)
    out[(out * b > a).nonzero()] -= 1.0  # the quotient was rounded up to a whole number


def remainder(a: Any, b: Any, out: Any) -> None:
    if not _divides_quickly(a, b):
        np.remainder(a, b, out=out)
        return
    np.floor(np.divide(a, b, out=out), out=out)
    np.subtract(a, np.multiply(out, b, out=out), out=out)
    out[(out < 0.0).nonzero()] += b
