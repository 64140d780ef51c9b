"""pandas: Series in, a Series or a DataFrame on the same index out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import MOST_CODES
from autograph_runtime.execute.forms import leaves
from autograph_runtime.execute.notes import shown

from autograph.containers.columns import STRINGS, check_length, coded, column_names, with_gaps
from autograph.containers.protocol import ColumnFunction


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    return evaluate(function, arrays, function.evaluate)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    return [column(array) for array in arrays]


def evaluate(
    function: ColumnFunction, arrays: Sequence[Any], run: Callable[..., Any], nullable: bool = False
) -> Any:
    """`run` on the columns of `arrays`, labelled again. `nullable` forces such dtypes."""
    places = zip(function.cores, arrays, strict=True)
    series = [a for core, a in places if isinstance(a, pd.Series) and not core]
    if not series:  # an Index, a bare extension array or one whole row: nothing labels the result
        return run([column(array) for array in arrays])
    index = series[0].index.view()  # or renaming the result's would rename the argument's
    if not all(other.index.equals(index) for other in series[1:]):
        raise ValueError(
            "the Series have different indexes, and are never aligned silently:"
            " use Series.align or reindex, or pass .to_numpy() to go by position"
        )
    columns = [column(array) for array in arrays]
    check_length(function, columns, len(index))
    result = run(columns, lambda at: f"label {shown(index[at : at + 1].tolist()[0])}")
    nullable = nullable or any(_is_nullable(other.dtype) for other in series)
    if isinstance(result, np.ndarray) and result.ndim == 1:
        shared = all(
            other.name is series[0].name or other.name == series[0].name for other in series
        )
        return _series(result, index, nullable).rename(series[0].name if shared else None)
    parts = _flat_columns(result)
    labelled = {name: _series(array, index, nullable) for name, array in parts}
    return pd.DataFrame(labelled, index=index, copy=False)


def column(array: Any) -> Any:
    """A pandas column as a function takes it. Numbers are not copied."""
    if not isinstance(array, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return array
    dtype = array.dtype
    if isinstance(dtype, pd.SparseDtype) or (isinstance(dtype, np.dtype) and dtype.kind != "O"):
        values = np.asarray(array)
        return with_gaps(values, np.isnat(values)) if values.dtype.kind in "mM" else values
    if isinstance(dtype, np.dtype):  # NaN and None are objects like any other here
        values = np.asarray(array)
        missing = pd.isna(values)
        missing[missing] = [item is pd.NA or item is pd.NaT for item in values[missing]]
        return with_gaps(values, missing)
    array = getattr(array, "array", array)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(array.codes, dtype.categories)
    if pd.api.types.is_string_dtype(dtype) and dtype.type is str:
        codes, distinct = pd.factorize(array)
        return _categorical(codes, pd.Index(distinct), sort=True)
    missing = np.asarray(array.isna())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = array.fillna(dtype.numpy_dtype.type(0).item()) if missing.any() else array
        return with_gaps(filled.to_numpy(dtype.numpy_dtype), missing)
    return with_gaps(np.fromiter(map(_python_item, array), object, len(array)), missing)


def _categorical(codes: np.ndarray, categories: pd.Index, sort: bool = False) -> Any:
    if not len(categories) and pd.api.types.is_numeric_dtype(categories):
        return with_gaps(np.zeros(len(codes)), codes < 0)
    names = categories.tolist()
    if not all(type(name) is str for name in names):
        values = column(categories)
        return with_gaps(np.asarray(values)[codes], codes < 0)
    if not sort:
        return coded(codes, names)
    if len(names) > MOST_CODES:
        return with_gaps(np.array(names, object)[codes], codes < 0)
    # Sorted, so that the order of the rows does not cause a retrace.
    ordered = sorted(names)
    return coded(np.array([*map(ordered.index, names), -1], np.int8)[codes], ordered)


def _python_item(item: Any) -> Any:
    if not isinstance(item, pd.Timestamp | pd.Timedelta):
        return item
    if item.nanosecond if isinstance(item, pd.Timestamp) else item.nanoseconds:
        raise ValueError(f"Python's own types cannot hold {item!r} exactly; round it first")
    return item.to_pydatetime() if isinstance(item, pd.Timestamp) else item.to_pytimedelta()


def _is_nullable(dtype: Any) -> bool:
    return getattr(dtype, "na_value", None) is pd.NA


def _flat_columns(result: Any) -> Iterable[tuple[Any, np.ndarray]]:
    """A result that is a row for each element has a column for each item."""
    columns = {
        (*path, *index): array[:, *index]
        for path, array in leaves(result)
        for index in np.ndindex(array.shape[1:])
    }
    return zip(column_names(list(columns)), columns.values(), strict=True)


def _series(array: np.ndarray, index: pd.Index, nullable: bool) -> pd.Series:
    data: Any = np.asarray(array)
    nullable = nullable or np.ma.isMA(array)
    if data.dtype == STRINGS:
        data = pd.array(data.astype(object), dtype="string" if nullable else "str")
        if nullable:
            data[np.ma.getmaskarray(array)] = pd.NA
    elif nullable and data.dtype.kind in "biuf" and data.dtype.char not in "eg":
        data = pd.array(data, copy=False)  # which counts NaN as missing, if pandas is set to
        data[np.ma.getmaskarray(array)] = pd.NA
    elif data.dtype.kind in "mM":
        return pd.Series(np.ma.filled(array, data.dtype.type("NaT")), index=index)
    elif np.ma.is_masked(array):
        data = data.astype(object)
        data[np.ma.getmaskarray(array)] = pd.NA
    return pd.Series(data, index=index, dtype=data.dtype, copy=False)
