"""Sequences under an index that varies, and the search for a key that varies."""

import enum
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from autograph_runtime.ir import Constant, Kind, opcodes
from autograph_runtime.trace import logic, memory, value_types
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.arithmetic import convert, primitive
from autograph_runtime.trace.branches import ladder, split
from autograph_runtime.trace.classes import has_no_static_base
from autograph_runtime.trace.mapped import mapped
from autograph_runtime.trace.shapes import MAX_ALTERNATIVES, never, shape_of
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import (
    ITEMS,
    MODELS,
    Choice,
    Compound,
    Mutable,
    Symbol,
    is_number,
    is_small_int,
    is_tuple,
    same,
)

_MAX_NESTING = 2
_DENSE = 1 << 17  # the widest range of int keys that a table indexed by the key may cover


def table(items: Sequence[Any], cls: type) -> Constant:
    array = np.empty(len(items), Kind.of(cls).dtype)
    array[:] = items
    return current().builder.table(array, cls)


def is_tabular(item: Any) -> bool:
    return all(map(is_tabular, item)) if is_tuple(item) else not isinstance(item, MODELS)


def is_numeric(item: Any) -> bool:
    """Whether this is a static number, or a tuple of nothing else."""
    return all(map(is_numeric, item)) if is_tuple(item) else is_number(item) and is_tabular(item)


def pick(items: Sequence[Any], index: Any, packs: bool = False) -> Any:
    """`items[index]`, for an index that is known to be in range and not negative.

    A few distinct strings or dates give a choice of constants, unless it `packs` them.
    """
    if type(index) is not Symbol:
        return items[index]
    if len(classes := {*map(type, items)}) == 1 and (cls := classes.pop()) in (int, float):
        if cls is float or (is_number(min(items)) and is_number(max(items))):  # as most tables are
            return _scalar(items, cls, index)
    if not all(map(is_tabular, items)):
        arms = [
            (partial(index.__eq__, i), partial(items.__getitem__, i)) for i in range(len(items))
        ]
        return ladder(arms[:-1], arms[-1][1])
    # A few objects can stay themselves, as the alternatives of a choice.
    items = [_as_copy(item, instances=len(items) > MAX_ALTERNATIVES) for item in items]
    varying = [_varying(items[0])] if packs else []
    shape = shape_of([*items, *varying], lambda item: type(item) is not Mutable)
    with value_types.Pool() as pool:
        columns = [*zip(*map(shape.flatten, items), strict=True)]
    return shape.build(_lookup(*c, index, pool) for c in zip(columns, shape.types, strict=True))


def _varying(example: Any) -> Any:
    """A value like `example`, with a varying one in place of each constant of a value type."""
    if is_tuple(example):
        return tuple.__new__(type(example), map(_varying, example))
    return next(iter(value_types.any_like(example)), example)


def as_compound(value: Any, like: Any) -> Any:
    """One compound for a constant, objects or a choice, all of the value type that `like` is of."""
    if type(value) is not Choice:
        packed = value_types.packed(value)
        return value_types.unboxed(value) if packed is None else packed
    if any(type(option) is Symbol for _, option in value.cases):
        value = split(value_types.unboxed, value)
    shape = shape_of([value, _varying(like)], never)
    return shape.build(iter(shape.flatten(value)))


def _as_copy(item: Any, instances: bool, depth: int = 0) -> Any:
    """An outside list, dict or instance as a copy, so that such rows become columns."""
    cls, tracer, deeper = (
        type(item),
        current(),
        partial(_as_copy, instances=instances, depth=depth + 1),
    )
    fields: dict[Any, Any]
    if depth > _MAX_NESTING:
        return item
    if cls is list or cls is dict:
        tracer.assumptions.guards.watch_contents(item)
        entries = map(deeper, item) if cls is list else ((k, deeper(v)) for k, v in item.items())
        fields = {ITEMS: tuple(entries)}
    elif instances and _is_plain_instance(item):
        tracer.assumptions.read(item, "__class__", partial(type, item))
        namespace = tracer.assumptions.read(
            item, "__dict__", partial(object.__getattribute__, item, "__dict__")
        )
        tracer.assumptions.guards.watch_contents(namespace)
        fields = dict(namespace)
    else:
        return item
    copy = Mutable(cls, fields, frozen=True)
    copy.is_outside = True
    return copy


def _is_plain_instance(item: Any) -> bool:
    """Whether all of its state is in its `__dict__`."""
    cls = type(item)
    is_bare = cls.__basicsize__ == _Bare.__basicsize__ and bool(cls.__dictoffset__)
    return has_no_static_base(cls) and is_bare and not issubclass(cls, enum.Enum)


class _Bare:
    pass


def _lookup(column: Sequence[Any], cls: type, index: Symbol, pool: value_types.Pool) -> Any:
    if Symbol in map(type, column):
        offsets = [item if item is UNSET else item.sample for item in column]
        return memory.plus(pool.address(), _lookup(offsets, int, index, pool))
    filler = next(item for item in column if type(item) is cls)
    return _scalar([item if type(item) is cls else filler for item in column], cls, index)


def _scalar(column: Sequence[Any], cls: type, index: Symbol) -> Any:
    if all(same(item, column[0]) for item in column):
        return column[0]
    return current().builder.emit(opcodes.Lookup, [table(column, cls), index], cls)


def searchable(items: Sequence[Any], key: Any) -> Kind | None:
    """The kind in which `key` compares exactly with all of these static numbers, if any."""
    if type(key) is not Symbol or not is_number(key):
        return None
    if key.kind is not Kind.FLOAT and all(type(x) in (int, bool) and is_number(x) for x in items):
        return Kind.INT
    if all(is_small_int(x) or (type(x) in (float, np.float64) and x == x) for x in items):
        return Kind.FLOAT if key.kind is Kind.FLOAT or _all_near_zero(items) else None
    return None


def _all_near_zero(items: Sequence[Any]) -> bool:
    return all(abs(x) < 2**53 or abs(x) == float("inf") for x in items)


def search(ordered: Sequence[Any], key: Symbol, kind: Kind, side: str) -> Symbol:
    """Where `key`, of `kind`, belongs among sorted numbers. Arbitrary for NaN."""
    inputs = [table(ordered, kind.python), key]
    return current().builder.emit(opcodes.Search, inputs, int, attrs={"side": side})


def position_of(keys: Sequence[Any], key: Any) -> Any:
    """The position of `key` among static, hashable `keys`, or -1."""
    return position_in({known: i for i, known in reversed([*enumerate(keys)])}, key)


def position_in(positions: dict[Any, int], key: Any) -> Any:
    """`positions.get(key, -1)`. A value type may have a `position_in` of its own."""
    if not positions:
        return -1
    if type(key) in (str, bytes, int):
        return positions.get(key, -1)
    if type(key) is Compound and (
        own := getattr(value_types.value_type_of(key), "position_in", None)
    ):
        if (found := own(positions, key)) is not NotImplemented:
            return found
    if (kind := searchable([*positions], key)) is None:
        return mapped(partial(_position, positions), [key], example=0, total=True)
    key, ordered = convert(key, kind), sorted(positions)
    if len(ordered) <= 4:
        found = -1
        for known in ordered:
            is_this = primitive(opcodes.Equal, key, kind.python(known))
            found = logic.select(is_this, positions[known], found)
        return found
    low, high = ordered[0] - 1, ordered[-1] + 1
    if kind is Kind.INT and high - low < min(_DENSE, 256 * len(ordered)) and is_small_int(low):
        dense = np.full(high - low + 1, -1)
        dense[np.array(ordered, int) - low] = [positions[known] for known in ordered]
        index = memory.minus(primitive(opcodes.Max, primitive(opcodes.Min, key, high), low), low)
        return current().builder.emit(opcodes.Lookup, [current().builder.table(dense), index], int)
    # Leaving out the last key keeps the index in range.
    index = search(ordered[:-1], key, kind, "left")
    is_found = primitive(opcodes.Equal, key, pick([*map(kind.python, ordered)], index))
    return logic.select(is_found, pick([positions[known] for known in ordered], index), -1)


def _position(positions: dict[Any, int], key: Any) -> int:
    return positions.get(key, -1)
