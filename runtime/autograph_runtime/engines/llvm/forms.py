"""The form of each operation on numbers, and of each check."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from autograph_runtime.engines.llvm import division, elementary, integers, words
from autograph_runtime.engines.llvm.conversions import to_int
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Vector
from autograph_runtime.ir import Check, Opcode, Operation, Value
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.primitives import checks
from autograph_runtime.ir.primitives.libm import calls_libm

Form = Callable[..., Vector]

# Any other that means a function of `operator` runs on vectors as it is.
_FORMS: dict[Opcode, Form] = {
    o.Not: operator.invert,
    o.Abs: abs,
    o.Max: lambda a, b: (b > a).select(b, a),
    o.Min: lambda a, b: (b < a).select(b, a),
    o.ToFloat: Vector.to_float,
    o.ToInt: lambda a: a.select(1, 0) if a.kind is BOOL else to_int(a.apply("trunc")),
    o.Floor: lambda a: to_int(a.apply("floor")),
    o.Ceil: lambda a: to_int(a.apply("ceil")),
    o.Round: lambda a: to_int(a.apply("rint")),
    o.RoundDecimals: lambda a, scale: (a * scale).apply("rint") / scale,
    o.Comparable: lambda a, b: a.to_float(),
    o.FloatBits: lambda a: a.view(INT),
    o.BitsFloat: lambda a: a.view(FLOAT),
    o.FloatTrunc: lambda a: a.apply("trunc"),
    o.FloatFloor: lambda a: a.apply("floor"),
    o.FloatCeil: lambda a: a.apply("ceil"),
    o.FloatRound: lambda a: a.apply("rint"),
    o.WrapAdd: operator.add,
    o.WrapSub: operator.sub,
    o.WrapMul: operator.mul,
    o.WrapShift: lambda a, b: a.shift_left(b & 63),
    o.UnsignedShift: lambda a, b: a.shift_right(b & 63),
    o.UnsignedLess: Vector.is_below,
    o.HighProduct: words.high_product,
    o.LongQuotient: words.long_quotient,
    o.BitLength: words.bit_length,
    o.BitCount: lambda a: a.apply("ctpop"),
    o.Pow: integers.power,
    o.Gcd: integers.gcd,
    o.Isqrt: lambda a: to_int(a.to_float().apply("sqrt").apply("floor")),
    o.Sqrt: lambda a: a.apply("sqrt"),
    o.Copysign: lambda a, b: a.apply("copysign", b),
    o.Fmod: division.fmod,
    o.Mod: division.remainder,
    o.FloorDiv: division.quotient,
    o.IsNan: lambda a: a != a,
    o.IsInf: lambda a: abs(a) == math.inf,
    o.IsFinite: lambda a: abs(a) < math.inf,
}

# Any other check runs on vectors as it is.
_CHECKS: dict[str, Callable[..., Any]] = {
    checks.ADD_OVERFLOW.name: integers.sum_overflows,
    checks.SUB_OVERFLOW.name: integers.difference_overflows,
    checks.MUL_OVERFLOW.name: integers.product_overflows,
    checks.POW_OVERFLOW.name: lambda *_: False,  # `power` has seen to it
}

# No lane fails these unless `elementary` calls it hard, so they cost the others nothing.
_ONLY_HARD = {checks.RANGE.name, checks.NUMPY_WARNS.name, checks.NOT_POSITIVE.name}
_ONLY_HARD |= {checks.INFINITE.name, checks.ZERO_BASE.name, checks.POW_DOMAIN.name}


def form_of(op: Operation) -> Form | None:
    if not op.primitive or (row := op.type.rows.get(op.primitive.operands)) is None:
        return None
    name = op.type.lower()
    if row.inexact and not op.attrs.get("exact"):
        return partial(_from_c, name, False) if op.type.in_libm else None
    if op.type is o.Hypot and op.primitive.numpy:  # `np.hypot` calls libm, and `math` does not
        return partial(_from_c, name, True)
    if op.type.wraps_libm and row.result is FLOAT:
        # An operation traced from a ufunc means NumPy's bits, which may not be libm's.
        is_libm = (
            not op.primitive.numpy
            and op.primitive.python is row.python
            or (op.type is not o.Pow and calls_libm(row))
        )
        return partial(_from_c, name, True) if is_libm else None
    if op.type is o.Copysign and op.inputs[1].op.type not in (o.Placeholder, o.Const):
        return _copy_computed_sign
    is_operator = row.python.__module__ == operator.add.__module__
    return _FORMS.get(op.type, row.python if is_operator else None)


def _copy_computed_sign(size: Vector, sign: Vector) -> Vector:
    sign.group.give_up(sign != sign)  # a NaN's sign depends on the instructions that LLVM chose
    return size.apply("copysign", sign)


def _from_c(name: str, exact: bool, *operands: Vector) -> Vector:
    return operands[0].group.library(name, *operands, exact=exact)


def _is_approximate(op: Operation) -> bool:
    return bool(op.primitive and op.primitive.inexact) and not op.attrs.get("exact")


def steady_bases(loop: Operation) -> list[Value]:
    """The floats that a loop raises to powers and does not change."""
    ops = [*loop.walk()]
    inside = {block for op in ops for block in op.blocks}
    bases = dict.fromkeys(op.inputs[0] for op in ops if op.type is o.Pow and _is_approximate(op))
    return [base for base in bases if base.block not in inside]


def write_primitive(op: Operation, *operands: Vector) -> Vector:
    """Its result, by its form, with its checks."""
    group, name, form = operands[0].group, op.type.lower(), form_of(op)
    assert op.primitive and form
    if not (_is_approximate(op) and name in elementary.IN_LINE and group.target.inlines(name)):
        return checked(op, op.checks, form(*operands), *operands)
    usual, hard = elementary.IN_LINE[name](*operands)
    rare = [check for check in op.checks if check.name in _ONLY_HARD]
    is_lane_by_lane = group.width > 1  # as the exact functions go, which suits a few lanes
    general = partial(_from_c, name, is_lane_by_lane, *operands)
    result = group.unless(hard, usual, lambda: checked(op, rare, general(), *operands))
    return checked(op, [c for c in op.checks if c.name not in _ONLY_HARD], result, *operands)


def checked(op: Operation, some: Sequence[Check], result: Vector, *operands: Vector) -> Vector:
    """Give up the lanes that fail some checks of `op`, or need a patch."""
    for check in some:
        failing = _CHECKS.get(check.name, check.fails)(result, *operands)
        result.group.give_up(failing, None if check.patch else op.cause(check))
    return result
