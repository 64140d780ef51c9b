"""NumPy's functions other than ufuncs and reductions, on one element's scalars and vectors."""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.primitives import Primitive, checks
from autograph_runtime.trace import arithmetic, tables
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import cond, split, where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import Template
from autograph_runtime.trace.values import Mutable, ZeroDim, is_number, type_of, unboxed

from autograph.staging import arrays, calls, containers, operators
from autograph.staging.overloads.base import Overloads, by_cases, or_pure, symbolic_numbers

_KINDS = list(Kind)
_LANES = 2048  # for each library call, whose temporaries may hold a vector for each lane


def widest(*numbers: Any) -> Kind:
    return max(map(kind_of, numbers), key=_KINDS.index)


def library_call(name: str, result: Kind, array: Callable[..., Any], *operands: Any) -> Any:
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

        return library_call(function.__name__, kind_of(example), array, x)

    return overload


def vector_of(value: Any) -> tuple[Any, ...] | None:
    """The items of a short array, tuple or list of numbers, as an array would hold them."""
    if not containers.is_sequence(value):
        return arrays.scalars(value)
    found = containers.contents(value)
    if type(found) is not tuple or not 0 < len(found) <= arrays.MAX_UNROLLED:
        return None
    if any(where(x, lambda one: type_of(one) in (float, np.float64)) is True for x in found):
        found = tuple(split(_widened, x) for x in found)
    if not all(map(is_number, found)):
        return None
    return tuple(arrays.to_numpy(widest(*found), x) for x in found)


def _widened(item: Any) -> Any:
    return arrays.to_numpy(Kind.FLOAT, item) if is_number(item) else item


def _array(value: Any, dtype: Any = None) -> Any:
    if symbolic_numbers(number := unboxed(value)) and dtype in (None, float, np.float64):
        return ZeroDim(
            np.ndarray, arrays.to_numpy(kind_of(number) if dtype is None else Kind.FLOAT, number)
        )
    found = vector_of(value)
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


def _where(*args: Any) -> Any:
    def choose(condition: Any, x: Any, y: Any) -> Any:
        yes, no = (arrays.to_numpy(widest(x, y), value) for value in (x, y))
        return cond(operators.truth(condition), lambda: yes, lambda: no)

    if len(args := tuple(map(unboxed, args))) != 3 or arrays.is_static(*args):
        return NotImplemented
    if all(map(is_number, args)):
        return ZeroDim(np.ndarray, choose(*args))
    return arrays.elementwise(choose, *args)


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    if not symbolic_numbers(a, a_min, a_max) or kind_of(a) is Kind.BOOL:
        return NotImplemented
    kind = widest(a, a_min, a_max)
    return library_call("clip", kind, np.clip, *(convert(x, kind) for x in (a, a_min, a_max)))


def _float64(x: Any) -> Any:
    return arrays.to_numpy(Kind.FLOAT, x) if symbolic_numbers(x) else NotImplemented


def _item(x: Any) -> Any:
    x = unboxed(x)
    return arithmetic.retype(x, x.kind.value) if symbolic_numbers(x) else NotImplemented


def _of_scalars(answer: Any) -> Callable[..., Any]:
    return lambda x: answer if symbolic_numbers(x) else NotImplemented


_DECLINING: Overloads = {
    np.array: _array,
    np.asarray: _asarray,
    np.ndarray.copy: lambda a: _array(a),
    np.zeros_like: _like(0),
    np.ones_like: _like(1),
    np.where: _where,
    np.clip: _clip,
    np.float64: _float64,
    np.generic.item: _item,
    np.ndarray.item: _item,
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
    np.empty: by_cases(_empty),
    np.empty_like: lambda a, /: calls.call(np.zeros_like, a),
}
