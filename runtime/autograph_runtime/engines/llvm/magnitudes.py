"""Tests of whether ints are small, which spare nearly all lanes the checks for large ones."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from operator import or_

from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.vectors import INT, Group, Variable, Vector

_ANY_OF_THREE = Ref("i32", "254")  # as a truth table


def unless_small(
    bits: int, ints: list[Vector], usual: Vector, general: Callable[[], Vector]
) -> Vector:
    """`usual`, with `general()` in lanes where one of `ints` is not from -2**bits to 2**bits."""
    group, result = usual.group, Variable(usual)
    with screened(bits, *ints):
        union = reduce(or_, [a + 2**bits for a in ints])
        if group.target.has_predicates:
            large = ~union.is_below(2 << bits)
        else:  # there is no unsigned comparison
            large = union.shift_right(bits + 1) > 0
        result.set(group.unless(large, usual, general))
    return result.get()


@contextmanager
def screened(bits: int, *ints: Vector) -> Iterator[None]:
    """Write code that is needless if all of `ints` are in `range(2**bits)`.

    In a loop it is jumped over then. Finding that takes one OR for each vector, and one test.
    """
    group = ints[0].group
    if not group.turning or group.size == 1:
        yield
        return
    union = group.constant(0).parts[0]
    for mask, *parts in zip(group.turning.parts, *(a.parts for a in ints), strict=True):
        union = _merged(group, union, mask, parts[0], parts[-1])
    suspects = (Vector(group, INT, [union] * group.vectors) & -(2**bits)) != 0
    with group.seldom(group.any(suspects)):
        yield


def _merged(group: Group, union: Ref, mask: Ref, a: Ref, b: Ref) -> Ref:
    """`union | a | b` in the lanes of `mask`."""
    f = group.function
    if not group.target.is_avx512:
        words = f.cast("sext", mask, a.type)
        return f.binary("or", union, f.binary("and", f.binary("or", a, b), words))
    merged = f.intrinsic(union.type, "x86.avx512.pternlog.q.512", union, a, b, _ANY_OF_THREE)
    return f.select(mask, merged, union)
