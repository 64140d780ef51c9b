"""Moving groups of lanes between registers and arrays. In an array, a bool is one byte."""

from collections.abc import Callable, Sequence

from autograph_runtime.engines.llvm.assembly import Ref
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Group, Vector
from autograph_runtime.ir import Kind

_ITEMS = {BOOL: "i8", INT: "i64", FLOAT: "double"}
_MANGLED = {BOOL: "i8", INT: "i64", FLOAT: "f64"}


def _decode(group: Group, kind: Kind, items: Ref) -> Ref:
    if kind is not BOOL:
        return items
    return group.to_mask(group.function.emit(group.of("i1"), f"icmp ne {items}, zeroinitializer"))


def _encode(group: Group, kind: Kind, part: Ref) -> Ref:
    if kind is not BOOL:
        return part
    return group.function.cast("zext", group.to_flags(part), group.of("i8"))


def load(group: Group, kind: Kind, array: Ref, start: Ref) -> Vector:
    f, type = group.function, group.of(_ITEMS[kind])
    first = f.offset(array, start, _ITEMS[kind])
    places = [f.offset(first, at, _ITEMS[kind]) for at in range(0, group.size, group.width)]
    return Vector(group, kind, [_decode(group, kind, f.load(type, at, 1)) for at in places])


def store(value: Vector, array: Ref, start: Ref) -> None:
    group, f, item = value.group, value.group.function, _ITEMS[value.kind]
    first = f.offset(array, start, item)
    for i, part in enumerate(value.parts):
        f.store(_encode(group, value.kind, part), f.offset(first, i * group.width, item), 1)


def _addresses(group: Group, kind: Kind, array: Ref, index: Ref) -> Ref:
    return group.function.emit(group.of("ptr"), f"getelementptr {_ITEMS[kind]}, {array}, {index}")


def _everywhere(group: Group) -> tuple[Ref, Ref]:
    """The alignment and the mask of a gather or scatter."""
    return Ref("i32", "1"), Ref(group.of("i1"), f"<{', '.join(['i1 true'] * group.width)}>")


def gather(kind: Kind, array: Ref, index: Vector) -> Vector:
    """Every lane reads, live or not."""
    group, type = index.group, index.group.of(_ITEMS[kind])
    if index.uniform and kind is not BOOL:
        f = group.function
        place = f.emit("i64", f"extractelement {index.parts[0]}, i32 0")
        return group.splat(f.load(_ITEMS[kind], f.offset(array, place), 1), kind)
    name = f"masked.gather.v{group.width}{_MANGLED[kind]}.v{group.width}p0"

    def read(index: Ref) -> Ref:
        operands = _addresses(group, kind, array, index), *_everywhere(group), Ref(type, "poison")
        return _decode(group, kind, group.function.intrinsic(type, name, *operands))

    return group.map(kind, read, index)


def scatter(value: Vector, array: Ref, index: Vector, bin: Ref) -> None:
    """Idle lanes write to `bin`, which is cheaper than a branch for each lane."""
    group, f, kind = value.group, value.group.function, value.kind
    name = f"masked.scatter.v{group.width}{_MANGLED[kind]}.v{group.width}p0"
    base, spare = (group.splat(f.cast("ptrtoint", at, "i64"), INT) for at in (array, bin))
    addresses = group.live.select(base + index * kind.dtype.itemsize, spare)
    for part, words in zip(value.parts, addresses.parts, strict=True):
        places = f.cast("inttoptr", words, group.of("ptr"))
        f.intrinsic("void", name, _encode(group, kind, part), places, *_everywhere(group))


def append(columns: Sequence[tuple[Vector, Ref]], length: Ref) -> Ref:
    """Pack the live lanes of each vector onto the end of its column. Return the new length.

    Items are words, and up to a vector of them past the new end are overwritten.
    """
    group = columns[0][0].group
    f = group.function
    words = [(v.select(-1, 0) if v.kind is BOOL else v.view(INT), at) for v, at in columns]
    for i, mask in enumerate(group.live.parts):
        bits = group.to_bits(mask)
        pack = _packer(group, mask, bits)
        for vector, column in words:
            pack(vector.parts[i], f.offset(column, length))
        length = f.binary("add", length, f.intrinsic("i64", "ctpop.i64", bits))
    return length


def load_appended(group: Group, kind: Kind, column: Ref, start: Ref) -> Vector:
    return load(group, INT, column, start) < 0 if kind is BOOL else load(group, kind, column, start)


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
