"""The numeric built-ins, and the functions of `math` that round."""

import math
import operator
from typing import Any

from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.arithmetic import convert, primitive, retype
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Symbol, scalar_of, type_of
from autograph_runtime.trace.wide import operators as wide
from autograph_runtime.trace.wide.division import divide
from autograph_runtime.trace.wide.words import is_int, is_wide

from autograph.staging import attributes, calls, operators
from autograph.staging.protocol import (
    Overloads,
    or_pure,
    python_numbers,
    symbolic_numbers,
    widened,
)

_EXACT_POWERS_OF_TEN = range(23)


def by_method(name: str, value: Any, *args: Any, returns: type = object) -> Any:
    """The result of the user's conversion method, or NotImplemented if `value` has none."""
    if is_atom_type(type_of(value)) or not (method := attributes.users_method(value, name)):
        return NotImplemented
    result = calls.call(method, *args)
    if returns is not object and type_of(result) is not returns:
        raise Unstageable(f"{name} does not always return {an_instance(returns)}")
    return result


def _float(x: Any) -> Any:
    if symbolic_numbers(x := scalar_of(x)):
        return retype(convert(x, Kind.FLOAT), float)
    return by_method("__float__", x, returns=float)


def _to_int(opcode: Opcode, method: str, x: Any) -> Any:
    if not symbolic_numbers(x) or (arithmetic.is_numpy(x) and x.kind is Kind.BOOL):
        return by_method(method, x, returns=int if method == "__int__" else object)
    if x.kind is Kind.FLOAT:
        return wide.to_int(opcode, x)
    return (
        retype(convert(x, Kind.INT), int)
        if x.type in (bool, int) or method == "__int__"
        else NotImplemented
    )


def _int(x: Any, /) -> Any:
    return _to_int(opcodes.ToInt, "__int__", scalar_of(x))


def _index(x: Any, /) -> Any:
    return _int(x) if symbolic_numbers(x) and type_of(x) is int else NotImplemented


def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _to_int(opcodes.Round, "__round__", number)
    if not python_numbers(number) or type(ndigits) is not int:
        return by_method("__round__", number, ndigits)
    if number.kind is not Kind.FLOAT:
        return _int(number) if ndigits >= 0 else _round_int(_int(number), ndigits)
    if ndigits in _EXACT_POWERS_OF_TEN:
        return primitive(opcodes.RoundDecimals, number, 10.0**ndigits)
    return NotImplemented


def _round_int(number: Symbol, ndigits: int) -> Any:
    if ndigits < -18:
        return NotImplemented
    unit = 10**-ndigits
    quotient, rest = number // unit, number % unit
    up = logic.either(rest > unit // 2, logic.both(rest == unit // 2, quotient & 1 == 1))
    return (quotient + up) * unit


def _divmod(a: Any, b: Any, /) -> Any:
    if is_int(a) and is_int(b) and (is_wide(a) or is_wide(b)):
        return divide(a, b)
    if not python_numbers(a, b):
        return by_method("__divmod__", a, b)
    return operators.binary("//", a, b), a % b


def _pow(base: Any, exp: Any) -> Any:
    return operators.binary("**", base, exp)


def _is_integer(x: Any) -> Any:
    return x % 1.0 == 0.0 if python_numbers(x) and x.kind is Kind.FLOAT else NotImplemented


_DECLINING: Overloads = {
    int: _int,
    round: _round,
    divmod: _divmod,
    float.is_integer: _is_integer,
    operator.index: _index,
    math.trunc: lambda x, /: _to_int(opcodes.ToInt, "__trunc__", x),
    math.floor: lambda x, /: _to_int(opcodes.Floor, "__floor__", x),
    math.ceil: lambda x, /: _to_int(opcodes.Ceil, "__ceil__", x),
}
_to_float = or_pure(float, _float)

OVERLOADS: Overloads = {
    **{function: or_pure(function, overload) for function, overload in _DECLINING.items()},
    abs: lambda x, /: operators.unary("abs", x),
    bool: lambda x, /: operators.truth(x),
    float: lambda x, /: _to_float(widened(x)),
    pow: _pow,
}
