"""The rows of a frame as real Series, as cheaply as `DataFrame.apply` makes them.

A new Series costs more than most functions do, so pandas refills one for every row. Here that is
done only while nothing else refers to it, as `zip` reuses its tuple.
"""

from collections.abc import Hashable, Iterator
from itertools import cycle
from sys import getrefcount
from typing import Any

import numpy as np
import pandas as pd


def real_rows(frame: pd.DataFrame) -> Iterator[pd.Series]:
    if frame.empty:
        return (row for _, row in frame.iterrows())
    if not isinstance(dtype := frame.iloc[0].dtype, np.dtype) or dtype.kind in "mM":
        rows: list[pd.Series] = []
        frame.apply(lambda row: rows.append(row.copy()), axis=1)
        return iter(rows)
    # Two take turns, since a loop still holds one while it asks for the next.
    holders = cycle([_Holder(frame.columns), _Holder(frame.columns)])
    return map(_Holder.filled, holders, np.array(frame.to_numpy(), order="C"), frame.index)


class _Holder:
    _row: Any = None
    _store: Any = None  # pandas' holder of its values

    def __init__(self, columns: pd.Index) -> None:
        self._columns, self._references = columns, 0

    def filled(self, values: np.ndarray, label: Hashable) -> pd.Series:
        if getrefcount(self._row) == self._references and self._is_as_made():
            self._store.set_values(values)
            vars(self._row)["_name"] = label
        else:
            self._row = pd.Series(values, self._columns, values.dtype, label, copy=False)
            self._references = getrefcount(self._row)
            self._store, self._index = self._row._mgr, self._row.index
        return self._row

    def _is_as_made(self) -> bool:
        row = self._row
        return row._mgr is self._store and row.index is self._index and not row.attrs
