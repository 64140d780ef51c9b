"""The functions of `math`. One that is the meaning of an operation's row needs no entry here."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.primitives import PRIMITIVES, Primitive, checks
from autograph_runtime.trace import arithmetic, exceptions, logic
from autograph_runtime.trace.arithmetic import convert, kind_of, primitive, retype
from autograph_runtime.trace.branches import cond
from autograph_runtime.trace.values import is_number, scalar_of
from autograph_runtime.trace.wide import floats
from autograph_runtime.trace.wide.words import is_wide

from autograph.staging import calls, operators
from autograph.staging.libraries.numbers import by_method
from autograph.staging.protocol import (
    Overloads,
    or_pure,
    python_numbers,
    symbolic_numbers,
    widened,
)


def _floats(*args: Any) -> list[Any] | None:
    """The arguments as `math` takes them, if they are numbers and one is symbolic."""
    args = tuple(floats.to_float(x) if is_wide(x) else scalar_of(x) for x in args)
    args = tuple(x if is_number(x) else by_method("__float__", x, returns=float) for x in args)
    return [convert(x, Kind.FLOAT) for x in args] if symbolic_numbers(*args) else None


def _of_floats(function: Any, arity: int, code: Callable[..., Any]) -> Callable[..., Any]:
    def overload(*args: Any) -> Any:
        operands = _floats(*args) if len(args) == arity else None
        return NotImplemented if operands is None else code(*(retype(x, float) for x in operands))

    by_case = or_pure(function, overload)
    return lambda *args: by_case(*map(widened, args))


def _row(row: Primitive) -> Callable[..., Any]:
    return _of_floats(row.python, len(row.operands), partial(arithmetic.apply, row))


_log = _of_floats(math.log, 1, partial(primitive, opcodes.Log))


def _log_to_base(x: Any, base: Any = math.e, /) -> Any:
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
        logic.either(a == 0, b == 0), lambda: 0, lambda: abs(a // primitive(opcodes.Gcd, a, b) * b)
    )


_DECLINING: Overloads = {
    math.isclose: _isclose,
    math.gcd: _integers(partial(primitive, opcodes.Gcd), 2),
    math.lcm: _integers(_lcm, 2),
    math.isqrt: _integers(partial(primitive, opcodes.Isqrt), 1),
}

OVERLOADS: Overloads = {
    **{
        row.python: _row(row)
        for row in PRIMITIVES
        if getattr(row.python, "__module__", None) == "math"
        and Kind.INT not in (*row.operands, row.result)
    },
    **{function: or_pure(function, overload) for function, overload in _DECLINING.items()},
    math.log: _log_to_base,
    math.fabs: _of_floats(math.fabs, 1, abs),
    math.degrees: _of_floats(math.degrees, 1, lambda x: x * (180.0 / math.pi)),
    math.radians: _of_floats(math.radians, 1, lambda x: x * (math.pi / 180.0)),
    math.pow: _of_floats(
        math.pow, 2, partial(primitive, opcodes.Pow, checked=(checks.POW_DOMAIN, checks.RANGE))
    ),
}
