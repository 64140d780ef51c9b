"""What the definition of an operation says."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

from autograph_runtime.ir.causes import Check
from autograph_runtime.ir.kinds import Kind

Rule = Callable[..., Any]

OPCODES: dict[str, "Opcode"] = {}


class Primitive(NamedTuple):
    """One row of an operation on numbers: its meaning for operands of fixed kinds.

    `python` is the oracle for every engine. `array` is the same on arrays, called like a ufunc with
    `out=`; without one, `python` is called for each lane. The array form is total: lanes that fail
    a check get an arbitrary value. Only a ufunc's `out` may be one of its operands. An `inexact`
    form may be up to 4 ULP off, except in an operation with `attrs["exact"]`.

    `cost` is roughly the nanoseconds that the array form takes for each lane, and `bounds` maps the
    operands' ranges to the result's. In a `numpy` row, `python` gives NumPy's bits and not libm's.
    """

    name: Any  # its Opcode
    operands: tuple[Kind, ...]
    result: Kind
    python: Callable[..., Any]
    array: Callable[..., Any] | None
    checks: tuple[Check, ...] = ()
    inexact: bool = False
    cost: float = 10.0
    bounds: Callable[..., Any] | None = None
    numpy: bool = False


class Opcode(str):
    """The one definition of an operation. It is its own id, and the public `Operation.type`.

    Every trait is false unless it is given, so that passes assume the worst of a new operation.
    """

    rows: Mapping[tuple[Kind, ...], Primitive] = {}  # of an operation on numbers
    attributes: Mapping[str, type | tuple[type, ...]] = {}  # the keys that `attrs` may have
    signature = ""  # kinds, as in "ii>f", where `n` is any number. Rows have their own.
    cost = 0.1  # rows have their own
    # For each operand, `rule(tangent, result, *operands)` is its share of the result's tangent.
    derivative: tuple[Rule | None, ...] | None = None

    # Effects
    pure = False  # its outputs depend on its inputs alone, and but for checks it does nothing else
    total = False  # once it has no checks it may run on any lane, whatever its operands hold
    bails = False  # it does nothing but retire lanes, with `attrs["cause"]`
    diverts = False  # even without checks, a lane may never reach the next operation
    steers = False  # it passes values to or from blocks, and computes none
    invokes = False  # it runs the block of its `target`, and comes back with that one's outputs
    repeats = False  # its block may run many times for one lane
    declares = False  # it defines something for others to use, and does nothing where it stands
    reads = False  # memory
    writes = False
    stores = False  # what it writes is its last input

    # Who computes it
    calls_python = False
    in_libm = False  # on floats, C's library has a function of its name
    wraps_libm = False  # and where Python succeeds, it returns what that function does

    # Algebra
    commutative = False
    logical = False  # on flags, it is one of and, or, not
    compares = False
    continuous = False  # in its floats, away from poles and branch cuts
    threshold = False  # it tells on which side of a line its operands lie
    unit: tuple[Any, ...] = ()  # right operands that leave the left one as it is
    zero: tuple[Any, ...] = ()  # right operands that are the result too

    def __new__(cls, name: str, *rows: Primitive, **traits: Any) -> Self:
        opcode = super().__new__(cls, name)
        if unknown := traits.keys() - vars(Opcode).keys():
            raise TypeError(f"{name} has unknown traits: {sorted(unknown)}")
        vars(opcode).update(traits)
        opcode.rows = {row.operands: row._replace(name=opcode) for row in rows}
        OPCODES[name] = opcode
        return opcode

    def __call__(self, first: Any, *others: Any) -> Any:
        """This operation on the terms of a derivative's rule."""
        return first.apply(self, *others)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)
