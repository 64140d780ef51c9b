"""Any ufunc that is known to be pure, as one element sees it: on scalars and small arrays."""

from collections.abc import Callable
from functools import cache, partial
from operator import getitem
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.thread_warnings import warnings_here
from autograph_runtime.trace.arithmetic import convert
from autograph_runtime.trace.branches import split
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Symbol, scalar_of, type_of

from autograph.staging import arrays, formulas
from autograph.staging.libraries import purity
from autograph.staging.libraries.numpy import batches, linalg, scalars
from autograph.staging.libraries.numpy.overloading import pure
from autograph.staging.protocol import DECLINED, StagedType, symbolic_numbers

_KINDS = list(Kind)
_KNOWN = {id(function) for function in (*purity.UFUNCS, *purity.UNEVEN_UFUNCS)}
_CONTINUOUS = (np.logaddexp, np.logaddexp2, np.float_power)


class Ufuncs(StagedType):
    def call(self, function: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if id(function) not in _KNOWN:
            return DECLINED
        if kwargs or len(args) != function.nin:
            return pure(function, *args, **kwargs)
        return split(partial(linalg.product if function.signature else call, function), *args)


def call(function: np.ufunc, *args: Any, **rules: Any) -> Any:
    """A pure ufunc on values that are not choices. `rules` are for `batches.on_lanes`."""
    result, args = NotImplemented, tuple(map(_scalar, args))
    if symbolic_numbers(*args):
        result = _on_scalars(function, scalars.FORMS.get(function), *args, **rules)
    elif not arrays.is_static(*args) and function.nout == 1:
        result = _on_arrays(function, args, rules)
    return pure_call(function, args) if result is NotImplemented else result


def _scalar(value: Any) -> Any:
    """A ufunc takes an array of no dimensions as it takes its item."""
    if type(value) is np.ndarray and not arrays.shape_of(value):
        return pure_call(getitem, (value, ())) if arrays.item_type(value) in NUMBER_KINDS else value
    return scalar_of(value)


def _on_arrays(function: np.ufunc, args: tuple[Any, ...], rules: dict[str, Any]) -> Any:
    if function in (np.fmax, np.fmin):  # which zero they take depends on the place in the array
        return NotImplemented
    step = partial(call, function, **rules)
    if function is np.power:
        if type(args[1]) is Symbol:  # each lane has its own shortcut
            return arrays.elementwise(step, *args)
        if type_of(args[1]) in (np.ndarray, list, tuple):
            if len(shape := _shape(args[1])) != 1 or shape[0] == 1 or len(_shape(args[0])) > 1:
                raise Unstageable("NumPy's power takes shortcuts that depend on the arrays' shapes")
            step = partial(_on_scalars, function, scalars.power_of_items)
    result = formulas.extend(function, step, args)
    return arrays.elementwise(step, *args) if result is NotImplemented else result


def _shape(value: Any) -> tuple[int, ...]:
    if type_of(value) is np.ndarray:
        return arrays.shape_of(value)
    return () if (found := arrays.grid_of(value)) is None else found.shape


def _on_scalars(
    function: np.ufunc, form: Callable[..., Any] | None, *args: Any, **rules: Any
) -> Any:
    if (loop := _loop(function, *map(type_of, args))) is None:
        return NotImplemented
    kinds, classes = loop
    operands = [convert(x, kind) for x, kind in zip(args, kinds, strict=True)]
    if form is not None and (result := form(*operands)) is not NotImplemented:
        return result
    if function in purity.UNEVEN_UFUNCS:
        return NotImplemented
    rules = rules or {"continuous": function in _CONTINUOUS}
    results = batches.on_lanes(function.__name__, function, operands, classes, **rules)
    return tuple(results) if function.nout > 1 else results[0]


@cache
def _loop(function: np.ufunc, *classes: type) -> tuple[list[Kind], list[type]] | None:
    """The kinds that NumPy casts scalars of these classes to, and the classes of its results."""
    given = [Kind.of(cls) for cls in classes]
    try:
        dtypes = function.resolve_dtypes((*(kind.dtype for kind in given), *[None] * function.nout))
        with np.errstate(all="ignore"), warnings_here("ignore"):
            example = function(*(cls(1) for cls in classes))
    except Exception:
        return None
    if not all(dtype.type in NUMBER_KINDS for dtype in dtypes):
        return None
    kinds = [Kind.of(dtype.type) for dtype in dtypes[: function.nin]]
    results = [dtype.type for dtype in dtypes[function.nin :]]
    widens = all(_KINDS.index(a) <= _KINDS.index(b) for a, b in zip(given, kinds, strict=True))
    # Python's own numbers may choose a narrower loop than their dtypes do.
    found = [*map(type, example if function.nout > 1 else [example])]
    return (kinds, results) if widens and found == results else None


TYPES = [Ufuncs(np.ufunc)]
