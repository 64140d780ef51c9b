"""`timedelta`: a count of microseconds. One of more than 292,000 years stays an object."""

from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import BINARY, COMPARISONS, function_of
from autograph_runtime.trace.value_types import Compound, Memory, Packed
from autograph_runtime.trace.values import Symbol, type_of

from autograph.prelude.dates.civil import DAY, nearest
from autograph.staging import operators
from autograph.staging.protocol import Overloads
from autograph.staging.types.times import forms
from autograph.staging.types.times.forms import Clock, TimeType, is_a, rescaled, staged

NANOSECONDS, MICROSECONDS, SECONDS = Clock("ns"), Clock("us"), Clock("s")
MICROSECOND = timedelta(microseconds=1)


def ticks_in(clock: Clock, duration: Compound) -> Any:
    return rescaled(duration.parts[0], duration.label, clock)


def is_within(clock: Clock, *times: Compound) -> bool:
    """Whether the ticks of `clock` can count these exactly."""
    return all(time.label.per_second <= clock.per_second for time in times)


def duration(like: Compound, ticks: Any) -> Compound:
    if like.type is not timedelta:
        bail_where(ticks < -INT_MAX, "a duration does not fit in 64 bits")  # pandas' NaT
    return forms.shaped(like, ticks)


def _divmod(value: Any, other: Any, /) -> Any:
    if not is_a(forms.as_operand(other), timedelta):
        return NotImplemented
    return operators.binary("//", value, other), operators.binary("%", value, other)


class Durations(TimeType):
    dtypes = "m"
    fields = {
        "days": lambda value: ticks_in(SECONDS, value) // DAY,
        "seconds": lambda value: ticks_in(SECONDS, value) % DAY,
        "microseconds": lambda value: rescaled(
            value.parts[0] % value.label.per_second, value.label, MICROSECONDS
        ),
    }
    methods = {
        timedelta.total_seconds: staged(
            timedelta.total_seconds, lambda like, value: value.parts[0] / 10**6
        ),
        divmod: _divmod,
    }

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        ticks = value // MICROSECOND
        return Packed((ticks,), MICROSECONDS) if abs(ticks) <= INT_MAX else None

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        return MICROSECOND * packed.parts[0]

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed | None:
        if values.dtype.kind == "O":
            return super().pack_column(values, memory)
        has_length = np.datetime_data(values.dtype)[0] not in ("Y", "M", "generic")
        ticks = forms.exact_ticks(values, "us") if has_length else None
        return None if ticks is None else Packed((ticks,), MICROSECONDS)

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        [ticks] = packed.parts
        values = ticks.astype("m8[us]").astype(object)
        values[ticks < -INT_MAX] = MICROSECOND * (-INT_MAX - 1)  # which NumPy takes for NaT
        return values

    def sample(self, clock: Clock) -> Sequence[Any]:
        return (-93_784_005_006_007 * clock.per_second // 10**9,)

    def truth(self, value: Any) -> Any:
        return value.parts[0] != 0 if type(value) is Compound else NotImplemented

    def unary(self, symbol: str, value: Any) -> Any:
        real = function_of(symbol, 1)
        return forms.attempt(real, lambda like, one: duration(like, real(one.parts[0])), [value])

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        if is_a(left, timedelta) and is_a(right, timedelta):
            return _with_duration(symbol, like, left, right)
        if symbol == "*" and not is_a(left, timedelta):
            left, right = right, left
        if not (is_a(left, timedelta) and is_a(like, timedelta) and like.label == left.label):
            return NotImplemented
        if type_of(right) is int and symbol in ("*", "//"):
            return duration(like, BINARY[symbol](left.parts[0], right))
        is_scaled = type_of(right) in (int, float) and symbol in ("*", "/")
        return self.scaled(symbol, left, right) if is_scaled else NotImplemented

    def scaled(self, symbol: str, value: Compound, number: Any) -> Any:
        """A product or quotient that has to be rounded: from its exact value, half to even."""
        [ticks] = value.parts
        if type_of(number) is int:
            sign = 1 - 2 * (number < 0)
            return duration(value, nearest(ticks * sign, number * sign))
        rough = BINARY[symbol](logic.to_float(ticks), number)

        def rounded() -> Any:
            whole = truncated(rough)
            return duration(value, whole + truncated(2 * (rough - whole)))

        # Only rounding to a float that ends in a half can have changed the side.
        is_small = logic.both(abs(ticks) <= 2**53, abs(rough) < 2.0**52)
        is_sure = cond(is_small, lambda: abs(rough - truncated(rough)) != 0.5, lambda: False)
        exact = partial(pure_call, function_of(symbol, 2), (value, number))
        return cond(is_sure, rounded, lambda: forms.as_operand(exact()))


def _with_duration(symbol: str, like: Any, left: Compound, right: Compound) -> Any:
    if symbol in COMPARISONS:
        return forms.compare(symbol, left.parts[0], left.label, right.parts[0], right.label)
    is_python = left.type is timedelta and right.type is timedelta
    clock = max(left.label, right.label, key=lambda clock: clock.per_second)
    clock = like.label if is_a(like, timedelta) else clock
    if not is_within(clock, left, right):
        return NotImplemented
    a, b = ticks_in(clock, left), ticks_in(clock, right)
    if symbol in ("/", "//", "%") and not is_python:
        bail_where(b == 0, "a duration is divided by zero")
        if symbol == "%":  # pandas subtracts a multiple, which has to fit
            bail_where(abs(a) > INT_MAX - abs(b), "a duration does not fit in 64 bits")
        a, b = map(logic.to_float, (a, b)) if symbol == "/" else (a, b)
    result = BINARY[symbol](a, b)
    return duration(like, result) if is_a(like, timedelta) else result


def truncated(number: Any) -> Any:
    return arithmetic.primitive(opcodes.ToInt, number) if type(number) is Symbol else int(number)


def from_amounts(
    like: Compound,
    days: Any = 0,
    seconds: Any = 0,
    microseconds: Any = 0,
    milliseconds: Any = 0,
    minutes: Any = 0,
    hours: Any = 0,
    weeks: Any = 0,
) -> Any:
    """Floats lose their whole microseconds one by one, and what is left is rounded once."""
    amounts = microseconds, milliseconds, seconds, minutes, hours, days, weeks
    lengths = 1, 10**3, *(10**6 * length for length in (1, 60, 3600, DAY, 7 * DAY))
    allowed = (bool, int, float) if like.type is timedelta else (int,)
    if not all(type_of(amount) in allowed for amount in amounts) or like.label.per_second < 10**6:
        return NotImplemented
    total, left_over = 0, 0.0
    for amount, length in zip(amounts, lengths, strict=True):
        if type_of(amount) is float:
            whole = truncated(amount)
            fraction = (amount - whole) * float(length)
            total, left_over = (
                total + truncated(fraction),
                left_over + (fraction - truncated(fraction)),
            )
            amount = whole
        total = total + amount * length
    if type(left_over) is Symbol or left_over:
        whole = truncated(left_over)
        total, left_over = total + whole, left_over - whole
        is_rounded_away = (abs(left_over) > 0.5) | ((abs(left_over) == 0.5) & (total & 1 == 1))
        total = total + is_rounded_away * (1 - 2 * (left_over < 0))
    return duration(like, rescaled(total, MICROSECONDS, like.label))


OVERLOADS: Overloads = {timedelta: staged(timedelta, from_amounts)}
