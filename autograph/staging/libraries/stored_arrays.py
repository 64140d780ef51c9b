"""NumPy's functions that make arrays in memory, and its reductions over those and over lists."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import arithmetic, logic, memory
from autograph_runtime.trace.arithmetic import NUMPY_TYPES
from autograph_runtime.trace.branches import bail_where, split
from autograph_runtime.trace.forcing import static_hints
from autograph_runtime.trace.settings import require_silent_underflow
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Mutable, Symbol, is_number, type_of

from autograph.prelude import reductions
from autograph.staging import arrays, calls, iteration, sites
from autograph.staging.libraries import purity
from autograph.staging.libraries.numpy import functions
from autograph.staging.protocol import Overload, Overloads, by_cases
from autograph.staging.types.stored_arrays import StoredArray, copied, reader

_BUFFER = 8192  # items that NumPy converts at a time, and so sums apart


def _full(function: Any, shape: Any, fill: Any, dtype: Any, *args: Any, **kwargs: Any) -> Any:
    """`function(*args, **kwargs)`, which gives an array that is full of one number."""
    shape = shape if type(shape) is tuple else (shape,)
    if (
        not is_number(fill)
        or not shape
        or not all(type_of(n) is int and is_number(n) for n in shape)
    ):
        return NotImplemented
    kind = arithmetic.kind_of(fill) if dtype is None else functions.kind_named(dtype)
    if kind is None:
        return NotImplemented
    placement, site = current().path.heap.placement, sites.here("array")
    if Symbol in map(type, shape):
        placement.note_hints([site], static_hints(shape))
        placement.claim(site)
    elif math.prod(shape) > arrays.MAX_UNROLLED:
        placement.move([site], needed=False)
    if not placement.in_memory(site):
        return _movable(site, functions.OVERLOADS[function](*args, **kwargs))
    number = (
        functions.cast(kind, fill) if type(fill) is Symbol else np.full((), fill, kind.dtype)[()]
    )
    array = StoredArray.new(NUMPY_TYPES[kind], shape, site)
    memory.fill(array.parts[0], math.prod(shape), number, "array")
    return array


def _movable(site: Any, array: Any) -> Any:
    if type(array) is Mutable and not arrays.is_strided(array):
        array.sites = frozenset([site])
    return array


def _filled(function: Any, fill: int) -> Overload:
    def overload(shape: Any, dtype: Any = float) -> Any:
        return _full(function, shape, fill, float if dtype is None else dtype, shape, dtype)

    return by_cases(overload)


def _like(fill: int, a: Any, /) -> Any:
    return a.like(a.label.type).fill(lambda _: fill) if type(a) is StoredArray else NotImplemented


def _array(items: Any, /) -> Any:
    if type(items) is StoredArray:
        return copied(items)
    if type(items) is not Stored or (cls := _class_of(items)) is None:
        return NotImplemented
    items.pin()
    if cls is not float:
        bail_where(items.length() == 0, "an empty list is made an array, which is of floats")
    elif not items.holds_just(float):
        has_float = iteration.search(items, partial(calls.is_instance, classes=float))
        bail_where(logic.negate(has_float), "a list is made an array whose dtype varies")
    array = StoredArray.new(NUMPY_TYPES[Kind.of(cls)], (items.length(),), None)
    array.sites = frozenset(items.sites)
    return array.fill(lambda at: items.at(*at))


def _class_of(items: Stored) -> type | None:
    mixed = float if items.holds_only(bool, int, float, np.float64) else None
    return next(filter(items.holds_just, NUMBER_KINDS), mixed)


def _arange(stop: Any, /) -> Any:
    if type(stop) is not Symbol or type_of(stop) is not int:
        return NotImplemented
    placement, site = current().path.heap.placement, sites.here("array")
    placement.note_hints([site], static_hints(stop))
    placement.claim(site)
    length = logic.select(stop < 0, 0, stop)
    return StoredArray.new(np.int64, (length,), site).fill(lambda at: at[0])


def _ufunc(ufunc: np.ufunc, /, *operands: Any) -> Any:
    """Item by item, where the ufunc's result is of a class that an array in memory can hold."""
    if len(operands) != ufunc.nin or ufunc.nout != 1 or StoredArray not in map(type, operands):
        return NotImplemented
    model = next(one for one in operands if type(one) is StoredArray)
    model.pin()
    readers = [reader(one, model) for one in operands]
    given = (one.label.type if type(one) is StoredArray else type_of(one) for one in operands)
    try:
        cls = ufunc.resolve_dtypes((*map(np.dtype, given), None))[-1].type
    except TypeError:
        return NotImplemented
    if cls not in NUMBER_KINDS:
        return NotImplemented
    return model.like(cls).fill(lambda at: calls.call(ufunc, *(read(at) for read in readers)))


def _to_list(array: Any, /) -> Any:
    is_vector = type(array) is StoredArray and len(array.shape) == 1
    return array.flat(Kind.of(array.label.type).python) if is_vector else NotImplemented


def _reduction(reduce: Callable[[StoredArray], Any], a: Any, /) -> Any:
    if (array := _array(a) if type(a) is Stored else a) is NotImplemented:
        return NotImplemented
    if type(array) is not StoredArray or (len(array.shape) > 1 and not array.label.is_whole):
        return NotImplemented
    return split(lambda x: arithmetic.retype(x, NUMPY_TYPES[arithmetic.kind_of(x)]), reduce(array))


def _rounded(definition: Callable[..., Any], array: StoredArray) -> Any:
    require_silent_underflow()
    items = array.flat(float)
    if array.label.type is not np.float64:
        bail_where(items.length() > _BUFFER, "many ints are summed as floats")
    if definition is not reductions.float_sum:
        bail_where(items.length() == 0, "NumPy warns of an empty array")
    result = calls.call(definition, items)
    bail_where(logic.negate(abs(result) < math.inf), "NumPy may warn of a sum that is not finite")
    return result


def _sum(array: StoredArray) -> Any:
    if array.label.type is np.float64:
        return _rounded(reductions.float_sum, array)
    (total,) = iteration.fold(array.flat(int), lambda x, state: (_wrapping_add(state[0], x),), (0,))
    return total


def _wrapping_add(a: Any, b: Any) -> Any:
    return arithmetic.primitive(opcodes.WrapAdd, a, b)


def _extreme(function: Callable[..., Any], wants_position: bool, array: StoredArray) -> Any:
    def require_ordered(_: Any, x: Any) -> None:
        is_odd = logic.either(x != x, logic.both(x == 0, calls.call(math.copysign, 1.0, x) < 0))
        bail_where(is_odd, "NumPy compares a NaN or -0.0 in an array whose shape varies")

    items = array.flat(cls := Kind.of(array.label.type).python)
    if cls is float:
        items.each(require_ordered)
    best = calls.call(function, items)
    return calls.call(list.index, items, best) if wants_position else best


_REDUCTIONS: dict[str, Callable[[StoredArray], Any]] = {
    "sum": _sum,
    "mean": partial(_rounded, reductions.mean),
    "var": partial(_rounded, reductions.variance),
    "std": lambda array: calls.call(math.sqrt, _rounded(reductions.variance, array)),
    "max": partial(_extreme, max, False),
    "min": partial(_extreme, min, False),
    "argmax": partial(_extreme, max, True),
    "argmin": partial(_extreme, min, True),
    "any": lambda array: calls.call(any, array.flat(float)),
    "all": lambda array: calls.call(all, array.flat(float)),
}

OVERLOADS: Overloads = {
    np.zeros: _filled(np.zeros, 0),
    np.empty: _filled(np.empty, 0),
    np.ones: _filled(np.ones, 1),
    np.full: by_cases(
        lambda shape, fill_value, dtype=None: _full(
            np.full, shape, fill_value, dtype, shape, fill_value, dtype
        )
    ),
    np.zeros_like: by_cases(partial(_like, 0)),
    np.ones_like: by_cases(partial(_like, 1)),
    np.arange: by_cases(_arange),
    **{ufunc: partial(_ufunc, ufunc) for ufunc in purity.UFUNCS},
    np.array: by_cases(_array),
    np.asarray: by_cases(lambda a, /: a if type(a) is StoredArray else _array(a)),
    np.ndarray.tolist: by_cases(_to_list),
    **{
        getattr(owner, name): by_cases(partial(_reduction, reduce))
        for owner in (np, np.ndarray)
        for name, reduce in _REDUCTIONS.items()
    },
}
