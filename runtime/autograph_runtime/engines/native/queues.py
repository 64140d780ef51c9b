"""Columns of words in which lanes wait. A bool is a word of ones or zeros."""

from collections.abc import Callable, Sequence

from autograph_runtime.engines.llvm import arrays
from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Group, Vector
from autograph_runtime.ir import Kind


def as_words(value: Vector) -> Vector:
    return value.select(-1, 0) if value.kind is BOOL else value.view(INT)


def append(columns: Sequence[tuple[Vector, Ref]], length: Ref) -> Ref:
    """Pack the live lanes of each vector onto the end of its column. Return the new length.

    Items are words, and up to a vector of them past the new end are overwritten.
    """
    group = columns[0][0].group
    f = group.function
    words = [(as_words(vector), at) for vector, at in columns]
    if group.live.known:
        for vector, column in words:
            arrays.store(vector, column, length)
        return f.binary("add", length, group.size)
    for i, mask in enumerate(group.live.parts):
        bits = group.to_bits(mask)
        pack = _packer(group, mask, bits)
        for vector, column in words:
            pack(vector.parts[i], f.offset(column, length))
        length = f.binary("add", length, f.intrinsic("i64", "ctpop.i64", bits))
    return length


def load(group: Group, kind: Kind, column: Ref, start: Ref) -> Vector:
    if kind is BOOL:
        return arrays.load(group, INT, column, start) < 0
    return arrays.load(group, kind, column, start)


def _packer(group: Group, mask: Ref, bits: Ref) -> Callable[[Ref, Ref], None]:
    """A function that stores the lanes of a vector that are in `mask` side by side."""
    f = group.function
    if group.target.is_avx512:
        name = "x86.avx512.mask.compress.v8i64"
        return lambda part, at: f.store(f.intrinsic(part.type, name, part, part, mask), at)
    if group.target.is_avx2:
        halves = "<8 x i32>"
        f.module.globals["@packings"] = _PACKINGS
        order = f.load(halves, f.offset(Ref("ptr", "@packings"), bits, halves))
        return lambda part, at: f.store(
            f.intrinsic(halves, "x86.avx2.permd", f.cast("bitcast", part, halves), order), at
        )
    earlier = [f.binary("and", bits, (1 << lane) - 1) for lane in range(group.width)]
    places = [f.intrinsic("i64", "ctpop.i64", lanes) for lanes in earlier]

    def one_by_one(part: Ref, at: Ref) -> None:
        for lane, place in enumerate(places):
            f.store(f.emit("i64", f"extractelement {part}, i32 {lane}"), f.offset(at, place))

    return one_by_one


def _packing(bits: int) -> str:
    """The order of 32-bit halves that brings the lanes in `bits` to the front."""
    halves = sorted(range(8), key=lambda half: not bits >> half // 2 & 1)
    return f"<8 x i32> <{', '.join(f'i32 {half}' for half in halves)}>"


_PACKINGS = f"@packings = private constant [16 x <8 x i32>] [{', '.join(map(_packing, range(16)))}]"
