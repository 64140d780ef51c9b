"""NumPy's reductions over one element's vector or row.

The vectors of many lanes are stacked and reduced along their own axis, which rounds as NumPy does
for each vector alone.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Check, Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.ir.primitives import Primitive
from autograph_runtime.trace import arithmetic, tables
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.plain import Template
from autograph_runtime.trace.values import is_number, unboxed
from numpy.lib.stride_tricks import sliding_window_view

from autograph.staging import arrays, formulas
from autograph.staging.libraries.numpy import library_call, vector_of, widest
from autograph.staging.overloads.base import Overloads, or_pure

_NAMES = ("sum", "prod", "min", "max", "mean", "std", "var", "any", "all", "argmin", "argmax")
_ITEMS_AT_ONCE = 1 << 16
_INFINITE = Check(
    "NumPy may warn of a result that is not finite",
    lambda r, *_: abs(r) == np.inf,
    reads_result=True,
)


def _is_row(value: Any) -> bool:
    shape = arrays.shape_of(value) if type(value) is arrays.Window else ()
    return len(shape) == 1 and shape[0] > 0 and type(value.parts[0]) is not int


def _over_rows(name: str, reduce: Callable[..., Any], *vectors: Any) -> Any:
    """`reduce` on rows, which are read straight from their tables, and on constant vectors."""
    rows = [vector for vector in vectors if _is_row(vector)]
    (size,), step = arrays.shape_of(rows[0]), 1 + _ITEMS_AT_ONCE // arrays.shape_of(rows[0])[0]
    constants = [None if _is_row(v) else np.array(Template().builder(v)(())) for v in vectors]

    def compute(operands: tuple[Any, ...], part: Any) -> Any:
        pairs = zip(operands[::2], operands[1::2], strict=True)
        taken = (
            sliding_window_view(t, size)[np.clip(at[part] if np.ndim(at) else at, 0, len(t) - size)]
            for t, at in pairs
        )
        stacks = [next(taken) if constant is None else constant for constant in constants]
        result = reduce(*stacks)
        if result.dtype == np.float64 and np.isnan(result).any():  # only a new NaN warns
            given = sum(np.isnan(stack).any(axis=-1) for stack in stacks)
            result = np.where(np.isnan(result) & (given == 0), np.inf, result)
        return result

    def array(*operands: Any, out: np.ndarray) -> None:
        for start in range(0, len(out), step):
            out[start : start + step] = compute(operands, slice(start, start + step))

    examples = (np.ones(size, arrays.attribute(vector, "dtype")) for vector in vectors)
    kind = kind_of(reduce(*examples))
    operands = [x for row in rows for x in (row.label.flat.table, row.parts[0])]
    python = np.errstate(all="ignore")(lambda *operands: compute(operands, ...).item())
    primitive = Primitive(
        f"Row{name.title()}", tuple(x.kind for x in operands), kind, python, array, cost=size
    )
    return arithmetic.apply(
        primitive, *operands, numpy=True, checked=(_INFINITE,) * (kind is Kind.FLOAT)
    )


def _stacked(columns: tuple[Any, ...]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    name = function.__name__

    def overload(a: Any) -> Any:
        if _is_row(a):
            return _over_rows(name, partial(function, axis=-1), a)
        if type(a) is formulas.Formula and type(function(a.label.example)) is np.float64:
            whole = a.label.on_lanes
            return library_call(name, Kind.FLOAT, lambda *c: function(whole(*c), axis=-1), *a.parts)
        found = (unboxed(a),) if is_number(unboxed(a)) else vector_of(a)
        if found is None or tables.is_tabular(found):
            return NotImplemented
        result = kind_of(function(np.ones(1, widest(*found).dtype)))
        return library_call(name, result, lambda *c: function(_stacked(c), axis=-1), *found)

    return overload


def _dot(a: Any, b: Any) -> Any:
    is_plain = all(
        _is_row(v) or (type(v) is np.ndarray and v.dtype.type in NUMBER_KINDS) for v in (a, b)
    )
    if is_plain and (_is_row(a) or _is_row(b)) and arrays.shape_of(a) == arrays.shape_of(b):
        return _over_rows("dot", np.vecdot, a, b)
    x, y = vector_of(a), vector_of(b)
    if not x or not y or len(x) != len(y) or tables.is_tabular(x + y):
        return NotImplemented
    size, kind = len(x), widest(*x, *y)

    def array(*columns: Any) -> Any:
        both = _stacked(columns)
        return np.vecdot(both[..., :size], both[..., size:])

    return library_call("dot", kind, array, *(convert(item, kind) for item in x + y))


_DECLINING: Overloads = {
    **{
        getattr(owner, name): _reduction(getattr(np, name))
        for name in _NAMES
        for owner in (np, np.ndarray)
    },
    np.amin: _reduction(np.min),
    np.amax: _reduction(np.max),
    np.dot: _dot,
    np.ndarray.dot: _dot,
}

OVERLOADS: Overloads = {f: or_pure(f, overload) for f, overload in _DECLINING.items()}
