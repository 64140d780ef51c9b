"""Typed columns as Arrow's arrays."""

from datetime import date, time
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from autograph_runtime.execute.columns import Coded, Column, Lists, Records, Text

from autograph.containers.results import fields, named, split_gaps
from autograph.containers.times import Times

_SHORT = 2**31  # the plain types have 32-bit offsets


def to_arrow(column: Column, large: bool = False) -> Any:
    """`large` asks for 64-bit offsets in a column of text, whatever its size."""
    values, missing = split_gaps(column)
    mask = missing if missing is not None and missing.any() else None
    match values:
        case Coded():
            names = pa.array(values.categories, pa.large_string())
            # Arrow's own pool soon returns its pages, which cost more to fault in than to fill.
            codes, pool = pa.array(values.codes, mask=mask), pa.system_memory_pool()
            strings = pc.take(names, codes, memory_pool=pool)
            return strings if large or strings.nbytes >= _SHORT else strings.cast(pa.string())
        case Text():
            large = large or values.offsets[-1] >= _SHORT
            offsets = np.ascontiguousarray(values.offsets, np.int64 if large else np.int32)
            valid = None if mask is None else pa.py_buffer(np.packbits(~mask, bitorder="little"))
            buffers = [
                valid,
                pa.py_buffer(offsets),
                pa.py_buffer(np.ascontiguousarray(values.data)),
            ]
            kind = pa.large_string() if large else pa.string()
            return pa.Array.from_buffers(kind, len(values), buffers)
        case Times():
            return (
                pa.array(values.ticks.view(np.int64), mask=mask)
                .cast(_storage(values))
                .view(_time_type(values))
            )
        case Lists():
            cls = pa.LargeListArray if values.offsets[-1] >= _SHORT else pa.ListArray
            nulls = None if mask is None else pa.array(mask)
            return cls.from_arrays(values.offsets, to_arrow(values.values), mask=nulls)
        case Records() if values.parts:
            parts = named(dict(fields(values)))
            return pa.StructArray.from_arrays(
                [to_arrow(part) for _, part in parts],
                [str(name) for name, _ in parts],
                mask=None if mask is None else pa.array(mask),
            )
    return _from_numpy(values.array(), mask)


def _from_numpy(array: np.ndarray, mask: np.ndarray | None) -> Any:
    if array.ndim > 1:
        items = _from_numpy(array.reshape(-1, *array.shape[2:]), None)
        nulls = None if mask is None else pa.array(mask)
        return pa.FixedSizeListArray.from_arrays(items, array.shape[1], mask=nulls)
    if array.dtype.kind in "biufmM":
        return pa.array(array, mask=mask)
    items = array.astype(object)
    if mask is not None:
        items[mask] = None
    classes = {type(item) for item in items} - {type(None)}
    try:
        if len(classes) > 1 or _mixes_zones(items):  # Arrow would convert some in silence
            raise TypeError("they differ in type or in zone")
        return pa.array(items.tolist(), pa.string() if array.dtype.kind in "TU" else None)
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError) as error:
        names = ", ".join(sorted(cls.__name__ for cls in classes))
        raise TypeError(f"Arrow has no type for these results ({names}): {error}") from None


def _mixes_zones(items: np.ndarray) -> bool:
    return any(getattr(item, "tzinfo", None) for item in items)


def _storage(times: Times) -> Any:
    return pa.int32() if times.type is date else pa.int64()


def _time_type(times: Times) -> Any:
    if times.type is date:
        return pa.date32()
    if times.type is time:
        return pa.time64(times.unit)
    if times.ticks.dtype.kind == "m":
        return pa.duration(times.unit)
    return pa.timestamp(times.unit, times.zone)
