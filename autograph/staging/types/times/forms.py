"""How an operation on times is staged: by a form that has just agreed with the real one.

The real callable is first run on samples. That checks the arguments, and shows the result's class,
unit and zone, which differ between versions of pandas. A *form* is given that result as `like`, and
then the arguments, with each time as a compound. It works on ints and symbols alike, so it is tried
on the samples too. Where any of this fails, the real callable is called for each lane.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import tables, value_types
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import COMPARISONS, function_of
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.value_types import Compound, Packed, ValueType
from autograph_runtime.trace.values import Symbol, is_number, same

from autograph.staging.protocol import Overload, Overloads, StagedType, accepts, regrouped

Form = Callable[..., Any]

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SAMPLES = {bool: True, int: 1, float: 1.25}
_OTHER_FLOATS = (2.0, -1 / 7)  # pandas chooses a unit by how fine the fraction is
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class Clock(NamedTuple):
    """What is static about a time: the length of its ticks, and its zone."""

    unit: str
    zone: tzinfo | None = None
    name: str = ""  # fixed zones of one offset are equal, whatever they are called

    @staticmethod
    def of(unit: str, zone: tzinfo | None) -> "Clock":
        return Clock(unit, zone, repr(zone) if type(zone) is timezone else "")

    @property
    def per_second(self) -> int:
        return PER_SECOND[self.unit]


class TimeType(StagedType, ValueType):
    """A class whose first part counts ticks, since 1970 if it is a date."""

    parts: tuple[type, ...] = (int,)
    fields: Mapping[str, Form] = {}  # of the attributes, each given just the value

    def __init__(self, cls: type, more_methods: Overloads | None = None) -> None:
        super().__init__(cls)
        self.methods = self.methods | (more_methods or {})

    def sample(self, clock: Clock) -> Sequence[Any]:
        """The parts of a value that any ordinary operation accepts."""
        raise NotImplementedError

    def from_ticks(self, ticks: np.ndarray, unit: str, zone: tzinfo | None) -> Packed | None:
        """A column as Arrow and NumPy keep it, or None if the class cannot hold all of it."""
        return Packed((ticks,), Clock(unit))

    def to_ticks(self, packed: Packed) -> tuple[np.ndarray, str, tzinfo | None]:
        clock: Any = packed.label
        return packed.parts[0], clock.unit, None

    def position_in(self, positions: dict[Any, int], key: Compound) -> Any:
        """`positions.get(key, -1)`, where the ticks alone decide."""
        keys, family = [*map(as_operand, positions)], _family(key)
        if family is None or any(_family(known) is not family for known in keys):
            return NotImplemented
        by_ticks = {}
        for known, position in zip(keys, positions.values(), strict=True):
            ticks = rescaled(known.parts[0], known.label, key.label)
            if rescaled(ticks, key.label, known.label) == known.parts[0] and is_number(ticks):
                by_ticks[ticks] = position
        return tables.position_in(by_ticks, key.parts[0])

    def operate(self, symbol: str, like: Any, left: Any, right: Any) -> Any:
        """The form of a binary operator, with this class on either side."""
        return NotImplemented

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return attempt(function_of(symbol, 2), partial(self.operate, symbol), (left, right))

    def attribute(self, value: Any, name: str) -> Any:
        if (form := self.fields.get(name)) is None:
            return NotImplemented
        return staged(getattr, lambda like, value, name: form(value))(value, name)


def _family(value: Any) -> type | None:
    """For a time with no zone, the class of all those that it may equal."""
    if type(value) is not Compound or type(value.label) is not Clock or value.label.zone:
        return None
    return next(cls for cls in (datetime, date, time, timedelta) if is_a(value, cls))


def staged(real: Any, form: Form | None, when: Callable[..., bool] | None = None) -> Overload:
    """The overload of a callable that is pure, or is so `when` given certain arguments."""

    def overload(*args: Any, **kwargs: Any) -> Any:
        def case(*values: Any) -> Any:
            own, keywords = regrouped(values, kwargs)
            if when and not (accepts(signature(when), own, keywords) and when(*own, **keywords)):
                raise Unstageable(f"{real.__name__} may read the clock or a setting of the process")
            result = attempt(real, form, own, keywords) if form else NotImplemented
            return pure_call(real, own, keywords) if result is NotImplemented else result

        return split(case, *args, *kwargs.values())

    return overload


def attempt(real: Any, form: Form, args: Sequence[Any], kwargs: Mapping[str, Any] = {}) -> Any:
    """What `form` gives, or NotImplemented if nothing varies or the form does not apply."""
    values = [*args, *kwargs.values()]

    def call(function: Any, given: Sequence[Any]) -> Any:
        own, keywords = regrouped(given, kwargs)
        return function(*own, **keywords)

    if is_static(tuple(values)) or not all(map(is_operand, values)):
        return NotImplemented
    if not accepts(signature(form), (None, *args), kwargs):
        return NotImplemented
    for samples in _samples(values, [*args, *kwargs]):
        with suppress(Exception), warnings_here("error"):
            like = as_operand(call(real, samples))
            break
    else:
        return NotImplemented
    trials = [(samples, like)]
    floats = [type(value) is Symbol and value.type is float for value in values]
    for number in _OTHER_FLOATS * any(floats):
        others = [number if is_float else x for is_float, x in zip(floats, samples, strict=True)]
        with suppress(Exception), warnings_here("error"):
            trials.append((others, as_operand(call(real, others))))
    for given, wanted in trials:
        if not _agree(call(partial(form, like), [*map(as_operand, given)]), wanted):
            return NotImplemented
    return call(partial(form, like), [*map(as_operand, values)])


def is_operand(value: Any) -> bool:
    if type(value) is Symbol:
        return value.type in _SAMPLES
    if isinstance(value_types.value_type_of(value), TimeType):
        return type(as_operand(value)) is Compound
    return is_static(value) and (is_number(value) or type(value) is not int)


def as_operand(value: Any) -> Any:
    is_time = type(value) is not Compound and isinstance(value_types.value_type_of(value), TimeType)
    packed = value_types.packed(value) if is_time else None
    return value if packed is None else packed


def _samples(values: list[Any], names: list[Any]) -> Iterator[list[Any]]:
    """Ordinary arguments, and then the same with a number that can be a year."""
    yield (samples := [*map(sample_of, values)])
    numbers = [at for at, value in enumerate(values) if type(value) is Symbol]
    for at in sorted(numbers, key=lambda at: not same(names[at], "year"))[:1]:
        yield [*samples[:at], 2000, *samples[at + 1 :]]


def sample_of(value: Any) -> Any:
    if type(value) is Compound:
        return value_types.unpacked(value, type_of_time(value).sample(value.label))
    return _SAMPLES[value.type] if type(value) is Symbol else value


def _agree(found: Any, wanted: Any) -> bool:
    if type(found) is Compound and type(wanted) is Compound:
        return (found.type, found.label, found.parts) == (wanted.type, wanted.label, wanted.parts)
    return found is not NotImplemented and same(found, wanted)


def type_of_time(value: Compound) -> Any:
    return value_types.value_type_of(value)


def is_a(value: Any, cls: type) -> bool:
    return type(value) is Compound and issubclass(value.type, cls)


def shaped(like: Compound, *parts: Any) -> Compound:
    return Compound(like.type, *parts, label=like.label)


def rescaled(ticks: Any, source: Clock, target: Clock) -> Any:
    """Rounded down, if the target's ticks are the longer."""
    have, wanted = (1, 1) if source == target else (source.per_second, target.per_second)
    if have == wanted:
        return ticks
    return ticks * (wanted // have) if wanted > have else ticks // (have // wanted)


def compare(symbol: str, a: Any, a_clock: Clock, b: Any, b_clock: Clock) -> Any:
    """Two counts of ticks, neither of which need fit in the other's unit."""
    if a_clock.per_second > b_clock.per_second:
        return compare(_MIRRORED[symbol], b, b_clock, a, a_clock)
    factor, test = b_clock.per_second // a_clock.per_second, COMPARISONS[symbol]
    if factor == 1 or (type(a) is int and is_number(a * factor)):
        return test(rescaled(a, a_clock, b_clock), b)
    floor, is_between = b // factor, b % factor != 0
    if symbol in ("==", "!="):
        return test((a == floor) > is_between, True)
    return test(a, floor + is_between if symbol in ("<", ">=") else floor)


def exact_ticks(values: np.ndarray, unit: str) -> np.ndarray | None:
    """An array of NumPy's times as counts of `unit`, if that loses nothing."""
    if np.isnat(values).any():
        return None
    converted = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False)
    is_exact = converted is values or (converted.astype(values.dtype) == values).all()
    return converted.view(np.int64) if is_exact else None


def within(ticks: np.ndarray, low: int, high: int) -> bool:
    return not ticks.size or (low <= int(ticks.min()) and int(ticks.max()) <= high)
