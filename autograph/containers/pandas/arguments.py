"""Series and DataFrames as columns, whose elements are those of `tolist()`."""

import importlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import Nullable, Records, Same
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.forms import Form

from autograph.containers.columns import MOST_CATEGORIES, Data, Rows, coded, objects, with_gaps
from autograph.containers.pandas.real_rows import real_rows
from autograph.containers.times import time_argument
from autograph.staging.optional.pandas_core_series import dtypes
from autograph.staging.optional.pandas_core_series.series import Series
from autograph.staging.types.rows import About

_ARRAYS = (pd.Series, pd.Index, pd.api.extensions.ExtensionArray)
MASKED_ARRAYS = (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray)


def column(array: Any) -> Data:
    """Numbers and Arrow's buffers are not copied."""
    if isinstance(array, pd.DataFrame):
        return FrameRows(array)
    if isinstance(array, pd.MultiIndex):
        return array.to_numpy()
    if not isinstance(array, _ARRAYS):
        return array
    dtype = array.dtype
    if isinstance(dtype, pd.SparseDtype):
        return column(pd.Series(np.asarray(array), copy=False))
    if isinstance(dtype, np.dtype) and dtype.kind not in "mM":
        return _objects(np.asarray(array)) if dtype.kind == "O" else np.asarray(array)
    array = getattr(array, "array", array)
    if isinstance(dtype, pd.CategoricalDtype):
        return _categorical(array)
    if isinstance(array, pd.arrays.ArrowExtensionArray):
        arrow = importlib.import_module("autograph.containers.arrow.arguments")
        return arrow.column(array.__arrow_array__(), dtype.na_value, _arrow_elements)
    missing = np.asarray(array.isna())
    if isinstance(array, pd.arrays.DatetimeArray | pd.arrays.TimedeltaArray):
        return with_gaps(_times(array, missing), missing, pd.NaT)
    if isinstance(array, MASKED_ARRAYS):
        values: Data = array.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0).item())
    else:
        items = np.fromiter(array.tolist(), object, len(array))
        values = objects(items, missing, "" if dtype.type is str else 0.0)
    return with_gaps(values, missing, dtype.na_value)


def _arrow_elements(array: Any) -> list[Any]:
    return list(pd.arrays.ArrowExtensionArray(array))


def _times(array: Any, missing: np.ndarray) -> Data:
    ticks = array.asi8.view(f"{array.dtype.kind}8[{array.unit}]")
    zero = pd.Timedelta(0) if array.dtype.kind == "m" else pd.Timestamp(0, tz=array.tz)
    return time_argument(
        ticks, missing, zero.as_unit(array.unit), lambda where: array[where].astype(object).tolist()
    )


def _objects(values: np.ndarray) -> Data:
    """NaN and None are objects like any other here."""
    suspects = pd.isna(values).nonzero()[0]
    masks = []
    for gap in pd.NA, pd.NaT:
        if found := [
            at for at, item in zip(suspects, values[suspects], strict=True) if item is gap
        ]:
            masks.append((missing := np.zeros(len(values), bool), gap))
            missing[found] = True
    if not masks:
        return values
    result = objects(values, np.any([mask for mask, _ in masks], 0), 0.0)
    for missing, gap in masks:
        result = Nullable(result, missing, gap)
    return result


def _categorical(array: Any) -> Data:
    categories, missing, codes = array.categories, array.codes < 0, np.maximum(array.codes, 0)
    if len(categories) <= MOST_CATEGORIES and not pd.api.types.is_numeric_dtype(categories):
        if all(type(name) is str for name in categories.tolist()):
            return with_gaps(coded(codes, categories.tolist()), missing, np.nan)
    if not len(categories):
        return with_gaps(np.zeros(len(codes)), missing, np.nan)
    values = column(categories.take(codes))
    return with_gaps(values, missing, pd.NaT if categories.dtype.kind in "mM" else np.nan)


def labels(index: pd.Index) -> Data:
    if not isinstance(index, pd.MultiIndex):
        return column(index)
    levels = [column(index.get_level_values(level)) for level in range(index.nlevels)]
    return Records(Form(tuple, range(len(levels))), levels, len(index))


class FrameRows(Rows):
    """Each field keeps its column's type. A real row is a Series of objects."""

    seen_as = pd.Series
    stand_in = Series
    cast: Any = np.dtype(object)  # the dtype of a real row

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(len(frame), frame.columns.tolist(), self._read, self._real_rows)
        self.frame = frame

    def column_of(self, series: pd.Series) -> Data:
        return column(series)

    def block(self, where: Where) -> pd.DataFrame:
        """A frame of which pandas makes the real rows."""
        part = self.frame.iloc[where]
        cells = np.empty(part.shape, object)
        for at, (_, series) in enumerate(part.items()):
            is_arrow = isinstance(series.dtype, pd.ArrowDtype)  # whose lists would become arrays
            cells[:, at] = np.fromiter(series, object) if is_arrow else series.astype(object)
        return pd.DataFrame(cells, part.index, part.columns, object, copy=False)

    def _read(self, name: Any) -> Data:
        if name is About.LABEL:
            return labels(self.frame.index)
        if name is About.DTYPE:
            return Same(str(self.cast) if str(self.cast) in dtypes.NAMED else None)
        if name is About.IS_PLAIN:
            names = self.frame.columns
            return Same(names.dtype == "str" and names.name is None and not names.hasnans)
        at = next(at for at, own in enumerate(self.names) if own is name or _same(own, name))
        return self.column_of(self.frame.iloc[:, at])

    def _real_rows(self, where: Where) -> Iterator[pd.Series]:
        return real_rows(self.block(where))


def _same(one: Any, other: Any) -> bool:
    return type(one) is type(other) and bool(one == other)
