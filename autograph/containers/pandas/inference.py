"""What pandas makes of a function's results, found without an object for each where it can be."""

from collections.abc import Hashable
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import Compounds, Nullable, Same
from autograph_runtime.execute.columns.joining import join
from autograph_runtime.execute.columns.objects import Objects
from autograph_runtime.execute.slots import Piece, Slot, floats_hold

from autograph.containers.pandas.results import strings, time_array
from autograph.containers.times import Times, time_result, times_of
from autograph.staging.optional.pandas_core_series import dtypes
from autograph.staging.optional.pandas_core_series.series import SeriesForm

_NAN = "NaN"  # in place of a class, for floats that are all missing
_GAPS = {NoneType, _NAN, type(pd.NaT)}


def inferred(slot: Slot, skipped: np.ndarray | None = None) -> Any:
    """The array that pandas infers, with NaN for the `skipped`. None leaves the slot as it was."""
    kinds = [*map(_kind, slot.pieces)]
    pieces = [piece for piece, kind in zip(slot.pieces, kinds, strict=True) if kind not in _GAPS]
    classes, gaps = {*kinds} - _GAPS, {*kinds} & _GAPS
    missing = None
    if gaps or skipped is not None:
        missing = np.ones(slot.size, bool)
        for piece in pieces:
            missing[piece.span().where()] = False
    if classes in ({pd.Timestamp}, {pd.Timedelta}):
        return _times(pieces, missing, slot.size)
    if not classes or type(pd.NaT) in gaps:
        return None
    if classes == {str}:
        return _strings(pieces, missing, slot.size)
    if missing is None and classes in ({bool}, {int}):
        return slot.array(classes.pop())
    ints = (piece.values() for piece in pieces if piece.store is int)
    if not classes <= {int, float} or not all(map(floats_hold, ints)):
        return None
    slot.pieces = pieces
    floats = slot.array(float)
    if missing is not None:
        floats[missing] = np.nan
    return floats


def _kind(piece: Piece) -> Hashable:
    if isinstance(piece.column, Same):
        return type(piece.column.value)
    if isinstance(piece.column, Compounds):
        return piece.column.type
    if piece.form is float and np.isnan(values := piece.values())[:1].all():
        return _NAN if np.isnan(values).all() else float
    return piece.form


def _strings(pieces: list[Piece], missing: np.ndarray | None, size: int) -> Any:
    dtype = pd.api.types.pandas_dtype("str")
    parts = [
        (p.span().where(), Objects(p.values()) if p.column is None else p.column) for p in pieces
    ]
    if not isinstance(dtype, pd.StringDtype) or (text := join(parts, size)) is None:
        return None
    return strings(text if missing is None else Nullable(text, missing), dtype)


def _times(pieces: list[Piece], missing: np.ndarray | None, size: int) -> Any:
    """In the finest of their units."""
    parts: list[Any] = [
        times_of(p.column) if isinstance(p.column, Compounds) else time_result([*p.values()])
        for p in pieces
    ]
    if not all(isinstance(p, Times) and p.zone is parts[0].zone for p in parts):
        return None
    ticks = np.zeros(size, np.result_type(*{part.ticks.dtype for part in parts}))
    for piece, part in zip(pieces, parts, strict=True):
        if not _fits(part, ticks.dtype):
            return None
        ticks[piece.span().where()] = part.ticks
    return time_array(ticks, parts[0].zone, missing)


def _fits(times: Times, dtype: np.dtype[Any]) -> bool:
    if times.ticks.dtype == dtype:
        return True
    factor = np.timedelta64(1, times.unit) // np.timedelta64(1, np.datetime_data(dtype)[0])  # type: ignore[call-overload]
    return bool(abs(times.ticks.view(np.int64)).max() <= np.iinfo(np.int64).max // factor)


def frame_of(slot: Slot) -> pd.DataFrame | None:
    """The frame whose rows are these results, if all are traced Series of one index."""
    form, *others = {piece.form for piece in slot.pieces}
    if others or not isinstance(form, SeriesForm):
        return None
    *columns, of_dtypes, _ = slot.parts(form)
    found = {piece.values()[0] for piece in of_dtypes.pieces}
    if found == {dtypes.TIMES}:
        arrays = [*map(inferred, columns)]
        if any(array is None or array.dtype != arrays[0].dtype for array in arrays):
            return None
    else:
        is_one = len(found) == 1 or found == {dtypes.INT, dtypes.FLOAT}
        common = (dtypes.FLOAT if len(found) > 1 else found.pop()) if is_one else dtypes.OBJECT
        arrays = [_column(column, common) for column in columns]
        if common == dtypes.OBJECT and all(array.dtype.kind == "O" for array in arrays):
            # Strings get their dtype only beside a column that gets some other.
            cells = np.stack([column.array(object) for column in columns], 1)
            return pd.DataFrame(cells, columns=form.index, dtype=object).infer_objects()
    series = {at: pd.Series(a, dtype=a.dtype, copy=False) for at, a in enumerate(arrays)}
    return pd.DataFrame(series, copy=False).set_axis(form.index, axis=1)


def _column(slot: Slot, common: str) -> Any:
    """`common` is the dtype that covers those of the rows."""
    if (array := inferred(slot)) is not None:
        return array
    objects = pd.Series(slot.array(object), dtype=object, copy=False)
    return objects.infer_objects() if common == dtypes.OBJECT else objects.astype(common)
