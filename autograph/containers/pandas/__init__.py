"""pandas: Series and DataFrames in, a Series or a DataFrame on the same index out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd
from autograph_runtime.execute.columns import Column
from autograph_runtime.execute.notes import shown
from autograph_runtime.execute.slots import Mixed

from autograph.containers.columns import Data, as_vectors, check_length, skipping_gaps
from autograph.containers.pandas.arguments import column
from autograph.containers.pandas.inference import frame_of, may_hold_series, stacked
from autograph.containers.pandas.results import Style, eager_array, is_table, parts
from autograph.containers.protocol import ColumnFunction, Label
from autograph.containers.results import as_one_column, split_gaps


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    if not (holders := labelled(function, arrays)):  # an Index, a bare array or one whole row
        return function.evaluate(samples(function, arrays))
    index, columns = common_index(holders), samples(function, arrays)
    check_length(function, columns, len(index))
    result = as_one_column(function.evaluate(columns, label_in(index), typed=True), len(index))
    if any(isinstance(one, pd.DataFrame) for one in holders):
        if (frame := _from_series(result, index)) is not None:
            return frame
    style = style_of(one.dtype for one in holders if isinstance(one, pd.Series))
    return assembled(result, holders, lambda part: eager_array(part, style))


def _from_series(result: Column, index: pd.Index) -> pd.DataFrame | None:
    """What `DataFrame.apply` makes of a Series for each row. A missing row is all gaps."""
    values, missing = split_gaps(result)
    if not isinstance(values, Mixed) or not may_hold_series(values.slot):
        return None
    if missing is None or not missing.any():
        return frame_of(values.slot, index)
    present = values.array()[~missing]
    frame = stacked(present, pd.Index((~missing).nonzero()[0]))
    return None if frame is None else frame.reindex(range(len(index))).set_axis(index)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Data]:
    columns = [
        _vectors(array) if core else column(array)
        for core, array in zip(function.cores, arrays, strict=True)
    ]
    return skipping_gaps(function, columns)


def _vectors(array: Any) -> Any:
    return array.to_numpy() if isinstance(array, pd.DataFrame) else as_vectors(column(array))


def labelled(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    """The arguments whose index is the result's."""
    places = zip(function.cores, arrays, strict=True)
    return [
        a for core, a in places if isinstance(a, pd.Series | pd.DataFrame) and a.ndim > len(core)
    ]


def common_index(holders: Sequence[Any]) -> pd.Index:
    if not all(other.index.equals(holders[0].index) for other in holders[1:]):
        raise ValueError(
            "the Series have different indexes, and are never aligned silently:"
            " use Series.align or reindex, or pass .to_numpy() to go by position"
        )
    return holders[0].index


def label_in(index: pd.Index) -> Label:
    return lambda at: f"label {shown(index[at : at + 1].tolist()[0])}"


def style_of(dtypes: Iterable[Any]) -> Style:
    dtypes = list(dtypes)
    nullable = any(getattr(dtype, "na_value", None) is pd.NA for dtype in dtypes)
    return Style(nullable, any(isinstance(dtype, pd.ArrowDtype) for dtype in dtypes))


def assembled(result: Column, holders: Sequence[Any], array_of: Callable[[Column], Any]) -> Any:
    index = holders[0].index.view()  # or renaming the result's would rename the argument's

    def series(part: Column, name: Any = None) -> pd.Series:
        array = array_of(part)
        return pd.Series(array, index, array.dtype, name, copy=False)

    if is_table(result):
        return pd.DataFrame({name: series(part) for name, part in parts(result)}, index, copy=False)
    first, *others = (one.name if isinstance(one, pd.Series) else None for one in holders)
    return series(result, first if all(n is first or n == first for n in others) else None)
