"""What the adapters for tables share."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Coded, Skipped
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.slots import Span

from autograph.containers.protocol import ColumnFunction

STRINGS = np.dtypes.StringDType()


def with_gaps(values: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return np.ma.MaskedArray(values, missing) if missing.any() else values


def none_as_gaps(array: np.ndarray) -> np.ndarray:
    """An object array with each None masked, in the dtype that its other values need."""
    if array.dtype != object:
        return array
    items = np.asarray(array).ravel()
    gaps = np.ma.getmaskarray(array).ravel() | np.array([item is None for item in items], bool)
    results, present = Results(array.size), (~gaps).nonzero()[0]
    if len(present):
        results.keep(results.take(items[present].tolist(), results.root, Span.of(present)))
    results.mask(gaps.nonzero()[0])
    values = results.finish(results.root, array.shape, objects=bool(results.root.outlines))
    return np.ma.MaskedArray(values, gaps.reshape(array.shape))


def coded(codes: np.ndarray, categories: Sequence[str]) -> Any:
    """A column of strings from its codes, where -1 is missing."""
    if not categories:  # there is no element to evaluate, but the tracer should see a string
        return with_gaps(np.zeros(len(codes), STRINGS), codes < 0)
    column = Coded(np.maximum(codes, 0), categories)
    return Skipped(column, missing) if (missing := codes < 0).any() else column


def check_length(function: ColumnFunction, columns: Sequence[Any], length: int) -> None:
    """Refuse arrays that would broadcast a column to something that is no column."""
    for core, column in zip(function.cores, columns, strict=True):
        shape = column.shape
        if shape[: max(len(shape) - len(core), 0)] not in ((), (1,), (length,)):
            raise ValueError(f"an array of shape {shape} does not fit a Series of length {length}")


def column_names(paths: Sequence[tuple[Any, ...]]) -> list[Any]:
    """A name for each result: the keys that lead to it, joined with dots.

    Where those would read the same, they are spelt as subscripts.

    >>> column_names([("a.b",), ("a", "b"), ("a", "c"), (0,)])
    ["['a.b']", "['a']['b']", 'a.c', 0]
    """
    names = [path[0] if len(path) == 1 else ".".join(map(str, path)) for path in paths]
    counts = Counter(map(str, names))
    return [
        name if counts[str(name)] == 1 else "".join(f"[{key!r}]" for key in path)
        for name, path in zip(names, paths, strict=True)
    ]
