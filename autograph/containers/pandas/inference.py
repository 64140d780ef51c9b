"""What pandas makes of a function's results, found without an object for each where it can be."""

from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.execute.slots import Slot, floats_hold

from autograph.containers.joining import class_of, joined, without_gaps
from autograph.containers.pandas.results import Style, is_gap_or_nan, typed_array
from autograph.staging.optional.pandas_core_series import dtypes
from autograph.staging.optional.pandas_core_series.series import SeriesForm


def inferred(slot: Slot) -> Any:
    """The array that pandas infers, with NaN for what was skipped. Or None, and the slot stays."""
    pieces, missing = without_gaps(slot, is_gap_or_nan)
    classes, every = {*map(class_of, pieces)}, {*map(class_of, slot.pieces)}
    is_text = classes == {str} and type(pd.NaT) not in every
    if is_text or (classes in ({pd.Timestamp}, {pd.Timedelta}) and type(pd.NA) not in every):
        column = joined(slot, is_gap_or_nan)
        array = None if column is None else typed_array(column, Style())
        return None if isinstance(array, np.ndarray) else array  # of strings, under an old option
    if missing is None and classes in ({bool}, {int}):
        return slot.array(classes.pop())
    ints = (piece.values() for piece in pieces if piece.store is int)
    are_numbers = every <= {int, float, type(None)} and every != {type(None)}
    if not are_numbers or not all(map(floats_hold, ints)):
        return None
    slot.pieces = pieces
    floats = slot.array(float)
    if missing is not None:
        floats[missing] = np.nan
    return floats


def may_hold_series(slot: Slot) -> bool:
    kinds = map(class_of, slot.pieces)
    return any(kind in (object, pd.Series) or isinstance(kind, SeriesForm) for kind in kinds)


def frame_of(slot: Slot, index: pd.Index) -> pd.DataFrame | None:
    """The frame whose rows are these results, if the first is a Series."""
    frame = _of_traced(slot)
    return stacked(slot.array(object), index) if frame is None else frame.set_axis(index)


def stacked(items: np.ndarray, index: pd.Index) -> pd.DataFrame | None:
    if not len(items) or not isinstance(items[0], pd.Series):
        return None
    remaining = iter(items)
    return pd.DataFrame({0: False}, index).apply(lambda _: next(remaining), axis=1)


def _of_traced(slot: Slot) -> pd.DataFrame | None:
    """If all are traced Series of one index."""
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
