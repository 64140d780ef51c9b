"""`Lookup` and `Search`."""

from typing import NamedTuple

import numpy as np

from autograph_runtime.engines.llvm.arrays import gather
from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Variable, Vector
from autograph_runtime.ir import Kind

_FEW = 16  # comparing with this many constants is quicker than gathering


class Table(NamedTuple):
    """A flat array, whose first item may be read even if it is empty."""

    kind: Kind
    address: Ref
    length: Ref
    known: np.ndarray | None = None


def readable(items: np.ndarray, kind: Kind) -> np.ndarray:
    return np.require(items, kind.dtype, ["C", "A"]) if len(items) else np.zeros(1, kind.dtype)[:0]


def lookup(table: Table, index: Vector) -> Vector:
    target, known = index.group.target, table.known
    permutes = (target.is_avx2 or target.is_avx512) and table.kind is not BOOL
    if permutes and known is not None and len(known) <= 2 * target.width and not index.uniform:
        return permute(np.resize(readable(known, table.kind), 16), index).view(table.kind)
    length = index.group.splat(table.length, INT)
    inside = index.is_below(length) if target.has_predicates else (index >= 0) & (index < length)
    return gather(table.kind, table.address, inside.select(index, 0))


def permute(items: np.ndarray, index: Vector) -> Vector:
    """Pick from two registers' worth of constants. Only the index's lowest bits count."""
    group, f = index.group, index.group.function

    def literal(item: str, numbers: np.ndarray) -> Ref:
        return Ref(f"<8 x {item}>", f"<{', '.join(f'{item} {n}' for n in numbers.tolist())}>")

    def from_words(index: Ref) -> Ref:
        low, high = (literal("i64", half) for half in items.view(np.int64).reshape(2, 8))
        return f.intrinsic(index.type, "x86.avx512.vpermi2var.q.512", low, index, high)

    def from_halves(index: Ref) -> Ref:
        halves, picks = items.view(np.int32), f.cast("bitcast", index, "<8 x i32>")
        low, high = (
            f.intrinsic(picks.type, "x86.avx2.permd", literal("i32", halves[at:16:2]), picks)
            for at in (0, 1)
        )
        order = literal("i32", np.array([0, 8, 2, 10, 4, 12, 6, 14]))
        return f.cast(
            "bitcast", f.emit(low.type, f"shufflevector {low}, {high}, {order}"), index.type
        )

    return group.map(INT, from_words if group.target.is_avx512 else from_halves, index)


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
