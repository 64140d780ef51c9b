"""Runs elements through the original function, in order, on the calling thread."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from autograph_runtime.errors import FallbackError
from autograph_runtime.execute.elements import Where
from autograph_runtime.ir import Cause

from autograph.calls.arguments import Arguments
from autograph.calls.report import describe

MASKABLE = (ArithmeticError, ValueError, LookupError, AssertionError)
FAILED = object()  # stands for the result of an element that is masked because it raised

Function = Callable[..., Any]


def replay(
    function: Function,
    arguments: Arguments,
    positions: np.ndarray,
    values: list[Any],
    pause: Callable[[], bool] | None,
) -> bool:
    """Append each element's result to `values`.

    `pause` is asked after each run of consecutive elements whether to go on; so is the result.
    """
    first, last = int(positions[0]), int(positions[-1])
    consecutive = last - first + 1 == len(positions)
    where: Where = slice(first, last + 1) if consecutive else positions
    columns = [column.items(where) for column in arguments.columns]
    rows = iter(columns[0]) if len(columns) == 1 else zip(*columns, strict=True)
    if not columns:
        rows = iter([()] * len(positions))
    lengths = [len(positions)]
    if pause and not consecutive:
        ends = (np.diff(positions, append=-1) != 1).nonzero()[0]
        lengths = np.diff(ends, prepend=-1).tolist()
    return _call_each(function, rows, len(columns) == 1, lengths, values.append, pause)


def _call_each(
    function: Function,
    rows: Iterator[Any],
    single: bool,
    lengths: Sequence[int],
    append: Callable[[Any], None],
    pause: Callable[[], bool] | None,
) -> bool:
    # Not `map`, which would take the function's own StopIteration for the end.
    for length in lengths:
        if single:
            for item in islice(rows, length):
                append(function(item))
        else:
            for row in islice(rows, length):
                append(function(*row))
        if pause and not pause():
            return False
    return True


def positional(function: Function, arguments: Arguments) -> Function:
    """`function`, taking its keyword arguments as the last positional ones."""
    keywords, count = arguments.keywords, len(arguments.columns) - len(arguments.keywords)
    if not keywords:
        return function
    return lambda *row: function(*row[:count], **dict(zip(keywords, row[count:])))  # noqa: B905


def masking(function: Function) -> Function:
    def call(*row: Any) -> Any:
        try:
            return function(*row)
        except MASKABLE:
            return FAILED

    return call


def refusing(function: Function, cause: Callable[[], Cause]) -> Function:
    """`function` under `fallback="error"`, where an element may replay only in order to raise."""

    def call(*row: Any) -> Any:
        if function(*row) is FAILED:
            return FAILED
        raise FallbackError(f'an element needs replay, but fallback="error"\n{describe(cause())}')

    return call


def hide_our_frames(error: Exception) -> None:
    """If `error` came out of a replay, make its traceback start at the user's code."""
    traceback = error.__traceback__
    while traceback and traceback.tb_frame.f_code is not _call_each.__code__:
        traceback = traceback.tb_next
    if traceback:
        while traceback and traceback.tb_frame.f_globals is globals():
            traceback = traceback.tb_next
        error.__traceback__ = traceback
