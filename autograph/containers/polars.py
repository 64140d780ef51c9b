"""Polars: Series in and out, or an expression that calls the function when it is collected."""

import datetime as dt
import functools
from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from autograph_runtime.execute.columns import MOST_CODES
from autograph_runtime.execute.forms import leaves, map_leaves

from autograph.containers.columns import check_length, coded, column_names, none_as_gaps, with_gaps
from autograph.containers.lazy import Deferred
from autograph.containers.protocol import ColumnFunction
from autograph.conventions import Dimensions

# Columns that become objects, whose class an empty one would not show.
_SAMPLES = {pl.Datetime: 0, pl.Time: 0, pl.Decimal: 0, pl.Binary: b""}
_NATIVE = {bytes, dt.date, dt.datetime, dt.time, dt.timedelta}


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    if any(isinstance(array, pl.Expr) for array in arrays):
        return _expression(function.for_blocks(alone=True), arrays)
    places = zip(function.cores, arrays, strict=True)
    series = [a for core, a in places if isinstance(a, pl.Series) and not _is_one_row(core, a)]
    if not series:
        return function.evaluate(samples(function, arrays))
    check_length(function, columns := samples(function, arrays), _length(series))
    result = function.evaluate(columns)
    return map_leaves(lambda array: _series(series[0].name, none_as_gaps(array)), result)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    if any(isinstance(array, pl.Expr) for array in arrays):
        raise TypeError("an expression has no dtype to trace with: pass a Series of that column")
    return _columns(function, arrays)


def _expression(function: ColumnFunction, arrays: Sequence[Any]) -> pl.Expr:
    lazy = [i for i, array in enumerate(arrays) if isinstance(array, pl.Expr | pl.Series)]
    exprs = [a if isinstance(a := arrays[i], pl.Expr) else pl.lit(a) for i in lazy]
    fixed = {i: array for i, array in enumerate(arrays) if i not in lazy}
    batch = functools.partial(_batch, function, fixed)
    # Rows are to be seen whole and in order, but only an elementwise result of scalars is a scalar.
    scalar = all(expr.meta.is_scalar() for expr in exprs)
    return pl.map_batches([*exprs, pl.lit(function.name)], batch, is_elementwise=scalar)


def _batch(
    function: ColumnFunction, fixed: dict[int, Any], series: Sequence[pl.Series]
) -> pl.Series:
    given = iter(series)
    arrays = [fixed[i] if i in fixed else next(given) for i in range(len(function.cores))]
    empty = [_emptied(core, array) for core, array in zip(function.cores, arrays, strict=True)]
    deferred = Deferred(function, _columns(function, empty))
    result = deferred.declared
    # Polars finds an expression's dtype by calling it on made-up rows, where the name is lost.
    if function.name in series[-1].head(1).to_list():
        check_length(function, columns := _columns(function, arrays), _length(series[:-1]))
        try:
            result = deferred.conform(map_leaves(none_as_gaps, function.evaluate(columns)), columns)
        except Exception as error:
            if notes := getattr(error, "__notes__", None):  # Polars passes on only the message
                error.args = ("\n".join([str(error), *notes]),)
            raise
    if isinstance(result, np.ndarray):
        return _series(series[0].name, result, True)
    parts = dict(leaves(result))
    named = zip(column_names(list(parts)), parts.values(), strict=True)
    fields = [_series(str(name), array, True) for name, array in named]
    return pl.DataFrame(fields).to_struct(series[0].name)


def _length(series: Sequence[pl.Series]) -> int:
    return next((len(one) for one in series if len(one) != 1), 1)


def _is_one_row(core: Dimensions, series: pl.Series) -> bool:
    return bool(core) and not series.dtype.is_nested()


def _emptied(core: Dimensions, array: Any) -> Any:
    if isinstance(array, pl.Series):
        if array.dtype.base_type() in _SAMPLES and not core:
            return pl.Series([_SAMPLES[array.dtype.base_type()]]).cast(array.dtype)
        return array if _is_one_row(core, array) else array.clear()
    return array[:0] if array.ndim > len(core) else array


def _columns(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    return [
        _column(array, bool(core)) if isinstance(array, pl.Series) else array
        for core, array in zip(function.cores, arrays, strict=True)
    ]


def _column(series: pl.Series, rows: bool) -> Any:
    dtype = series.dtype
    if rows and dtype.is_nested():
        return _rows(series)
    if isinstance(dtype, pl.Enum | pl.Categorical) or (
        dtype == pl.String and series.n_unique() <= MOST_CODES
    ):
        if not isinstance(dtype, pl.Enum):
            dtype = pl.Enum(series.unique().drop_nulls().cast(pl.String).sort())
        codes = series.cast(dtype).to_physical().cast(pl.Int64).fill_null(-1)
        return coded(codes.to_numpy(), dtype.categories.to_list())
    missing = series.is_null().to_numpy()
    if dtype == pl.Boolean or dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype)):
        filled = series.fill_null(strategy="zero") if series.null_count() else series
        return with_gaps(filled.to_numpy(), missing)
    if dtype in (pl.Date, pl.Duration) or (isinstance(dtype, pl.Datetime) and not dtype.time_zone):
        return with_gaps(series.to_numpy(), missing)
    if dtype in (pl.Datetime, pl.Time) and (series.dt.nanosecond() % 1000).sum():
        raise ValueError(f"Python cannot hold the nanoseconds in {series.name!r}; round them first")
    return with_gaps(np.fromiter(series.to_list(), object, len(series)), missing)


def _rows(series: pl.Series) -> np.ndarray:
    """A column of arrays, or of lists of one length, as a matrix."""
    if series.dtype == pl.List:
        lengths = series.list.len().drop_nulls().unique()
        if len(lengths) > 1:
            raise ValueError(f"the lists in {series.name!r} differ in length, so they are no rows")
        series = series.list.to_array(lengths[0] if len(lengths) else 1)
    assert isinstance(series.dtype, pl.Array)
    present = series.is_not_null().to_numpy()
    items = series.drop_nulls().reshape((-1,)) if present.any() else series.clear().explode()[:0]
    values = _column(items, False).reshape(-1, *series.dtype.shape)
    if present.all():
        return values
    matrix = np.ma.masked_all((len(series), *series.dtype.shape), values.dtype)
    matrix[present] = values
    return matrix


def _series(name: str, array: np.ndarray, lazy: bool = False) -> pl.Series:
    data = np.asarray(array)
    missing: Any = np.ma.getmaskarray(array).any(tuple(range(1, array.ndim)))
    if data.dtype.kind in "OcT":
        items = data.astype(object)
        items[missing] = None
        if data.dtype.kind == "T":
            return pl.Series(name, items.tolist(), pl.String if data.ndim == 1 else None)
        # An expression's dtype was declared before these values were seen.
        classes = {type(item) for item in items.flat if item is not None}
        native = not lazy and len(classes) == 1 and classes <= _NATIVE
        if native and classes <= {dt.datetime, dt.time}:  # a column has one zone, and a time none
            zones = {item.tzinfo for item in items.flat if item is not None}
            native = zones == {None} or (classes == {dt.datetime} and _is_one_named_zone(zones))
        return pl.Series(name, items.tolist(), None if native else pl.Object)
    series = pl.Series(name, data)
    if not missing.any():
        return series
    return pl.select(pl.when(pl.lit(pl.Series(~missing))).then(pl.lit(series)).alias(name))[name]


def _is_one_named_zone(zones: set[Any]) -> bool:
    return len(zones) == 1 and all(zone is dt.UTC or type(zone) is ZoneInfo for zone in zones)
