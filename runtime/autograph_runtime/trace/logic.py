"""Operations on flags: bools that are static or symbolic. They fold what is known."""

from functools import reduce
from typing import Any

from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.trace.active import UNSET
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, same, type_of


def known(flag: Any) -> Any:
    """`flag`, or its truth if the path being traced decides it."""
    truth = current().path.facts.truth(flag) if type(flag) is Symbol else None
    return flag if truth is None else truth


def negate(flag: Any) -> Any:
    if type(flag) is not Symbol:
        return not flag
    if flag.op.type is opcodes.Not and type_of(inner := flag.op.inputs[0]) is bool:
        return inner
    return current().builder.emit(opcodes.Not, [flag], bool, primitive=opcodes.Not.rows[Kind.BOOL,])


def _combine(opcode: Opcode, decisive: bool, flags: tuple[Any, ...]) -> Any:
    if any(flag is decisive for flag in flags):
        return decisive
    tracer, row = current(), opcode.rows[Kind.BOOL, Kind.BOOL]
    symbols = [flag for flag in flags if type(flag) is Symbol]
    if not symbols:
        return not decisive
    return reduce(lambda a, b: tracer.builder.emit(opcode, [a, b], bool, primitive=row), symbols)


def both(*flags: Any) -> Any:
    return _combine(opcodes.And, False, flags)


def either(*flags: Any) -> Any:
    union = _combine(opcodes.Or, True, flags)
    if type(union) is Symbol and len(members := [f for f in flags if type(f) is Symbol]) > 1:
        current().path.facts.define_union(union, members)
    return union


def select(flag: Any, yes: Any, no: Any) -> Any:
    """One of two scalars of one class, both already computed."""
    if flag is True or no is UNSET or same(yes, no):
        return yes
    if flag is False or yes is UNSET:
        return no
    chosen = current().builder.emit(opcodes.Select, [flag, yes, no], type_of(yes))
    chosen.sample = sample_of(yes)
    return chosen


def sample_of(value: Any) -> Any:
    return getattr(value, "sample", None) if type(value) is Symbol else value


def to_float(number: Any) -> Any:
    """A number as a float: of its own class if it is one already."""
    if type(number) is not Symbol:
        return number if isinstance(number, float) else float(number)
    if number.kind is Kind.FLOAT:
        return number
    return current().builder.emit(
        opcodes.ToFloat, [number], float, primitive=opcodes.ToFloat.rows[number.kind,]
    )
