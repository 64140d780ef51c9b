"""Sequences in memory under Python's rules: indexes, slices, concatenation and repetition."""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.memory import LANE_WORDS
from autograph_runtime.trace import arithmetic, exceptions, logic, memory
from autograph_runtime.trace.branches import bail_where, cond, split, usable
from autograph_runtime.trace.forcing import static_hints
from autograph_runtime.trace.memory import minus, plus
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Struct, Symbol, is_number, type_of
from autograph_runtime.trace.wide.words import narrowed

from autograph.prelude import lists as prelude
from autograph.staging import calls, containers, iteration, sites

_FAR = 2**62  # beyond any length


def stored(iterable: Any, role: Hashable = "operand") -> Stored:
    """The items in memory, not to be changed: the sequence itself if it is there already."""
    return iterable if type(iterable) is Stored else collect(list, iterable, role)


def collect(cls: type, iterable: Any, role: Hashable = "", label: Any = None) -> Stored:
    extend(result := sites.in_memory(cls, sites.here(role), label), iterable)
    return result


def extend(owner: Stored, iterable: Any) -> None:
    def add(one: Any) -> None:
        if type(one) is not Stored:
            items = containers.contents(one) if containers.is_sequence(one) else one
            iteration.for_each(items, owner.append, roll=True)
            return
        owner.meet(one)
        start, count = owner.length(), one.length()
        owner.resize(plus(start, count))
        owner.copy_in(start, one, 0, count)

    split(add, iterable)


def as_int(value: Any, use: str) -> Any:
    """An index or a count as a machine int. One that is too wide is as good as very far."""
    cls = type_of(value := narrowed(value))
    if cls in (bool, int, np.int64) and is_number(value):
        return arithmetic.retype(arithmetic.convert(value, Kind.INT), int)
    if type(value) is cls and (cls is int or issubclass(cls, np.integer)):
        return max(-_FAR, min(int(value), _FAR))  # type: ignore[call-overload]
    raise Unstageable(f"{an_instance(cls)} is used as {use}")


def machine_int(value: Any, use: str) -> Any:
    """`as_int`, where CPython refuses one that is too wide."""
    if type(value) is int and not is_number(value):
        raise Unstageable(f"{use} does not fit in 64 bits")
    return as_int(value, use)


def position(owner: Stored, index: Any) -> Any:
    """`index` counted from the start. Raises IndexError where it is outside."""
    return position_within(owner.length(), index)


def position_within(size: Any, index: Any) -> Any:
    index = as_int(index, "an index")
    if type(index) is int and type(size) is int:
        exceptions.throw_where(not -size <= index < size, IndexError)
        return index % size
    if type(index) is Symbol or index < 0:
        index = logic.select(index < 0, plus(index, size), index)
    inside = arithmetic.primitive(opcodes.UnsignedLess, index, size)
    exceptions.throw_where(logic.negate(inside), IndexError)
    return index


def bounds(start: Any, stop: Any) -> Struct:
    return Struct(slice, start, stop, None)


def with_window(size: Any, bounds: Any, function: Callable[[Any, Any, Any], Any]) -> Any:
    """`function(first, step, count)` for the indexes that a slice covers."""

    def resolved(*given: Any) -> Any:
        start, stop, step = (x if x is None else as_int(x, "a slice's bound") for x in given)
        step = 1 if step is None else step
        exceptions.throw_where(step == 0, ValueError)
        first, count = calls.call(prelude.window, start, stop, step, size)
        return function(first, step, count)

    parts = (bounds.start, bounds.stop, bounds.step) if type(bounds) is slice else bounds.parts
    return split(resolved, *parts)


def sliced(owner: Stored, bounds: Any, cls: type) -> Stored:
    def take(first: Any, step: Any, count: Any) -> Stored:
        (result := Stored(cls, owner.family)).allot(count)
        if type(step) is int and step == 1:
            result.copy_in(0, owner, first, count)
        else:
            calls.call(prelude.copy_strided, result, 0, 1, owner, first, step, count)
        return result

    result: Stored = with_window(owner.length(), bounds, take)
    return result


def copied(owner: Stored, cls: type, label: Any = None) -> Stored:
    (result := Stored(cls, owner.family, label)).allot(count := owner.length())
    result.copy_in(0, owner, 0, count)
    return result


def assign_slice(owner: Stored, bounds: Any, items: Stored) -> None:
    """`items` is a list of its own."""

    def splice(first: Any, count: Any) -> None:
        calls.call(prelude.make_room, owner, first, count, items.length())
        owner.copy_in(first, items, 0, items.length())

    def scatter(first: Any, step: Any, count: Any) -> None:
        bail_where(items.length() != count, "an extended slice is given the wrong number of items")
        calls.call(prelude.copy_strided, owner, first, step, items, 0, 1, count)

    def assign(first: Any, step: Any, count: Any) -> None:
        cond(step == 1, partial(splice, first, count), partial(scatter, first, step, count))

    owner.meet(items)
    with_window(owner.length(), bounds, assign)


def delete_slice(owner: Stored, bounds: Any) -> None:
    def delete(first: Any, step: Any, count: Any) -> None:
        if type(step) is int and step == 1:
            calls.call(prelude.make_room, owner, first, count, 0)
        else:
            calls.call(prelude.delete_strided, owner, first, step, count)

    with_window(owner.length(), bounds, delete)


def insert(owner: Stored, index: Any, item: Any) -> None:
    owner.expect(item)
    index, size = machine_int(usable(index), "a position"), owner.length()
    first, _ = calls.call(prelude.window, index, None, 1, size)
    owner.resize(plus(size, 1))
    owner.copy_in(plus(first, 1), owner, first, minus(size, first))
    owner.put(first, item)


def pop(owner: Stored, index: Any) -> Any:
    item = owner.at(at := position(owner, machine_int(index, "an index")))
    if type(index) is int and index == 0:
        owner.drop(1)
        return item
    last = minus(owner.length(), 1)
    if type(index) is not int or index != -1:
        owner.copy_in(at, owner, plus(at, 1), minus(last, at))
    owner.truncate(last)
    return item


def repeat(owner: Stored, times: Any) -> None:
    calls.call(prelude.repeat, owner, _total(owner.length(), times))


def repeated(cls: type, sequence: Any, times: Any) -> Stored:
    """`sequence * times`."""
    items = None if type(sequence) is Stored else containers.contents(sequence)
    if type(items) is tuple:
        current().path.heap.placement.note_hints([sites.here("repeated")], static_hints(times))
    if type(items) is not tuple or len(items) != 1:
        repeat(result := collect(cls, sequence, "repeated"), times)
        return result
    (result := sites.in_memory(cls, sites.here("repeated"))).expect(items[0])
    result.allot(total := _total(1, times))
    result.fill(0, total, items[0])
    return result


def _total(size: Any, times: Any) -> Any:
    times = machine_int(times, "a count")
    bail_where(logic.both(size > 0, times > LANE_WORDS), "a sequence is repeated too many times")
    times = logic.select(logic.either(times < 0, times > LANE_WORDS), 0, times)
    return memory.times(times, size) if type(size) is int else size * times
