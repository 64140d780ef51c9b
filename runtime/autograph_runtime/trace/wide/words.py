"""Between an int and its words, which are in two's complement with the lowest first.

An int is a constant, a machine int, or a compound whose label is its bounds. A compound that cannot
be negative has no sign bit.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from autograph_runtime.ir import Cause, Constant, Kind, opcodes
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.primitives.ranges import Range
from autograph_runtime.ir.primitives.words import signed
from autograph_runtime.trace import logic
from autograph_runtime.trace.signals import Unstageable, current_source
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Compound, Symbol, type_of

KEPT_BITS = 128  # of an int that a loop carries or a list holds, besides its sign
MOST_BITS = 2 * KEPT_BITS  # of any other, so that a product can be reduced

_DEPTH = 5  # of the operations behind a machine int that are searched for its bounds
_SHIFTS = (opcodes.WrapShift, opcodes.UnsignedShift)


class Bounds(NamedTuple):
    """The least and the greatest value of an int."""

    low: int
    high: int

    @staticmethod
    def around(numbers: Iterable[int]) -> "Bounds":
        ordered = sorted(numbers)
        return Bounds(ordered[0], ordered[-1])

    @staticmethod
    def of_bits(bits: int, has_sign: bool = True) -> "Bounds":
        return Bounds(-(2**bits) if has_sign else 0, 2**bits - 1)

    @property
    def bits(self) -> int:
        """Besides the sign."""
        return max(self.high, ~self.low).bit_length()

    @property
    def size(self) -> int:
        """In words."""
        return (self.bits + (self.low < 0) + 63) // 64 or 1

    def meet(self, other: "Bounds") -> "Bounds":
        """Where the two have nothing in common no lane gets there, and either will do."""
        low, high = max(self.low, other.low), min(self.high, other.high)
        return Bounds(low, high) if low <= high else other

    def rounded(self) -> "Bounds":
        """One of a few bounds that hold these, so that a loop's state soon settles."""

        def limit(end: int) -> int:
            return 1 << (63 if end <= INT_MAX else (end.bit_length() + 63) // 64 * 64)

        return Bounds(-limit(~self.low) if self.low < 0 else 0, limit(self.high) - 1)


MACHINE = Bounds(INT_MIN, INT_MAX)


def is_wide(value: Any) -> bool:
    """Whether this is an int that varies, and may not fit in a machine int."""
    return type(value) is Compound and value.type is int


def is_int(value: Any) -> bool:
    """Whether this is an int that words can hold."""
    return value.bit_length() <= MOST_BITS if type(value) is int else type_of(value) is int


def bounds_of(number: Any, depth: int = _DEPTH) -> Bounds:
    if type(number) is int:
        return Bounds(number, number)
    if type(number) is Constant:
        return MACHINE if number.undefined else Bounds(int(number.value), int(number.value))
    found = number.label if type(number) is Compound else _recalled(number)
    return found or _derived(number, depth)


def _recalled(number: Symbol) -> Bounds | None:
    found: Bounds | None = current().path.facts.recall((Bounds, number.serial))
    return found


def _derived(number: Symbol, depth: int) -> Bounds:
    op, row = number.op, number.op.primitive
    if row and row.operands == (Kind.BOOL,):
        return Bounds(0, 1)
    if not (depth and row and row.bounds and {*row.operands} == {Kind.INT}):
        return MACHINE
    found = row.bounds(*(Range(*bounds_of(operand, depth - 1)) for operand in op.inputs))
    fits = found is not None and INT_MIN <= found.low and found.high <= INT_MAX
    return Bounds(found.low, found.high) if fits else MACHINE


def compute(opcode: Opcode, *operands: Any) -> Any:
    """An operation that cannot fail, on words or flags. What is known is folded."""
    row = opcode.rows[tuple(Kind.of(type_of(operand)) for operand in operands)]
    if Symbol not in map(type, operands):
        return row.python(*operands)
    if len(operands) == 2:
        a, b = operands[::-1] if opcode.commutative and type(operands[1]) is Symbol else operands
        if type(b) is int and b in [x for x in opcode.unit + opcode.zero if type(x) is int]:
            return a if b in [x for x in opcode.unit if type(x) is int] else b
        if opcode in _SHIFTS and is_zero(a):
            return 0
        if opcode is opcodes.UnsignedLess and (a is b or is_zero(b)):
            return False
    return current().builder.emit(opcode, operands, row.result.python, primitive=row)


def is_zero(word: Any) -> bool:
    return type(word) is int and not word


def sign_of(number: Any) -> Any:
    """A word of ones for a negative int, and of zeros for any other."""
    low, high = bounds_of(number)
    if low >= 0 or high < 0:
        return -(high < 0)
    return compute(opcodes.RShift, number.parts[-1] if is_wide(number) else number, 63)


def words_of(number: Any, size: int | None = None) -> list[Any]:
    """The lowest `size` words of an int, or as many as it needs."""
    size = bounds_of(number).size if size is None else size
    if type(number) is int:
        return [signed(number >> 64 * at) for at in range(size)]
    own = [*number.parts] if is_wide(number) else [number]
    return own[:size] if size <= len(own) else own + [sign_of(number)] * (size - len(own))


def joined(words: Sequence[int], bounds: Bounds) -> int:
    """The int that has these constant words."""
    number = sum(word % 2**64 << 64 * at for at, word in enumerate(words))
    return number - (1 << 64 * len(words)) if bounds.low < 0 and words[-1] < 0 else number


def from_words(words: Sequence[Any], bounds: Bounds) -> Any:
    """The int within `bounds` that has these as its lowest words."""
    words = words[: bounds.size]
    if Symbol not in map(type, words):
        return joined(words, bounds)
    if bounds.bits > MACHINE.bits:
        return Compound(int, *words, label=bounds)
    (number,), tracer = words, current()
    if (known := _recalled(number)) and (bounds := bounds.meet(known)) != known:
        number = tracer.builder.emit(opcodes.Identity, [number], int)
    tracer.path.facts.remember((Bounds, number.serial), bounds)
    return number


def within(number: Any, low: int, high: int) -> Any:
    """An int that is sure to lie between `low` and `high`, in no more words than that takes."""
    bounds = bounds_of(number).meet(Bounds(low, high))
    return from_words(words_of(number, bounds.size), bounds)


def limited(number: Any, bits: int) -> Any:
    """An int, in the lanes where it has at most so many bits besides its sign. The others bail."""
    if bounds_of(number).bits <= bits:
        return number
    reason = f"an integer does not fit in {bits + (bits == MACHINE.bits)} bits"
    sign, (first, *others) = sign_of(number), words_of(number)[bits // 64 :]
    above = [compute(opcodes.UnsignedShift, compute(opcodes.Xor, first, sign), bits % 64)]
    above += [compute(opcodes.Xor, word, sign) for word in others]
    spills = logic.either(*(compute(opcodes.NotEqual, word, 0) for word in above))
    if spills is True:
        raise Unstageable(reason)
    if spills is not False:
        current().builder.stop(opcodes.Bail, Cause(reason, current_source()), spills)
    return within(number, *Bounds.of_bits(bits))


def narrowed(value: Any) -> Any:
    """A wide int as a machine int, for a use such as indexing. Any other value as it is."""
    return limited(value, MACHINE.bits) if is_wide(value) else value
