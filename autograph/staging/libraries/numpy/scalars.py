"""NumPy's ufuncs on one element's scalars, as the graph's own operations.

Each form is given operands of the kinds that NumPy's loop takes, and gives what that loop gives.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.primitives import PRIMITIVES
from autograph_runtime.ir.primitives.libm import numpy_row
from autograph_runtime.trace import arithmetic, logic
from autograph_runtime.trace.arithmetic import convert, kind_of, retype
from autograph_runtime.trace.branches import bail_where, ladder
from autograph_runtime.trace.values import Symbol

Form = Callable[..., Any]


def operation(opcode: Opcode, *operands: Any) -> Any:
    """An operation as NumPy does it, or NotImplemented if it has no row for these kinds."""
    row = opcode.rows.get(tuple(map(kind_of, operands)))
    if row is None:
        return NotImplemented
    return arithmetic.apply(numpy_row(row), *operands, numpy=True)  # type: ignore[arg-type]


def plain(number: Any) -> Any:
    """The number as Python's own, whose comparisons give flags and whose sums are not checked."""
    return retype(number, kind_of(number).python)


def boxed(number: Any) -> Any:
    return retype(number, arithmetic.NUMPY_TYPES[kind_of(number)])


def is_negative(x: Any) -> Any:
    """Whether a float's sign is set, as that of -0.0 is."""
    if type(x) is not Symbol:
        return math.copysign(1.0, x) < 0
    return arithmetic.primitive(opcodes.Copysign, 1.0, x) < 0.0


def truth(number: Any) -> Any:
    return arithmetic.truth(number) if type(number) is Symbol else bool(number)


# Extremes


def extreme(opcode: Opcode, real: Form, a: Any, b: Any, skips_nan: bool = False) -> Any:
    """The greater or the lesser number. `real` is asked which zero it takes, as builds differ."""
    a, b = plain(a), plain(b)
    if kind_of(a) is Kind.BOOL:
        return boxed((logic.either if opcode is opcodes.Max else logic.both)(a, b))

    def keeping(first: Any, second: Any) -> Any:
        best = arithmetic.primitive(opcode, first, second)  # the first, at a tie or any NaN
        if kind_of(best) is Kind.INT:
            return best
        tested = first if skips_nan else second
        return logic.select(tested != tested, second, best)

    keeps_negative, keeps_positive = is_negative(real(-0.0, 0.0)), not is_negative(real(0.0, -0.0))
    if keeps_negative == keeps_positive or kind_of(a) is Kind.INT:
        return boxed(keeping(a, b) if keeps_negative else keeping(b, a))
    order = [keeping(a, b), keeping(b, a)][:: 1 if keeps_negative else -1]
    return boxed(logic.select(is_negative(a), *order))


maximum = partial(extreme, opcodes.Max, np.maximum)
minimum = partial(extreme, opcodes.Min, np.minimum)


# Powers

# Where one exponent serves a whole call, NumPy's loop takes shortcuts: at first, only one.
_SHORTCUTS: dict[float, Form] = {2.0: lambda x: operation(opcodes.Mul, x, x)}
if math.copysign(1.0, np.power(-0.0, 0.5)) < 0:
    _SHORTCUTS[0.5] = partial(operation, opcodes.Sqrt)
    _SHORTCUTS[-1.0] = partial(operation, opcodes.Div, 1.0)


def power(a: Any, b: Any) -> Any:
    """`np.power` with an exponent that is a scalar."""
    if kind_of(a) is not Kind.FLOAT:
        return power_of_items(a, b)
    exponent = plain(b)
    arms = [(partial(_equals, exponent, e), partial(form, a)) for e, form in _SHORTCUTS.items()]
    return ladder(arms, partial(power_of_items, a, b))


def _equals(a: Any, b: float) -> Any:
    return a == b


def power_of_items(a: Any, b: Any) -> Any:
    """`np.power` with an exponent that is an item of a longer array."""
    if kind_of(a) is Kind.INT:
        bail_where(plain(b) < 0, "NumPy refuses a negative power of an integer")
    else:
        bail_where(abs(plain(b)) == math.inf, "some builds of NumPy warn of an infinite exponent")
    return operation(opcodes.Pow, a, b)


# The rest


def _sign(x: Any) -> Any:
    x, one = plain(x), kind_of(x).python(1)
    signed = logic.select(x > 0, one, logic.select(x < 0, -one, x))  # a NaN stays
    return boxed(logic.select(x == 0, one - one, signed))


def _heaviside(x: Any, at_zero: Any) -> Any:
    x = plain(x)
    step = logic.select(x > 0, 1.0, logic.select(x < 0, 0.0, x))
    return boxed(logic.select(x == 0, plain(at_zero), step))


def _whole(opcode: Opcode, x: Any) -> Any:
    return operation(opcode, x) if kind_of(x) is Kind.FLOAT else boxed(x)


def _compare(opcode: Opcode, a: Any, b: Any) -> Any:
    kind = Kind.FLOAT if kind_of(a) is Kind.FLOAT else Kind.INT
    return operation(opcode, convert(a, kind), convert(b, kind))


def _on_floats(form: Form) -> Form:
    return lambda *xs: form(*xs) if kind_of(xs[0]) is Kind.FLOAT else NotImplemented


def _or_on_bools(opcode: Opcode, logical: Opcode) -> Form:
    return lambda a, b: operation(logical if kind_of(a) is Kind.BOOL else opcode, a, b)


def _logical(opcode: Opcode) -> Form:
    return lambda *operands: operation(opcode, *map(truth, operands))


_SAME = """
    subtract:Sub divide:Div floor_divide:FloorDiv remainder:Mod negative:Neg absolute:Abs fabs:Abs
    bitwise_and:And bitwise_or:Or bitwise_xor:Xor left_shift:LShift right_shift:RShift
    sqrt:Sqrt copysign:Copysign fmod:Fmod isnan:IsNan isinf:IsInf isfinite:IsFinite
"""
_TO_RADIANS = partial(operation, opcodes.Mul, math.pi / 180.0)
_TO_DEGREES = partial(operation, opcodes.Mul, 180.0 / math.pi)

FORMS: dict[np.ufunc, Form] = {
    **{
        row.array: partial(operation, row.name)
        for row in PRIMITIVES
        if row.inexact and isinstance(row.array, np.ufunc)
    },
    **{
        getattr(np, name): partial(operation, getattr(opcodes, opcode))
        for name, opcode in (pair.split(":") for pair in _SAME.split())
    },
    np.add: _or_on_bools(opcodes.Add, opcodes.Or),
    np.multiply: _or_on_bools(opcodes.Mul, opcodes.And),
    np.invert: lambda x: operation(opcodes.Not if kind_of(x) is Kind.BOOL else opcodes.Invert, x),
    np.positive: boxed,
    np.conjugate: boxed,
    np.square: lambda x: operation(opcodes.Mul, x, x),
    np.reciprocal: _on_floats(partial(operation, opcodes.Div, 1.0)),
    np.power: power,
    np.equal: partial(_compare, opcodes.Equal),
    np.not_equal: partial(_compare, opcodes.NotEqual),
    np.less: partial(_compare, opcodes.Less),
    np.less_equal: partial(_compare, opcodes.LessEqual),
    np.greater: partial(_compare, opcodes.Greater),
    np.greater_equal: partial(_compare, opcodes.GreaterEqual),
    np.logical_and: _logical(opcodes.And),
    np.logical_or: _logical(opcodes.Or),
    np.logical_xor: _logical(opcodes.Xor),
    np.logical_not: _logical(opcodes.Not),
    np.floor: partial(_whole, opcodes.FloatFloor),
    np.ceil: partial(_whole, opcodes.FloatCeil),
    np.trunc: partial(_whole, opcodes.FloatTrunc),
    np.rint: partial(_whole, opcodes.FloatRound),
    np.maximum: maximum,
    np.minimum: minimum,
    np.fmax: partial(extreme, opcodes.Max, np.fmax, skips_nan=True),
    np.fmin: partial(extreme, opcodes.Min, np.fmin, skips_nan=True),
    np.sign: _sign,
    np.heaviside: _heaviside,
    np.radians: _TO_RADIANS,
    np.deg2rad: _TO_RADIANS,
    np.degrees: _TO_DEGREES,
    np.rad2deg: _TO_DEGREES,
}
