"""Values for a group of lanes, whose operators write the machine's own arithmetic.

A group is one vector or several. Each step is written for all of them before the next, so that
the processor has independent work to overlap. No instruction carries a fast-math flag.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from autograph_runtime.engines.llvm.assembly import Function, Ref, word
from autograph_runtime.engines.llvm.target import Target
from autograph_runtime.ir import Cause, Kind, Value

BOOL, INT, FLOAT = Kind.BOOL, Kind.INT, Kind.FLOAT


def kind_of(value: Value) -> Kind:
    """What the machine holds: for an object, an int that is its handle."""
    return INT if value.kind is Kind.OBJECT else value.kind


def kinds_of(values: Iterable[Value]) -> list[Kind]:
    return [kind_of(value) for value in values]


def bits_of(number: float) -> int:
    return int(struct.unpack("q", struct.pack("d", number))[0])


class Group:
    """The lanes that a function works on at once. Those in `live` are at the code being written.

    A lane that fails a check is noted, and runs on with arbitrary values until the next `sift`.
    That keeps checks out of the masks of branches.
    """

    def __init__(
        self, function: Function, target: Target, vectors: int, library: Callable[..., "Vector"]
    ) -> None:
        self.function, self.target, self.vectors = function, target, vectors
        self.library = library  # see `Machine.library`
        self.width = target.width
        self.size = vectors * target.width
        self._items = {FLOAT: "double", INT: "i64", BOOL: "i1" if target.has_predicates else "i64"}
        self._types = {kind: self.of(item) for kind, item in self._items.items()}
        self.live = self.constant(True)
        self.turning: Vector | None = None  # the lanes that began this turn of a loop
        self._failing = self.constant(False)  # since the last `settle`

    def of(self, item: str) -> str:
        return f"<{self.width} x {item}>" if self.width > 1 else item

    def type(self, kind: Kind) -> str:
        return self._types[kind]

    def suffix(self, kind: Kind) -> str:
        """A type of numbers, as the names of intrinsics spell it."""
        return f"v{self.width}" * (self.width > 1) + ("f64" if kind is FLOAT else "i64")

    def constant(self, number: Any, kind: Kind | None = None) -> "Vector":
        kind = kind or Kind.of(type(number))
        number = kind.python(number)
        if kind is FLOAT:
            text = f"0x{bits_of(number) % 2**64:016X}"
        else:
            text = str(-number if kind is BOOL else number)
        if self.width > 1:
            text = f"splat ({self._items[kind]} {text})"
        return Vector(self, kind, [Ref(self.type(kind), text)] * self.vectors, True, number)

    def splat(self, scalar: Ref, kind: Kind) -> "Vector":
        if self.width == 1:
            return Vector(self, kind, [scalar], uniform=True)
        type, emit = self.type(kind), self.function.emit
        first = emit(type, f"insertelement {type} poison, {scalar}, i32 0")
        every = emit(
            type, f"shufflevector {first}, {type} poison, {self.of('i32')} zeroinitializer"
        )
        return Vector(self, kind, [every] * self.vectors, uniform=True)

    def places(self) -> "Vector":
        """0, 1, 2 and so on."""
        if self.width == 1:
            return Vector(self, INT, [word(place) for place in range(self.size)])
        rows = (range(at, at + self.width) for at in range(0, self.size, self.width))
        texts = (", ".join(f"i64 {place}" for place in row) for row in rows)
        return Vector(self, INT, [Ref(self.type(INT), f"<{text}>") for text in texts])

    def map(self, kind: Kind, write: Callable[..., Ref], *operands: "Vector") -> "Vector":
        """Write a step for each vector, or just once where they all have the same operands."""
        uniform = all(operand.uniform for operand in operands)
        if self.vectors == 1:  # as in the largest graphs, where the time to write it matters
            return Vector(self, kind, [write(*[operand.parts[0] for operand in operands])], uniform)
        rows = list(zip(*(operand.parts for operand in operands), strict=True))
        results = {row: write(*row) for row in dict.fromkeys(rows)}
        return Vector(self, kind, [results[row] for row in rows], uniform)

    def instruction(self, kind: Kind, template: str, *operands: "Vector") -> "Vector":
        type = self.type(kind)
        return self.map(
            kind, lambda *row: self.function.emit(type, template.format(*row, to=type)), *operands
        )

    def intrinsic(self, name: str, *operands: "Vector") -> "Vector":
        kind = operands[0].kind
        name = f"{name}.{self.suffix(kind)}"
        type = self.type(kind)
        return self.map(kind, lambda *row: self.function.intrinsic(type, name, *row), *operands)

    # Masks

    def to_mask(self, flags: Ref) -> Ref:
        return self.function.cast("sext", flags, self.type(BOOL))

    def to_flags(self, mask: Ref) -> Ref:
        if self.target.has_predicates:
            return mask
        return self.function.emit(self.of("i1"), f"icmp slt {mask}, zeroinitializer")

    def to_bits(self, mask: Ref) -> Ref:
        """A word with a bit for each lane of one vector."""
        packed = self.function.cast("bitcast", self.to_flags(mask), f"i{self.width}")
        return self.function.cast("zext", packed, "i64")

    def any(self, mask: "Vector") -> Ref:
        union = reduce(lambda a, b: self.function.binary("or", a, b), dict.fromkeys(mask.parts))
        return self.function.binary("icmp ne", self.to_bits(union), 0)

    def count(self, mask: "Vector") -> Ref:
        function = self.function
        counts = [function.intrinsic("i64", "ctpop.i64", self.to_bits(m)) for m in mask.parts]
        return reduce(lambda a, b: function.binary("add", a, b), counts)

    def begin(self, live: "Vector") -> None:
        self.live = live
        self._failed: Variable | RareLanes = Variable(self._failing)
        self._unretired = Variable(live)

    def give_up(self, lanes: "Vector | bool", cause: Cause | None = None) -> None:
        """Leave these lanes to another engine, which finds the cause for itself.

        `settle` must follow before `live` changes.
        """
        self._failing |= lanes

    def settle(self) -> None:
        if self._failing.known is not False:
            self._failed.add(self.live & self._failing)
            self._failing = self.constant(False)

    @contextmanager
    def in_turn(self, failed: "RareLanes") -> Iterator[None]:
        """Write a loop's turn for the live lanes. Those that fail in it go into `failed`."""
        outer, self._failed, self.turning = (self._failed, self.turning), failed, self.live
        yield
        self._failed, self.turning = outer

    def sift(self, lanes: "Vector") -> "Vector":
        """Those of `lanes` that have not been given up."""
        return lanes & ~self._failed.get()

    def retire(self) -> "Vector":
        """The live lanes that have not been given up, which leave here in good order."""
        leaving = self.sift(self.live)
        self._unretired.set(self._unretired.get() ^ leaving)
        return leaving

    def lost(self) -> tuple["Vector", "Vector"]:
        """Once all have ended: the lanes that did not retire, and their status, which is zero."""
        return self._unretired.get(), self.constant(0)

    def end(self) -> None:
        """No lane gets past here. Any that has not retired is given up."""
        self.live = self.constant(False)

    @contextmanager
    def only(self, lanes: "Vector", skip: bool = True, rarely: bool = False) -> Iterator[None]:
        """Write code for `lanes`. With `skip`, it is jumped over when there are none."""
        outer, self.live = self.live, lanes
        if skip:
            with self.function.when(self.any(lanes), rarely):
                yield
        else:
            yield
        self.live = outer

    def unless(self, hard: "Vector", usual: "Vector", general: Callable[[], "Vector"]) -> "Vector":
        """`usual`, with `general()` in the `hard` lanes. That runs only if one of them is live."""
        result, lanes = Variable(usual), self.live & hard
        with self.seldom(self.any(lanes)), self.only(lanes, skip=False):
            result.set(hard.select(general(), usual))
            self.settle()
        return result.get()

    @contextmanager
    def seldom(self, test: Ref) -> Iterator[None]:
        """Write a rare path in the middle of an operation, with checks of its own."""
        failing, self._failing = self._failing, self.constant(False)
        with self.function.when(test, rarely=True):
            yield
            self.settle()
        self._failing = failing


def _arithmetic(on_ints: str, on_floats: str = "", swap: bool = False) -> Callable[..., "Vector"]:
    def method(self: "Vector", other: Any) -> "Vector":
        a, b = self.alike(other)[:: -1 if swap else 1]
        opcode = on_floats if a.kind is FLOAT else on_ints
        return self.group.instruction(a.kind, opcode + " {0}, {1.name}", a, b)

    return method


def _comparison(on_ints: str, on_floats: str) -> Callable[..., Any]:
    def method(self: "Vector", other: Any) -> "Vector":
        (a, b), group = self.alike(other), self.group
        opcode = f"fcmp {on_floats}" if a.kind is FLOAT else f"icmp {on_ints}"
        may_order_zeros = (
            a.kind is FLOAT and on_ints not in ("eq", "ne") and not (a.known or b.known)
        )
        if may_order_zeros and group.target.confuses_zeros:
            a = a.apply("arithmetic.fence")  # so that a select of `a` is not taken for a maximum

        def compare(a: Ref, b: Ref) -> Ref:
            return group.to_mask(group.function.emit(group.of("i1"), f"{opcode} {a}, {b.name}"))

        return group.map(BOOL, compare, a, b)

    return method


class Vector:
    """A number for each lane of a group."""

    __slots__ = ("group", "kind", "parts", "uniform", "known", "room")

    def __init__(
        self, group: Group, kind: Kind, parts: list[Ref], uniform: bool = False, known: Any = None
    ) -> None:
        self.group, self.kind, self.parts = group, kind, parts
        self.uniform = uniform  # the same in every lane, idle ones too
        self.known = known  # the number, if it is a constant
        self.room = 0  # what an int is known to stay short of overflow, in lanes that go on

    def like(self, other: Any) -> "Vector":
        """`other` as a vector, and as a float if this is one."""
        if not isinstance(other, Vector):
            other = self.group.constant(other)
        return other.to_float() if self.kind is FLOAT else other

    def alike(self, other: Any) -> tuple["Vector", "Vector"]:
        other = self.like(other)
        return other.like(self), other

    __add__ = __radd__ = _arithmetic("add", "fadd")
    __mul__ = __rmul__ = _arithmetic("mul", "fmul")
    __sub__, __rsub__ = _arithmetic("sub", "fsub"), _arithmetic("sub", "fsub", swap=True)
    __xor__ = __rxor__ = _arithmetic("xor")
    _and, _or, _divide = _arithmetic("and"), _arithmetic("or"), _arithmetic("", "fdiv")
    shift_left, shift_right = _arithmetic("shl"), _arithmetic("lshr")  # by 0 to 63, unsigned

    __eq__, __ne__ = _comparison("eq", "oeq"), _comparison("ne", "une")
    __lt__, __le__ = _comparison("slt", "olt"), _comparison("sle", "ole")
    is_below = _comparison("ult", "")  # unsigned
    __gt__, __ge__ = _comparison("sgt", "ogt"), _comparison("sge", "oge")

    def __and__(self, other: Any) -> "Vector":
        return self._shortcut(other := self.like(other), False) or self._and(other)

    def __or__(self, other: Any) -> "Vector":
        return self._shortcut(other := self.like(other), True) or self._or(other)

    __rand__, __ror__ = __and__, __or__

    def _shortcut(self, other: "Vector", decisive: bool) -> "Vector | None":
        for a, b in ((self, other), (other, self)):
            if isinstance(a.known, bool):
                return a if a.known is decisive else b
        return None

    def __invert__(self) -> "Vector":
        if isinstance(self.known, bool):
            return self.group.constant(not self.known)
        return self ^ (True if self.kind is BOOL else -1)

    def __neg__(self) -> "Vector":
        return self.group.instruction(FLOAT, "fneg {0}", self) if self.kind is FLOAT else 0 - self

    def __abs__(self) -> "Vector":
        return self.apply("fabs") if self.kind is FLOAT else (self < 0).select(-self, self)

    def __truediv__(self, other: Any) -> "Vector":
        return self.to_float()._divide(other)

    def __rtruediv__(self, other: Any) -> "Vector":
        return self.like(other) / self

    def __mod__(self, one: float) -> "Vector":
        """Checks take the fraction of a float. Any other remainder is `division`'s."""
        assert self.kind is FLOAT and one == 1
        return self - self.apply("floor")

    def __lshift__(self, other: Any) -> "Vector":
        places = self.like(other)
        return (places > 63).select(0, self.shift_left(places & 63))

    def __rshift__(self, other: Any) -> "Vector":
        places = self.like(other)
        places = (places > 63).select(63, places & 63)
        return self.group.instruction(INT, "ashr {0}, {1.name}", self, places)

    def apply(self, intrinsic: str, *others: Any) -> "Vector":
        return self.group.intrinsic(intrinsic, self, *map(self.like, others))

    def select(self, yes: Any, no: Any) -> "Vector":
        group = self.group
        yes, no = self.like(yes).alike(no)
        if self.known is not None:
            return yes if self.known else no
        if yes.parts == no.parts:
            return yes

        def choose(mask: Ref, a: Ref, b: Ref) -> Ref:
            return group.function.select(group.to_flags(mask), a, b)

        return group.map(yes.kind, choose, self, yes, no)

    def view(self, kind: Kind) -> "Vector":
        """The same bits as an int or a float."""
        if kind is self.kind:
            return self
        return self.group.instruction(kind, "bitcast {0} to {to}", self)

    def to_float(self) -> "Vector":
        if self.kind is FLOAT:
            return self
        if self.known is not None:
            return self.group.constant(self.known, FLOAT)
        if self.kind is BOOL:
            return self.select(1.0, 0.0)
        if self.group.target.converts_ints:
            return self.group.instruction(FLOAT, "sitofp {0} to {to}", self)
        # Each half is planted in a float's significand. Only the last addition rounds.
        low = ((self & 2**32 - 1) | bits_of(2.0**52)).view(FLOAT)
        high = (self.shift_right(32) ^ bits_of(2.0**84 + 2.0**63)).view(FLOAT)
        return (high - (2.0**84 + 2.0**63 + 2.0**52)) + low


class Variable:
    """A vector that can be assigned, in a branch or a loop. A uniform one takes one register."""

    def __init__(self, first: Vector, uniform: bool = False) -> None:
        self._group, self._kind, self._uniform = first.group, first.kind, uniform
        parts = first.parts[:1] if uniform else first.parts
        self._cells = [first.group.function.local(part) for part in parts]

    def get(self) -> Vector:
        group, type = self._group, self._group.type(self._kind)
        parts = [group.function.load(type, cell) for cell in self._cells]
        return Vector(group, self._kind, parts * (group.vectors // len(parts)), self._uniform)

    def set(self, value: Vector) -> None:
        for part, cell in zip(value.parts, self._cells, strict=not self._uniform):
            self._group.function.store(part, cell)

    def add(self, lanes: Vector) -> None:
        self.set(self.get() | lanes)


class RareLanes:
    """A set of lanes that is nearly always empty: a word with a bit for each, behind rare jumps.

    Unlike a mask, it takes none of the registers that a loop needs from turn to turn.
    """

    def __init__(self, group: Group) -> None:
        self._group, self._bits = group, group.function.local(word(0))
        self._is_used = False

    def add(self, lanes: Vector) -> None:
        group, f = self._group, self._group.function
        self._is_used = True
        with f.when(group.any(lanes), rarely=True):
            bits = f.load("i64", self._bits)
            for at, part in enumerate(lanes.parts):
                bits = f.binary("or", bits, f.binary("shl", group.to_bits(part), at * group.width))
            f.store(bits, self._bits)

    def get(self) -> Vector:
        group = self._group
        if not self._is_used:
            return group.constant(False)
        bits = group.splat(group.function.load("i64", self._bits), INT)
        return (bits & bits.like(1).shift_left(group.places())) != 0

    def is_empty(self) -> Ref:
        f = self._group.function
        return f.binary("icmp eq", f.load("i64", self._bits), 0)

    def drop_from(self, running: Variable) -> None:
        """Give these lanes up, and forget them."""
        group, f = self._group, self._group.function
        if self._is_used:
            with group.seldom(f.binary("xor", self.is_empty(), 1)):
                with group.only(lanes := self.get(), skip=False):
                    group.give_up(True)
                    group.settle()
                running.set(running.get() & ~lanes)
                f.store(word(0), self._bits)
