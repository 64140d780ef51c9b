"""Results as Series and DataFrames."""

import importlib
from datetime import date, time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import Coded, Column, Lists, Nullable, Records, Skipped, Text
from autograph_runtime.execute.columns.base import InArray
from autograph_runtime.execute.keys import is_gap

from autograph.containers.results import fields, named, split_gaps, typed
from autograph.containers.times import Times


class Style(NamedTuple):
    """What a result takes over from the arguments."""

    nullable: bool = False  # its gaps are pd.NA, in dtypes that can hold that
    arrow: bool = False  # its lists are Arrow's


def is_gap_or_nan(value: Any) -> bool:
    return is_gap(value) or (type(value) is float and value != value)


def is_table(result: Column) -> bool:
    """Whether a result is a DataFrame: several results, or a row for each element."""
    values = result.values if isinstance(result, Skipped) else result
    return isinstance(values, Records) or (isinstance(values, InArray) and len(values.shape) > 1)


def parts(result: Column) -> list[tuple[Any, Column]]:
    """The columns of such a DataFrame, by name."""
    values, missing = split_gaps(result)
    found: dict[tuple[Any, ...], Column] = {}
    for path, part in fields(values) if isinstance(values, Records) else [((), values)]:
        if len(shape := split_gaps(part)[0].shape) == 1:
            found[path] = part
            continue
        rows, gaps = split_gaps(part)
        for index in np.ndindex(shape[1:]):
            item = InArray(rows.array()[:, *index])
            found[*path, *index] = item if gaps is None else Skipped(item, gaps)
    return [(name, p if missing is None else Skipped(p, missing)) for name, p in named(found)]


def eager_array(result: Column, style: Style) -> Any:
    """None is a gap beside strings and times, as in `Series.map`, and elsewhere an object."""
    skipped = result.missing if isinstance(result, Skipped) else None
    given = result.values if isinstance(result, Skipped) else result
    style = style._replace(nullable=style.nullable or skipped is not None)
    column = typed(result, is_gap_or_nan, nested=style.arrow)
    values, missing = split_gaps(column)
    if isinstance(values, Text | Coded | Times) and not _is_object_time(values):
        return typed_array(column, style)
    if isinstance(values, Lists) and style.arrow:
        return typed_array(column, style)
    if isinstance(values, InArray) and (kind := values.array().dtype.kind) != "O":
        if kind == "T" or (isinstance(given, InArray) and given.array().dtype != object):
            return typed_array(column, style)
        if isinstance(given, Nullable) and given.gap is pd.NA:
            return typed_array(column, style._replace(nullable=True))
    return _with_na(given.array().astype(object, copy=False), skipped)


def typed_array(column: Column, style: Style) -> Any:
    values, missing = split_gaps(column)
    if isinstance(values, Times) and not _is_object_time(values):
        return _times(values.ticks, values.zone, missing)
    if isinstance(values, Text | Coded):
        return _strings(column, style)
    if isinstance(values, Lists) and style.arrow:
        return pd.arrays.ArrowExtensionArray(_to_arrow(column))
    data = values.array()
    if data.dtype.kind == "T":
        return _strings(column, style)
    if data.dtype.kind in "mM":
        return _times(data, None, missing)
    if style.nullable and data.dtype.kind in "biuf" and data.dtype.char not in "eg":
        array = pd.array(data, copy=False)  # which counts NaN as missing, if pandas is set to
        if missing is not None:
            array[missing] = pd.NA
        return array
    return _with_na(data, missing)


def _is_object_time(values: Column) -> bool:
    """pandas has no dtype for dates or times of day."""
    return isinstance(values, Times) and values.type in (date, time)


def _with_na(data: np.ndarray, missing: np.ndarray | None) -> np.ndarray:
    if missing is not None and missing.any():
        data = data.astype(object)
        data[missing] = pd.NA
    return data


def _times(ticks: np.ndarray, zone: Any, missing: np.ndarray | None) -> Any:
    if missing is not None:
        ticks = np.where(missing, np.array("NaT", ticks.dtype), ticks)
    array = pd.Series(ticks, copy=False).array
    return array if zone is None else array.tz_localize("UTC").tz_convert(zone)


def _strings(column: Column, style: Style) -> Any:
    dtype: Any = pd.StringDtype() if style.nullable else pd.api.types.pandas_dtype("str")
    values, missing = split_gaps(column)
    if getattr(dtype, "storage", None) == "pyarrow":
        return dtype.construct_array_type()(_to_arrow(column, large=True), dtype=dtype)
    items = np.fromiter(values.items(slice(0, len(values))), object, len(values))
    if missing is not None:
        items[missing] = None
    return pd.array(items, dtype) if isinstance(dtype, pd.StringDtype) else items


def _to_arrow(column: Column, large: bool = False) -> Any:
    return importlib.import_module("autograph.containers.arrow.results").to_arrow(column, large)
