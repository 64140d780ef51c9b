"""Polars' Series and DataFrames as columns. It needs no pyarrow."""

from itertools import pairwise

import numpy as np
import polars as pl
from autograph_runtime.execute.columns import MOST_CODES, Lists, Text
from autograph_runtime.execute.columns.ragged import offsets_of

from autograph.containers.columns import (
    GLANCE,
    MOST_CATEGORIES,
    Data,
    Rows,
    as_vectors,
    coded,
    list_items,
    objects,
    with_gaps,
)
from autograph.containers.polars.bridge import arrow_for
from autograph.containers.times import time_argument

_JOINED = 1 << 30  # bytes of text that are joined at a time: one string holds less than 4 GB


def column(series: pl.Series | pl.DataFrame, codes: bool = True) -> Data:
    if isinstance(series, pl.DataFrame):
        frame = series
        return Rows(
            frame.height,
            frame.columns,
            lambda name: column(frame[name]),
            lambda where: frame[where].to_dicts(),
        )
    missing = series.is_null().to_numpy() if series.has_nulls() else np.zeros(len(series), bool)
    return with_gaps(_values(series, missing, codes), missing, None)


def _values(series: pl.Series, missing: np.ndarray, codes: bool) -> Data:
    dtype = series.dtype
    if dtype == pl.Boolean or dtype.is_float() or (dtype.is_integer() and "128" not in str(dtype)):
        return _numbers(series)
    if isinstance(dtype, pl.Enum) and len(dtype.categories) <= MOST_CATEGORIES:
        return coded(_numbers(series.to_physical()), dtype.categories.to_list())
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _strings(series, codes)
    if dtype.is_temporal():
        unit = getattr(dtype, "time_unit", "D" if dtype == pl.Date else "ns")
        kind = "M" if dtype in (pl.Date, pl.Datetime) else "m"
        ticks = _numbers(series.to_physical()).astype(np.int64, copy=False).view(f"{kind}8[{unit}]")
        sample = pl.Series([0]).cast(dtype).item()
        return time_argument(ticks, missing, sample, lambda where: series[where].to_list())
    if dtype in (pl.List, pl.Array):
        lists = series.arr.to_list() if dtype == pl.Array else series
        offsets = offsets_of(lengths := _numbers(lists.list.len()))
        items = lists.filter(lengths > 0).explode(empty_as_null=False)
        return Lists(offsets, list_items(column(items, codes=False)))
    if isinstance(dtype, pl.Struct):
        return Rows(
            len(series),
            series.struct.fields,
            lambda name: column(series.struct.unnest()[name]),
            lambda where: series[where].to_list(),
        )
    sample = pl.Series([0]).cast(dtype).item() if dtype.is_numeric() or dtype == pl.Binary else 0.0
    return objects(np.fromiter(series.to_list(), object, len(series)), missing, sample)


def _numbers(series: pl.Series) -> np.ndarray:
    return (series.fill_null(strategy="zero") if series.has_nulls() else series).to_numpy()


def _strings(series: pl.Series, codes: bool) -> Data:
    most = MOST_CODES if series.dtype == pl.String else MOST_CATEGORIES
    if codes and series.head(GLANCE).n_unique() <= most:
        if len(distinct := series.unique().drop_nulls()) <= most:
            names = distinct.cast(pl.String).sort()
            return coded(_numbers(series.cast(pl.Enum(names)).to_physical()), names.to_list())
    series = series.cast(pl.String)
    if arrow := arrow_for(len(series)):
        text: Text = arrow.arguments.text(series.to_arrow().cast("large_string"))
        return text
    offsets = offsets_of(_numbers(series.str.len_bytes()))
    cuts = [
        0,
        *offsets.searchsorted(np.arange(_JOINED, offsets[-1], _JOINED)).tolist(),
        len(series),
    ]
    pieces = (series[a:b].str.join("").cast(pl.Binary).item() for a, b in pairwise(cuts))
    return Text(offsets, np.frombuffer(b"".join(pieces), np.uint8))


def vectors(series: pl.Series | pl.DataFrame) -> np.ndarray:
    """The array that a signature makes rows of: of arrays, or of lists of one length, a matrix."""
    if isinstance(series, pl.DataFrame):
        series = series.select(pl.concat_arr(pl.all())).to_series()
    if series.dtype == pl.List:
        lengths = series.list.len().drop_nulls().unique()
        if len(lengths) > 1:
            raise ValueError(f"the lists in {series.name!r} differ in length, so they are no rows")
        series = series.list.to_array(lengths[0] if len(lengths) else 1)
    if not isinstance(series.dtype, pl.Array):
        return as_vectors(column(series))
    present = series.is_not_null().to_numpy()
    items = series.drop_nulls().reshape((-1,)) if present.any() else series.clear().explode()[:0]
    values = as_vectors(column(items)).reshape(-1, *series.dtype.shape)
    if present.all():
        return values
    matrix = np.ma.masked_all((len(series), *series.dtype.shape), values.dtype)
    matrix[present] = values
    return matrix
