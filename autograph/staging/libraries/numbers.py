"""The numeric built-ins, and `math`."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.ir import Kind
from autograph_runtime.ir.primitives import PRIMITIVES, Primitive, checks
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.arithmetic import convert, kind_of, primitive, retype
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.plain import is_atom_type
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Compound, Symbol, is_number, type_of, unboxed

from autograph.staging import attributes, calls, operators
from autograph.staging.protocol import (
    Overloads,
    or_pure,
    python_numbers,
    symbolic_numbers,
    widened,
)

_EXACT_POWERS_OF_TEN = range(23)


def _by_method(name: str, value: Any, *args: Any, returns: type = object) -> Any:
    """The result of the user's conversion method, or NotImplemented if `value` has none."""
    if is_atom_type(type_of(value)) or not (method := attributes.users_method(value, name)):
        return NotImplemented
    result = calls.call(method, *args)
    if returns is not object and type_of(result) is not returns:
        raise Unstageable(f"{name} does not always return a {returns.__name__}")
    return result


def _float(x: Any) -> Any:
    if symbolic_numbers(x := unboxed(x)):
        return retype(convert(x, Kind.FLOAT), float)
    return _by_method("__float__", x, returns=float)


def _to_int(name: str, method: str, x: Any) -> Any:
    if not symbolic_numbers(x) or (arithmetic.is_numpy(x) and x.kind is Kind.BOOL):
        return _by_method(method, x, returns=int if method == "__int__" else object)
    if x.kind is Kind.FLOAT:
        return primitive(name, x)
    return (
        retype(convert(x, Kind.INT), int)
        if x.type in (bool, int) or method == "__int__"
        else NotImplemented
    )


def _int(x: Any) -> Any:
    return _to_int("ToInt", "__int__", unboxed(x))


def _index(x: Any) -> Any:
    return _int(x) if symbolic_numbers(x) and type_of(x) is int else NotImplemented


def _round(number: Any, ndigits: Any = None) -> Any:
    if ndigits is None:
        return _to_int("Round", "__round__", number)
    if not python_numbers(number) or type(ndigits) is not int:
        return _by_method("__round__", number, ndigits)
    if number.kind is not Kind.FLOAT:
        return _int(number) if ndigits >= 0 else _round_int(_int(number), ndigits)
    if ndigits in _EXACT_POWERS_OF_TEN:
        return primitive("RoundDecimals", number, 10.0**ndigits)
    return NotImplemented


def _round_int(number: Symbol, ndigits: int) -> Any:
    if ndigits < -18:
        return NotImplemented
    unit = 10**-ndigits
    quotient, rest = number // unit, number % unit
    up = logic.either(rest > unit // 2, logic.both(rest == unit // 2, quotient & 1 == 1))
    return (quotient + up) * unit


def _divmod(a: Any, b: Any) -> Any:
    return (a // b, a % b) if python_numbers(a, b) else _by_method("__divmod__", a, b)


def _pow(base: Any, exp: Any) -> Any:
    return operators.binary("**", base, exp)


def _complex(real: Any, imag: Any = 0.0) -> Any:
    if not python_numbers(real, imag):
        return NotImplemented
    return Compound(complex, convert(real, Kind.FLOAT), convert(imag, Kind.FLOAT))


def _conjugate(z: Any) -> Any:
    is_pair = type(z) is Compound and z.type is complex
    return Compound(complex, z.parts[0], -z.parts[1]) if is_pair else NotImplemented


def _is_integer(x: Any) -> Any:
    return x % 1.0 == 0.0 if python_numbers(x) and x.kind is Kind.FLOAT else NotImplemented


def _floats(*args: Any) -> list[Any] | None:
    """The arguments as `math` takes them, if they are numbers and one is symbolic."""
    args = tuple(map(unboxed, args))
    args = tuple(x if is_number(x) else _by_method("__float__", x, returns=float) for x in args)
    return [convert(x, Kind.FLOAT) for x in args] if symbolic_numbers(*args) else None


def _of_floats(function: Any, arity: int, code: Callable[..., Any]) -> Callable[..., Any]:
    def overload(*args: Any) -> Any:
        operands = _floats(*args) if len(args) == arity else None
        return NotImplemented if operands is None else code(*(retype(x, float) for x in operands))

    by_case = or_pure(function, overload)
    return lambda *args: by_case(*map(widened, args))


def _row(row: Primitive) -> Callable[..., Any]:
    return _of_floats(row.python, len(row.operands), partial(arithmetic.apply, row))


_log = _of_floats(math.log, 1, partial(primitive, "Log"))


def _log_to_base(x: Any, base: Any = math.e) -> Any:
    if base is math.e:
        return _log(x)
    return operators.binary("/", calls.call(math.log, x), calls.call(math.log, base))


def _isclose(a: Any, b: Any, *, rel_tol: Any = 1e-9, abs_tol: Any = 0.0) -> Any:
    if (operands := _floats(a, b, rel_tol, abs_tol)) is None:
        return NotImplemented
    a, b, rel_tol, abs_tol = (retype(x, float) for x in operands)
    exceptions.throw_where(logic.either(rel_tol < 0, abs_tol < 0), ValueError)
    gap = abs(b - a)
    near = logic.either(gap <= abs(rel_tol * b), gap <= abs(rel_tol * a), gap <= abs_tol)
    return logic.either(a == b, logic.both(near, abs(a) != math.inf, abs(b) != math.inf))


def _integers(code: Callable[..., Any], arity: int) -> Callable[..., Any]:
    def overload(*args: Any) -> Any:
        fits = python_numbers(*args) and all(kind_of(x) is not Kind.FLOAT for x in args)
        return (
            code(*(convert(x, Kind.INT) for x in args))
            if fits and len(args) == arity
            else NotImplemented
        )

    return overload


def _lcm(a: Any, b: Any) -> Any:
    return cond(
        logic.either(a == 0, b == 0), lambda: 0, lambda: abs(a // primitive("Gcd", a, b) * b)
    )


_DECLINING: Overloads = {
    int: _int,
    round: _round,
    divmod: _divmod,
    complex: _complex,
    complex.conjugate: _conjugate,
    float.is_integer: _is_integer,
    operator.index: _index,
    math.trunc: lambda x: _to_int("ToInt", "__trunc__", x),
    math.floor: lambda x: _to_int("Floor", "__floor__", x),
    math.ceil: lambda x: _to_int("Ceil", "__ceil__", x),
    math.isclose: _isclose,
    math.gcd: _integers(partial(primitive, "Gcd"), 2),
    math.lcm: _integers(_lcm, 2),
    math.isqrt: _integers(partial(primitive, "Isqrt"), 1),
}
_to_float = or_pure(float, _float)

OVERLOADS: Overloads = {
    **{
        row.python: _row(row)
        for row in PRIMITIVES
        if getattr(row.python, "__module__", None) == "math"
        and Kind.INT not in (*row.operands, row.result)
    },
    **{function: or_pure(function, overload) for function, overload in _DECLINING.items()},
    abs: lambda x, /: operators.unary("abs", x),
    bool: lambda x, /: operators.truth(x),
    float: lambda x, /: _to_float(widened(x)),
    pow: _pow,
    math.log: _log_to_base,
    math.fabs: _of_floats(math.fabs, 1, abs),
    math.degrees: _of_floats(math.degrees, 1, lambda x: x * (180.0 / math.pi)),
    math.radians: _of_floats(math.radians, 1, lambda x: x * (math.pi / 180.0)),
    math.pow: _of_floats(
        math.pow, 2, partial(primitive, "Pow", checked=(checks.POW_DOMAIN, checks.RANGE))
    ),
}
