"""Polars: Series and DataFrames, or an expression that calls the function when it is collected."""

import functools
from collections.abc import Sequence
from typing import Any

import polars as pl
from autograph_runtime.execute.forms import map_leaves

from autograph.containers.columns import Data, check_length, skipping_gaps
from autograph.containers.lazy import DeferredColumn
from autograph.containers.polars.arguments import column, vectors
from autograph.containers.polars.results import to_series
from autograph.containers.protocol import ColumnFunction
from autograph.containers.results import as_one_column, typed
from autograph.conventions import Dimensions

_EAGER = (pl.Series, pl.DataFrame)


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    if any(isinstance(array, pl.Expr) for array in arrays):
        return _expression(function.for_blocks(alone=True), arrays)
    places = zip(function.cores, arrays, strict=True)
    holders = [a for core, a in places if isinstance(a, _EAGER) and not _is_one_row(core, a)]
    columns = samples(function, arrays)
    if not holders:
        return function.evaluate(columns)
    check_length(function, columns, length := _length(holders))
    name = holders[0].name if isinstance(holders[0], pl.Series) else ""
    return map_leaves(
        lambda leaf: to_series(typed(as_one_column(leaf, length)), infer=True).alias(name),
        function.evaluate(columns, typed=True),
    )


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Data]:
    if any(isinstance(array, pl.Expr) for array in arrays):
        raise TypeError("an expression has no dtype to trace with: pass a Series of that column")
    columns = [
        (vectors if core else column)(array) if isinstance(array, _EAGER) else array
        for core, array in zip(function.cores, arrays, strict=True)
    ]
    return skipping_gaps(function, columns)


def _expression(function: ColumnFunction, arrays: Sequence[Any]) -> pl.Expr:
    lazy = {i: a for i, a in enumerate(arrays) if isinstance(a, pl.Expr | pl.Series | pl.DataFrame)}
    exprs = [_as_expression(array) for array in lazy.values()]
    fixed = {i: array for i, array in enumerate(arrays) if i not in lazy}
    batch = functools.partial(_batch, function, fixed)
    # Rows are to be seen whole and in order, but only an elementwise result of scalars is a scalar.
    scalar = all(map(_is_scalar, exprs))
    return pl.map_batches([*exprs, pl.lit(function.name)], batch, is_elementwise=scalar)


def _is_scalar(expr: pl.Expr) -> bool:
    try:
        return bool(expr.meta.is_scalar())
    except pl.exceptions.InvalidOperationError:  # it selects columns, which takes a schema
        return False


def _as_expression(array: pl.Expr | pl.Series | pl.DataFrame) -> pl.Expr:
    if isinstance(array, pl.Expr):
        return array
    return pl.lit(array.to_struct() if isinstance(array, pl.DataFrame) else array)


def _batch(
    function: ColumnFunction, fixed: dict[int, Any], series: Sequence[pl.Series]
) -> pl.Series:
    given = iter(series)
    arrays = [fixed[i] if i in fixed else next(given) for i in range(len(function.cores))]
    empty = [_emptied(core, array) for core, array in zip(function.cores, arrays, strict=True)]
    deferred = DeferredColumn(function, samples(function, empty))
    result = deferred.declared
    # Polars finds an expression's dtype by calling it on made-up rows, where the name is lost.
    if function.name in series[-1].head(1).to_list():
        check_length(function, columns := samples(function, arrays), length := _length(series[:-1]))
        try:
            result = deferred.evaluate(columns, length)
        except Exception as error:
            if notes := getattr(error, "__notes__", None):  # Polars passes on only the message
                error.args = ("\n".join([str(error), *notes]),)
            raise
    return to_series(result).alias(series[0].name)


def _length(holders: Sequence[Any]) -> int:
    return next((len(one) for one in holders if len(one) != 1), 1)


def _is_one_row(core: Dimensions, array: Any) -> bool:
    return bool(core) and isinstance(array, pl.Series) and not array.dtype.is_nested()


def _emptied(core: Dimensions, array: Any) -> Any:
    if isinstance(array, pl.Series):
        return array if _is_one_row(core, array) else array.clear()
    if len(array.shape) <= len(core):
        return array
    return array[:0]
