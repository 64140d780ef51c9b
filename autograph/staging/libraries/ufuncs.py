"""Any ufunc, as one element sees it: on scalars and short vectors."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.ir.primitives import PRIMITIVES, Primitive, checks
from autograph_runtime.trace import arithmetic
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.values import unboxed

from autograph.staging import arrays, formulas
from autograph.staging.libraries import purity
from autograph.staging.overloads.base import Overloads, symbolic_numbers

_KINDS = list(Kind)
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
    result, args = NotImplemented, tuple(map(unboxed, args))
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


OVERLOADS: Overloads = {np.ufunc.__call__: ufunc}
