"""Library calls that are made once for many lanes, on arrays whose first axis runs over them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from autograph_runtime.ir import opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.ir.primitives.checks import MAY_FAIL
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, is_tuple

from autograph.staging import arrays
from autograph.staging.derivatives import chains

Function = Callable[..., Any]
Partials = tuple[Function | None, ...]

_ITEMS_AT_ONCE = 1 << 16  # so that a temporary which holds a vector for each lane stays small


def strictly(function: Function, *args: Any, ignored: Sequence[str] = ("under",)) -> Any:
    """Call `function`, and raise what it would warn of. Its lane then replays."""
    exempt: dict[str, Any] = dict.fromkeys(ignored, "ignore")
    with np.errstate(all="raise", **exempt), warnings_here("error"):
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
    return np.concatenate([function(*piece) for piece in _pieces(width, columns)])


def _pieces(width: int, columns: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
    step = 1 + _ITEMS_AT_ONCE // width
    return (
        [column[at : at + step] for column in columns] for at in range(0, len(columns[0]), step)
    )


def stacked(function: Function, on_stacks: Function, *args: Any, continuous: bool = True) -> Any:
    """`function(*args)` for small arrays that vary, or NotImplemented. It may give a tuple.

    `on_stacks` gives it for all lanes. Each lane's array gets the strides that it has in the user's
    code, because BLAS and NumPy's sums round by them. The two functions are compared on samples,
    since that depends on the build.
    """
    if arrays.is_static(*args) or (grids := arrays.grids_of(*args)) is None:
        return NotImplemented
    examples = [*map(arrays.example_of, args, grids)]
    operands = [x for found in grids for x in found.flat]

    def stacks(*columns: np.ndarray) -> list[np.ndarray]:
        remaining = iter(columns)
        return [_stack(like, [next(remaining) for _ in like.flat]) for like in examples]

    samples = stacks(*_samples([x.dtype for like in examples for x in like.flat]))
    if function is np.linalg.cholesky and samples[0].ndim == 3:  # so that they are definite
        samples[0][:, np.eye(*examples[0].shape) > 0] = 9 * len(examples[0])
    try:
        example = strictly(function, *(stack[0] for stack in samples))
        wanted = _columns(strictly(one_by_one, function, *samples))
        found = _columns(strictly(on_stacks, *samples))
    except Exception:
        return NotImplemented
    classes = [column.dtype.type for column in wanted]
    if not 0 < len(classes) <= arrays.MAX_UNROLLED or not NUMBER_KINDS.keys() >= {*classes}:
        return NotImplemented
    if [column.dtype.type for column in found] != classes or not np.array_equal(found, wanted):
        on_stacks = partial(one_by_one, function)

    def outputs(*columns: np.ndarray) -> Any:
        pieces = _pieces(len(operands), columns)
        results = zip(*(_columns(on_stacks(*stacks(*piece))) for piece in pieces), strict=True)
        joined = tuple(np.concatenate(parts) if parts[1:] else parts[0] for parts in results)
        return joined if len(joined) > 1 else joined[0]

    results = on_lanes(function.__name__, outputs, operands, classes, continuous=continuous)
    return _formed(example, iter(results))


def one_by_one(function: Function, *stacks: np.ndarray) -> Any:
    results = [*map(function, *stacks)]
    return (
        (*map(np.array, zip(*results, strict=True)),) if is_tuple(results[0]) else np.array(results)
    )


def _columns(result: Any) -> list[np.ndarray]:
    """Each item of a stack, or of a tuple of them."""
    parts = result if is_tuple(result) else [result]
    return [column for stack in parts for column in stack.reshape(len(stack), -1).T]


def _formed(example: Any, items: Iterator[Symbol]) -> Any:
    if is_tuple(example):
        return tuple.__new__(type(example), [_formed(part, items) for part in example])
    return arrays.local(arrays.grid(islice(items, example.size), example.shape), example)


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
