"""NumPy's reductions over one element's small array or row.

A few items are combined by the graph's own operations, in NumPy's order. For more, the arrays of
many lanes are stacked and reduced along their own axis, which rounds as it does for each alone.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import logic
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import bail_where, cond

from autograph.staging import arrays, calls, formulas
from autograph.staging.libraries.numpy import batches, rows, scalars
from autograph.staging.libraries.numpy.overloading import overloads
from autograph.staging.libraries.numpy.scalars import boxed, operation, plain
from autograph.staging.protocol import Overloads

Items = Sequence[Any]

_FEW = 32
_FEW_TERMS = 64  # of a formula, whose powers are far quicker in line than by NumPy
_STEPS = (np.any, np.all, np.argmin, np.argmax, np.argsort)

_add, _multiply = partial(operation, opcodes.Add), partial(operation, opcodes.Mul)


def _counted(items: Items) -> Items:
    return [convert(x, Kind.INT) if kind_of(x) is Kind.BOOL else x for x in items]


def _sum(items: Items) -> Any:
    """NumPy keeps eight running totals, where there are that many items."""
    whole = len(items := _counted(items)) // 8 * 8
    totals = [reduce(_add, items[i:whole:8]) for i in range(8)] if whole else []
    while len(totals) > 1:
        totals = [*map(_add, totals[::2], totals[1::2])]
    return _add(kind_of(items[0]).zero, reduce(_add, [*totals, *items[whole:]]))


def _mean(items: Items) -> Any:
    total = _sum([convert(x, Kind.FLOAT) for x in items])
    return operation(opcodes.Div, total, float(len(items)))


def _variance(items: Items) -> Any:
    mean = _mean(items)
    gaps = [operation(opcodes.Sub, convert(x, Kind.FLOAT), mean) for x in items]
    return _mean([*map(_multiply, gaps, gaps)])


def _extreme(function: Callable[..., Any], pair: Callable[..., Any], items: Items) -> Any:
    best = boxed(reduce(pair, items))
    if kind_of(best) is not Kind.FLOAT or len(items) == 1:
        return best
    # Between zeros of both signs, NumPy's choice depends on the width of its vectors.
    zeros = [logic.both(scalars.is_negative(x), plain(x) >= 0) for x in items]
    doubtful = logic.both(logic.either(*zeros), abs(plain(best)) <= 0)
    vector = arrays.local(arrays.grid(items, (len(items),)))
    return cond(doubtful, partial(along, function, vector), lambda: best)


def _position(pair: Callable[..., Any], items: Items) -> Any:
    """Of the first item that is the extreme one, or NaN."""
    best, found = plain(reduce(pair, items)), len(items) - 1
    for i, x in reversed([*enumerate(map(plain, items[:-1]))]):
        found = logic.select(logic.either(x == best, x != x), i, found)
    return boxed(found)


_FORMS: dict[Callable[..., Any], Callable[[Items], Any]] = {
    np.sum: _sum,
    np.prod: lambda items: boxed(reduce(_multiply, _counted(items))),
    np.mean: _mean,
    np.var: _variance,
    np.std: lambda items: operation(opcodes.Sqrt, _variance(items)),
    np.max: partial(_extreme, np.max, scalars.maximum),
    np.min: partial(_extreme, np.min, scalars.minimum),
    np.argmax: partial(_position, scalars.maximum),
    np.argmin: partial(_position, scalars.minimum),
    np.any: lambda items: boxed(logic.either(*map(scalars.truth, items))),
    np.all: lambda items: boxed(logic.both(*map(scalars.truth, items))),
}


def along(function: Callable[..., Any], a: Any, axis: Any = None, **options: Any) -> Any:
    """`function(a, axis=axis, **options)`, where it treats each slice along an axis by itself."""
    given = 0 if axis is None else axis, *options.values()
    if any(type(option) not in (bool, int, float, str) for option in given):
        return NotImplemented
    name, continuous = function.__name__, function not in _STEPS

    def on_each(array: np.ndarray) -> Any:
        return function(array, axis=axis, **options)

    def on_stacks(stack: np.ndarray) -> Any:
        if axis is not None:
            return function(stack, axis=axis + (axis >= 0), **options)
        if stack[0].flags.f_contiguous and function in _FORMS and function not in _STEPS:
            stack = np.moveaxis(stack.T, -1, 0)  # it goes in memory's order
        return function(stack.reshape(len(stack), -1), axis=-1, **options)

    if axis is None and _is_long_row(a) and _gives_number(on_each, a):
        return rows.reduced(name, partial(function, axis=-1, **options), a, continuous=continuous)
    on_each.__name__ = name
    return batches.stacked(on_each, on_stacks, a, continuous=continuous)


def _is_long_row(a: Any) -> bool:
    return rows.is_row(a) and arrays.shape_of(a)[0] > _FEW


def _gives_number(function: Callable[..., Any], row: Any) -> bool:
    try:
        ones: np.ndarray = np.ones(arrays.shape_of(row), arrays.item_type(row))
        return type(batches.strictly(function, ones)) in NUMBER_KINDS
    except Exception:
        return False


def _reduction(function: Callable[..., Any], a: Any, axis: Any = None, **options: Any) -> Any:
    if arrays.is_static(a) or not options.keys() <= {"ddof", "keepdims"}:
        return NotImplemented
    if options or axis is not None or function not in _FORMS or _is_long_row(a):
        return along(function, a, axis, **options)
    few = _FEW_TERMS if type(a) is formulas.Formula else _FEW
    if type(a) is formulas.Formula and (width := len(a.label.example)) > few:
        if type(function(a.label.example)) is np.float64:
            whole = a.label.on_lanes
            reduced = partial(batches.in_pieces, lambda *c: function(whole(*c), axis=-1), width)
            return batches.on_lanes(
                function.__name__, reduced, a.parts, [np.float64], continuous=True
            )[0]
    if (found := arrays.grid_of(a)) is None:
        return NotImplemented
    if found.size <= few and (found.ndim < 2 or not arrays.is_strided(a)):
        return _FORMS[function]([*found.flat])
    return along(function, a)


def _without_nans(function: Callable[..., Any], filler: float, a: Any) -> Any:
    """`function` of a vector in which `filler` stands for each NaN."""
    found = None if arrays.is_static(a) else arrays.grid_of(a)
    if found is None or found.ndim != 1:
        return NotImplemented
    if kind_of(found[0]) is not Kind.FLOAT:
        return calls.call(function, arrays.local(found))
    items = [*map(plain, found)]
    is_present = [x == x for x in items]
    if function is not np.sum:
        bail_where(logic.negate(logic.either(*is_present)), "NumPy warns that all items are NaN")
    kept = (boxed(logic.select(x == x, x, filler)) for x in items)
    vector = arrays.local(arrays.grid(kept, found.shape))
    if function is np.mean:
        return operation(opcodes.Div, calls.call(np.sum, vector), logic.to_float(sum(is_present)))
    result = calls.call(function, vector)
    if function is not np.sum:
        zeros = logic.either(*(logic.both(scalars.is_negative(x), x >= 0) for x in items))
        bail_where(logic.both(zeros, abs(plain(result)) <= 0), "NumPy chooses between zeros")
    return result


def _of_vectors(function: Callable[..., Any], a: Any, name: str, other: Any) -> Any:
    """For a function of one vector, or of two of the same length."""
    if other is None:
        return along(function, a, None if function is np.average else -1)
    grids = arrays.grids_of(a, other)
    if grids is None or grids[0].ndim != 1 or grids[0].shape != grids[1].shape:
        return NotImplemented

    def call(first: np.ndarray, second: np.ndarray) -> Any:
        return function(first, axis=-1, **{name: second})

    call.__name__ = function.__name__
    return batches.stacked(call, call, a, other)


def _allclose(a: Any, b: Any, *tolerances: Any, **named: Any) -> Any:
    if arrays.is_static(a, b) or arrays.grids_of(a, b) is None:
        return NotImplemented
    return calls.call(bool, calls.call(np.all, calls.call(np.isclose, a, b, *tolerances, **named)))


def _running(step: Callable[..., Any], a: Any) -> Any:
    if arrays.is_static(a) or (found := arrays.grid_of(a)) is None:
        return NotImplemented
    totals = accumulate(_counted([*found.flat]), step)
    return arrays.local(arrays.grid(map(boxed, totals), (found.size,)))


def _diff(a: Any) -> Any:
    found = None if arrays.is_static(a) else arrays.grid_of(a)
    if found is None or found.ndim != 1 or len(found) < 2 or kind_of(found[0]) is Kind.BOOL:
        return NotImplemented
    return arrays.local(arrays.each(partial(operation, opcodes.Sub), found[1:], found[:-1]))


def _count_nonzero(a: Any) -> Any:
    if arrays.is_static(a) or (found := arrays.grid_of(a)) is None:
        return NotImplemented
    count = reduce(_add, _counted([*map(scalars.truth, found.flat)]), 0)
    return boxed(count) if type(np.count_nonzero([1])) is np.int64 else plain(count)


OVERLOADS: Overloads = overloads(
    {
        **{function: partial(_reduction, function) for function in _FORMS},
        np.median: partial(_reduction, np.median),
        np.nansum: partial(_without_nans, np.sum, 0.0),
        np.nanmean: partial(_without_nans, np.mean, 0.0),
        np.nanmax: partial(_without_nans, np.max, -math.inf),
        np.nanmin: partial(_without_nans, np.min, math.inf),
        np.ptp: partial(_reduction, np.ptp),
        np.amin: partial(_reduction, np.min),
        np.amax: partial(_reduction, np.max),
        np.cumsum: partial(_running, _add),
        np.cumprod: partial(_running, _multiply),
        np.diff: _diff,
        np.argsort: lambda a, axis=-1: along(np.argsort, a, axis),
        np.percentile: lambda a, q, axis=None: along(np.percentile, a, axis, q=q),
        np.quantile: lambda a, q, axis=None: along(np.quantile, a, axis, q=q),
        np.average: lambda a, *, weights=None: _of_vectors(np.average, a, "weights", weights),
        np.trapezoid: lambda y, x=None: _of_vectors(np.trapezoid, y, "x", x),
        np.allclose: _allclose,
        np.sort: lambda a, axis=-1: along(np.sort, a, axis),
        np.count_nonzero: _count_nonzero,
    }
)
