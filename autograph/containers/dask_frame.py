"""Dask's Series and DataFrames: the pandas adapter, lazily, on each partition."""

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from autograph_runtime.execute.columns import Column, Skipped
from autograph_runtime.execute.keys import is_gap

from autograph.containers import pandas as eager
from autograph.containers.columns import Data
from autograph.containers.lazy import DeferredColumn
from autograph.containers.pandas.results import typed_array
from autograph.containers.protocol import ColumnFunction
from autograph.containers.results import split_gaps

_LAZY = (dd.Series, dd.DataFrame)


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    lazy = {i: array for i, array in enumerate(arrays) if isinstance(array, _LAZY)}
    for i, (core, array) in enumerate(zip(function.cores, arrays, strict=True)):
        if (i in lazy) != (array.ndim > len(core)) and not _runs_along(array):
            raise TypeError(
                "beside a Dask series, an argument that varies must be a Dask series too,"
                " and a row must be a NumPy array"
            )
    first = next(iter(lazy.values()))
    if any(series.divisions != first.divisions for series in lazy.values()):
        raise ValueError(
            "the Dask series are partitioned differently, and are never aligned silently:"
            " take them from one DataFrame, or repartition them"
        )
    partition = _Partition(function.for_blocks(alone=False), arrays, list(lazy))
    meta = partition.declared([one._meta for one in lazy.values()])
    if not any(map(_runs_along, arrays)):
        return dd.map_partitions(partition, *lazy.values(), meta=meta, enforce_metadata=False)
    lengths = first.map_partitions(len).repartition(npartitions=1)
    return dd.map_partitions(
        partition.with_offset, *lazy.values(), lengths, meta=meta, enforce_metadata=False
    )


def _runs_along(array: Any) -> bool:
    """Whether this is a column that holds no memory, of which each partition takes its own part."""
    return isinstance(array, Column) and len(array.shape) == 1


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Data]:
    return eager.samples(function, [*map(_stand_in, arrays)])


def _stand_in(array: Any) -> Any:
    if isinstance(array, _LAZY):
        return _sample(array._meta)
    return array[:0] if _runs_along(array) else array


def _sample(meta: Any) -> Any:
    """Categories that are not known are taken to be strings."""
    if isinstance(meta, pd.DataFrame):
        kinds = [isinstance(dtype, pd.CategoricalDtype) for dtype in meta.dtypes]
        meta = meta.copy(deep=False)
        for at in np.flatnonzero(kinds):
            meta.isetitem(at, _sample(meta.iloc[:, at]))
    elif isinstance(meta.dtype, pd.CategoricalDtype):
        if dd.utils.UNKNOWN_CATEGORIES in meta.cat.categories:
            return meta.astype("string")
    return meta


class _Partition:
    def __init__(self, function: ColumnFunction, arrays: Sequence[Any], lazy: list[int]) -> None:
        self._deferred = DeferredColumn(function, samples(function, arrays), is_gap)
        self._lazy = lazy
        self._fixed = [None if i in lazy else array for i, array in enumerate(arrays)]
        # Any partition may have gaps, so all must have the dtype that can show them.
        dtypes = [arrays[i].dtype for i in lazy if isinstance(arrays[i], dd.Series)]
        plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biufc" for dtype in dtypes)
        self._style = eager.style_of(dtypes)._replace(nullable=self._deferred.has_gaps or not plain)

    def declared(self, metas: Sequence[Any]) -> Any:
        return eager.assembled(self._deferred.declared, metas, self._array)

    def __call__(self, *holders: Any) -> Any:
        return self._evaluate(list(self._fixed), holders)

    def with_offset(self, *given: Any, partition_info: Any = None) -> Any:
        """After the partition come the lengths of all of them."""
        *holders, lengths = given
        start = int(lengths.iloc[: partition_info["number"]].sum())
        arrays: list[Any] = list(self._fixed)
        for i, array in enumerate(arrays):
            if _runs_along(array):
                if len(array) != lengths.sum():
                    raise ValueError(f"{array!r} does not fit a column of length {lengths.sum()}")
                arrays[i] = array[start : start + len(holders[0])]
        return self._evaluate(arrays, holders)

    def _evaluate(self, arrays: list[Any], holders: Sequence[Any]) -> Any:
        function = self._deferred.function
        for i, one in zip(self._lazy, holders, strict=True):
            arrays[i] = one
        index = eager.common_index(holders)
        columns = eager.samples(function, arrays)
        values, missing = split_gaps(
            self._deferred.evaluate(columns, len(index), eager.label_in(index))
        )
        result = values if missing is None else Skipped(values, missing)
        return eager.assembled(result, holders, self._array)

    def _array(self, column: Column) -> Any:
        missing = split_gaps(column)[1]
        unforeseen = missing is not None and missing.any()
        return typed_array(
            column, self._style._replace(nullable=True) if unforeseen else self._style
        )

    def __dask_tokenize__(self) -> str:
        return self._deferred.__dask_tokenize__()
