"""The operations on the arena, for one lane at a time.

Lanes allocate from a region of scratch that the next lane uses again, and `Keep` copies results
to a region that lasts. Python gives a new region when one is full, and may move the arena then, so
its place is read at every access. An address outside the arena wraps around.
"""

from collections.abc import Callable, Sequence

from autograph_runtime.engines.llvm.assembly import Function, Module, Ref, word
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import BOOL, INT, Group, Vector, kinds_of
from autograph_runtime.engines.native import requests
from autograph_runtime.engines.native.state import Field, RunState
from autograph_runtime.ir import Opcode, Operation
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.memory import LANE_WORDS, out_of_memory

_UNROLLED, _SHORT = 4, 16  # words
_GATHERED = 256


def _field(group: Group, field: Field) -> Vector:
    return group.splat(RunState(group.function).get(field), INT)


def _set(field: Field, value: Vector) -> None:
    RunState(value.group.function).set(field, value.parts[0])


def _number(value: Vector) -> Vector:
    return value.select(1, 0) if value.kind is BOOL else value


def _place(address: Vector) -> Ref:
    f = address.group.function
    inside = address & _field(address.group, Field.LAST_WORD)
    return f.offset(RunState(f).get(Field.ARENA, "ptr"), inside.parts[0])


def _load(op: Operation, address: Vector, index: Vector) -> Sequence[Vector]:
    group, [kind] = address.group, kinds_of(op.outputs)
    if kind is BOOL:
        return [group.splat(group.function.load("i64", _place(address + index)), INT) != 0]
    return [group.splat(group.function.load(group.type(kind), _place(address + index)), kind)]


def _store(op: Operation, address: Vector, index: Vector, value: Vector) -> Sequence[Vector]:
    value.group.function.store(_number(value).parts[0], _place(address + index))
    return []


def charge(op: Operation, count: Vector) -> None:
    """Count words against the lane's share."""
    share = _field(count.group, Field.SHARE)
    count.group.give_up(share.is_below(count), out_of_memory(op))
    _set(Field.SHARE, share - count)


def _take(count: Vector, free: Field, end: Field, more: int) -> Vector:
    group = count.group
    with group.only(_field(group, free) + count > _field(group, end), rarely=True):
        requests.request(group.function, more, count.parts[0])
    _set(free, (address := _field(group, free)) + count)
    return address


def _allocate(op: Operation, count: Vector) -> Sequence[Vector]:
    charge(op, count)
    return [_take(count, Field.SCRATCH, Field.SCRATCH_END, requests.MORE_SCRATCH)]


def _keep(op: Operation, address: Vector, count: Vector) -> Sequence[Vector]:
    """Arguments and constants last as they are, but short results are read faster side by side."""
    group = address.group
    moves = (address >= _field(group, Field.OWN)) | (count <= _GATHERED)
    count = (moves & (count > 0)).select(count, 0)
    group.give_up(count > LANE_WORDS)
    kept = _take(count, Field.KEPT, Field.KEPT_END, requests.MORE_KEPT)
    _copy(op, kept, address, count)
    return [moves.select(kept, address)]


def _copy(op: Operation, to: Vector, source: Vector, count: Vector) -> Sequence[Vector]:
    f = to.group.function
    if count.known is not None and count.known <= _UNROLLED:
        words = [f.load("i64", _place(source + at)) for at in range(count.known)]
        for at, item in enumerate(words):
            f.store(item, _place(to + at))
    else:
        copier = _copier(f.module, to.group.target)
        f.call("void", copier, f.parameters[0], *(a.parts[0] for a in (to, source, count)))
    return []


def _fill(op: Operation, to: Vector, count: Vector, value: Vector) -> Sequence[Vector]:
    f, operands = to.group.function, (to, count, _number(value).view(INT))
    if count.known is not None and count.known <= _UNROLLED:
        for at in range(count.known):
            f.store(operands[-1].parts[0], _place(to + at))
    else:
        f.call("void", _filler(f.module), f.parameters[0], *(a.parts[0] for a in operands))
    return []


def _find(op: Operation, address: Vector, count: Vector, value: Vector) -> Sequence[Vector]:
    f, operands = address.group.function, (a.parts[0] for a in (address, count, value))
    return [address.group.splat(f.call("i64", _finder(f.module), f.parameters[0], *operands), INT)]


def _spans(f: Function, count: Ref, *addresses: Ref) -> list[Ref]:
    """Where these addresses are. The function returns unless `count` words at each are inside."""
    state = RunState(f)
    last, final = state.get(Field.LAST_WORD), f.binary("sub", count, 1)
    outside = f.binary("icmp ugt", final, last)
    for address in addresses:
        outside = f.binary(
            "or", outside, f.binary("icmp ugt", address, f.binary("sub", last, final))
        )
    with f.when(outside):
        f.leave()
    requests.burn(f, count)
    return [f.offset(state.get(Field.ARENA, "ptr"), address) for address in addresses]


def _copier(module: Module, target: Target) -> str:
    """Under a mask, a short copy takes none of the jumps by length that `memmove` mispredicts."""
    if (name := "@copy") not in module.functions:
        f = Function(module, name, "void", ["ptr", "i64", "i64", "i64"])
        _, to, source, count = f.parameters
        if "avx512f" in target.features:
            _copy_if_short(f, to, source, count)
        to, source = _spans(f, count, to, source)
        f.move_bytes(to, source, f.binary("shl", count, 3))
        f.leave()
    return name


def _copy_if_short(f: Function, to: Ref, source: Ref, count: Ref) -> None:
    state, type, align = RunState(f), f"<{_SHORT} x i64>", Ref("i32", "8")
    is_short = f.binary("icmp ule", count, _SHORT)
    last = f.binary("sub", state.get(Field.LAST_WORD), _SHORT)
    is_inside = f.binary("icmp ule", f.intrinsic("i64", "umax.i64", to, source), last)
    with f.when(f.binary("and", is_short, is_inside)):
        bits = f.cast("trunc", f.binary("sub", f.binary("shl", word(1), count), 1), f"i{_SHORT}")
        mask, arena = f.cast("bitcast", bits, f"<{_SHORT} x i1>"), state.get(Field.ARENA, "ptr")
        words = f.load(type, f.offset(arena, source))
        f.intrinsic(
            "void", f"masked.store.v{_SHORT}i64.p0", words, f.offset(arena, to), align, mask
        )
        f.leave()


def _filler(module: Module) -> str:
    if (name := "@fill") not in module.functions:
        f = Function(module, name, "void", ["ptr", "i64", "i64", "i64"])
        _, to, count, value = f.parameters
        [start] = _spans(f, count, to)
        with f.when(f.binary("icmp eq", value, 0)):
            f.clear_bytes(start, f.binary("shl", count, 3))
            f.leave()
        with f.counting(word(0), count, 1) as index:
            f.store(value, f.offset(start, index))
        f.leave()
    return name


def _finder(module: Module) -> str:
    """It compares a block at a time, and single words only at the very end of the arena."""
    if (name := "@find") in module.functions:
        return name
    f = Function(module, name, "i64", ["ptr", "i64", "i64", "i64"])
    state, (_, address, count, value) = RunState(f), f.parameters
    size, arena = f.binary("add", state.get(Field.LAST_WORD), 1), state.get(Field.ARENA, "ptr")
    cursor = f.local(word(0))
    for width in (_SHORT, 1):
        type, top, done = f"<{width} x i64>", f.label(), f.label()
        first = f.emit(type, f"insertelement {type} poison, {value}, i32 0")
        wanted = f.emit(type, f"shufflevector {first}, {first}, <{width} x i32> zeroinitializer")
        f.enter(top)
        place = f.binary("add", address, index := f.load("i64", cursor))
        f.branch(f.binary("icmp ugt", place, f.binary("sub", size, width)), done, rarely=True)
        words = f.load(type, f.offset(arena, place))
        flags = f.emit(f"<{width} x i1>", f"icmp eq {words}, {wanted.name}")
        bits = f.cast("zext", f.cast("bitcast", flags, f"i{width}"), "i64")
        run = f.intrinsic("i64", "cttz.i64", f.binary("or", bits, 1 << width), Ref("i1", "true"))
        f.store(index := f.binary("add", index, run), cursor)
        goes_on = f.binary("and", f.binary("icmp eq", bits, 0), f.binary("icmp slt", index, count))
        f.branch(goes_on, top)
        requests.burn(f, index)
        f.finish(f"ret {f.intrinsic('i64', 'smin.i64', index, count)}")
        f.enter(done)
    f.finish(f"ret {count}")
    return name


FORMS: dict[Opcode, Callable[..., Sequence[Vector]]] = {
    o.Allocate: _allocate,
    o.Load: _load,
    o.Store: _store,
    o.Copy: _copy,
    o.Fill: _fill,
    o.Find: _find,
    o.Keep: _keep,
}
OPCODES = {*FORMS, o.Data, o.Decode, o.Encode}
