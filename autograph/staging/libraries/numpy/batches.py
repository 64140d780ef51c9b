"""Library calls that are made once for many lanes, on arrays whose first axis runs over them."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.ir.primitives.checks import MAY_FAIL
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol

from autograph.staging import arrays
from autograph.staging.derivatives import chains

Function = Callable[..., Any]
Partials = tuple[Function | None, ...]

_ITEMS_AT_ONCE = 1 << 16  # so that a temporary which holds a vector for each lane stays small


def strictly(function: Function, *args: Any, ignored: Sequence[str] = ("under",)) -> Any:
    """Call `function`, and raise what it would warn of. Its lane then replays."""
    with np.errstate(all="raise", **dict.fromkeys(ignored, "ignore")), warnings_here("error"):
        return function(*args)


def _ignored_errors() -> tuple[str, ...]:
    return tuple(error for error, how in np.geterr().items() if how == "ignore")


def on_lanes(
    label: str,
    function: Function,
    operands: Sequence[Any],
    classes: Sequence[type],
    *,
    derivative: Partials | None = None,
    **attrs: Any,
) -> list[Symbol]:
    """Numbers of these classes from `function`, which takes and gives an array for each number."""
    tracer = current()
    ignored = tracer.assumptions.read(np, "ignored errors", _ignored_errors)
    checked = partial(strictly, function, ignored=ignored)
    attrs |= {"function": checked, "label": label, "on_arrays": True}
    op = tracer.builder.operation(opcodes.External, operands, checks=(MAY_FAIL,), attrs=attrs)
    results = tracer.builder.place(op, classes)
    if derivative is None:
        return results
    call_out = partial(on_lanes, f"the derivative of {label}", operands=operands, classes=classes)
    return chains.with_partials(results, operands, derivative, call_out)


def in_pieces(function: Function, width: int, *columns: np.ndarray) -> np.ndarray:
    """`function(*columns)`, a few lanes at a time, as its temporaries hold `width` items a lane."""
    step = 1 + _ITEMS_AT_ONCE // width
    starts = range(0, len(columns[0]), step)
    return np.concatenate([function(*(c[at : at + step] for c in columns)) for at in starts])


def stacked(function: Function, on_stacks: Function, *args: Any, continuous: bool = True) -> Any:
    """`function(*args)` for small arrays, or NotImplemented. `on_stacks` gives it for all lanes.

    Each lane's array gets the strides that it has in the user's code, because BLAS and NumPy's sums
    round by them. The two functions are compared on samples, since that depends on the build.
    """
    grids = [found for found in map(arrays.grid_of, args) if found is not None]
    if len(grids) < len(args):
        return NotImplemented
    examples = [*map(arrays.example_of, args, grids)]
    width = sum(found.size for found in grids)

    def stacks(*columns: np.ndarray) -> list[np.ndarray]:
        remaining = iter(columns)
        return [_stack(like, [next(remaining) for _ in like.flat]) for like in examples]

    samples = stacks(*_samples([x.dtype for like in examples for x in like.flat]))
    try:
        wanted = [strictly(function, *lane) for lane in zip(*samples, strict=True)]
        found = strictly(on_stacks, *samples)
    except Exception:
        return NotImplemented
    example = wanted[0]
    if found.dtype.type not in NUMBER_KINDS or found.dtype != example.dtype:
        return NotImplemented
    if not np.array_equal(found, wanted):
        on_stacks = partial(_one_by_one, function)

    def outputs(*columns: np.ndarray) -> Any:
        results = in_pieces(lambda *piece: on_stacks(*stacks(*piece)), width, *columns)
        flat = results.reshape(len(results), -1).T
        return tuple(flat) if len(flat) > 1 else flat[0]

    operands, classes = [x for one in grids for x in one.flat], [found.dtype.type] * example.size
    results = on_lanes(function.__name__, outputs, operands, classes, continuous=continuous)
    return arrays.local(arrays.grid(results, example.shape), example)


def _one_by_one(function: Function, *stacks: np.ndarray) -> np.ndarray:
    return np.array([*map(function, *stacks)])


def _stack(like: np.ndarray, columns: list[np.ndarray]) -> np.ndarray:
    strides = [stride // like.itemsize for stride in like.strides]
    stack = arrays.strided(like.shape, like.dtype, strides, len(columns[0]))
    for place, column in zip(np.ndindex(like.shape), columns, strict=True):
        stack[(slice(None), *place)] = column
    return stack


def _samples(dtypes: list[np.dtype[Any]], count: int = 64) -> list[np.ndarray]:
    """A column for each dtype, of numbers whose sums and products round."""
    steps = np.arange(1, count * len(dtypes) + 1).reshape(-1, count)
    scattered = 9 * np.sin(steps**2)
    return [column.astype(dtype) for column, dtype in zip(scattered, dtypes, strict=True)]
