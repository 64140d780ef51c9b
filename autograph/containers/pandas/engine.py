"""The elements that `DataFrame.apply` and `Series.map` pass, and the results that they make."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import Column, Nullable, Skipped, Vectors, as_column
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Varying
from autograph_runtime.execute.results import Results

from autograph.containers.columns import Data
from autograph.containers.pandas import label_in
from autograph.containers.pandas.arguments import MASKED_ARRAYS, FrameRows, column
from autograph.containers.pandas.inference import frame_of, inferred
from autograph.containers.protocol import Label
from autograph.containers.results import split_gaps

Run = Callable[[Column, Label | None], Results]

_MACHINE = (np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64))
_MASKED = (pd.BooleanDtype(), pd.Int64Dtype(), pd.Float64Dtype())
# Some versions pass floats and NaN instead.
_MAP_PASSES_NA = pd.Series([1, None], dtype="Int64").map(repr).tolist() == ["1", "<NA>"]


def apply(
    data: Any, function: Any, args: Sequence[Any], kwargs: Any, axis: Any, run: Run | None
) -> Any:
    by_row = run is not None and axis in (1, "columns")
    if isinstance(data, np.ndarray):
        if run and by_row and data.dtype in _MACHINE:
            return _raw_result(run(_RawRows(data), None), data)
        frame = pd.DataFrame(data, dtype=data.dtype, copy=False)
        return frame.apply(function, axis, raw=True, args=args, **kwargs).to_numpy()
    if not (run and by_row and type(data) is pd.DataFrame) or (cast := _row_dtype(data)) is None:
        return data.apply(function, axis, args=args, **kwargs)
    results = run(_CastRows(data, cast), label_in(data.index))
    if (array := inferred(results.root)) is not None:
        joined = pd.Series(array, data.index.view(), copy=False)
    elif (joined := frame_of(results.root, data.index)) is None:
        joined = pd.Series(_objects(results).tolist()).set_axis(data.index)
    return joined.__finalize__(data, method="apply")


def map_series(series: pd.Series, function: Any, skip_na: bool, run: Run | None) -> pd.Series:
    action = "ignore" if skip_na else None
    dtype = series.dtype
    if not (run and len(series) and _keeps_its_elements(dtype)):
        return series.map(function, na_action=action)
    values = as_column(column(series))
    missing = series.isna().to_numpy() if skip_na else np.zeros(len(series), bool)
    if missing.all():
        return series.map(function, na_action=action)
    if missing.any():
        values = Skipped(split_gaps(values)[0], missing)
    results = run(values, label_in(series.index))
    if _map_infers(dtype, skips=bool(missing.any())):
        if (array := inferred(results.root)) is not None:
            return series._constructor(array, series.index, name=series.name, copy=False)
    remaining = iter(_objects(results)[~missing])
    return series.map(lambda _: next(remaining), na_action=action)


def _row_dtype(frame: pd.DataFrame) -> Any:
    """The dtype to which pandas casts a row, or None if such a row's fields cannot be traced."""
    cast = frame.iloc[0].dtype
    if not isinstance(cast, np.dtype):
        is_known = cast in _MASKED or isinstance(cast, pd.StringDtype | pd.DatetimeTZDtype)
        return cast if is_known else None
    if cast.kind in "bi" and frame.select_dtypes("category").isna().any(axis=None):
        return None  # pandas makes numbers of these gaps
    return cast if cast in _MACHINE or cast.kind in "OmM" else None


def _keeps_its_elements(dtype: Any) -> bool:
    """Whether `map` passes what `tolist` gives, one element at a time."""
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biufcmMO" and dtype.char not in "gG"
    if isinstance(dtype, pd.ArrowDtype):
        return dtype.type in (bool, int, float, str)
    if issubclass(dtype.construct_array_type(), MASKED_ARRAYS):
        return _MAP_PASSES_NA
    return isinstance(dtype, pd.StringDtype | pd.DatetimeTZDtype)


class _CastRows(FrameRows):
    """Rows whose fields are cast to one dtype. Numbers are then NumPy's scalars."""

    def __init__(self, frame: pd.DataFrame, cast: Any) -> None:
        super().__init__(frame)
        self.cast = cast

    def block(self, where: Where) -> pd.DataFrame:
        return self.frame.iloc[where]

    def column_of(self, series: pd.Series) -> Data:
        if self.cast == np.dtype(object):
            is_known = _keeps_its_elements(series.dtype) or series.dtype == "category"
            return column(series if is_known else series.astype(object))
        series = series.astype(self.cast)
        if self.cast not in (*_MACHINE, *_MASKED):
            return column(series)
        values, missing = split_gaps(as_column(column(series)))
        cls = type(pd.Series([False]).astype(self.cast).iloc[0])
        numbers = Scalars(values.array(), Varying(cls))
        return numbers if missing is None else Nullable(numbers, missing, pd.NA)


class _RawRows(Vectors):
    def __init__(self, array: np.ndarray) -> None:
        super().__init__(array, 1)
        self._array = array

    def items(self, where: Where) -> list[Any]:
        """Views, since the function may write to them."""
        rows = range(len(self))[where] if isinstance(where, slice) else where.tolist()
        return [self._array[row] for row in rows]


def _raw_result(results: Results, data: np.ndarray) -> np.ndarray:
    classes = {piece.form for piece in results.root.pieces}
    if classes in ({bool}, {int}, {float}):
        return results.root.array(classes.pop())
    remaining = iter(_objects(results))
    frame = pd.DataFrame(data, copy=False)
    return frame.apply(lambda _: next(remaining), axis=1, raw=True).to_numpy()


def _map_infers(dtype: Any, skips: bool) -> bool:
    """Whether `map` goes by the results alone, with NaN for any element that it skips."""
    if dtype in (np.dtype(float), pd.api.types.pandas_dtype("str")):
        return True
    return not skips and isinstance(dtype, np.dtype | pd.DatetimeTZDtype)


def _objects(results: Results) -> np.ndarray:
    return results.root.array(object)
