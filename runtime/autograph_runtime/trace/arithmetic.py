"""Python's operators on machine numbers, of which at least one is symbolic."""

from functools import partial
from typing import Any

import numpy as np

from autograph_runtime.ir import Check, Kind, Value, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.primitives import Primitive, checks, find
from autograph_runtime.trace import exceptions, logic
from autograph_runtime.trace.branches import bail_where, cond
from autograph_runtime.trace.hints import ComplexPower
from autograph_runtime.trace.operators import BINARY, COMPARISONS, UNARY
from autograph_runtime.trace.settings import require_silent_underflow
from autograph_runtime.trace.signals import current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Compound, Symbol, is_number, is_small_int, type_of

NUMPY_TYPES = {Kind.BOOL: np.bool_, Kind.INT: np.int64, Kind.FLOAT: np.float64}
_FLOAT_ROWS = {
    symbol: row
    for symbol, operator in BINARY.items()
    if symbol != "**" and (row := find(operator.operation, Kind.FLOAT, Kind.FLOAT))
}


def kind_of(number: Any) -> Kind:
    return Kind.of(type_of(number))


def is_numpy(*numbers: Any) -> bool:
    return any(issubclass(type_of(number), np.generic) for number in numbers)


def primitive(name: Opcode, *operands: Any, **options: Any) -> Any:
    row = find(name, *map(kind_of, operands))
    assert row is not None, name
    return apply(row, *operands, **options)


def apply(
    row: Primitive, *operands: Any, numpy: bool = False, checked: tuple[Check, ...] | None = None
) -> Any:
    """Emit a primitive. Checks that a handler is waiting for become branches that raise."""
    tracer = current()
    cls = NUMPY_TYPES[row.result] if numpy else row.result.python
    if numpy and row.result is Kind.FLOAT:
        require_silent_underflow()
    pending = (_numpy_checks(row) if numpy else row.checks) if checked is None else checked
    # A repeat gives the same value, so that a repeated test is known to have the same outcome.
    key: Any = (row.python, row.operands, cls, pending, *map(_identity, operands))
    if tracer.policy.replays and (result := tracer.path.facts.recall(key)) is not None:
        return result
    caught: list[Check] = []
    if tracer.path.handlers:
        caught = [c for c in pending if c.exception and exceptions.catcher(c.exception)]
        pending = tuple(_as_seen_outside(check) for check in pending if check not in caught)
        _raise_on([check for check in caught if not check.reads_result], None, operands)
    result = tracer.builder.emit(row.name, operands, cls, primitive=row, checks=pending)
    if caught:
        _raise_on([check for check in caught if check.reads_result], result, operands)
    tracer.path.facts.remember(key, result)
    return result


def _identity(operand: Any) -> Any:
    return operand.serial if isinstance(operand, Value) else repr(operand)


def _raise_on(caught: list[Check], result: Any, operands: tuple[Any, ...]) -> None:
    for check in caught:
        assert check.exception is not None
        with exceptions.handled_by(()):
            failing = check.fails(result, *operands)
        exceptions.throw_where(failing, check.exception)


def _as_seen_outside(check: Check) -> Check:
    if check.exception is None or exceptions.escapes_untouched(check.exception):
        return check
    return check._replace(exception=None)


def _numpy_checks(row: Primitive) -> tuple[Check, ...]:
    """Where Python raises, NumPy warns or wraps. Either way only replay can do the same."""
    if row.result is Kind.FLOAT and row.name not in (opcodes.Neg, opcodes.Abs):
        return (checks.NUMPY_WARNS,)
    return tuple(check._replace(exception=None) for check in row.checks)


def convert(number: Any, kind: Kind) -> Any:
    """A number widened to `kind`."""
    if kind_of(number) is kind:
        return number
    if type(number) is not Symbol:
        return kind.python(number)
    return primitive(opcodes.ToFloat if kind is Kind.FLOAT else opcodes.ToInt, number)


def retype(number: Any, cls: type) -> Any:
    """The same number as another class of its kind: `float` for `np.float64`, say."""
    if type_of(number) is cls:
        return number
    return (
        current().builder.emit(opcodes.Identity, [number], cls)
        if type(number) is Symbol
        else cls(number)
    )


def truth(number: Symbol) -> Any:
    if number.kind is Kind.BOOL:
        return retype(number, bool)
    return primitive(opcodes.NotEqual, number, number.kind.zero)


def unary(symbol: str, a: Symbol) -> Any:
    if a.type is np.bool_:
        return primitive(opcodes.Not, a, numpy=True) if symbol == "~" else NotImplemented
    if a.kind is Kind.BOOL:
        a = convert(a, Kind.INT)
    if symbol == "+":
        return a
    row = find(UNARY[symbol].operation, a.kind)
    return NotImplemented if row is None else apply(row, a, numpy=is_numpy(a))


def binary(symbol: str, a: Any, b: Any) -> Any:
    """`a <symbol> b`, or NotImplemented where there is no primitive for it."""
    if type_of(a) is float and type_of(b) is float and symbol in _FLOAT_ROWS:  # most operations
        return apply(_FLOAT_ROWS[symbol], a, b)
    kinds, numpy = (kind_of(a), kind_of(b)), is_numpy(a, b)
    if symbol in COMPARISONS:
        return _compare(COMPARISONS[symbol].operation, a, b, numpy)
    if symbol in "&|^" and kinds == (Kind.BOOL, Kind.BOOL):
        return primitive(BINARY[symbol].operation, a, b, numpy=numpy)
    if symbol == "@" or (numpy and kinds == (Kind.BOOL, Kind.BOOL)):
        return NotImplemented
    kind = Kind.FLOAT if Kind.FLOAT in kinds or (numpy and symbol == "/") else Kind.INT
    if symbol == "**":
        return _power(a, b, kind, numpy)
    row = find(BINARY[symbol].operation, kind, kind)
    if row is None:
        return NotImplemented
    return apply(row, convert(a, kind), convert(b, kind), numpy=numpy)


def unchecked(symbol: str, a: Any, b: Any) -> Any:
    """`+` or `*` on ints whose result is known to fit, such as positions."""
    if not is_number(a) or not is_number(b) or Symbol not in (type(a), type(b)):
        return a + b if symbol == "+" else a * b
    return primitive(BINARY[symbol].operation, a, b, checked=())


def _compare(name: Opcode, a: Any, b: Any, numpy: bool) -> Any:
    if Kind.FLOAT not in (kind_of(a), kind_of(b)):
        return primitive(name, convert(a, Kind.INT), convert(b, Kind.INT), numpy=numpy)

    def comparable(x: Any, other: Any) -> Any:
        if kind_of(x) is not Kind.INT or numpy or is_small_int(x):
            return convert(x, Kind.FLOAT)
        if type(other) is float and abs(other) < 2.0**53:
            return convert(x, Kind.FLOAT)  # an int that rounds is nowhere near `other`
        return primitive(opcodes.Comparable, x, other)

    return primitive(name, comparable(a, b), comparable(b, a), numpy=numpy)


def _power(a: Any, b: Any, kind: Kind, numpy: bool) -> Any:
    real = partial(_real_power, a, b, numpy)
    if kind is Kind.INT:
        a, b = convert(a, kind), convert(b, kind)
        negative = primitive(opcodes.Less, b, 0) if type(b) is Symbol else bool(b < 0)
        if numpy:
            bail_where(negative, "NumPy refuses a negative power of an integer")
            return primitive(opcodes.Pow, a, b, numpy=True)
        return cond(negative, real, partial(primitive, opcodes.Pow, a, b))
    whole = kind_of(b) is not Kind.FLOAT or (type(b) is not Symbol and not b % 1 > 0)
    if numpy or whole or (type(a) is not Symbol and not a < 0):
        return real()
    # Few programs mean a complex result, and it would double all the code after it.
    if not current().provides_for(hint := ComplexPower(current_source())):
        bail_where(a < 0, "a negative number is raised to a fractional power", [hint])
        return real()
    return cond(has_complex_power(a, b), partial(_complex_power, a, b), real)


def has_complex_power(a: Any, b: Any) -> Any:
    return logic.both(a < 0, a != float("-inf"), b % 1 > 0)


def _real_power(a: Any, b: Any, numpy: bool) -> Any:
    return primitive(opcodes.Pow, convert(a, Kind.FLOAT), convert(b, Kind.FLOAT), numpy=numpy)


def _complex_power(a: Any, b: Any) -> Any:
    return Compound(complex, logic.to_float(a), 0.0) ** b
