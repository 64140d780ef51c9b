"""Integer overflow, found quickly, and the integer operations that are loops.

An overflow test returns the lanes that fail, less those that it has seen to itself.
"""

from autograph_runtime.engines.llvm.division import remainder
from autograph_runtime.engines.llvm.magnitudes import screened, unless_small
from autograph_runtime.engines.llvm.vectors import BOOL, Variable, Vector
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.primitives.checks import MUL_OVERFLOW

_ROOM = 2**32


def _are_negative(signs: Vector) -> Vector | bool:
    if not signs.group.turning:
        return signs < 0
    with screened(63, signs):
        signs.group.give_up(signs < 0)
    return False


def _step_overflows(result: Vector, a: Vector, step: int) -> Vector | bool:
    return abs(step) > a.room and (result < a if step >= 0 else result > a)


def sum_overflows(result: Vector, a: Vector, b: Vector) -> Vector | bool:
    a, b = (a, b) if a.known is None else (b, a)
    if b.known is None:
        return _are_negative((a ^ result) & (b ^ result))
    return _step_overflows(result, a, b.known)


def difference_overflows(result: Vector, a: Vector, b: Vector) -> Vector | bool:
    if b.known is None:
        return _are_negative((a ^ b) & (a ^ result))
    return _step_overflows(result, a, -b.known)


def _multiple_overflows(a: Vector, factor: int, room: int) -> Vector:
    least, most = -((-INT_MIN - room) // factor), (INT_MAX - room) // factor
    return a + (INT_MIN - least) > INT_MIN + (most - least)  # both bounds in one comparison


def product_overflows(result: Vector, a: Vector, b: Vector) -> Vector | bool:
    group, f = a.group, a.group.function
    a, b = (a, b) if a.known is None else (b, a)
    if b.known is not None and b.known > 0:
        if not group.turning or b.known > INT_MAX - _ROOM:
            return _multiple_overflows(a, b.known, 0)
        result.room = _ROOM  # lanes are given up so much sooner, and a step then needs no check
        with screened(((INT_MAX - _ROOM) // b.known).bit_length() - 1, a):
            group.give_up(_multiple_overflows(a, b.known, _ROOM))
    elif group.width == 1:  # on vectors, LLVM's quick code generator aborts at this
        pair = f.intrinsic("{i64, i1}", "smul.with.overflow.i64", *a.parts, *b.parts)
        return Vector(group, BOOL, f.fields(pair)[1:])
    else:

        def check() -> Vector:
            group.give_up(MUL_OVERFLOW.fails(result, a, b))
            return result

        unless_small(31, [a, b], result, check)
    return False


def power(a: Vector, b: Vector) -> Vector:
    """By squaring. Lanes that overflow are given up."""
    group, function = a.group, a.group.function
    state = [Variable(first) for first in (a.like(1), a, b)]
    group.settle()
    function.enter(top := function.label())
    result, base, exponent = (variable.get() for variable in state)
    with group.only(group.live & (exponent > 0)):
        factor = ((exponent & 1) == 1).select(base, 1)
        square = (exponent > 1).select(base, 1)
        for x, y in ((result, factor), (square, square)):
            group.give_up(product_overflows(x * y, x, y))
        group.settle()
        following = result * factor, square * square, exponent.shift_right(1)
        for variable, value in zip(state, following, strict=True):
            variable.set(value)
        function.jump(top)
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
