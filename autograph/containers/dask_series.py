"""Dask series: the pandas adapter, lazily, on each partition."""

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from autograph.containers import pandas as eager
from autograph.containers.lazy import Deferred
from autograph.containers.protocol import ColumnFunction


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    lazy = {i: array for i, array in enumerate(arrays) if isinstance(array, dd.Series)}
    for i, (core, array) in enumerate(zip(function.cores, arrays, strict=True)):
        if (i in lazy) != (array.ndim > len(core)):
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
    partition = _Partition(function, arrays, list(lazy))
    meta = partition.labelled([series._meta for series in lazy.values()], declare=True)
    return dd.map_partitions(partition, *lazy.values(), meta=meta, enforce_metadata=False)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    return [eager.column(_sample(a)) if isinstance(a, dd.Series) else a for a in arrays]


def _sample(series: dd.Series) -> pd.Series:
    unknown = isinstance(series.dtype, pd.CategoricalDtype) and not series.cat.known
    if unknown:
        return series._meta.astype("string")
    zoned = series.dtype.kind in "mM"  # it becomes objects, whose class an empty one would not show
    return series._meta_nonempty[:1] if zoned else series._meta


class _Partition:
    def __init__(self, function: ColumnFunction, arrays: Sequence[Any], lazy: list[int]) -> None:
        self._deferred = Deferred(function.for_blocks(alone=False), samples(function, arrays))
        self._lazy = lazy
        self._fixed = [None if i in lazy else array for i, array in enumerate(arrays)]
        # Any partition may have gaps, so all must have the dtype that can show them.
        dtypes = [arrays[i].dtype for i in lazy]
        self._nullable = not all(isinstance(d, np.dtype) and d.kind in "biufc" for d in dtypes)

    def __call__(self, *series: pd.Series) -> Any:
        return self.labelled(series)

    def labelled(self, series: Any, declare: bool = False) -> Any:
        arrays, deferred = list(self._fixed), self._deferred
        for i, one in zip(self._lazy, series, strict=True):
            arrays[i] = one
        run = (lambda *_: deferred.declared) if declare else deferred.evaluate
        return eager.evaluate(deferred.function, arrays, run, self._nullable)

    def __dask_tokenize__(self) -> str:
        return self._deferred.__dask_tokenize__()
