"""Strings. Their methods are traced from the prelude, and what it lacks calls CPython."""

import inspect
import itertools
import os
import sys
import typing
import unicodedata
from collections.abc import Callable, Sequence
from functools import partial
from operator import getitem
from types import NoneType, UnionType
from typing import Any

import numpy as np
from autograph_runtime.trace import exceptions, logic, memory, tables
from autograph_runtime.trace.branches import cond, ladder, split, usable
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.tables import as_compound
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import Choice, Mutable, Symbol, type_of

from autograph.prelude.text import METHODS, building, parsing, searching, unicode
from autograph.staging import (
    calls,
    containers,
    cursors,
    items,
    iteration,
    numerals,
    operators,
    text,
)
from autograph.staging.protocol import Overload, Overloads, StagedType, or_pure, regrouped
from autograph.staging.types import dicts

_CODEC = "utf-32-le", "surrogatepass"
_FEW = 4  # constants that are compared one by one, where more are hashed


def defined_by(real: Any, definition: Callable[..., Any]) -> Overload:
    """Trace `definition` for the arguments that its annotations list. Others call `real`."""
    signature = inspect.signature(definition)

    def one_case(names: Sequence[str], *values: Any) -> Any:
        args, keywords = regrouped(values, names)
        try:
            bound = signature.bind(*args, **keywords)
        except TypeError:
            return pure_call(real, args, keywords)
        given = bound.arguments.items()
        if not is_static(values) and all(
            _fits(v, signature.parameters[n].annotation) for n, v in given
        ):
            return calls.call(definition, *args, **keywords)
        return pure_call(real, args, keywords)

    def overload(*args: Any, **kwargs: Any) -> Any:
        values = [*map(usable, (*args, *kwargs.values()))]
        if any(type(value) is Compound for value in values):
            values = [
                as_compound(v, "") if type(v) is Choice and text.is_text(v) else v for v in values
            ]
        return split(partial(one_case, [*kwargs]), *values)

    return overload


def _fits(value: Any, annotation: Any) -> bool:
    if type(annotation) is UnionType:
        return any(_fits(value, option) for option in typing.get_args(annotation))
    if typing.get_origin(annotation) is tuple:
        return type(value) is tuple and all(map(text.is_text, value))
    if annotation is int:
        return type_of(value) is int and text.as_index(value) is not None
    return type_of(value) is (annotation or NoneType)


def _join(separator: Any, iterable: Any, /) -> Any:
    def over(one: Any) -> Any:
        if type_of(one) not in (tuple, list):
            return _join_as_they_come(separator, one)
        found = containers.contents(one) if type(one) in (tuple, list, Mutable) else None
        if type(found) is not tuple:
            return calls.call(building.join, separator, one)
        if not all(map(text.is_text, found)):
            return pure_call(str.join, (separator, found))
        return text.concat(*[piece for item in found for piece in (separator, item)][1:])

    return split(over, iterable)


def _join_as_they_come(separator: Any, iterable: Any) -> Any:
    """Each item is added after a separator. Constants at the start are joined while tracing."""
    home = current().builder.block

    def add(item: Any, state: tuple[Any, ...]) -> tuple[Any, ...]:
        head, address, size, capacity = state
        is_certain = current().builder.block is home and type(address) is int
        if is_certain and type(item) is str and type(separator) is str:
            return head + separator + item, address, size, capacity
        for piece in (separator, item):
            if type(piece) is not str or piece:
                address, size, capacity = _appended(address, size, capacity, piece)
        return head, address, size, capacity

    head, address, size, _ = iteration.fold(iterable, add, ("", 0, 0, 0))
    joined = text.concat(head, text.make(address, size))
    size = text.length(joined)
    return text.view(joined, text.least(text.length(separator), size), size)


def _appended(address: Any, size: Any, capacity: Any, piece: Any) -> tuple[Any, ...]:
    """`building.appended`, with a call only where the buffer is full."""
    piece = piece if type(piece) is str else text.make(*text.parts(piece))
    needed = memory.plus(size, text.length(piece))
    grow = partial(calls.call, building.grown, address, size, needed)
    address, capacity = cond(needed > capacity, grow, lambda: (address, capacity))
    text.put(address, size, piece)
    return address, needed, capacity


def _translate(string: Any, table: Any, /) -> Any:
    entries = dicts.pairs(table) if type_of(table) is dict else None
    if is_static(string) or type(entries) is not tuple or not is_static(entries):
        return NotImplemented
    if not all(type(key) is int and _is_translation(value) for key, value in entries):
        return NotImplemented
    known = {
        chr(key): chr(value) if type(value) is int else value or ""
        for key, value in entries
        if 0 <= key <= sys.maxunicode
    }
    if all(len(new) <= 1 for new in known.values()):
        return calls.call(building.shifted, string, building.shifts_for((*known.items(),)))
    return calls.call(building.translated, string, known)


def _is_translation(value: Any) -> bool:
    return 0 <= value <= sys.maxunicode if type(value) is int else type(value) in (str, NoneType)


def _ord(character: Any, /) -> Any:
    if type(character) is str:
        return NotImplemented
    exceptions.throw_where(text.length(character) != 1, TypeError)
    return text.code(character, 0)


def _equal(a: Any, b: Any) -> Any:
    for whole, part in (a, b), (b, a):
        if text.is_short(part):
            is_as_long = text.length(whole) == text.length(part)
            return is_as_long is not False and logic.both(
                is_as_long, text.stands_at(whole, part, 0)
            )
    return calls.call(searching.equal, a, b)


def _compare(symbol: str, a: Any, b: Any) -> Any:
    if symbol in ("==", "!="):
        return _equal(a, b) if symbol == "==" else logic.negate(_equal(a, b))
    if all(type(size := text.length(x)) is int and size == 1 for x in (a, b)):
        return operators.binary(symbol, text.code(a, 0), text.code(b, 0))
    return operators.binary(symbol, calls.call(searching.compare, a, b), 0)


def _slice(whole: Any, start: Any, stop: Any, step: Any) -> Any:
    """Bounds are clamped as `slice.indices` does it."""
    size, step, given = text.length(whole), 1 if step is None else step, (start, stop)
    bounds = [None if bound is None else text.as_index(bound) for bound in given]
    is_known = all(x is None or bound is not None for x, bound in zip(given, bounds, strict=True))
    if not is_known or type(step) is not int or not 0 < abs(step) < 2**32:
        return pure_call(getitem, (whole, items.make_slice(start, stop, step)))
    low, high = (0, size) if step > 0 else (-1, memory.minus(size, 1))

    def clamped(index: Any, default: Any) -> Any:
        if index is None:
            return default
        from_end = partial(text.most, memory.plus(text.least(index, 0), size), low)
        return cond(index < 0, from_end, partial(text.least, index, high))

    start, stop = map(clamped, bounds, (low, high) if step > 0 else (high, low))
    if step == 1:
        return text.view(
            whole, start, stop if type(start) is int and not start else text.most(stop, start)
        )
    return calls.call(building.stride, whole, start, text.most(-((start - stop) // step), 0), step)


class StagedStrings(StagedType, ValueType):
    parts = (int, int)
    in_memory = True
    methods = {
        **{getattr(str, name): defined_by(getattr(str, name), f) for name, f in METHODS.items()},
        str.join: _join,
        str.translate: or_pure(str.translate, _translate),
        int: partial(numerals.read_int, defined_by(int, parsing.to_int)),
        float: defined_by(float, parsing.to_float),
        ord: _ord,
        os.fspath: lambda path, /: path,
    }

    def pack(self, value: str, memory: Memory) -> Packed:
        return Packed((memory.write(np.frombuffer(value.encode(*_CODEC), "<u4")), len(value)))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> str:
        return memory.read(*packed.parts).astype("<u4").tobytes().decode(*_CODEC)

    def keep(self, parts: Sequence[Any]) -> Sequence[Any]:
        return memory.keep(*parts), parts[1]

    def box(self, value: Compound) -> Any:
        return text.boxed(*value.parts)

    def unbox(self, objects: Symbol) -> Compound:
        return Compound(str, *text.unboxed(objects))

    def position_in(self, positions: dict[Any, int], key: Compound) -> Any:
        """`positions.get(key, -1)`."""
        places = {known: i for known, i in positions.items() if type(known) is str}
        if any(isinstance(known, str) for known in positions if type(known) is not str):
            return NotImplemented
        size = text.length(key)
        if type(size) is int:
            places = {known: i for known, i in places.items() if len(known) == size}
        if all(len(known) == 1 for known in places):
            found = tables.position_in({ord(k): i for k, i in places.items()}, text.code(key, 0))
            return logic.select(size == 1, found, -1)
        if len(places) <= _FEW:
            arms = [(partial(_equal, key, known), partial(int, i)) for known, i in places.items()]
            return ladder(arms, lambda: -1)
        digests = [*map(searching.digest, places)]
        if len(set(digests)) < len(digests):
            return NotImplemented
        nearest = text.most(tables.position_of(digests, calls.call(searching.digest, key)), 0)
        ends = [*itertools.accumulate(map(len, places), initial=0)]
        columns = ends[:-1], ends[1:], [*places.values()]
        start, stop, place = (tables.pick(column, nearest) for column in columns)
        return logic.select(_equal(key, text.view("".join(places), start, stop)), place, -1)

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        if is_static((left, right)):
            return NotImplemented
        if type_of(left) is str and type_of(right) is str and symbol in ("+", *COMPARISONS):
            return text.concat(left, right) if symbol == "+" else _compare(symbol, left, right)
        if symbol == "%" and type_of(left) is str:
            return calls.call(str.__mod__, left, right)
        string, other = (left, right) if type_of(left) is str else (right, left)
        if symbol == "*" and (times := text.as_index(other)) is not None:
            return calls.call(building.repeat, string, times)
        if symbol in ("==", "!=") and type_of(other) in (NoneType, bool, int, float):
            return symbol == "!="
        return NotImplemented

    def truth(self, value: Any) -> Any:
        return text.length(value) != 0

    def length(self, value: Any) -> Any:
        return text.length(value)

    def cursor(self, value: Any) -> Any:
        if type(value) is str and len(value) <= text.SHORT:
            return cursors.Listed(partial(tuple, value))
        value = value if type(value) is str else text.make(*text.parts(value))
        return cursors.Computed(text.length(value), partial(text.character, value))

    def contains(self, container: Any, item: Any) -> Any:
        if type_of(item) is not str or is_static((container, item)):
            return NotImplemented
        if type(container) is str and text.is_character(item):
            return text.place_in(container, text.code(item, 0)) >= 0
        return calls.call(searching.contains, container, item)

    def get_item(self, container: Any, key: Any) -> Any:
        if is_static((container, key)) or (type(container), type(key)) == (str, slice):
            return NotImplemented
        if type_of(key) is slice:
            bounds = (key.start, key.stop, key.step) if type(key) is slice else key.parts
            return split(partial(_slice, container), *bounds)
        if text.as_index(key) is None:
            return NotImplemented
        index = items.position(key, text.length(container))
        if type(container) is str and len(container) <= text.SHORT:
            return tables.pick(container, index)  # a choice of constants, which stay usable as such
        return text.character(container, index)


TYPES = [StagedStrings(str)]
OVERLOADS: Overloads = {
    chr: defined_by(chr, building.character),
    unicodedata.category: defined_by(unicodedata.category, unicode.category),
    unicodedata.combining: defined_by(unicodedata.combining, unicode.combining),
    unicodedata.normalize: defined_by(unicodedata.normalize, unicode.normalize),
}
