"""NumPy's functions that only move items about. They are run on grids of symbols."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.signals import Unstageable

from autograph.staging import arrays, containers
from autograph.staging.libraries.numpy.overloading import overloads
from autograph.staging.protocol import Overloads

Function = Callable[..., Any]


def _copied(function: Function, parts: tuple[Any, ...], *options: Any, axis: Any = ...) -> Any:
    """`function(grids, *options)`, in the kind that holds all the parts."""
    if arrays.is_static(parts) or not arrays.is_static(*options, axis):
        return NotImplemented
    if (grids := arrays.grids_of(*parts)) is None:
        return NotImplemented
    examples = [*map(arrays.example_of, parts, grids)]
    apply = partial(_apply, function, real(options), {} if axis is ... else {"axis": real(axis)})
    found, like = apply(grids), apply(examples)
    if not 0 < found.size <= arrays.MAX_UNROLLED:
        return NotImplemented
    if any(np.shares_memory(like, example) for example in examples):
        return arrays.view(parts[0], lambda found: apply([found]))
    kind = arrays.widest(*(grid.flat[0] for grid in grids))
    # Where NumPy pads a grid, it does so with the int 0.
    items = arrays.each(lambda x: arrays.to_numpy(kind, False if type(x) is int else x), found)
    return arrays.new(items, like)


def _apply(function: Function, options: Any, keywords: Any, parts: list[np.ndarray]) -> Any:
    try:
        return function(parts, *options, **keywords)
    except (IndexError, TypeError, ValueError) as error:
        raise Unstageable(f"arrays are joined wrongly: {error}") from None


def _of_sequence(function: Function, parts: Any, /, *options: Any, axis: Any = ...) -> Any:
    if not containers.is_sequence(parts) or len(options) > 1:
        return NotImplemented
    return _copied(function, containers.spread(parts), *options, axis=axis)


def _of_arrays(function: Function, count: int, /, *args: Any, axis: Any = ...) -> Any:
    def spread(parts: list[np.ndarray], *options: Any, **keywords: Any) -> Any:
        return function(*parts, *options, **keywords)

    return _copied(spread, args[:count], *args[count:], axis=axis)


_JOINS = (np.concatenate, np.stack, np.hstack, np.vstack, np.column_stack)
_MOVES = np.diag, np.diagonal, np.flip, np.repeat, np.roll, np.squeeze, np.tile, np.tril, np.triu

OVERLOADS: Overloads = overloads(
    {
        **{function: partial(_of_sequence, function) for function in _JOINS},
        **{function: partial(_of_arrays, function, 1) for function in _MOVES},
        np.append: partial(_of_arrays, np.append, 2),
    }
)
