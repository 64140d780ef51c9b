"""NumPy's functions of one element's array or list, in arithmetic that has derivatives."""

import functools
import math
import operator
from collections.abc import Callable, Iterable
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
from autograph.staging.derivatives.chains import chain, order

Function = Callable[..., Any]

_TINY = math.ulp(0.0)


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
    """Not by one `hypot` after another, whose first would have a kink where two sides are zero."""
    scale = chain(functools.reduce(partial(call, math.hypot), sides, _TINY))
    return scale * call(math.sqrt, sum((side / scale) * (side / scale) for side in sides))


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


def _eliminated(a: np.ndarray, b: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The factors of the determinant, and the solution of `a @ x == b`, by Gauss and Jordan."""
    rows, factors = np.column_stack([a, b]), []
    for at in range(len(a)):
        sign = 1.0
        for other in range(at + 1, len(a)):
            swaps = arithmetic.retype(abs(rows[other, at]) > abs(rows[at, at]), bool)
            choose = partial(logic.select, swaps if type(swaps) is Symbol else bool(swaps))
            rows[[at, other]] = arrays.each(choose, rows[[other, at]], rows[[at, other]])
            sign = sign * choose(-1.0, 1.0)
        factors.append(sign * rows[at, at])
        rows[at] = rows[at] / rows[at, at : at + 1]
        for other in {*range(len(a))} - {at}:
            rows[other] = rows[other] - rows[at] * rows[other, at : at + 1]
    return factors, rows[:, len(a) :]


def _determinant(a: np.ndarray) -> Any:
    if len(a) > 4:
        return math.prod(_eliminated(a, a[:, :0])[0])
    # By minors, which holds for a singular matrix too.
    minors = (_determinant(np.delete(a[1:], at, 1)) if len(a) > 1 else 1.0 for at in range(len(a)))
    return sum((-1.0) ** at * a[0, at] * minor for at, minor in enumerate(minors))


def _log_determinant(a: np.ndarray) -> np.ndarray:
    factors, _ = _eliminated(a, a[:, :0])
    return arrays.grid([0.0, sum(call(math.log, abs(x)) for x in factors)], (2,))


def _cholesky(a: np.ndarray) -> np.ndarray:
    lower = np.full(a.shape, 0.0, object)
    for i, j in zip(*np.tril_indices(len(a)), strict=True):
        rest = a[i, j] - sum(lower[i, :j] * lower[j, :j])
        lower[i, j] = call(math.sqrt, rest) if i == j else rest / lower[j, j]
    return lower


def _held(a: np.ndarray) -> Any:
    """As the user's code would have it, with no tangents."""
    return arrays.local(arrays.each(chain, a))


def _eigenvalues(a: np.ndarray) -> np.ndarray:
    """To first order the eigenvectors may be held. Only the lower triangle is read."""
    if order.get() > 1:
        raise Unstageable("eigenvalues have no second derivative")
    vectors = _grid(call(np.linalg.eigh, _held(a))[1])
    symmetric = np.where(np.tri(len(a), dtype=bool), a, a.T)
    return (vectors * symmetric.dot(vectors)).sum(0)  # type: ignore[no-any-return]


def _norm(a: np.ndarray, ord: Any = None) -> Any:
    if ord is None or (ord, a.ndim) in ((2, 1), ("fro", 2)):
        return length(*a.flat)
    sizes = np.abs(a.reshape(len(a), -1))
    if ord not in (1, math.inf):
        raise Unstageable("this norm has no derivative")
    return _extreme(max)(sizes.sum(0 if ord == 1 else 1))


def _ordered(a: np.ndarray, places: Iterable[int]) -> list[Any]:
    """The items that sorting a vector puts in these places."""
    if a.ndim != 1:
        raise Unstageable("only the sorting of a vector has derivatives")
    origins = _grid(call(np.argsort, _held(a)))
    return [call(operator.getitem, arrays.local(a), origins[at]) for at in places]


def _quantile(whole: int, a: np.ndarray, q: Any) -> Any:
    if type(q) not in (int, float):
        raise Unstageable("only one fixed quantile has derivatives")
    place = q / whole * (a.size - 1)
    below, above = _ordered(a.ravel(), [math.floor(place), math.ceil(place)])
    return below + (above - below) * (place % 1)


def _average(a: np.ndarray, *, weights: Any = None) -> Any:
    shares = _grid(np.ones(a.shape) if weights is None else weights)
    return (a * shares).sum() / shares.sum()


def _trapezoid(y: np.ndarray, x: Any = None, dx: Any = 1.0) -> Any:
    widths = _grid([dx]) if x is None else np.diff(_grid(x))
    return (widths * (y[..., 1:] + y[..., :-1])).sum(-1) / 2


def _log_total(a: np.ndarray, axis: Any = None) -> np.ndarray:
    """Of the exponentials, with the axis kept."""
    shape = np.empty(a.shape, bool).any(axis, keepdims=True).shape
    top = arrays.each(chain, np.array(_extreme(max)(a, axis), object).reshape(shape))
    totals = arrays.each(partial(call, math.exp), a - top).sum(axis, keepdims=True)
    return top + arrays.each(partial(call, math.log), totals)  # type: ignore[no-any-return]


def _log_shares(a: np.ndarray, axis: Any = None) -> Any:
    return a - _log_total(a, axis)


def _shares(a: np.ndarray, axis: Any = None) -> Any:
    return arrays.each(partial(call, math.exp), _log_shares(a, axis))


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
    np.ptp: _on_grids(lambda a, axis=None: _extreme(max)(a, axis) - _extreme(min)(a, axis)),
    np.sort: _on_grids(lambda a: tuple(_ordered(a, range(len(a))))),
    np.quantile: _on_grids(partial(_quantile, 1)),
    np.percentile: _on_grids(partial(_quantile, 100)),
    np.average: _on_grids(_average),
    np.trapezoid: _on_grids(_trapezoid),
    np.interp: _interp,
    np.inner: _on_grids(np.inner, 2),
    np.linalg.norm: _on_grids(_norm),
    np.linalg.slogdet: _on_grids(_log_determinant),
    np.linalg.cholesky: _on_grids(_cholesky),
    np.linalg.eigvalsh: _on_grids(_eigenvalues),
    np.linalg.matrix_power: _on_grids(np.linalg.matrix_power),
    np.linalg.det: _on_grids(_determinant),
    np.linalg.solve: _on_grids(lambda a, b: _eliminated(a, b)[1], 2),
    np.linalg.inv: _on_grids(lambda a: _eliminated(a, _grid(np.eye(len(a))))[1]),
}
# By name, since SciPy may not be there.
SPECIAL_FORMULAS = {
    "logsumexp": _on_grids(_log_total),
    "log_softmax": _on_grids(_log_shares),
    "softmax": _on_grids(_shares),
}
