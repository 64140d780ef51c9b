"""NumPy's functions, and any ufunc, as one element sees them: on scalars and short vectors."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from autograph_runtime.graph import Kind
from autograph_runtime.graph.kinds import NUMBER_KINDS
from autograph_runtime.primitives import PRIMITIVES, Primitive, checks
from autograph_runtime.trace import arithmetic, tables
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import Template
from autograph_runtime.trace.values import Choice, Mutable, is_number, type_of

from autograph.ops.staged import arrays, calls, containers, formulas, operators, purity
from autograph.ops.staged.overloads.base import Overloads, by_cases, or_pure, symbolic_numbers

_KINDS = list(Kind)
_LANES = 2048  # for each library call, whose temporaries may hold a vector for each lane
_ROWS = {
    (row.array, *row.operands): row
    for row in PRIMITIVES
    if type(row.array) is np.ufunc and row.name not in ("Not", "Gcd")
}
_NEVER_WARN = (
    np.maximum,
    np.minimum,
    np.fmax,
    np.fmin,
    np.sign,
    np.floor,
    np.ceil,
    np.trunc,
    np.rint,
)


def _widest(*numbers: Any) -> Kind:
    return max(map(kind_of, numbers), key=_KINDS.index)


def ufunc(function: np.ufunc, /, *args: Any) -> Any:
    if (
        function.nout != 1
        or function.signature
        or len(args) != function.nin
        or not purity.is_pure(function)
    ):
        return NotImplemented
    return split(partial(_ufunc, function), *args)


def _ufunc(function: np.ufunc, *args: Any) -> Any:
    result = NotImplemented
    if symbolic_numbers(*args):
        result = _scalar_ufunc(function, args)
    elif not arrays.is_static(*args):
        result = formulas.extend(function, args)
        if result is NotImplemented:
            result = arrays.elementwise(partial(_ufunc, function), *args)
    return pure_call(function, args) if result is NotImplemented else result


def _scalar_ufunc(function: np.ufunc, args: tuple[Any, ...]) -> Any:
    try:
        *taken, given = function.resolve_dtypes((*(kind_of(x).dtype for x in args), None))
    except TypeError:
        return NotImplemented
    if not all(dtype.type in NUMBER_KINDS for dtype in (*taken, given)):
        return NotImplemented
    kinds, result = tuple(Kind.of(dtype.type) for dtype in taken), Kind.of(given.type)
    if any(
        _KINDS.index(kind) < _KINDS.index(kind_of(x)) for x, kind in zip(args, kinds, strict=True)
    ):
        return NotImplemented
    operands = [convert(x, kind) for x, kind in zip(args, kinds, strict=True)]
    row = _ROWS.get((function, *kinds))
    if (
        row is not None
        and row.result is result
        and row.name != "Div"
        or row
        and Kind.INT not in kinds
    ):
        python = _on_scalars(function) if row.inexact else row.python
        return arithmetic.apply(row._replace(python=python), *operands, numpy=True)
    is_quiet = function in _NEVER_WARN or result is Kind.BOOL
    if result is Kind.INT and not is_quiet:
        return NotImplemented
    warns = not is_quiet and getattr(np, function.__name__, None) is function
    row = Primitive("Ufunc", kinds, result, _on_scalars(function), function)
    return arithmetic.apply(row, *operands, numpy=True, checked=(checks.NUMPY_WARNS,) * warns)


@cache
def _on_scalars(function: Callable[..., Any]) -> Callable[..., Any]:
    return np.errstate(all="ignore")(lambda *args: function(*args).item())


def _library_call(name: str, result: Kind, array: Callable[..., Any], *operands: Any) -> Any:
    """An operation whose array form is a NumPy call that treats each lane as it would a scalar."""

    def with_out(*columns: Any, out: np.ndarray) -> None:
        for start in range(0, len(out), _LANES):
            part = slice(start, start + _LANES)
            out[part] = array(*(column[part] if np.ndim(column) else column for column in columns))

    def python(*scalars: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.asarray(array(*scalars)).item()

    row = Primitive(f"Numpy{name.title()}", tuple(map(kind_of, operands)), result, python, with_out)
    # NumPy may warn of what is not finite, and only replay would.
    checked = (checks.NUMPY_WARNS,) if result is Kind.FLOAT else ()
    return arithmetic.apply(row, *operands, numpy=True, checked=checked)


def _across_lanes(function: Callable[..., Any], position: int) -> Callable[..., Any]:
    """For a function that is elementwise in one argument, when the others are static."""

    def overload(*args: Any, **kwargs: Any) -> Any:
        if len(args) <= position or not symbolic_numbers(x := args[position]):
            return NotImplemented
        others = (*args[:position], *args[position + 1 :], *kwargs.values())
        if not arrays.is_static(*others):
            return NotImplemented
        example = pure_call(function, (*args[:position], x.type(1), *args[position + 1 :]), kwargs)
        if type(example) not in arithmetic.NUMPY_TYPES.values():
            return NotImplemented
        fixed = list(Template().builder(others)(()))
        keywords = {name: fixed.pop() for name in reversed(kwargs)}

        def array(column: Any) -> Any:
            return function(*fixed[:position], column, *fixed[position:], **keywords)

        return _library_call(function.__name__, kind_of(example), array, x)

    return overload


def _vector(value: Any) -> tuple[Any, ...] | None:
    """The items of a short array, tuple or list of numbers, as an array would hold them."""
    if not containers.is_sequence(value):
        return arrays.scalars(value)
    found = containers.contents(value)
    if type(found) is not tuple or not 0 < len(found) <= arrays.MAX_UNROLLED:
        return None
    if any(type_of(x) in (float, np.float64) for x in found):
        found = tuple(x.as_float if type(x) is Choice else x for x in found)
    if not all(map(is_number, found)):
        return None
    return tuple(arrays.to_numpy(_widest(*found), x) for x in found)


def _stacked(columns: tuple[Any, ...]) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*columns), axis=-1)


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    """Reducing rows along their own axis rounds as NumPy does for each row alone."""
    name = function.__name__

    def overload(a: Any) -> Any:
        if type(a) is formulas.Formula:
            kind, whole = kind_of(function(a.label.example)), a.label.on_lanes
            return _library_call(name, kind, lambda *c: function(whole(*c), axis=-1), *a.parts)
        found = (a,) if is_number(a) else _vector(a)
        if found is None or tables.is_tabular(found):
            return NotImplemented
        result = kind_of(function(np.ones(1, _widest(*found).dtype)))
        return _library_call(name, result, lambda *c: function(_stacked(c), axis=-1), *found)

    return overload


def _dot(a: Any, b: Any) -> Any:
    x, y = _vector(a), _vector(b)
    if not x or not y or len(x) != len(y) or tables.is_tabular(x + y):
        return NotImplemented
    size, kind = len(x), _widest(*x, *y)

    def array(*columns: Any) -> Any:
        both = _stacked(columns)
        return np.vecdot(both[..., :size], both[..., size:])

    return _library_call("dot", kind, array, *(convert(item, kind) for item in x + y))


def _array(value: Any, dtype: Any = None) -> Any:
    found = _vector(value)
    if found is None or tables.is_tabular(found) or dtype not in (None, float, np.float64):
        return NotImplemented
    return arrays.vector(x if dtype is None else arrays.to_numpy(Kind.FLOAT, x) for x in found)


def _asarray(value: Any, dtype: Any = None) -> Any:
    if type_of(value) is np.ndarray and (
        dtype is None or arrays.attribute(value, "dtype") == dtype
    ):
        return value
    return _array(value, dtype)


def _like(fill: float) -> Callable[..., Any]:
    def overload(a: Any) -> Any:
        if type(a) not in (arrays.Window, Mutable) or type_of(a) is not np.ndarray:
            return NotImplemented
        return pure_call(np.full, (arrays.shape_of(a), fill, arrays.attribute(a, "dtype")))

    return overload


def _where(condition: Any, x: Any, y: Any) -> Any:
    if not symbolic_numbers(condition, x, y):
        return (
            arrays.elementwise(_where, condition, x, y)
            if not arrays.is_static(condition, x, y)
            else NotImplemented
        )
    yes, no = (arrays.to_numpy(_widest(x, y), value) for value in (x, y))
    return cond(operators.truth(condition), lambda: yes, lambda: no)


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if not symbolic_numbers(a, a_min, a_max) or kind_of(a) is Kind.BOOL:
        return NotImplemented
    kind = _widest(a, a_min, a_max)
    return _library_call("clip", kind, np.clip, *(convert(x, kind) for x in (a, a_min, a_max)))


def _float64(x: Any) -> Any:
    return arrays.to_numpy(Kind.FLOAT, x) if symbolic_numbers(x) else NotImplemented


def _item(x: Any) -> Any:
    return arithmetic.retype(x, x.kind.value) if symbolic_numbers(x) else NotImplemented


def _of_scalars(answer: Any) -> Callable[..., Any]:
    return lambda x: answer if symbolic_numbers(x) else NotImplemented


_REDUCTIONS = ("sum", "prod", "min", "max", "mean", "std", "var", "any", "all", "argmin", "argmax")

_DECLINING: Overloads = {
    **{
        getattr(owner, name): _reduction(getattr(np, name))
        for name in _REDUCTIONS
        for owner in (np, np.ndarray)
    },
    np.amin: _reduction(np.min),
    np.amax: _reduction(np.max),
    np.dot: _dot,
    np.ndarray.dot: _dot,
    np.array: _array,
    np.asarray: _asarray,
    np.ndarray.copy: lambda a: _array(a),
    np.zeros_like: _like(0),
    np.ones_like: _like(1),
    np.where: _where,
    np.clip: _clip,
    np.float64: _float64,
    np.generic.item: _item,
    np.isscalar: _of_scalars(True),
    np.ndim: _of_scalars(0),
    **{
        function: _across_lanes(function, 0)
        for function in (np.interp, np.round, np.digitize, np.sinc)
    },
    **{function: _across_lanes(function, 1) for function in (np.polyval, np.searchsorted)},
}


def _empty(shape: Any, dtype: Any = float) -> Any:
    return pure_call(np.zeros, (shape, dtype))


OVERLOADS: Overloads = {
    **{function: or_pure(function, overload) for function, overload in _DECLINING.items()},
    np.ufunc.__call__: ufunc,
    np.empty: by_cases(_empty),
    np.empty_like: lambda a, /: calls.call(np.zeros_like, a),
}
