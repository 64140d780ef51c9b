"""Products and linear algebra of small arrays. BLAS rounds in its own way, so NumPy is called."""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace.signals import Unstageable

from autograph.staging import arrays
from autograph.staging.libraries.numpy import batches, rows
from autograph.staging.libraries.numpy.overloading import overloads, pure
from autograph.staging.libraries.numpy.scalars import operation
from autograph.staging.protocol import Overloads

Function = Callable[..., Any]


def product(function: Function, a: Any, b: Any) -> Any:
    """`function(a, b)`, which for vectors and matrices is some kind of `a @ b`."""
    result = NotImplemented if arrays.is_static(a, b) else _product(function, a, b)
    return pure(function, a, b) if result is NotImplemented else result


def _product(function: Function, a: Any, b: Any) -> Any:
    # These scale by a lone item, which differs from a product at -0.0 and at 0 times infinity.
    scales = function.__name__ in ("dot", "inner")
    if _are_rows(a, b) and not (scales and arrays.shape_of(a) == (1,)):
        return rows.reduced(function.__name__, np.vecdot, a, b, continuous=True)
    left, right = arrays.grid_of(a), arrays.grid_of(b)
    if left is None or right is None:
        return NotImplemented
    if scales and 1 in (left.size, right.size):
        return batches.stacked(function, partial(batches.one_by_one, function), a, b)
    if left.ndim == right.ndim == 2 and {*map(id, left.flat)} == {*map(id, right.flat)}:
        return _square(function, a, b)
    return batches.stacked(function, _matmul, a, b)


def _are_rows(a: Any, b: Any) -> bool:
    def is_vector(v: Any) -> bool:
        return rows.is_row(v) or (type(v) is np.ndarray and v.dtype.type in NUMBER_KINDS)

    if not (is_vector(a) and is_vector(b) and (rows.is_row(a) or rows.is_row(b))):
        return False
    return arrays.shape_of(a) == arrays.shape_of(b)


def _matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if a.ndim == b.ndim == 2:
        return np.vecdot(a, b)  # type: ignore[no-any-return]
    if a.ndim == 2:
        return (a[:, np.newaxis] @ b)[:, 0]  # type: ignore[no-any-return]
    return (a @ b[..., np.newaxis])[..., 0] if b.ndim == 2 else a @ b  # type: ignore[no-any-return]


def _square(function: Function, a: Any, b: Any) -> Any:
    """NumPy has a routine apart for a matrix times its own transpose, in the same memory."""
    if not arrays.is_strided(a) and not arrays.is_strided(b):
        return batches.stacked(function, _matmul, a, b)
    if arrays.is_transpose(a, of=b):
        return batches.stacked(lambda m: function(m.T, m), lambda m: m.mT @ m, b)
    if arrays.is_transpose(b, of=a):
        return batches.stacked(lambda m: function(m, m.T), lambda m: m @ m.mT, a)
    raise Unstageable("two matrices that may share their memory are multiplied")


def _cross(a: Any, b: Any) -> Any:
    u, v = arrays.grid_of(a), arrays.grid_of(b)
    if u is None or v is None or u.shape != (3,) or v.shape != (3,) or arrays.is_static(a, b):
        return NotImplemented
    if (kind := arrays.widest(u[0], v[0])) is Kind.BOOL:
        return NotImplemented

    def term(i: int, j: int) -> Any:
        return operation(opcodes.Mul, arrays.to_numpy(kind, u[i]), arrays.to_numpy(kind, v[j]))

    parts = (operation(opcodes.Sub, term(i, j), term(j, i)) for i, j in ((1, 2), (2, 0), (0, 1)))
    return arrays.local(arrays.grid(parts, (3,)))


def _outer(a: Any, b: Any) -> Any:
    u, v = arrays.grid_of(a), arrays.grid_of(b)
    if u is None or v is None or arrays.is_static(a, b) or u.size * v.size > arrays.MAX_UNROLLED:
        return NotImplemented
    if (kind := arrays.widest(u.flat[0], v.flat[0])) is Kind.BOOL:
        return NotImplemented
    u, v = (arrays.each(partial(arrays.to_numpy, kind), w.ravel()) for w in (u, v))
    return arrays.local(arrays.each(partial(operation, opcodes.Mul), u[:, np.newaxis], v))


def _norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    def euclidean(stack: np.ndarray) -> Any:
        flat = np.ascontiguousarray(stack, float).reshape(len(stack), -1)
        return np.sqrt(np.vecdot(flat, flat))

    def norm(array: np.ndarray) -> Any:
        return np.linalg.norm(array, ord, axis)

    def along_axes(stack: np.ndarray) -> Any:
        if axis is None and stack.ndim == 2 and ord == 2:
            return euclidean(stack)
        axes = (*range(1, stack.ndim),) if axis is None else axis + (axis >= 0)
        return np.linalg.norm(stack, ord, axes)

    if ord is None and axis is None:
        if rows.is_row(x) and arrays.item_type(x) is np.float64:
            return rows.reduced("norm", lambda v: np.sqrt(np.vecdot(v, v)), x, continuous=True)
        return batches.stacked(np.linalg.norm, euclidean, x)
    if not arrays.is_static(ord, axis) or ord not in (None, 1, 2, np.inf, "fro"):
        return NotImplemented
    return batches.stacked(norm, along_axes, x)


def _solve(a: Any, b: Any) -> Any:
    def on_stacks(matrices: np.ndarray, sides: np.ndarray) -> Any:
        if sides.ndim > 2:
            return np.linalg.solve(matrices, sides)
        return np.linalg.solve(matrices, sides[..., np.newaxis])[..., 0]

    return batches.stacked(np.linalg.solve, on_stacks, a, b)


def _of_matrix(function: Function, a: Any, /, *options: Any, **named: Any) -> Any:
    """For a function that takes a stack as it takes one matrix."""
    if any(type(option) not in (bool, int, str) for option in (*options, *named.values())):
        return NotImplemented

    @wraps(function)
    def call(matrices: np.ndarray) -> Any:
        return function(matrices, *options, **named)

    if function is np.linalg.matrix_power and 1 in (*options, *named.values()):
        return NotImplemented  # it gives the array itself
    given = call if options or named else function
    return batches.stacked(given, given, a, continuous=function in _CONTINUOUS)


_CONTINUOUS = (
    np.linalg.cholesky,
    np.linalg.det,
    np.linalg.eigvalsh,
    np.linalg.inv,
    np.linalg.matrix_power,
)
# Not `svd` or `pinv`: given an infinity, LAPACK may never return.
_STEPPED = np.linalg.eigh, np.linalg.qr, np.linalg.slogdet

OVERLOADS: Overloads = overloads(
    {
        np.dot: lambda a, b: product(np.dot, a, b),
        np.inner: lambda a, b, /: product(np.inner, a, b),
        np.cross: _cross,
        np.outer: _outer,
        np.trace: lambda a: batches.stacked(np.trace, partial(np.trace, axis1=1, axis2=2), a),
        np.linalg.norm: _norm,
        np.linalg.solve: _solve,
        **{function: partial(_of_matrix, function) for function in _CONTINUOUS + _STEPPED},
    }
)
