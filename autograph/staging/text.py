"""Text in a lane's memory: the address of its code points, and their number.

It is never written again, so a part of it is a view.
"""

import math
from itertools import groupby
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.trace import arithmetic, logic, memory, tables
from autograph_runtime.trace.branches import split, usable, where
from autograph_runtime.trace.shapes import MAX_ALTERNATIVES
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tables import as_compound
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Choice, Compound, Symbol, is_number, type_of

SHORT = 8  # characters that are moved or compared one by one, with no loop


def is_text(value: Any) -> bool:
    """Whether this is exactly a `str` in every lane."""
    return where(value, lambda option: type_of(option) is str) is True


def parts(text: Any) -> tuple[Any, ...]:
    """The address and the length of a string in any form."""
    if not is_text(text := usable(text)):
        raise Unstageable("a string is needed")
    return as_compound(text, "").parts


def make(address: Any, size: Any) -> Any:
    return "" if type(size) is int and not size else Compound(str, address, size)


def boxed(address: Any, size: Any) -> Any:
    """One `str` object for each lane: those that the text was copied from, if it was."""
    if type(size) is Symbol and size.op.type is opcodes.Encode and address is size.op.outputs[0]:
        return size.op.inputs[0]
    return current().builder.emit(opcodes.Decode, [address, size], str)


def unboxed(objects: Symbol) -> list[Symbol]:
    """The address and length of a copy of each lane's `str` object."""
    builder = current().builder
    return builder.place(builder.operation(opcodes.Encode, [objects]), (int, int))


def length(text: Any) -> Any:
    return len(text) if type(text) is str else parts(text)[1]


def is_short(text: Any) -> bool:
    return type(size := length(text)) is int and size <= SHORT


def is_character(value: Any) -> bool:
    """Whether this is a string that varies, and is known to have one character."""
    is_varying = type(value) is Compound and value.type is str
    return is_varying and type(size := length(value)) is int and size == 1


def code(text: Any, index: Any) -> Any:
    """The code point at an index that is not checked."""
    if type(text) is str and (type(index) is int or len(text) <= 1):
        at = index if type(index) is int else 0
        return ord(text[at]) if at < len(text) else 0
    return memory.load(parts(text)[0], index, int, "text")


def view(text: Any, start: Any, stop: Any) -> Any:
    if type(text) is str and type(start) is int and type(stop) is int:
        return text[start:stop]
    return make(memory.plus(parts(text)[0], start), memory.minus(stop, start))


def character(text: Any, index: Any) -> Any:
    if type(text) is str and type(index) is int:
        return text[index]
    return make(memory.plus(parts(text)[0], index), 1)


def put(address: Any, index: Any, text: Any) -> None:
    """Copy a string into memory that is being filled."""
    if type(size := length(text)) is int and size <= (SHORT // 2 if type(text) is str else 1):
        for i in range(size):
            memory.store(address, memory.plus(index, i), code(text, i), "text")
    else:
        memory.copy(memory.plus(address, index), parts(text)[0], size, "text")


def concat(*pieces: Any) -> Any:
    pieces = tuple(map(usable, pieces))
    options = [[o for _, o in p.cases] if type(p) is Choice else [p] for p in pieces]
    if all(isinstance(option, str) for some in options for option in some):
        if math.prod(map(len, options)) <= MAX_ALTERNATIVES:
            return split(lambda *constants: "".join(constants), *pieces)
    runs: list[Any] = []
    for is_constant, run in groupby(pieces, lambda piece: isinstance(piece, str)):
        alike = [*run]
        runs += filter(None, ["".join(alike)]) if is_constant else (make(*parts(p)) for p in alike)
    if len(runs) == 1:
        return runs[0]
    offsets = [0]
    for run in runs:
        offsets.append(memory.plus(offsets[-1], length(run)))
    address = memory.allocate(offsets[-1])
    for offset, run in zip(offsets, runs, strict=False):
        put(address, offset, run)
    return make(address, offsets[-1])


def stands_at(text: Any, part: Any, start: Any) -> Any:
    """Whether a short string is found at a place where there is room for it."""
    pairs = ((code(text, memory.plus(start, i)), code(part, i)) for i in range(length(part)))
    return logic.both(*(a == b for a, b in pairs))


def place_in(alphabet: str, point: Any) -> Any:
    """Where a code point first stands in a constant string, or -1."""
    return tables.position_of([*map(ord, alphabet)], point)


def least(a: Any, b: Any) -> Any:
    return arithmetic.primitive(opcodes.Min, a, b) if Symbol in map(type, (a, b)) else min(a, b)


def most(a: Any, b: Any) -> Any:
    return arithmetic.primitive(opcodes.Max, a, b) if Symbol in map(type, (a, b)) else max(a, b)


def as_index(number: Any) -> Any:
    """A bool or a 64-bit integer as an `int`. None for anything else."""
    if type_of(number) not in (bool, int, np.int64) or not is_number(number):
        return None
    return arithmetic.retype(arithmetic.convert(number, Kind.INT), int)
