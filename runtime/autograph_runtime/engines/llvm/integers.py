"""Integer overflow, found quickly, and the integer operations that are loops."""

from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.division import remainder
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Variable, Vector
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.primitives.checks import ADD_OVERFLOW, SUB_OVERFLOW


def sum_overflows(result: Vector, a: Vector, b: Vector) -> Vector:
    a, b = (a, b) if a.known is None else (b, a)
    if b.known is None:
        return ADD_OVERFLOW.fails(result, a, b)
    return result < a if b.known >= 0 else result > a


def difference_overflows(result: Vector, a: Vector, b: Vector) -> Vector:
    if b.known is None:
        return SUB_OVERFLOW.fails(result, a, b)
    return result > a if b.known >= 0 else result < a


def product_overflows(result: Vector, a: Vector, b: Vector) -> Vector:
    a, b = (a, b) if a.known is None else (b, a)
    if b.known is not None and b.known > 0:
        least, most = -(-INT_MIN // b.known), INT_MAX // b.known
        return a + (INT_MIN - least) > INT_MIN + (most - least)  # both bounds in one comparison
    if a.group.width == 1:
        return _wide_product_overflows(a, b)
    large = ((a + 2**31) | (b + 2**31)).shift_right(32) > 0
    return a.group.unless(large, a.group.constant(False), lambda: _wide_product_overflows(a, b))


def _wide_product_overflows(a: Vector, b: Vector) -> Vector:
    group, function, flags = a.group, a.group.function, a.group.of("i1")

    def overflows(a: Ref, b: Ref) -> Ref:
        name = f"smul.with.overflow.{group.suffix(INT)}"
        pair = function.intrinsic(f"{{{a.type}, {flags}}}", name, a, b)
        return group.to_mask(function.emit(flags, f"extractvalue {pair}, 1"))

    return group.map(BOOL, overflows, a, b)


def power(a: Vector, b: Vector) -> Vector:
    """By squaring. Lanes that overflow are given up."""
    group, function = a.group, a.group.function
    state = [Variable(first) for first in (a.like(1), a, b, group.constant(False))]
    function.enter(top := function.label())
    result, base, exponent, failed = (variable.get() for variable in state)
    with group.only(group.live & (exponent > 0)):
        factor = ((exponent & 1) == 1).select(base, 1)
        square = (exponent > 1).select(base, 1)
        for x, y in ((result, factor), (square, square)):
            failed |= product_overflows(x * y, x, y)
        following = result * factor, square * square, exponent.shift_right(1), failed
        for variable, value in zip(state, following, strict=True):
            variable.set(value)
        function.jump(top)
    group.give_up(state[-1].get())
    return result


def gcd(a: Vector, b: Vector) -> Vector:
    group, function = a.group, a.group.function
    first, second = Variable(a), Variable(b)
    function.enter(top := function.label())
    a, b = first.get(), second.get()
    with group.only(group.live & (b != 0)):
        first.set(group.live.select(b, a))
        second.set(group.live.select(remainder(a, b), 0))
        function.jump(top)
    return abs(a)
