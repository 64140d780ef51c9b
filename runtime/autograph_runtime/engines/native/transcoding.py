"""The routines that move strings between an arena and other forms, as LLVM's IR.

Each takes `count` strings, and keeps inside the `size` items of its source and the `room` of its
target, whatever it is told of the strings. Every parameter is a word.
"""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from autograph_runtime.engines.llvm.assembly import Function, Module, Ref, pointer, word
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.engines.llvm.vectors import INT, Group, Variable, Vector
from autograph_runtime.engines.native.libm import lane_by_lane
from autograph_runtime.engines.native.requests import python
from autograph_runtime.ir.memory import LANE_WORDS

BLOCK = 16  # characters of ASCII that move at once. A target has so many items past its `room`

# Places in NumPy's table of C functions, which its ABI fixes.
_LOAD, _PACK, _ACQUIRE_ALLOCATOR, _RELEASE_ALLOCATOR = 313, 314, 316, 318
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class CodeUnits:
    """An array of unsigned ints."""

    def __init__(self, start: Vector, bits: int = 64) -> None:
        self._group, self._f = start.group, start.group.function
        self._start, self._type = _as_pointer(start), f"i{bits}"

    def at(self, index: Vector) -> Ref:
        return self._f.offset(self._start, index.parts[0], self._type)

    def __getitem__(self, index: Vector) -> Vector:
        item = self._f.load(self._type, self.at(index), 1)
        return self._group.splat(self._f.cast("zext", item, "i64"), INT)

    def __setitem__(self, index: Vector, value: Vector) -> None:
        self._f.store(self._f.cast("trunc", value.parts[0], self._type), self.at(index), 1)

    def copy_block(self, index: Vector, source: "CodeUnits", start: Vector) -> Vector:
        """Copy `BLOCK` items. Return how many of them come before the first that is not ASCII."""
        f, own, other = self._f, self._type, source._type
        block = f.load(f"<{BLOCK} x {other}>", source.at(start), 1)
        resize = "zext" if other == "i8" else "trunc"
        f.store(f.cast(resize, block, f"<{BLOCK} x {own}>"), self.at(index), 1)
        most = ", ".join([f"{other} 127"] * BLOCK)
        flags = f.emit(f"<{BLOCK} x i1>", f"icmp ugt {block}, <{most}>")
        bits = f.cast("zext", f.cast("bitcast", flags, f"i{BLOCK}"), "i64")
        run = f.intrinsic("i64", "cttz.i64", f.binary("or", bits, 1 << BLOCK), Ref("i1", "true"))
        return self._group.splat(run, INT)


def _as_pointer(address: Vector) -> Ref:
    return address.group.function.cast("inttoptr", address.parts[0], "ptr")


def _when(test: Vector, rarely: bool = False) -> AbstractContextManager[None]:
    return test.group.function.when(test.parts[0], rarely)


@contextmanager
def _each(count: Vector) -> Iterator[Vector]:
    group = count.group
    with _when(count > 0), group.function.counting(word(0), count.parts[0], 1) as index:
        yield group.splat(index, INT)


def _transcode(
    source: CodeUnits,
    size: Vector,
    start: Vector,
    length: Vector,
    target: CodeUnits,
    used: Variable,
    convert: Callable[[Vector, Vector, Vector], tuple[Vector | int, Vector | int]],
) -> None:
    """Add one string to `target`, in blocks as far as it is ASCII.

    For any other character, `convert(its place, the string's end, the place in target)` writes it
    and says how many items it has read and written.
    """
    f, at = size.group.function, Variable(start := start.apply("umin", size))
    stop = start + length.apply("umin", size - start)

    def advance(read: Vector | int, written: Vector | int) -> None:
        at.set(at.get() + read)
        used.set(used.get() + written)

    f.enter(top := f.label())
    with _when(at.get() < stop):
        with _when(at.get() + BLOCK <= size):
            run = target.copy_block(used.get(), source, at.get())
            advance(taken := run.apply("umin", stop - at.get()), taken)
            f.branch(((run == BLOCK) | (at.get() == stop)).parts[0], top)
        advance(*convert(at.get(), stop, used.get()))
        f.jump(top)


def _count(*tests: Vector) -> Vector:
    first, *others = (test.select(1, 0) for test in tests)
    return sum(others, first)


def _is_surrogate(point: Vector) -> Vector:
    return point.shift_right(11) == 0xD800 >> 11


def from_utf8(
    count: Vector,
    data: Vector,
    size: Vector,
    starts: Vector,
    lengths: Vector,
    words: Vector,
    room: Vector,
    offsets: Vector,
) -> Vector:
    """Write code points and their offsets. Return 0 if some string is not valid."""
    source, target, used = CodeUnits(data, 8), CodeUnits(words), Variable(count.like(0))

    def convert(at: Vector, stop: Vector, place: Vector) -> tuple[Vector, int]:
        lead = source[at]
        more = _count(lead >= 0xC0, lead >= 0xE0, lead >= 0xF0)
        _fail_if((lead.shift_right(6) == 2) | (lead >= 0xF8) | (at + more >= stop))
        point = Variable(lead & (more > 0).select(lead.like(0x3F).shift_right(more), 0x7F))
        with _each(more) as k:
            _fail_if((byte := source[at + 1 + k]).shift_right(6) != 2)
            point.set(point.get().shift_left(6) | byte & 0x3F)
        target[place] = found = point.get()
        _fail_if((_followers(found) != more) | _is_surrogate(found) | (found > 0x10FFFF))
        return more + 1, 1

    with _each(count) as i:
        length = CodeUnits(lengths)[i].apply("umin", room - used.get())
        _transcode(source, size, CodeUnits(starts)[i], length, target, used, convert)
        CodeUnits(offsets)[i + 1] = used.get()
    return count.like(1)


def to_utf8(
    count: Vector,
    words: Vector,
    size: Vector,
    addresses: Vector,
    lengths: Vector,
    data: Vector,
    room: Vector,
    offsets: Vector,
) -> Vector:
    """Write bytes and their offsets. Return 0 if there is a surrogate."""
    source, target, used = CodeUnits(words), CodeUnits(data, 8), Variable(count.like(0))

    def convert(at: Vector, stop: Vector, place: Vector) -> tuple[int, Vector]:
        _fail_if(_is_surrogate(point := source[at].apply("umin", 0x10FFFF)))
        more = _followers(point)
        mark = (more > 0).select(point.like(0xFF80).shift_right(more), 0)
        target[place] = mark | point.shift_right(6 * more)
        with _each(more) as k:
            target[place + more - k] = 0x80 | point.shift_right(6 * k) & 0x3F
        return 1, more + 1

    with _each(count) as i:
        length = CodeUnits(lengths)[i].apply("umin", (room - used.get()).shift_right(2))
        _transcode(source, size, CodeUnits(addresses)[i], length, target, used, convert)
        CodeUnits(offsets)[i + 1] = used.get()
    return count.like(1)


def _followers(point: Vector) -> Vector:
    """How many bytes follow the first in its UTF-8."""
    return _count(point >= 0x80, point >= 0x800, point >= 0x10000)


def _fail_if(test: Vector) -> None:
    with _when(test, rarely=True):
        test.group.function.leave()


def to_objects(
    count: Vector,
    words: Vector,
    size: Vector,
    addresses: Vector,
    lengths: Vector,
    scratch: Vector,
    room: Vector,
    objects: Vector,
) -> Vector:
    """Put a `str` for each in place of what `objects` holds. `scratch` is for one at a time."""
    f, source, target = count.group.function, CodeUnits(words), CodeUnits(scratch, 32)

    def convert(at: Vector, stop: Vector, place: Vector) -> tuple[int, int]:
        target[place] = source[at].apply("umin", 0x10FFFF)
        return 1, 1

    with _each(count) as i:
        used, length = Variable(count.like(0)), CodeUnits(lengths)[i].apply("umin", room)
        _transcode(source, size, CodeUnits(addresses)[i], length, target, used, convert)
        given = Ref("i32", "4"), _as_pointer(scratch), used.get().parts[0]
        string = count.group.splat(python(f, "i64", "PyUnicode_FromKindAndData", *given), INT)
        _fail_if(string == 0)
        earlier, CodeUnits(objects)[i] = CodeUnits(objects)[i], string
        python(f, "void", "Py_DecRef", _as_pointer(earlier))
    return count.like(1)


def _gather(
    count: Vector,
    room: Vector,
    lengths: Vector,
    find: Callable[[Vector], tuple[Vector, Ref]],
    copy: Callable[[Vector, Ref, Ref], object],
) -> Vector:
    """Note each length, and copy the strings that a lane can take. Return the room that they need.

    `find(i)` gives a length and a source, for `copy(place, source, length)`.
    """
    used = Variable(count.like(0))
    with _each(count) as i:
        length, source = find(i)
        CodeUnits(lengths)[i] = length
        with _when(length.is_below(LANE_WORDS + 1)):
            with _when(used.get() + length <= room):
                copy(used.get(), source, length.parts[0])
            used.set(used.get() + length)
    return used.get()


def gather_objects(
    count: Vector, objects: Vector, stride: Vector, lengths: Vector, points: Vector, room: Vector
) -> Vector:
    """The code points of `str` objects, in 32 bits each."""
    f = count.group.function

    def find(i: Vector) -> tuple[Vector, Ref]:
        string = f.load("ptr", _as_pointer(objects + i * stride), 1)
        length = count.group.splat(python(f, "i64", "PyUnicode_GetLength", string), INT)
        _fail_if(length < 0)
        return length, string

    def copy(place: Vector, string: Ref, length: Ref) -> Ref:
        target = CodeUnits(points, 32).at(place)
        return python(f, "ptr", "PyUnicode_AsUCS4", string, target, length, Ref("i32", "0"))

    return _gather(count, room, lengths, find, copy)


def gather_packed(
    count: Vector,
    items: Vector,
    stride: Vector,
    lengths: Vector,
    data: Vector,
    room: Vector,
    dtype: Vector,
) -> Vector:
    """The UTF-8 of a `StringDType` array. One that NumPy cannot read has a length of -1."""
    f, group = count.group.function, count.group
    loaded = f.local(Ref("{i64, ptr}", "zeroinitializer"))

    def find(i: Vector) -> tuple[Vector, Ref]:
        status = _numpy(f, "i32", _LOAD, allocator, _as_pointer(items + i * stride), loaded)
        length = f.select(f.binary("icmp slt", status, 0), word(-1), f.load("i64", loaded))
        return group.splat(length, INT), f.load("ptr", f.offset(loaded, 1))

    def copy(place: Vector, source: Ref, length: Ref) -> None:
        f.move_bytes(CodeUnits(data, 8).at(place), source, length)

    with _allocator_of(dtype) as allocator:
        return _gather(count, room, lengths, find, copy)


def pack(
    count: Vector, data: Vector, starts: Vector, lengths: Vector, items: Vector, dtype: Vector
) -> Vector:
    """Fill a `StringDType` array with runs of valid UTF-8. Return 0 if memory runs out."""
    f, succeeded = count.group.function, Variable(count.like(1))
    with _allocator_of(dtype) as allocator, _each(count) as i:
        item, string = _as_pointer(items + 16 * i), CodeUnits(data, 8).at(CodeUnits(starts)[i])
        status = _numpy(f, "i32", _PACK, allocator, item, string, CodeUnits(lengths)[i].parts[0])
        with f.when(f.binary("icmp slt", status, 0), rarely=True):
            succeeded.set(count.like(0))
    return succeeded.get()


@contextmanager
def _allocator_of(dtype: Vector) -> Iterator[Ref]:
    f = dtype.group.function
    yield (allocator := _numpy(f, "ptr", _ACQUIRE_ALLOCATOR, _as_pointer(dtype)))
    _numpy(f, "void", _RELEASE_ALLOCATOR, allocator)


def _numpy(f: Function, returns: str, place: int, *arguments: Ref) -> Ref:
    """Call a function of NumPy's C API."""
    table = _capsule_pointer(_multiarray_umath._ARRAY_API, None)
    address = ctypes.cast(table, ctypes.POINTER(ctypes.c_void_p))[place]
    return f.call(returns, pointer(address).name, *arguments)


def module_of(routine: Callable[..., Vector], parameters: int, target: Target) -> Module:
    f = Function(module := Module(), "@entry", "i64", ["i64"] * parameters)
    group = Group(f, target._replace(width=1), 1, lane_by_lane)
    f.finish(f"ret {routine(*(group.splat(given, INT) for given in f.parameters)).parts[0]}")
    return module
