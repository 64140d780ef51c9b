"""NumPy's functions of one element's array or list, in arithmetic that has derivatives."""

import functools
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import Symbol

from autograph.prelude import calculus
from autograph.staging import arrays
from autograph.staging.calls import call

Function = Callable[..., Any]


def _grid(value: Any) -> np.ndarray:
    if (grid := arrays.grid_of(value)) is None:
        raise Unstageable("only small arrays of numbers have derivatives")
    return grid


def _on_grids(function: Function, count: int = 1) -> Function:
    """For what NumPy can work out on arrays of objects, with their operators alone."""

    def formula(*args: Any, **kwargs: Any) -> Any:
        found = function(*map(_grid, args[:count]), *args[count:], **kwargs)
        return tuple(found.flat) if type(found) is np.ndarray else found

    return formula


def length(*sides: Any) -> Any:
    return functools.reduce(partial(call, math.hypot), sides, 0.0)


def _variance(a: np.ndarray, axis: Any = None, *, ddof: int = 0) -> Any:
    count = a.size if axis is None else a.shape[axis]
    gaps = a - a.sum(axis, keepdims=True) / count
    return (gaps * gaps).sum(axis, keepdims=True) / (count - ddof)


def _mean(a: np.ndarray, axis: Any = None) -> Any:
    total = a.sum(axis, keepdims=True)
    return total / (a.size // total.size)


def _deviation(*args: Any, **kwargs: Any) -> Any:
    return arrays.each(partial(call, math.sqrt), _variance(*args, **kwargs))


def _extreme(choose: Function) -> Function:
    pair = np.frompyfunc(partial(call, choose), 2, 1)
    return lambda a, axis=None: pair.reduce(a.ravel() if axis is None else a, axis or 0)


def _eliminated(a: np.ndarray, b: np.ndarray) -> tuple[Any, np.ndarray]:
    """The determinant of `a` and the solution of `a @ x == b`, by Gauss and Jordan with pivots."""
    rows, determinant = np.column_stack([a, b]), 1.0
    for at in range(len(a)):
        for other in range(at + 1, len(a)):
            swaps = arithmetic.retype(abs(rows[other, at]) > abs(rows[at, at]), bool)
            choose = partial(logic.select, swaps if type(swaps) is Symbol else bool(swaps))
            rows[[at, other]] = arrays.each(choose, rows[[other, at]], rows[[at, other]])
            determinant = determinant * choose(-1.0, 1.0)
        determinant = determinant * rows[at, at]
        rows[at] = rows[at] / rows[at, at : at + 1]
        for other in {*range(len(a))} - {at}:
            rows[other] = rows[other] - rows[at] * rows[other, at : at + 1]
    return determinant, rows[:, len(a) :]


def _determinant(a: np.ndarray) -> Any:
    if len(a) > 4:
        return _eliminated(a, a[:, :0])[0]
    # By minors, which holds for a singular matrix too.
    minors = (_determinant(np.delete(a[1:], at, 1)) if len(a) > 1 else 1.0 for at in range(len(a)))
    return sum((-1.0) ** at * a[0, at] * minor for at, minor in enumerate(minors))


def _median(a: np.ndarray) -> Any:
    return call(calculus.median, tuple(a.flat))


def _interp(x: Any, xp: Any, fp: Any) -> Any:
    """Between fixed knots it is arithmetic in the graph already."""
    if arrays.is_static(xp):
        return None
    return call(calculus.interpolated, x, tuple(_grid(xp)), tuple(_grid(fp)))


def _reduction(on_grid: Function, on_list: Function | None = None) -> Function:
    def formula(a: Any, /, *args: Any, **kwargs: Any) -> Any:
        if on_list and type(a) is Stored and not args and kwargs.keys() <= {"ddof"}:
            return call(on_list, a, **kwargs)
        return _on_grids(on_grid)(a, *args, **kwargs)

    return formula


_REDUCTIONS = {
    "sum": _reduction(np.sum, sum),
    "prod": _reduction(np.prod, math.prod),
    "cumsum": _reduction(np.cumsum),
    "cumprod": _reduction(np.cumprod),
    "trace": _reduction(np.trace),
    "mean": _reduction(_mean, calculus.mean),
    "var": _reduction(_variance, calculus.variance),
    "std": _reduction(_deviation, calculus.deviation),
    "max": _reduction(_extreme(max), max),
    "min": _reduction(_extreme(min), min),
}

FORMULAS: dict[Any, Function] = {
    **{getattr(owner, name): f for name, f in _REDUCTIONS.items() for owner in (np, np.ndarray)},
    np.median: _reduction(_median, calculus.median),
    **{function: _on_grids(np.dot, 2) for function in (np.dot, np.ndarray.dot, np.matmul)},
    np.interp: _interp,
    np.inner: _on_grids(np.inner, 2),
    np.linalg.norm: _on_grids(lambda a: length(*a.flat)),
    np.linalg.det: _on_grids(_determinant),
    np.linalg.solve: _on_grids(lambda a, b: _eliminated(a, b)[1], 2),
    np.linalg.inv: _on_grids(lambda a: _eliminated(a, _grid(np.eye(len(a))))[1]),
}
