"""NumPy's functions that make arrays, cast, round and choose, on one element's values."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.arithmetic import convert, kind_of
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import (
    ITEMS,
    Mutable,
    Symbol,
    is_number,
    scalar_of,
    type_of,
)

from autograph.staging import arrays, calls
from autograph.staging.libraries.numpy import batches, scalars
from autograph.staging.libraries.numpy.overloading import overloads
from autograph.staging.libraries.numpy.scalars import boxed, operation, plain
from autograph.staging.protocol import Overloads, by_cases, or_pure, symbolic_numbers

_MAX_DECIMALS = 15  # NumPy's powers of ten are exact up to here, however it makes them
_MOST_POINTS = 256  # of a `linspace`, each of which is an operation in all that follows


def kind_named(dtype: Any) -> Kind | None:
    """What a dtype's usual spellings stand for."""
    if isinstance(dtype, np.dtype):
        return NUMBER_KINDS.get(dtype.type) if dtype.isnative else None
    if type(dtype) is str:
        return next((kind for kind in NUMBER_KINDS.values() if dtype == kind.dtype.name), None)
    return NUMBER_KINDS.get(dtype) if type(dtype) is type else None


def cast(kind: Kind, x: Any) -> Any:
    """A lane bails where a float has no int64, since NumPy's casts then warn or raise."""
    if kind is Kind.BOOL:
        return boxed(scalars.truth(x))
    if kind is Kind.INT and kind_of(x) is Kind.FLOAT:
        return operation(opcodes.ToInt, x)
    return arrays.to_numpy(kind, x)


def _scalar(kind: Kind, x: Any, /) -> Any:
    return cast(kind, x) if symbolic_numbers(x := scalar_of(x)) else NotImplemented


# Making arrays


def _array(value: Any, /, dtype: Any = None) -> Any:
    kind, found = kind_named(dtype), arrays.grid_of(value)
    if found is None or (kind is None and dtype is not None):
        return NotImplemented
    if arrays.is_static(value) and found.ndim < 2:
        return NotImplemented
    like = np.array(arrays.example_of(value, found)) if found.ndim > 1 else None
    if (
        kind is Kind.INT
        and type_of(value) is not np.ndarray
        and kind_of(found.flat[0]) is Kind.FLOAT
    ):
        return NotImplemented  # the ints among them must not pass through floats
    return arrays.new(found if kind is None else arrays.each(partial(cast, kind), found), like)


def _asarray(a: Any, dtype: Any = None) -> Any:
    if type_of(a) is np.ndarray and type(a) is not Symbol:
        if dtype is None or (
            (kind := kind_named(dtype)) and arrays.item_type(a) is kind.dtype.type
        ):
            return a
    return _array(a, dtype)


def _copy(a: Any) -> Any:
    found = arrays.grid_of(a)
    return NotImplemented if found is None else arrays.new(found)


def _astype(a: Any, dtype: Any) -> Any:
    if (kind := kind_named(dtype)) is None:
        return NotImplemented
    return _array(a, dtype) if type_of(a) is np.ndarray else _scalar(kind, a)


def _made(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function of static arguments, whose small matrix the code may go on to fill."""

    def overload(*args: Any, **kwargs: Any) -> Any:
        made = pure_call(function, args, kwargs)
        if type(made) is not np.ndarray or made.ndim < 2 or not made.dtype.isnative:
            return made
        return made if (found := arrays.grid_of(made)) is None else arrays.local(found, made)

    return by_cases(overload)


def _full(shape: Any, fill_value: Any, dtype: Any = None) -> Any:
    kind = kind_named(dtype)
    if not symbolic_numbers(fill_value) or (kind is None and dtype is not None):
        return _made(np.full)(shape, fill_value, dtype)
    fill = boxed(fill_value) if kind is None else cast(kind, fill_value)
    found = arrays.grid_of(calls.call(np.zeros, shape))
    return NotImplemented if found is None else arrays.new(arrays.each(lambda _: fill, found))


def _linspace(start: Any, stop: Any, num: Any = 50) -> Any:
    if not symbolic_numbers(start, stop) or type(num) is not int or not 2 <= num <= _MOST_POINTS:
        return NotImplemented
    start, stop = (arrays.to_numpy(Kind.FLOAT, end) for end in (start, stop))
    step = operation(opcodes.Div, width := operation(opcodes.Sub, stop, start), num - 1.0)
    bail_where(logic.both(abs(plain(step)) <= 0, abs(plain(width)) > 0), "a step underflows")
    offsets = (operation(opcodes.Mul, float(i), step) for i in range(num))
    points = [operation(opcodes.Add, offset, start) for offset in offsets]
    return arrays.local(arrays.grid([*points[:-1], stop], (num,)))


def _like(fill: int, a: Any) -> Any:
    if type_of(a) is not np.ndarray or (found := arrays.grid_of(a)) is None:
        return NotImplemented
    like = np.full_like(arrays.example_of(a, found), fill)
    return arrays.new(arrays.grid(like.flat, like.shape), like)


def _rearranged(name: str) -> Callable[..., Any]:
    def overload(a: Any, /, *args: Any) -> Any:
        if type(a) not in (Mutable, arrays.Window) or type_of(a) is not np.ndarray:
            return NotImplemented
        if not arrays.is_static(*args):
            return NotImplemented
        given = [*map(real, args)]
        if name in ("ravel", "flatten") and given not in ([], ["C"], ["F"]):
            raise Unstageable("an array that varies is flattened in the order of its memory")
        return arrays.view(a, lambda found: getattr(found, name)(*given))

    return overload


def _reshape(a: Any, /, *shape: Any) -> Any:
    if is_number(scalar_of(a)) and arrays.is_static(shape) and real(shape) == ((),):
        return a if type_of(a) in (np.ndarray, *arithmetic.NUMPY_TYPES.values()) else _array(a)
    return _rearranged("reshape")(a, *shape)


def _tolist(a: Any) -> Any:
    def listed(found: Any) -> Any:
        if type(found) is not np.ndarray:
            return plain(found)
        return Mutable(list, {ITEMS: tuple(map(listed, found))})

    found = None if arrays.is_static(a) else arrays.grid_of(a)
    return NotImplemented if found is None else listed(found[()])


# Choosing and rounding


def _where(condition: Any, x: Any, y: Any, /) -> Any:
    def choose(condition: Any, x: Any, y: Any) -> Any:
        yes, no = (arrays.to_numpy(arrays.widest(x, y), value) for value in (x, y))
        return logic.select(scalars.truth(condition), yes, no)

    if arrays.is_static(condition, x, y):
        return NotImplemented
    chosen = arrays.elementwise(choose, condition, x, y)
    return arrays.new(arrays.grid([chosen], ())) if is_number(chosen) else chosen


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    bounds = [scalar_of(bound) for bound in (a_min, a_max) if bound is not None]
    if not bounds or not all(map(is_number, bounds)) or arrays.is_static(a, *bounds):
        return NotImplemented
    if len(bounds) == 1:
        return calls.call(np.minimum if a_min is None else np.maximum, a, *bounds)

    def clip(x: Any) -> Any:
        if (kind := arrays.widest(x, *bounds)) is Kind.BOOL:
            return NotImplemented
        x, low, high = (convert(number, kind) for number in (x, *bounds))
        x = scalars.extreme(opcodes.Max, lambda x, low: np.clip(x, low, 1.0), x, low)
        return scalars.extreme(opcodes.Min, lambda x, high: np.clip(x, -1.0, high), x, high)

    return arrays.elementwise(clip, a)


def _round(a: Any, decimals: Any = 0) -> Any:
    if type(decimals) is not int or abs(decimals) > _MAX_DECIMALS or arrays.is_static(a):
        return NotImplemented
    scale = 10.0 ** abs(decimals)
    there, back = (opcodes.Mul, opcodes.Div)[:: 1 if decimals > 0 else -1]

    def rounded(x: Any) -> Any:
        if kind_of(x) is not Kind.FLOAT:  # an array of ints may come back as itself
            is_kept = kind_of(x) is Kind.INT and decimals >= 0 and is_number(a)
            return boxed(x) if is_kept else NotImplemented
        if not decimals:
            return operation(opcodes.FloatRound, x)
        return operation(back, operation(opcodes.FloatRound, operation(there, x, scale)), scale)

    return arrays.elementwise(rounded, a)


def _isclose(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    if not all(type(t) in (int, float) and 0 <= t <= 1 for t in (rtol, atol)):
        return NotImplemented

    def close(x: Any, y: Any) -> Any:
        x, y = (plain(convert(number, Kind.FLOAT)) for number in (x, y))
        gap = abs(x - y)
        finite = logic.both(abs(x) < math.inf, abs(y) < math.inf)
        bail_where(logic.both(finite, gap == math.inf), "NumPy may warn of an overflow")
        return boxed(logic.either(logic.both(finite, gap <= atol + rtol * abs(y)), x == y))

    return NotImplemented if arrays.is_static(a, b) else arrays.elementwise(close, a, b)


def _nan_to_num(x: Any, copy: Any = True, *fills: Any, **named_fills: Any) -> Any:
    if copy is not True:
        raise Unstageable("np.nan_to_num may change its argument")

    def finite(x: Any) -> Any:
        if kind_of(x := plain(x)) is not Kind.FLOAT:
            return boxed(x)
        largest = arithmetic.primitive(opcodes.Copysign, float(np.finfo(float).max), x)
        return boxed(logic.select(x != x, 0.0, logic.select(abs(x) == math.inf, largest, x)))

    return (
        NotImplemented
        if arrays.is_static(x) or fills or named_fills
        else arrays.elementwise(finite, x)
    )


def _sinc(x: Any) -> Any:
    if not symbolic_numbers(x):
        return NotImplemented
    operands = [convert(x, Kind.FLOAT)]
    return batches.on_lanes("sinc", np.sinc, operands, [np.float64], continuous=True)[0]


# Questions about a value


def _item(x: Any) -> Any:
    return plain(x) if symbolic_numbers(x := scalar_of(x)) else NotImplemented


def _measure(answer: Callable[[tuple[int, ...]], Any], a: Any) -> Any:
    if symbolic_numbers(a):
        return answer(())
    return answer(arrays.shape_of(a)) if type_of(a) is np.ndarray else NotImplemented


OVERLOADS: Overloads = {
    **overloads(
        {
            np.asarray: _asarray,
            np.asanyarray: _asarray,
            np.array: _array,
            np.full: _full,
            np.linspace: _linspace,
            np.zeros_like: partial(_like, 0),
            np.ones_like: partial(_like, 1),
            np.where: _where,
            np.clip: _clip,
            np.round: _round,
            np.around: _round,
            np.isclose: _isclose,
            np.nan_to_num: _nan_to_num,
            np.sinc: _sinc,
            np.transpose: _rearranged("transpose"),
            np.reshape: _reshape,
            np.isscalar: lambda element: symbolic_numbers(element) or NotImplemented,
            np.ndim: partial(_measure, len),
            np.size: partial(_measure, math.prod),
            np.shape: partial(_measure, tuple),
            np.ndarray.ravel: _rearranged("ravel"),
            np.ndarray.flatten: _rearranged("flatten"),
            np.ndarray.copy: _copy,
            np.ndarray.tolist: _tolist,
            np.ndarray.astype: _astype,
            np.generic.astype: _astype,
            np.ndarray.item: _item,
            np.generic.item: _item,
        }
    ),
    **{cls: or_pure(cls, partial(_scalar, kind)) for kind, cls in arithmetic.NUMPY_TYPES.items()},
    **{function: _made(function) for function in (np.zeros, np.ones, np.eye, np.identity)},
    np.empty: _made(np.zeros),
    np.empty_like: lambda a, /: calls.call(np.zeros_like, a),
}
