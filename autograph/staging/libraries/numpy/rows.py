"""Reductions over long rows, which NumPy reads straight from their tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace.plain import real
from numpy.lib.stride_tricks import sliding_window_view

from autograph.staging import arrays
from autograph.staging.libraries.numpy import batches


def is_row(value: Any) -> bool:
    shape = arrays.shape_of(value) if type(value) is arrays.Window else ()
    return len(shape) == 1 and shape[0] > 0 and type(value.parts[0]) is not int


def reduced(label: str, reduce: Callable[..., Any], *vectors: Any, **attrs: Any) -> Any:
    """`reduce` along the last axis of rows, and of constant vectors of the same length."""
    rows = [vector for vector in vectors if is_row(vector)]
    (size,) = arrays.shape_of(rows[0])
    constants = [None if is_row(vector) else real(vector) for vector in vectors]

    def piece(tables: tuple[np.ndarray, ...], *offsets: np.ndarray) -> Any:
        taken = (sliding_window_view(t, size)[at] for t, at in zip(tables, offsets, strict=True))
        return reduce(*(next(taken) if constant is None else constant for constant in constants))

    def function(*operands: np.ndarray) -> Any:
        tables, offsets = operands[: len(rows)], operands[len(rows) :]
        return batches.in_pieces(partial(piece, tables), size, *offsets)

    example = reduce(*(np.ones(size, arrays.item_type(vector)) for vector in vectors))
    operands = [row.label.flat.table for row in rows] + [row.parts[0] for row in rows]
    tables = tuple(range(len(rows)))
    return batches.on_lanes(label, function, operands, [type(example)], tables=tables, **attrs)[0]
