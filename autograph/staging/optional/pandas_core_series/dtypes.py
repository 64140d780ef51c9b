"""Which dtype pandas 3 gives a few scalars, and what a Series of that dtype makes of each.

A dtype is one of the names below, or None for any other. It may differ from lane to lane.
"""

import datetime as dt
import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import partial
from types import NoneType
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from autograph_runtime.ir.kinds import EXACT_INT
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.branches import bail_where, cond, ladder, split, usable, where
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Compound, Symbol, is_number, type_of

from autograph.staging.optional.pandas import is_missing
from autograph.staging.types.times.forms import as_operand

NAMED = OBJECT, BOOL, INT, FLOAT, TEXT = "object", "bool", "int64", "float64", "str"
TIMES = "times"  # of one class, unit and zone

BOOLS, INTS, FLOATS = (bool, np.bool_), (int, np.int64), (float, np.float64)
NUMBERS = (*BOOLS, *INTS, *FLOATS)
NULLS = (NoneType, type(pd.NA))
_NAT = type(pd.NaT)
_STAMPS, _SPANS = (pd.Timestamp, dt.datetime), (pd.Timedelta, dt.timedelta)
SCALARS = (*NUMBERS, *NULLS, _NAT, *_STAMPS, *_SPANS, str, dt.date, dt.time, Decimal)
_ONE = pd.Series([1])
_NATIVE = {np.bool_: bool, np.int64: int, np.float64: float}


def unknown(what: str) -> NoReturn:
    raise Unstageable(f"{what} needs a real Series")


def require_defaults() -> None:
    if not current().assumptions.read(pd, "options", _has_defaults):
        unknown("another version of pandas, or an option of it,")


def _has_defaults() -> bool:
    """Of the options `future.infer_string` and `future.python_scalars`, which warn when read."""
    infers_strings = isinstance(pd.api.types.pandas_dtype("str"), pd.StringDtype)
    return infers_strings and type(_ONE.sum()) is np.int64 and pd.__version__.startswith("3.")


def is_among(classes: Sequence[type], value: Any) -> Any:
    def test(one: Any) -> bool:
        return type_of(one) in classes and (type_of(one) is not int or is_number(one))

    return where(value, test)


def require(classes: Sequence[type], values: Iterable[Any], use: str) -> None:
    for value in values:
        is_other = logic.negate(is_among(classes, value))
        bail_where(is_other, f"{use} of a value of this class needs a real Series")


def native(value: Any) -> Any:
    """NumPy's scalars as Python's."""

    def one(option: Any) -> Any:
        cls = _NATIVE.get(type_of(option))
        return option if cls is None else arithmetic.retype(option, cls)

    return split(one, value)


def as_float(value: Any) -> Any:
    """A number or a null, as a `np.float64`."""

    def one(option: Any) -> Any:
        if type_of(option) in NULLS:
            return np.float64(math.nan)
        if type_of(option) in INTS:
            number = native(option)
            is_rounded = logic.either(number > EXACT_INT, number < -EXACT_INT)
            bail_where(is_rounded, "a Series of floats is given an int that it would round")
        return arithmetic.retype(logic.to_float(option), np.float64)

    return split(one, value)


def held(dtype: Any, value: Any) -> Any:
    """`value`, once it is assigned to an item. Lanes bail where the dtype would have to change."""
    if dtype == OBJECT:
        require(SCALARS, [value], "an assignment")
        return value
    if dtype == FLOAT:
        require((*INTS, *FLOATS, NoneType), [value], "an assignment")
        return as_float(value)
    if dtype == TEXT:
        bail_where(logic.negate(_is_text(value)), "a Series of strings is given something else")
        return _with_gap(math.nan, value)
    if dtype not in (INT, BOOL):
        unknown("an assignment to this dtype")
    require(classes := INTS if dtype == INT else BOOLS, [value], "an assignment")
    return split(lambda one: arithmetic.retype(one, classes[1]), value)


def appended(dtype: Any, value: Any) -> Any:
    """`held`, for a new item. It goes through an array of its own dtype."""
    if dtype != OBJECT:
        return held(dtype, value)
    require([cls for cls in SCALARS if cls not in (dt.datetime, dt.timedelta)], [value], "adding")
    # The product is a new object, so that a NaN `is not np.nan`.
    return split(lambda one: one * 1.0 if type(one) is float else native(one), value)


def _is_gap(value: Any) -> Any:
    """Other than NaT."""
    return split(lambda one: type_of(one) in (*FLOATS, *NULLS) and is_missing(one), value)


def _with_gap(gap: Any, value: Any) -> Any:
    return split(lambda one: gap if type_of(one) in (*FLOATS, *NULLS) else one, value)


def _is_text(value: Any) -> Any:
    return logic.either(is_among([str], value), _is_gap(value))


def _is_time(classes: Sequence[type], value: Any) -> Any:
    return logic.either(is_among([*classes, _NAT], value), _is_gap(value))


def stays_object(values: Sequence[Any]) -> bool:
    """Whether these keep any array of objects that holds them from being converted."""
    tests = _is_text, partial(_is_time, _STAMPS), partial(_is_time, _SPANS)
    return all(logic.both(*map(test, values)) is False for test in tests)


def inferred(values: Sequence[Any], numbers: bool = True) -> tuple[Any, tuple[Any, ...]]:
    """The dtype and items of `pd.Series(values)`. Without `numbers`, those stay objects."""
    require(SCALARS, values, "a Series made")

    def every(test: Any, *first: Any) -> Any:
        return logic.both(*(test(*first, value) for value in values))

    def some(*classes: type) -> Any:
        return logic.either(*(is_among(classes, value) for value in values))

    def are_floats() -> Any:
        return logic.both(every(is_among, (*INTS, *FLOATS, NoneType)), some(*INTS, *FLOATS))

    def are_times() -> Any:
        is_one_kind = logic.either(every(_is_time, _STAMPS), every(_is_time, _SPANS))
        return logic.both(is_one_kind, some(*_STAMPS, *_SPANS, _NAT))

    def cast(dtype: str) -> tuple[str, tuple[Any, ...]]:
        return dtype, tuple(held(dtype, value) for value in values)

    def as_times() -> tuple[str, tuple[Any, ...]]:
        times = tuple(_with_gap(pd.NaT, value) for value in values)
        _require_one_clock(times)
        return TIMES, times

    of_numbers = [
        (partial(every, is_among, BOOLS), partial(cast, BOOL)),
        (partial(every, is_among, INTS), partial(cast, INT)),
        (are_floats, partial(cast, FLOAT)),
    ]
    of_objects = [
        (lambda: logic.both(every(_is_text), some(str)), partial(cast, TEXT)),
        (are_times, as_times),
    ]
    arms: Any = [*of_numbers * numbers, *of_objects]
    found: tuple[Any, tuple[Any, ...]] = ladder(arms, lambda: (OBJECT, tuple(values)))
    return found


def _require_one_clock(times: Sequence[Any]) -> None:
    """pandas would convert the others."""
    clocks = set()
    for value in map(usable, times):
        for flag, option in value.cases if type(value) is Choice else [(True, value)]:
            if type_of(option) in (pd.Timestamp, pd.Timedelta):
                if type(packed := as_operand(option)) is not Compound:
                    unknown("a time of this zone or size")
                clocks.add((packed.type, packed.label))
            elif option is not pd.NaT:
                bail_where(flag, "a Series is made of times that are not pandas' own")
    if len(clocks) > 1:
        unknown("a mixture of units or zones")


def filled(value: Any, filler: Any) -> Any:
    """`filler` where the value is missing."""

    def one(option: Any) -> Any:
        missing = is_missing(option)
        if type(missing) is Symbol and type_of(option) is type_of(filler) and is_number(filler):
            return logic.select(missing, filler, option)
        return cond(missing, lambda: filler, lambda: option)

    return split(one, value)


def are_missing(values: Iterable[Any]) -> Any:
    return logic.both(*map(is_missing, values))
