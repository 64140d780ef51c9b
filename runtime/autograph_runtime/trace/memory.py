"""Operations on the words that a lane owns. Nothing here checks an index."""

from typing import Any

import numpy as np

from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, type_of


def allocate(count: Any) -> Symbol:
    return current().builder.emit(opcodes.Allocate, [count], int)


def data(words: np.ndarray) -> Symbol:
    """The address of constant int64 or float64 words."""
    builder = current().builder
    return builder.emit(opcodes.Data, [builder.table(words)], int)


def keep(address: Any, count: Any) -> Symbol:
    return current().builder.emit(opcodes.Keep, [address, count], int)


def load(address: Any, index: Any, cls: type, region: str = "") -> Symbol:
    """A number of class `cls`. Operations that name different regions never touch one word."""
    builder, is_flag = current().builder, Kind.of(cls) is Kind.BOOL
    word = builder.emit(opcodes.Load, [address, index], int if is_flag else cls, attrs=_in(region))
    return _compute(opcodes.NotEqual, cls, word, 0) if is_flag else word


def store(address: Any, index: Any, number: Any, region: str = "") -> None:
    _write(opcodes.Store, [address, index, _word(number)], region)


def copy(to: Any, source: Any, count: Any, region: str = "") -> None:
    _write(opcodes.Copy, [to, source, count], region)


def fill(address: Any, count: Any, number: Any, region: str = "") -> None:
    _write(opcodes.Fill, [address, count, _word(number)], region)


def find(address: Any, count: Any, number: Any) -> Symbol:
    return current().builder.emit(opcodes.Find, [address, count, number], int)


def plus(a: Any, b: Any) -> Any:
    """The sum of ints that are known to be far from overflow, such as positions and addresses."""
    if type(a) is not Symbol:
        a, b = b, a
    if type(b) is not Symbol and (type(a) is not Symbol or not b):
        return a + b if b else a
    return _compute(opcodes.Add, int, a, b)


def minus(a: Any, b: Any) -> Any:
    return _compute(opcodes.Sub, int, a, b) if type(b) is Symbol else plus(a, -b)


def times(a: Any, factor: int) -> Any:
    if type(a) is not Symbol or factor in (0, 1):
        return a if factor == 1 else factor and a * factor
    return _compute(opcodes.Mul, int, a, factor)


def _in(region: str) -> dict[str, str]:
    return {"region": region} if region else {}


def _write(opcode: Opcode, inputs: list[Any], region: str) -> None:
    builder = current().builder
    builder.place(builder.operation(opcode, inputs, attrs=_in(region)))


def _word(number: Any) -> Any:
    if Kind.of(type_of(number)) is not Kind.BOOL:
        return number
    return _compute(opcodes.ToInt, int, number) if type(number) is Symbol else int(number)


def _compute(opcode: Opcode, cls: type, *operands: Any) -> Symbol:
    row = opcode.rows[tuple(Kind.of(type_of(operand)) for operand in operands)]
    return current().builder.emit(opcode, operands, cls, primitive=row)
