"""`pd.NA` and `pd.NaT`, and `pd.isna` and its kin, which test for them."""

import datetime as dt
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.errors import an_instance
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace import arithmetic, exceptions, logic, settings
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.mapped import mapped, pure_call
from autograph_runtime.trace.operators import COMPARISONS, function_of
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Choice, is_number, type_of

from autograph.staging.protocol import Overloads, StagedType, by_cases
from autograph.staging.types.times import forms

_NA, _NAT = type(pd.NA), type(pd.NaT)
_NUMBERS = (bool, int, float)
_TIMES = (dt.datetime, dt.timedelta, pd.Timestamp, pd.Timedelta)
_ALWAYS_MISSING = (type(None), _NA, _NAT)
_NEVER_MISSING = (bool, int, np.bool_, np.int64, str, bytes, dt.date, dt.time, *_TIMES, dict, tuple)
_NAT_FIELDS = """
year month day hour minute second microsecond nanosecond quarter week day_of_week dayofweek
day_of_year dayofyear days_in_month is_leap_year is_month_start is_month_end is_quarter_start
is_quarter_end is_year_start is_year_end days seconds microseconds nanoseconds tz tzinfo
""".split()
_NAT_METHODS = """
as_unit astimezone ceil date day_name floor isocalendar isoformat isoweekday month_name replace
round strftime time timestamp total_seconds tz_convert tz_localize weekday
""".split()


def is_missing(obj: Any) -> Any:
    if type(obj) is Choice and obj.as_float is not None:
        obj = obj.as_float
    return split(_is_missing, obj)


def is_present(obj: Any) -> Any:
    return logic.negate(is_missing(obj))


def _is_missing(value: Any) -> Any:
    if (cls := type_of(value)) in (*_ALWAYS_MISSING, *_NEVER_MISSING):
        return cls in _ALWAYS_MISSING
    if is_number(value):
        number = arithmetic.retype(value, float)
        return number != number
    if is_atom_type(cls):
        return pure_call(pd.isna, [value])
    raise Unstageable(f"pandas is asked whether {an_instance(cls)} is missing")


def _format(gap: Any, spec: Any = "", /) -> Any:
    return format(gap, spec) if type(spec) is str else NotImplemented


class NotAvailable(StagedType):
    methods = {str: lambda gap, /: str(gap), repr: lambda gap, /: repr(gap), format: _format}

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        other = type_of(operand := right if left is pd.NA else left)
        if symbol in ("&", "|", "^") and other in (bool, _NA):
            with_gap = partial(function_of(symbol, 2), pd.NA)
            if other is _NA:
                return with_gap(operand)
            return cond(operand, partial(with_gap, True), partial(with_gap, False))
        if symbol in COMPARISONS and other in (*_NUMBERS, _NA, str):
            return pd.NA
        if symbol in ("+", "-", "*", "/", "//", "%") and other in (*_NUMBERS, _NA):
            return pd.NA
        return NotImplemented

    def unary(self, symbol: str, value: Any) -> Any:
        return pd.NA

    def truth(self, value: Any) -> Any:
        exceptions.throw(exceptions.opaque(TypeError))


def _with_nat(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """What is done with NaT does not depend on the other values, so samples stand in for them."""
    if not all(x is pd.NaT or forms.is_operand(x) for x in (*args, *kwargs.values())):
        return NotImplemented
    try:
        with warnings_here("error"):
            keywords = {name: forms.sample_of(value) for name, value in kwargs.items()}
            result = real(*map(forms.sample_of, args), **keywords)
    except Warning as warning:
        raise Unstageable(f"there is a warning: {warning}") from None
    except (TypeError, ValueError) as error:
        exceptions.throw(exceptions.opaque(type(error)))
    return result if result is pd.NaT or type(result) in (bool, float, str) else NotImplemented


class NotATime(StagedType):
    methods = {
        method: by_cases(partial(_with_nat, method))
        for method in (str, repr, *(getattr(_NAT, name) for name in _NAT_METHODS))
    }

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return _with_nat(function_of(symbol, 2), left, right)

    def unary(self, symbol: str, value: Any) -> Any:
        return _with_nat(function_of(symbol, 1), value)

    def attribute(self, value: Any, name: str) -> Any:
        if name in _NAT_METHODS:
            return MethodType(getattr(_NAT, name), value)
        if name not in _NAT_FIELDS:
            return NotImplemented
        settings.warn_once(partial(getattr, value, name))
        with warnings_here("ignore"):
            return getattr(value, name)

    def truth(self, value: Any) -> Any:
        return True


def _to_numeric(arg: Any, errors: Any = "raise", **options: Any) -> Any:
    def read(text: str) -> tuple[bool, Any, Any]:
        number = pd.to_numeric(text, errors)
        is_int = type(number) is np.int64
        return (True, number, example[2]) if is_int else (False, example[1], number)

    if options or type(errors) is not str or errors not in ("raise", "coerce"):
        return NotImplemented
    if is_number(arg):
        return arg
    if arg is None:
        return pd.to_numeric(arg, errors)
    if type_of(arg) is not str:
        return NotImplemented
    read.__qualname__ = "to_numeric"  # as `explain` calls it
    example = False, np.int64(0), np.float64(0)
    is_int, whole, real = mapped(read, [arg], example=example)
    return cond(is_int, lambda: whole, lambda: real)


TYPES = [NotAvailable(_NA), NotATime(_NAT)]
OVERLOADS: Overloads = {
    pd.isna: is_missing,  # isnull and notnull are these
    pd.notna: is_present,
    pd.to_numeric: by_cases(_to_numeric),
}
