"""`Lookup` and `Search`."""

from typing import NamedTuple

import numpy as np

from autograph_runtime.engines.llvm.arrays import gather
from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.vectors import INT, Variable, Vector
from autograph_runtime.ir import Kind

_FEW = 16  # comparing with this many constants is quicker than gathering


class Table(NamedTuple):
    """A flat array, whose first item may be read even if it is empty."""

    kind: Kind
    address: Ref
    length: Ref
    known: np.ndarray | None = None


def readable(items: np.ndarray, kind: Kind) -> np.ndarray:
    return np.ascontiguousarray(items, kind.dtype) if len(items) else np.zeros(1, kind.dtype)[:0]


def lookup(table: Table, index: Vector) -> Vector:
    inside = (index >= 0) & (index < index.group.splat(table.length, INT))
    return gather(table.kind, table.address, inside.select(index, 0))


def search(table: Table, key: Vector, side: str) -> Vector:
    group, f = key.group, key.group.function

    def is_past(item: Vector) -> Vector:
        return item < key if side == "left" else item <= key

    if table.known is not None and len(table.known) <= _FEW:
        passed = (is_past(key.like(item)).select(1, 0) for item in table.known.tolist())
        return sum(passed, group.constant(0))
    # The answer is among `span` places from `low`. All lanes halve the span together.
    low, remaining = Variable(group.constant(0)), f.local(f.binary("add", table.length, 1))
    f.enter(top := f.label())
    span = f.load("i64", remaining)
    with f.when(f.binary("icmp sgt", span, 1)):
        half = f.binary("lshr", span, 1)
        middle = low.get() + group.splat(half, INT)
        low.set(is_past(gather(table.kind, table.address, middle - 1)).select(middle, low.get()))
        f.store(f.binary("sub", span, half), remaining)
        f.jump(top)
    return low.get()
