"""NumPy arrays inside one element's computation: outside tables, rows, and small local arrays.

A local array is a `Mutable` whose ITEMS are tuples, nested as deep as it has dimensions. To work on
one, its items are spread into a *grid*: a real array of objects, which NumPy can index.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import arithmetic, tables
from autograph_runtime.trace.arithmetic import kind_of
from autograph_runtime.trace.branches import split, where
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    Choice,
    InMemory,
    Mutable,
    Struct,
    ZeroDim,
    is_number,
    is_tuple,
    same,
    scalar_of,
    type_of,
)

from autograph.staging.formulas import Formula

MAX_UNROLLED = 4096
# The field of a local array that is not in C order: the serial of its memory's owner, and its
# strides in items. NumPy and BLAS add in the order of memory, so it shows in their rounding.
LAYOUT = ("layout",)

_KINDS = list(Kind)


class Flat:
    """A flat table of the graph. It compares by identity, as a symbol does not."""

    def __init__(self, table: Any, cls: type) -> None:
        self.table, self.type = table, cls


class Extent(NamedTuple):
    flat: Flat
    shape: tuple[int, ...]


class Window(Struct):
    """A read-only C-contiguous part of a flat table: its label is an Extent, its part an offset."""


def window(table: Any, cls: type, shape: tuple[int, ...], offset: Any) -> Window:
    return Window(np.ndarray, offset, label=Extent(Flat(table, cls), shape))


def _as_window(array: Any) -> Window:
    if type(array) is Window:
        return array
    cls = array.dtype.type
    if cls not in NUMBER_KINDS or not array.ndim or not array.size:
        raise Unstageable(f"an array of {array.dtype} is read at a position that varies")
    current().assumptions.guards.watch_contents(array)
    return window(tables.table(array.ravel(), cls), cls, array.shape, 0)


def _part(array: Window, index: Any) -> Any:
    """`array[index]`, for a position that exists."""
    (offset,), (flat, (_, *shape)) = array.parts, array.label
    if shape:
        index = arithmetic.unchecked("*", index, math.prod(shape))
    offset = (
        index if type(offset) is int and not offset else arithmetic.unchecked("+", offset, index)
    )
    if shape:
        return Window(np.ndarray, offset, label=Extent(flat, tuple(shape)))
    return current().builder.emit(opcodes.Lookup, [flat.table, offset], flat.type)


# Shapes, types and items


def shape_of(array: Any) -> tuple[int, ...]:
    if type(array) is Window:
        return tuple(array.label.shape)
    if type(array) is ZeroDim:
        return ()
    if type(array) is Formula:
        return tuple(array.label.example.shape)
    if type(array) is np.ndarray:
        return tuple(current().assumptions.read(array, "shape", partial(getattr, array, "shape")))
    if isinstance(array, InMemory):
        array.spelled_out()
    if type(array) is not Mutable:
        raise Unstageable("an array comes as an element of another")
    shape, items = [], array.get(ITEMS)
    while type(items) is tuple:
        shape.append(len(items))
        items = items[0]
    if type(items) is Choice:
        raise forced("an array's shape or dtype varies", items)
    return tuple(shape)


def item_type(array: Any) -> type:
    if type(array) is np.ndarray:
        return current().assumptions.read(array, "dtype", lambda: array.dtype.type)  # type: ignore[no-any-return]
    if type(array) is Window:
        return array.label.flat.type  # type: ignore[no-any-return]
    if type(array) is Formula:
        return type(array.label.example[0])
    item = scalar_of(array) if type(array) is ZeroDim else array.get(ITEMS)
    for _ in shape_of(array):
        item = item[0]
    return type_of(item)


def widest(*numbers: Any) -> Kind:
    return max(map(kind_of, numbers), key=_KINDS.index)


def to_numpy(kind: Kind, number: Any) -> Any:
    """A number as it is stored in an array of this kind, which must be no narrower than it."""
    if not is_number(number) or _KINDS.index(kind_of(number)) > _KINDS.index(kind):
        raise Unstageable(f"{an_instance(type_of(number))} is stored in an array of {kind.dtype}")
    return arithmetic.retype(arithmetic.convert(number, kind), arithmetic.NUMPY_TYPES[kind])


def is_static(*values: Any) -> bool:
    def holds_no_symbol(value: Any) -> bool:
        if type(value) is Mutable and ITEMS in value.fields:
            value = value.get(ITEMS)
        return is_static(*value) if is_tuple(value) else tables.is_tabular(value)

    return all(map(holds_no_symbol, values))


def grid(flat: Iterable[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(flat, object, math.prod(shape)).reshape(shape)


def grid_of(value: Any) -> np.ndarray | None:
    """The items of `np.asarray(value)`, or None unless they are a few bools, ints or floats."""
    if (spread := _spread(value)) is None:
        return None
    flat, shape = spread
    if any(where(x, lambda one: type_of(one) in (float, np.float64)) is True for x in flat):
        flat = [split(lambda x: to_numpy(Kind.FLOAT, x) if is_number(x) else x, x) for x in flat]
    if not all(map(is_number, flat)):
        return None
    return grid(map(partial(to_numpy, widest(*flat)), flat), shape)


def grids_of(*values: Any) -> list[np.ndarray] | None:
    """The grid of each value, if all have one."""
    grids = [found for found in map(grid_of, values) if found is not None]
    return grids if len(grids) == len(values) else None


def _spread(value: Any) -> tuple[list[Any], tuple[int, ...]] | None:
    """The items of nested sequences in C order, and their shape."""
    if type(value := scalar_of(value)) is Choice or is_number(value):
        return [value], ()
    if type_of(value) is np.ndarray:
        shape = shape_of(value)
        if not 0 < math.prod(shape) <= MAX_UNROLLED or item_type(value) not in NUMBER_KINDS:
            return None
    if type(value) is np.ndarray or type(value) is list:
        current().assumptions.guards.watch_contents(value)
    if type(value) is np.ndarray:
        return [*value.flat], shape
    if type(value) is Window or type(value) is Formula:
        value = tuple(item_at(value, i) for i in range(shape[0]))
    elif type(value) is Mutable and value.type in (list, np.ndarray):
        value = value.get(ITEMS)
    if type(value) not in (tuple, list) or not 0 < len(value) <= MAX_UNROLLED:
        return None
    rows = [row for row in map(_spread, value) if row is not None]
    if len(rows) < len(value) or any(shape != rows[0][1] for _, shape in rows):
        return None
    flat = [item for found, _ in rows for item in found]
    return (flat, (len(rows), *rows[0][1])) if len(flat) <= MAX_UNROLLED else None


def each(function: Callable[..., Any], *grids: np.ndarray) -> np.ndarray:
    """The grid of `function`'s results on grids that broadcast together."""
    spread = np.broadcast_arrays(*grids)
    return grid(map(function, *(one.flat for one in spread)), spread[0].shape)


def local(found: np.ndarray, like: np.ndarray | None = None, owner: int = -1) -> Any:
    """A new array with the items of a grid, laid out as `like` is. A scalar for no dimensions."""
    if not found.ndim:
        return found.item()
    array = Mutable(np.ndarray, {ITEMS: nested(found)})
    if like is not None and not like.flags.c_contiguous:
        array.fields[LAYOUT] = (owner, *(stride // like.itemsize for stride in like.strides))
    return array


def new(found: np.ndarray, like: np.ndarray | None = None) -> Any:
    """`local`, which is an array even with no dimensions. Its label keeps dtypes apart."""
    if found.ndim:
        return local(found, like)
    return ZeroDim(np.ndarray, found.item(), label=type_of(found.item()))


def nested(found: np.ndarray) -> tuple[Any, ...]:
    return tuple(found if found.ndim == 1 else map(nested, found))


def example_of(value: Any, found: np.ndarray) -> np.ndarray:
    """Ones with the shape, dtype and strides of `np.asarray(value)`, whose grid is `found`."""
    strides = None
    if type(value) is np.ndarray:
        given = current().assumptions.read(value, "strides", partial(getattr, value, "strides"))
        strides = [stride // value.itemsize for stride in given]
    elif type(value) is Mutable and LAYOUT in value.fields:
        if not is_static(strides := value.get(LAYOUT)[1:]):
            raise Unstageable("an array's strides vary")
    example = strided(found.shape, kind_of(found.flat[0]).dtype, strides)[0, ...]
    example[...] = 1
    return example


def is_strided(value: Any) -> bool:
    """Whether this is an array that is not in C order."""
    if type(value) is np.ndarray:
        return not value.flags.c_contiguous
    return type(value) is Mutable and LAYOUT in value.fields


def is_transpose(value: Any, of: Any) -> bool:
    """Whether `value` is known to be the view `of.T`."""
    if type(value) is not Mutable or type(of) is not Mutable or LAYOUT not in value.fields:
        return False
    rows, columns = value.get(ITEMS), zip(*of.get(ITEMS), strict=True)
    return same(value.get(LAYOUT)[0], of.serial) and same(rows, tuple(columns))


def strided(shape: tuple[int, ...], dtype: Any, strides: Any, count: int = 1) -> np.ndarray:
    """`count` empty arrays along a new first axis. Their strides are in items, or None for C's."""
    if strides is None or not shape:
        return np.empty((count, *shape), dtype)
    reaches = [stride * (size - 1) for stride, size in zip(strides, shape, strict=True)]
    memory = np.empty((count, sum(map(abs, reaches)) + 1), dtype)
    first = memory[:, -sum(min(reach, 0) for reach in reaches) :]
    steps = memory.strides[0], *(stride * memory.itemsize for stride in strides)
    return np.lib.stride_tricks.as_strided(first, (count, *shape), steps)


def elementwise(function: Callable[..., Any], *operands: Any) -> Any:
    """`function` over small arrays that broadcast together, or NotImplemented."""
    if (grids := grids_of(*operands)) is None:
        return NotImplemented
    try:
        shape = np.broadcast_shapes(*(found.shape for found in grids))
    except ValueError:
        return NotImplemented
    if math.prod(shape) > MAX_UNROLLED:
        return NotImplemented
    results = each(function, *grids)
    if not all(type_of(x) in NUMBER_KINDS for x in results.flat):
        return NotImplemented
    if len(shape) < 2:
        return local(results)
    examples = map(example_of, operands, grids)
    return local(results, np.nditer([*examples, None]).operands[-1])


def view(array: Any, select: Callable[[np.ndarray], Any]) -> Any:
    """What NumPy's indexing or reshaping, done by `select`, gives for a small array."""
    if (found := grid_of(array)) is None:
        raise Unstageable("a large array that varies is sliced, transposed or reshaped")
    try:
        chosen, like = select(found), select(example := example_of(array, found))
    except (IndexError, TypeError, ValueError) as error:
        raise Unstageable(f"an array is sliced or reshaped wrongly: {error}") from None
    if type(chosen) is not np.ndarray:
        return chosen
    if not chosen.size or not chosen.ndim:
        raise Unstageable("a part of an array is empty, or has no dimensions")
    result = local(chosen, like, getattr(array, "serial", -1))
    if np.shares_memory(like, example):
        result.frozen = True  # a write to either would have to show in the other
        if type(array) is Mutable:
            array.frozen = True
    return result


def item_at(array: Any, index: Any) -> Any:
    """`array[index]`, for a position that exists."""
    if type(array) is np.ndarray and type(index) is int:
        return pure_call(getitem, (array, index))
    if type(array) is Formula and type(index) is int:
        return array.label.item(array.parts, index)
    if type(array) is Window or (type(array) is np.ndarray and _is_table(array)):
        return _part(_as_window(array), index)
    size = shape_of(array)[0]
    if type(index) is int:
        return view(array, lambda found: found[index])
    return tables.pick([item_at(array, i) for i in range(size)], index)


def _is_table(array: np.ndarray) -> bool:
    """Whether the rows of a flat copy have the strides of the array's own, or are too many."""
    return array.ndim == 1 or array[:1].flags.c_contiguous or array.size > MAX_UNROLLED
