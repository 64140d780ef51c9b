"""Moving groups of lanes between registers and arrays. In an array, a bool is one byte."""

from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.vectors import BOOL, FLOAT, INT, Group, Vector
from autograph_runtime.ir import Kind

_ITEMS = {BOOL: "i8", INT: "i64", FLOAT: "double"}
_MANGLED = {BOOL: "i8", INT: "i64", FLOAT: "f64"}
_LINE, _PAGE = 64, 4096  # bytes
_WAKE = 6 * _LINE  # about what stores that pass the caches have in flight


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
    items = [f.load(type, at, kind.dtype.itemsize) for at in places]
    return Vector(group, kind, [_decode(group, kind, part) for part in items])


def store(value: Vector, array: Ref, start: Ref, cached: bool = True) -> None:
    """To pass the caches by, `start` must be aligned to a whole vector."""
    group, f, item = value.group, value.group.function, _ITEMS[value.kind]
    first = f.offset(array, start, item)
    align = value.kind.dtype.itemsize * (1 if cached else group.width)
    for i, part in enumerate(value.parts):
        place = f.offset(first, i * group.width, item)
        f.store(_encode(group, value.kind, part), place, align, cached)


def stream(value: Vector, array: Ref, start: Ref, wanted: Ref) -> None:
    """Store words past the caches if that is `wanted`. It saves reading the lines first."""
    f, size, end = value.group.function, 8 * value.group.width, value.group.function.label()
    offset = f.binary("urem", f.cast("ptrtoint", f.offset(array, start), "i64"), size)
    with f.when(f.binary("and", wanted, f.binary("icmp eq", offset, 0))):
        store(value, array, start, cached=False)
        f.jump(end)
    store(value, array, start)
    f.enter(end)


def is_clear_of(f: Function, streamed: Ref, read: Ref, backward: Ref) -> Ref:
    """Whether loads from one array keep their speed while another is streamed at the same pace.

    Zen 4 takes a load for part of a store that is just behind it at the same place in another page
    (4K aliasing). If the two also overlap by half of 32 bytes, a short loop takes twice as long.
    """
    lead = f.binary("sub", *(f.cast("ptrtoint", array, "i64") for array in (streamed, read)))
    lead = f.select(backward, f.binary("sub", word(0), lead), lead)
    is_far = f.binary("icmp uge", f.binary("urem", lead, _PAGE), _WAKE)
    return f.binary("or", is_far, f.binary("icmp eq", f.binary("urem", lead, 32), 0))


def prefetch(group: Group, kind: Kind, array: Ref, start: Ref, writing: bool) -> None:
    """Ask the caches for a group's items. It is only a hint, so they may be outside the array."""
    f, hints = group.function, [Ref("i32", str(n)) for n in (int(writing), 3, 1)]
    first = f.offset(array, start, _ITEMS[kind])
    for at in range(0, group.size * kind.dtype.itemsize, _LINE):
        f.intrinsic("void", "prefetch.p0", f.offset(first, at, "i8"), *hints)


def _addresses(group: Group, kind: Kind, array: Ref, index: Ref) -> Ref:
    return group.function.emit(group.of("ptr"), f"getelementptr {_ITEMS[kind]}, {array}, {index}")


def _everywhere(group: Group) -> tuple[Ref, Ref]:
    """The alignment and the mask of a gather or scatter."""
    return Ref("i32", "1"), Ref(group.of("i1"), f"<{', '.join(['i1 true'] * group.width)}>")


def gather(kind: Kind, array: Ref, index: Vector) -> Vector:
    """Every lane reads, live or not."""
    group, type = index.group, index.group.of(_ITEMS[kind])
    if group.width == 1:
        return load(group, kind, array, index.parts[0])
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
    if group.width == 1:
        return store(value, array, index.parts[0])
    name = f"masked.scatter.v{group.width}{_MANGLED[kind]}.v{group.width}p0"
    base, spare = (group.splat(f.cast("ptrtoint", at, "i64"), INT) for at in (array, bin))
    addresses = group.live.select(base + index * kind.dtype.itemsize, spare)
    for part, words in zip(value.parts, addresses.parts, strict=True):
        places = f.cast("inttoptr", words, group.of("ptr"))
        f.intrinsic("void", name, _encode(group, kind, part), places, *_everywhere(group))
