"""Typed columns as Polars' Series. It needs no pyarrow."""

from datetime import date, time
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from autograph_runtime.execute.columns import Coded, Column, Lists, Records, Text

from autograph.containers.polars.bridge import arrow_for
from autograph.containers.results import fields, named, split_gaps
from autograph.containers.times import Times, zone_name

_DIGITS = 38  # of a Decimal column
_SLICED = 1 << 30  # bytes that strings are cut from at a time: one holds less than 4 GB


def to_series(column: Column, infer: bool = False) -> pl.Series:
    """With `infer`, objects may decide the type, which a query has to know beforehand."""
    values, missing = split_gaps(column)
    series = _values(values)
    if series is None:
        items = np.fromiter(values.items(slice(0, len(values))), object, len(values))
        if missing is not None:
            items[missing] = None
        return _of_objects(items.tolist(), infer)
    if missing is None or not missing.any():
        return series
    return pl.select(pl.when(pl.lit(pl.Series(~missing))).then(pl.lit(series))).to_series()


def _of_objects(items: list[Any], infer: bool) -> pl.Series:
    present = [item for item in items if item is not None]
    classes = set(map(type, present))
    if infer and items and classes <= {bytes}:
        return pl.Series("", items)
    if infer and classes == {Decimal} and all(map(Decimal.is_finite, present)):
        scale = max(0, *(-item.as_tuple().exponent for item in present))
        if scale + max(0, *(item.adjusted() + 1 for item in present)) <= _DIGITS:
            return pl.Series("", items, pl.Decimal(_DIGITS, scale))
    return pl.Series("", items, pl.Object)


def _values(values: Column) -> pl.Series | None:
    """None if Polars has no type for them."""
    match values:
        case Coded():
            return pl.Series(values.categories, dtype=pl.String).gather(values.codes)
        case Text() if arrow := arrow_for(len(values)):
            return pl.Series("", arrow.to_arrow(values, large=True))
        case Text():
            return _text(values.offsets, values.data)
        case Times():
            return _times(values)
        case Lists():
            items = to_series(values.values, infer=True)
            if items.dtype == pl.Object:
                return None
            if not len(values):
                return items.implode().clear()
            runs = _runs(values.offsets)
            return runs.select(
                pl.lit(items.implode()).first().list.slice("start", "length")
            ).to_series()
        case Records():
            parts = [to_series(part).alias(str(name)) for name, part in named(dict(fields(values)))]
            if not parts or any(part.dtype == pl.Object for part in parts):
                return None
            return pl.DataFrame(parts).to_struct()
    array = values.array()
    if array.dtype.kind in "TU":
        return pl.Series("", array.tolist(), pl.String if array.ndim == 1 else None)
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] == "s":
        array = array.astype(f"{array.dtype.kind}8[ms]")
    return None if array.dtype.kind in "Oc" else pl.Series("", array)


def _runs(offsets: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"start": offsets[:-1], "length": np.diff(offsets)})


def _text(offsets: np.ndarray, data: np.ndarray) -> pl.Series:
    if offsets[-1] - offsets[0] > _SLICED and len(offsets) > 2:
        half = len(offsets) // 2
        return pl.concat([_text(offsets[: half + 1], data), _text(offsets[half:], data)])
    if len(offsets) == 1:
        return pl.Series([], dtype=pl.String)
    whole = pl.lit(data[offsets[0] : offsets[-1]].tobytes())
    strings = whole.bin.slice(pl.col("start"), pl.col("length")).cast(pl.String)
    return _runs(offsets - offsets[0]).select(strings).to_series()


def _times(times: Times) -> pl.Series | None:
    ticks = times.ticks.view(np.int64)
    if times.type is date:
        return pl.Series(ticks).cast(pl.Int32).cast(pl.Date)
    if times.type is time:
        return pl.Series(times.ticks.astype("m8[ns]").view(np.int64)).cast(pl.Time)
    series = pl.Series(
        times.ticks.astype(f"{times.ticks.dtype.kind}8[ms]") if times.unit == "s" else times.ticks
    )
    if times.zone is None:
        return series
    name = zone_name(times.zone)
    return series.dt.replace_time_zone("UTC").dt.convert_time_zone(name) if name else None
