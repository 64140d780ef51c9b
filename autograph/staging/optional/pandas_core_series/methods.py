"""The methods of a Series that work on all its items."""

import math
from collections.abc import Callable
from functools import partial, reduce
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.ir.kinds import EXACT_INT
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.branches import bail_where, cond, split
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Struct, type_of
from pandas.core import nanops

from autograph.prelude import calculus
from autograph.staging import calls, containers, iteration, operators, sites
from autograph.staging.optional.pandas import is_missing, is_present
from autograph.staging.optional.pandas_core_series import dtypes
from autograph.staging.optional.pandas_core_series.dtypes import (
    BOOL,
    FLOAT,
    INT,
    NULLS,
    NUMBERS,
    OBJECT,
    TEXT,
    unknown,
)
from autograph.staging.optional.pandas_core_series.series import Series
from autograph.staging.protocol import Overload, Overloads
from autograph.staging.types import dicts

Values = tuple[Any, ...]

_NAT = type(pd.NaT)
_MOST_COMPARISONS = 400  # between items, each of which is traced
_TIMES = pd.Timestamp, pd.Timedelta, _NAT


def _to_dict(series: Series, /) -> Any:
    def boxed(value: Any) -> Any:
        return None if value is pd.NA else dtypes.native(value)

    dtypes.require_defaults()
    dtypes.require((*dtypes.SCALARS, list, tuple, dict), series.values(), "to_dict")
    return dicts.new_dict(*((name, split(boxed, value)) for name, value in series.pairs()))


def _to_list(series: Series, /) -> Any:
    series.dtype()
    return containers.new_list(*series.elements())


def _items(series: Series, /) -> Any:
    pairs = tuple(zip(series.names(), series.elements(), strict=True))
    return iteration.Iterator(zip, series.unchanging(pairs))


def _selection(method: str, *keywords: str) -> Overload:
    def select(series: Series, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 or not kwargs.keys() <= {*keywords}:
            unknown(f"{method} with these arguments")
        return series.select(getattr(pd.Series, method), *args, **kwargs)

    return select


class Present(Struct):
    """What `dropna` gives, of which only the values are known. Its one part still has the gaps."""


def _dropna(series: Series, /) -> Present:
    series.dtype()
    return Present(pd.Series, series.copy())


def present_values(present: Present, /) -> Any:
    """In a new list."""

    def add(value: Any) -> None:
        cond(is_missing(value), lambda: None, partial(sites.append, values, value))

    values = containers.new_list()
    for value in present.parts[0].elements():
        split(add, value)
    return values


# Item by item


def _flags(test: Callable[[Any], Any], series: Series, /) -> Any:
    series.dtype()
    return series.like(BOOL, (dtypes.held(BOOL, test(value)) for value in series.values()))


def compared(symbol: str, series: Series, other: Any) -> Any:
    """With a number or a string."""

    def test(value: Any) -> Any:
        if value is None or (
            is_text and type_of(value) in dtypes.FLOATS and is_missing(value) is True
        ):
            return symbol == "!="
        return operators.truth(operators.binary(symbol, value, other))

    is_text, dtype = type_of(other) is str, series.dtype()
    if type_of(other) not in (int, float, str) or dtype not in (
        OBJECT,
        *([TEXT] if is_text else [INT, FLOAT]),
    ):
        unknown(f"the operator {symbol} on these")
    dtypes.require((*NUMBERS, NoneType, str), series.values(), "a comparison")
    bail_where(is_missing(other), "a Series is compared with NaN")
    return _flags(partial(split, test), series)


def _plain_items(series: Series, use: str) -> Values:
    """Items that pandas' hash tables tell apart as `==` does, but for the gaps."""
    is_other = split(lambda dtype: dtype not in (OBJECT, INT, FLOAT, TEXT), series.dtype())
    bail_where(is_other, f"{use} of this dtype needs a real Series")
    dtypes.require((*dtypes.INTS, *dtypes.FLOATS, *NULLS, str), series.values(), use)
    return tuple(map(dtypes.native, series.values()))


def _equals_any(others: Values, value: Any) -> Any:
    def equal(a: Any, b: Any) -> Any:
        if type_of(a) in NULLS or type_of(b) in NULLS:
            return False
        return operators.truth(operators.binary("==", a, b))

    return logic.either(*(split(equal, value, other) for other in others))


def _isin(series: Series, /, values: Any) -> Any:
    def is_plain(x: Any) -> bool:
        return type(x) is str or (type(x) in (int, float) and abs(x) < EXACT_INT)

    if type_of(values) not in (list, tuple, set, frozenset):
        unknown("isin of this class")
    wanted = tuple(containers.spread(values))
    if not all(map(is_plain, wanted)) or len(wanted) * len(series.names()) > _MOST_COMPARISONS:
        unknown("isin of anything but a few fixed numbers and strings")
    flags = (_equals_any(wanted, value) for value in _plain_items(series, "isin"))
    return series.like(BOOL, (dtypes.held(BOOL, flag) for flag in flags))


def _fillna(series: Series, /, value: Any) -> Any:
    def fill(dtype: Any) -> Values:
        filler = dtypes.held(dtype, value)
        return tuple(dtypes.filled(item, filler) for item in series.values())

    dtypes.require((*NUMBERS, str), [value], "fillna")
    return series.like(series.dtype(), split(fill, series.dtype()))


def _as_text(value: Any) -> Any:
    return cond(is_missing(value), lambda: math.nan, lambda: calls.call(str, dtypes.native(value)))


def _astype(series: Series, /, dtype: Any) -> Any:
    values, is_times = series.values(), split(lambda own: own == dtypes.TIMES, series.dtype())
    bail_where(is_times, "astype of times needs a real Series")
    if dtype is str or (type(dtype) is str and dtype == TEXT):
        dtypes.require(dtypes.SCALARS, values, "astype")
        return series.like(TEXT, (split(_as_text, value) for value in values))
    if dtype is float or (type(dtype) is str and dtype in ("float", FLOAT)):
        dtypes.require((*NUMBERS, NoneType), values, "astype")
        return series.like(FLOAT, map(dtypes.as_float, values))
    unknown("astype of anything but str or float")


# Reductions, which skip gaps


def _reduction(of_numbers: Callable[[Any, Series], Any], *others: type) -> Overload:
    def of(series: Series, dtype: Any) -> Any:
        if dtype not in (OBJECT, BOOL, INT, FLOAT):
            unknown("a reduction of this dtype")
        dtypes.require((*NUMBERS, *NULLS, *others), series.values(), "a reduction")
        return of_numbers(dtype, series)

    return lambda series, /: split(partial(of, series), series.dtype())


def _on_array(function: Any, values: Values, **options: Any) -> Any:
    return calls.call(function, calls.call(np.array, values, **options))


def _count(series: Series, /) -> Any:
    series.dtype()
    return arithmetic.retype(sum(map(is_present, series.values())), np.int64)


def _sum(dtype: Any, series: Series) -> Any:
    zero = np.float64(0) if dtype == FLOAT else 0
    values = tuple(dtypes.filled(value, zero) for value in series.values())
    if dtype == OBJECT:
        return reduce(partial(operators.binary, "+"), values)
    return _on_array(np.sum, values)


def _mean(dtype: Any, series: Series) -> Any:
    if dtype == INT:
        dtype, series = FLOAT, _astype(series, float)
    total, count = _sum(dtype, series), dtypes.native(_count(series))
    divisor = dtypes.as_float(count)
    return cond(count > 0, lambda: operators.binary("/", total, divisor), lambda: math.nan)


def _of_floats(statistic: Callable[[Series], Any]) -> Overload:
    """For what pandas leaves to Bottleneck, if that is there."""

    def of(dtype: Any, series: Series) -> Any:
        if current().assumptions.read(nanops, "bottleneck", _uses_bottleneck):
            unknown("a reduction by Bottleneck")
        return statistic(_astype(series, float))

    return _reduction(of)


def _uses_bottleneck() -> bool:
    return getattr(nanops, "_USE_BOTTLENECK", True)


def _median(series: Series) -> Any:
    def middle() -> Any:
        unsigned = (operators.binary("+", value, 0.0) for value in series.values())  # of zeros
        found = calls.call(calculus.median, present_values(_dropna(series.like(FLOAT, unsigned))))
        bail_where(logic.negate(abs(found) < math.inf), "NumPy may warn of a median")
        return dtypes.as_float(found)

    return cond(dtypes.are_missing(series.values()), lambda: np.float64(math.nan), middle)


def _variance(series: Series) -> Any:
    def square(mean: Any, value: Any) -> Any:
        gap = operators.binary("-", mean, dtypes.filled(value, np.float64(0)))
        return logic.select(is_missing(value), np.float64(0), operators.binary("*", gap, gap))

    def spread() -> Any:
        mean = operators.binary("/", _sum(FLOAT, series), count)
        squares = tuple(square(mean, value) for value in series.values())
        return operators.binary("/", _on_array(np.sum, squares), count - 1)

    count = dtypes.native(_count(series))
    return cond(count > 1, spread, lambda: np.float64(math.nan))


def _nunique(series: Series, /) -> Any:
    values = _plain_items(series, "nunique")
    if len(values) ** 2 > 2 * _MOST_COMPARISONS:
        unknown("nunique of so many items")
    are_new = (
        logic.both(is_present(value), logic.negate(_equals_any(values[:at], value)))
        for at, value in enumerate(values)
    )
    return sum(are_new)


def _valid_name(step: int, series: Series, /) -> Any:
    """Of the last item that is present, going by this step."""

    def later(found: Any, pair: Any) -> Any:
        return cond(is_present(pair[1]), lambda: pair[0], lambda: found)

    series.dtype()
    return reduce(later, [*series.pairs()][::step], None)


def _first_best(symbol: str, series: Series) -> tuple[Any, Any]:
    """The name and value of the first item that none beats. Both are None if all are missing."""

    def better(best: Any, value: Any) -> Any:
        if best is None or type_of(value) in (*NULLS, _NAT):
            return is_present(value)
        return operators.truth(operators.binary(symbol, value, best))

    def step(leader: Any, pair: Any) -> Any:
        return cond(split(better, leader[1], pair[1]), lambda: pair, lambda: leader)

    found: tuple[Any, Any] = reduce(step, series.pairs(), (None, None))
    return found


def _extreme(symbol: str, dtype: Any, series: Series) -> Any:
    if dtype == OBJECT:
        best = _first_best(symbol, series)[1]
        has_nat = logic.either(*(dtypes.is_among([_NAT], value) for value in series.values()))
        is_empty = dtypes.is_among([NoneType], best)
        bail_where(logic.both(is_empty, has_nat), "all the times in a Series are missing")
        return split(lambda one: math.nan if one is None else one, best)
    loser = np.float64(-math.inf if symbol == ">" else math.inf)
    values = tuple(dtypes.filled(value, loser) for value in series.values())
    best = _on_array(np.max if symbol == ">" else np.min, values)
    return cond(dtypes.are_missing(series.values()), lambda: np.float64(math.nan), lambda: best)


def _place(symbol: str, dtype: Any, series: Series) -> Any:
    name, best = _first_best(symbol, series)
    is_odd = split(lambda one: one is None or abs(dtypes.native(one)) == math.inf, best)
    bail_where(is_odd, "no item of a Series is finite")  # pandas puts infinities in the gaps
    return name


def _truths(join: Callable[..., Any], dtype: Any, series: Series) -> Any:
    values = (dtypes.filled(value, join()) for value in series.values())
    return dtypes.held(BOOL, join(*map(operators.truth, values)))


_BY_NAME: dict[str, Overload] = {
    "copy": lambda series, /: series.copy(),
    "to_dict": _to_dict,
    "tolist to_list": _to_list,
    "items": _items,
    "drop": _selection("drop", "labels", "index"),
    "filter": _selection("filter", "items", "like", "regex"),
    "dropna": _dropna,
    "isna isnull": partial(_flags, is_missing),
    "notna notnull": partial(_flags, is_present),
    "fillna": _fillna,
    "astype": _astype,
    "isin": _isin,
    "nunique": _nunique,
    "first_valid_index": partial(_valid_name, -1),
    "last_valid_index": partial(_valid_name, 1),
    "count": _count,
    "sum": _reduction(_sum),
    "mean": _reduction(_mean),
    "median": _of_floats(_median),
    "var": _of_floats(_variance),
    "std": _of_floats(lambda series: calls.call(np.sqrt, _variance(series))),
    "max": _reduction(partial(_extreme, ">"), *_TIMES),
    "min": _reduction(partial(_extreme, "<"), *_TIMES),
    "idxmax": _reduction(partial(_place, ">")),
    "idxmin": _reduction(partial(_place, "<")),
    "any": _reduction(partial(_truths, logic.either)),
    "all": _reduction(partial(_truths, logic.both)),
}
NAMED = {name: method for names, method in _BY_NAME.items() for name in names.split()}
METHODS: Overloads = {
    **{getattr(pd.Series, name): method for name, method in NAMED.items()},
    **{getattr(pd, name): NAMED[name] for name in ("isna", "notna")},
    **{getattr(np, name): NAMED[name] for name in ("sum", "mean", "max", "min", "any", "all")},
}
OF_PRESENT: Overloads = {
    pd.Series.astype: lambda present, /, dtype: _dropna(_astype(present.parts[0], dtype)),
    pd.Series.tolist: present_values,
}
