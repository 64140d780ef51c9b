"""What is known of a number, and how operations carry that knowledge.

A range has Python's operators, so `Check.fails` runs on ranges and tells whether a lane can fail.
"""

import math
from collections.abc import Callable
from math import inf
from typing import Any

from autograph_runtime.ir.kinds import INT_MAX, INT_MIN, Kind


class Range:
    """Numbers from `low` to `high`, without zero unless `zero` is set, and NaN if `nan` is."""

    __slots__ = ("low", "high", "nan", "zero")

    def __init__(self, low: Any, high: Any, nan: bool = False, zero: bool = True) -> None:
        self.low, self.high, self.nan = low, high, nan
        self.zero = zero and low <= 0 <= high

    @staticmethod
    def of(number: Any) -> "Range":
        if type(number) is Range:
            return number
        return Range(number, number) if number == number else ANY_FLOAT

    @property
    def unbounded(self) -> bool:
        return bool(self.low == -inf or self.high == inf)

    def join(self, other: "Range") -> "Range":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Range(low, high, self.nan or other.nan, self.zero or other.zero)

    def meet(self, other: "Range") -> "Range":
        """Where the two have nothing in common no lane gets there, and either will do."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        if low > high:
            return self
        return Range(low, high, self.nan and other.nan, self.zero and other.zero)

    def __repr__(self) -> str:
        return f"Range({self.low}, {self.high}, nan={self.nan}, zero={self.zero})"

    # Arithmetic. Rounding is monotonic, so the ends of a range round as its members do.

    def __neg__(self) -> "Range":
        return Range(-self.high, -self.low, self.nan, self.zero)

    def __abs__(self) -> "Range":
        low = max(self.low, -self.high, type(self.low)())
        return Range(low, max(self.high, -self.low), self.nan, self.zero)

    def __add__(self, other: "Range") -> "Range":
        if self is ANY_FLOAT or other is ANY_FLOAT:
            return ANY_FLOAT
        low, high = self.low + other.low, self.high + other.high
        if low != low or high != high:
            return ANY_FLOAT
        cancels = self.high == inf == -other.low or other.high == inf == -self.low
        return Range(low, high, self.nan or other.nan or cancels)

    def __sub__(self, other: "Range") -> "Range":
        return self if self is ANY_FLOAT else self + -other

    def __mul__(self, other: "Range") -> "Range":
        if self is ANY_FLOAT or other is ANY_FLOAT:
            return ANY_FLOAT
        ends = [a and b and a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        nan = (
            self.nan or other.nan or self.unbounded and other.zero or other.unbounded and self.zero
        )
        return Range(min(ends), max(ends), nan)

    def __truediv__(self, other: "Range") -> "Range":
        if other.low <= 0 <= other.high or other.unbounded and self.unbounded:
            return ANY_FLOAT
        ends = [a / b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Range(min(ends), max(ends), self.nan or other.nan)

    def __mod__(self, divisor: float) -> "Range":
        return Range.of(self.low % divisor) if self.low == self.high and not self.nan else ANY_FLOAT

    # Comparisons give ranges of flags.

    def __lt__(self, other: Any) -> "Range":
        other = Range.of(other)
        return _flag(self.low < other.high, self.high >= other.low or self.nan or other.nan)

    def __le__(self, other: Any) -> "Range":
        other = Range.of(other)
        return _flag(self.low <= other.high, self.high > other.low or self.nan or other.nan)

    def __gt__(self, other: Any) -> "Range":
        return Range.of(other) < self

    def __ge__(self, other: Any) -> "Range":
        return Range.of(other) <= self

    def __eq__(self, other: Any) -> "Range":  # type: ignore[override]
        other = Range.of(other)
        low, high = max(self.low, other.low), min(self.high, other.high)
        meets = low < high or low == high and (low != 0 or self.zero and other.zero)
        fixed = self.low == self.high == other.low == other.high
        return _flag(meets, not fixed or self.nan or other.nan)

    def __ne__(self, other: Any) -> "Range":  # type: ignore[override]
        return negation(self == other)

    def __and__(self, other: "Range") -> "Range":
        if type(self.low) is bool:
            return _flag(self.high and other.high, not (self.low and other.low))
        masks = [side.high for side in (self, other) if side.low >= 0]
        return Range(0, min(masks)) if masks else ANY_INT

    def __or__(self, other: "Range") -> "Range":
        if type(self.low) is bool:
            return _flag(self.high or other.high, not (self.low or other.low))
        return bits(self, other)


ANY_FLOAT = Range(-inf, inf, nan=True)
ANY_INT = Range(INT_MIN, INT_MAX)
ANY_FLAG, TRUE, FALSE = Range(False, True), Range(True, True), Range(False, False)
ANY = {Kind.FLOAT: ANY_FLOAT, Kind.INT: ANY_INT, Kind.BOOL: ANY_FLAG, Kind.OBJECT: ANY_FLOAT}


def _flag(may_hold: bool, may_fail: bool) -> Range:
    return FALSE if not may_hold else ANY_FLAG if may_fail else TRUE


# Rules for the table. Each gives the range of Python's own result, which for ints may be too wide
# for the machine, or None if it knows nothing. They hold whether or not checks are made.


def negation(a: Range) -> Range:
    return _flag(not a.low, a.high)


def bits(a: Range, b: Range) -> Range:
    if type(a.low) is bool:
        return ANY_FLAG
    if a.low < 0 or b.low < 0:
        return ANY_INT
    return Range(0, (1 << max(a.high, b.high).bit_length()) - 1)


def floor_quotient(a: Range, b: Range) -> Range | None:
    if b.low <= 0:
        return None
    return Range(min(a.low // b.low, a.low // b.high), max(a.high // b.low, a.high // b.high))


def remainder(a: Range, b: Range) -> Range | None:
    if type(b.high) is int:  # the machine gives 0 for a divisor of 0
        return Range(min(b.low + 1, 0), max(b.high - 1, 0))
    return Range(0.0, b.high, a.nan or b.nan or a.unbounded) if b.low > 0 else None


def shifted_right(a: Range, b: Range) -> Range | None:
    if b.low < 0:
        return None
    return Range(min(a.low >> b.low, a.low >> b.high), max(a.high >> b.low, a.high >> b.high))


def extreme(choose: Callable[[Any, Any], Any]) -> Callable[[Range, Range], Range]:
    def rule(a: Range, b: Range) -> Range:
        chosen = Range(choose(a.low, b.low), choose(a.high, b.high), a.nan, a.zero or b.zero)
        return chosen.join(a) if b.nan else chosen

    return rule


def converted(convert: Callable[[Any], Any]) -> Callable[[Range], Range | None]:
    """For a conversion that never puts a larger number before a smaller one."""

    def rule(a: Range) -> Range | None:
        if a.nan or a.unbounded:
            return None
        return Range(convert(a.low), convert(a.high), zero=a.zero or type(a.low) is float)

    return rule


def root(a: Range) -> Range:
    return Range(math.sqrt(max(a.low, 0)), math.sqrt(max(a.high, 0)), a.nan or a.low < 0, a.zero)


def between(low: float, high: float) -> Callable[..., Range]:
    """For a function of the math library. The bounds must allow for its error."""
    bounds = Range(low, high, nan=True)
    return lambda *operands: bounds


def bit_counts(a: Range) -> Range:
    return Range(0, 64 if a.low < 0 else a.high.bit_length())
