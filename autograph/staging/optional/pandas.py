"""`pd.NA` and `pd.NaT`, and `pd.isna` and its kin, which test for them."""

import datetime as dt
import math
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Choice, is_number, type_of

from autograph.staging.protocol import Overloads, StagedType

_NA, _NAT = type(pd.NA), type(pd.NaT)
_NUMBERS = (bool, int, float)
_TIMES = (dt.datetime, dt.timedelta, pd.Timestamp, pd.Timedelta)
_ALWAYS_MISSING = (type(None), _NA, _NAT)
_NEVER_MISSING = (bool, int, np.bool_, np.int64, str, bytes, dt.date, dt.time, *_TIMES, dict, tuple)
_NAT_FIELDS = (
    *("year", "month", "day", "hour", "minute", "second", "microsecond", "nanosecond"),
    *("quarter", "dayofweek", "day_of_week", "dayofyear", "day_of_year", "days", "seconds"),
)


def is_missing(obj: Any) -> Any:
    if type(obj) is Choice and obj.as_float is not None:
        obj = obj.as_float
    return split(_is_missing, obj)


def _is_missing(value: Any) -> Any:
    if (cls := type_of(value)) in (*_ALWAYS_MISSING, *_NEVER_MISSING):
        return cls in _ALWAYS_MISSING
    if is_number(value):
        number = arithmetic.retype(value, float)
        return number != number
    if is_atom_type(cls):
        return pure_call(pd.isna, [value])
    raise Unstageable(f"pandas is asked whether a {cls.__name__} is missing")


def _beside(gap: Any, left: Any, right: Any) -> type:
    return type_of(right if left is gap else left)


class NotAvailable(StagedType):
    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        other = _beside(pd.NA, left, right)
        if symbol in COMPARISONS and other in (*_NUMBERS, _NA, str):
            return pd.NA
        if symbol in ("+", "-", "*", "/", "//", "%") and other in (*_NUMBERS, _NA):
            return pd.NA
        return NotImplemented

    def unary(self, symbol: str, value: Any) -> Any:
        return pd.NA

    def truth(self, value: Any) -> Any:
        exceptions.throw(exceptions.opaque(TypeError))


class NotATime(StagedType):
    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        other = _beside(pd.NaT, left, right)
        if symbol in COMPARISONS and other in (_NAT, pd.Timestamp, pd.Timedelta):
            return symbol == "!="
        if symbol in ("+", "-") and other in (_NAT, pd.Timestamp, pd.Timedelta, dt.timedelta):
            return pd.NaT
        return NotImplemented

    def attribute(self, value: Any, name: str) -> Any:
        return math.nan if name in _NAT_FIELDS else NotImplemented

    def truth(self, value: Any) -> Any:
        return True


def _is_present(obj: Any) -> Any:
    return logic.negate(is_missing(obj))


TYPES = [NotAvailable(_NA), NotATime(_NAT)]
OVERLOADS: Overloads = {pd.isna: is_missing, pd.notna: _is_present}  # isnull and notnull are these
