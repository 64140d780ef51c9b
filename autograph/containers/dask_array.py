"""Dask arrays: the same call, lazily, on each block."""

import operator
from collections.abc import Sequence
from typing import Any

import dask.array as da
import numpy as np
from autograph_runtime.execute.columns import Column
from autograph_runtime.execute.elements import broadcast
from autograph_runtime.execute.forms import leaves, with_leaves

from autograph.containers.lazy import DeferredArrays
from autograph.containers.protocol import ColumnFunction


def apply(function: ColumnFunction, arrays: Sequence[Any]) -> Any:
    deferred = DeferredArrays(function.for_blocks(alone=False), samples(function, arrays))
    arrays = [_lazy(array) for array in arrays]
    cores = map(len, function.cores)
    shapes = [array.shape[: array.ndim - core] for array, core in zip(arrays, cores, strict=True)]
    broadcast([shape for shape in shapes if not np.isnan(shape).any()])

    # Loop dimensions are numbered from the end, as they broadcast. Each core one has its own name.
    loop = tuple(f"loop{axis}" for axis in range(-max(map(len, shapes)), 0))
    indexed: list[Any] = []
    for i, (array, shape) in enumerate(zip(arrays, shapes, strict=True)):
        whole = dict.fromkeys(range(len(shape), array.ndim), -1)
        index = (*loop[len(loop) - len(shape) :], *(f"core{i}_{axis}" for axis in whole))
        indexed += [array.rechunk(whole) if whole else array, index]
    meta = np.empty((0,) * len(loop), object)
    blocks = da.blockwise(
        _block, loop, deferred, None, *indexed, concatenate=True, meta=meta, token=deferred.name
    )

    results = []
    for i, (_, declared) in enumerate(leaves(deferred.declared)):
        row = {f"row{axis}": size for axis, size in enumerate(declared.shape[1:])}
        index = (*loop, *row)
        meta = np.zeros_like(declared, shape=(0,) * len(index))
        part = da.blockwise(operator.getitem, index, blocks, loop, i, None, new_axes=row, meta=meta)
        results.append(part)
    return with_leaves(deferred.declared, results)


def samples(function: ColumnFunction, arrays: Sequence[Any]) -> list[Any]:
    columns = []
    for core, array in zip(function.cores, arrays, strict=True):
        outer = max(array.ndim - len(core), 0)
        if isinstance(meta := getattr(array, "_meta", array), Column):
            columns.append(meta[(slice(0),) * outer] if outer else meta)  # type: ignore[index]
            continue
        shape = (0,) * outer + array.shape[outer:]
        sample = np.zeros(shape, array.dtype)
        columns.append(np.ma.asarray(sample) if np.ma.isMA(meta) else sample)
    return columns


def _lazy(array: Any) -> da.Array:
    if isinstance(array, da.Array):
        return array
    return da.from_array(array, chunks=-1, asarray=False, name=False)


def _block(deferred: DeferredArrays, *blocks: Any) -> list[np.ndarray]:
    result = deferred.evaluate(
        [b if isinstance(b, Column) else np.asanyarray(b) for b in blocks], _within_block
    )
    return [array for _, array in leaves(result)]


def _within_block(position: int) -> str:
    return "of its block"
