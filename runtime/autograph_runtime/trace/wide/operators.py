"""Python's operators where an int is wide, or has been seen to outgrow a machine int."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.ir import Kind
from autograph_runtime.ir import opcodes as o
from autograph_runtime.ir.definition import Opcode
from autograph_runtime.ir.kinds import EXACT_INT
from autograph_runtime.trace import arithmetic as machine
from autograph_runtime.trace import exceptions, logic, loops
from autograph_runtime.trace.branches import Thunk, bail_where, cond
from autograph_runtime.trace.hints import Inverse, Overflows
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.signals import current_source, is_ours
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.values import Symbol, is_number, type_of
from autograph_runtime.trace.wide import arithmetic, floats
from autograph_runtime.trace.wide.arithmetic import bitwise, equal, is_power_of_two, less
from autograph_runtime.trace.wide.division import divide, in_python
from autograph_runtime.trace.wide.words import (
    KEPT_BITS,
    MOST_BITS,
    Bounds,
    bounds_of,
    is_int,
    is_wide,
    limited,
    narrowed,
    within,
)

_GROWING = ("+", "-", "*", "//", "**", "<<")
_CHAIN = 3  # lines on which an operation has overflowed
_ON_FLOATS = ("+", "-", "*", "/", "//", "%", "**")


def binary(symbol: str, a: Any, b: Any) -> Any:
    """`a <symbol> b`, or NotImplemented where machine numbers do as well, or nothing varies."""
    if not any(type(x) is Symbol or is_wide(x) for x in (a, b)):
        return NotImplemented
    if float in (type_of(a), type_of(b)):
        return _with_float(symbol, a, b)
    if symbol not in _BINARY or not all(is_int(x) or type_of(x) is bool for x in (a, b)):
        return NotImplemented

    def wide() -> Any:
        result = _BINARY[symbol](machine.convert(a, Kind.INT), machine.convert(b, Kind.INT))
        return limited(result, MOST_BITS) if is_wide(result) else result

    if not (is_number(a) and is_number(b)):
        return wide()
    if symbol == "/" and type(b) is int and (b > EXACT_INT or is_power_of_two(b)):
        return wide()
    if symbol not in _GROWING:
        return NotImplemented
    return _until_overflow(symbol, partial(machine.binary, symbol, a, b), wide)


def unary(symbol: str, a: Any) -> Any:
    wide = partial(_UNARY[symbol], a)
    if is_wide(a):
        return limited(wide(), MOST_BITS)
    if type(a) is not Symbol or a.type is not int or symbol not in ("-", "abs"):
        return NotImplemented
    return _until_overflow(f"{symbol}()", partial(machine.unary, symbol, a), wide)


def to_int(rounding: Opcode, x: Symbol) -> Any:
    """A float as an int."""
    small = partial(machine.primitive, rounding)

    def wide() -> Any:
        is_too_wide = logic.both(abs(x) >= 2.0**KEPT_BITS, abs(x) < math.inf)
        bail_where(is_too_wide, f"an integer does not fit in {KEPT_BITS} bits")
        return floats.from_float(x, KEPT_BITS, small)

    return _until_overflow(rounding, partial(small, x), wide)


def _until_overflow(operation: str, narrow: Thunk, wide: Thunk) -> Any:
    """`narrow()`, whose lanes that overflow ask for a trace with `wide()` in its place.

    A lane shows only its first overflow. So that a long chain of them does not take a trace for
    each line, a hint that comes after several others covers twice as many lines as they do.
    """
    tracer, source = current(), current_source()
    if not tracer.policy.replays or (tracer.path.calls and is_ours(tracer.path.calls[-1].function)):
        return narrow()
    alike = (h for h in tracer.assumptions.hints if type(h) is Overflows)
    earlier = [h for h in alike if h.operation == operation and h.distance(source) >= 0]
    if any(h.distance(source) < h.lines for h in earlier):
        return wide()
    lines = 2 * sum(h.lines for h in earlier) if len(earlier) >= _CHAIN else 1
    hint = Overflows(source, str(operation), lines)
    operations, hints = tracer.builder.block.operations, frozenset([hint])
    start, result = len(operations), narrow()
    for op in (inner for outer in operations[start:] for inner in outer.walk()):
        op.checks = tuple(c._replace(hints=hints) if c.overflow else c for c in op.checks)
    return result


def _with_float(symbol: str, a: Any, b: Any) -> Any:
    number, x = (b, a) if type_of(a) is float else (a, b)
    if is_number(number) or not is_int(number):
        return NotImplemented
    rounded = floats.to_float(number)

    def roughly() -> Any:
        return machine.binary(symbol, *((rounded, x) if number is a else (x, rounded)))

    def exactly() -> Any:
        bits = bounds_of(number).bits + 1
        whole = floats.from_float(rounded, bits) if type(rounded) is Symbol else int(rounded)
        return _BINARY[symbol](*((number, whole) if number is a else (whole, number)))

    if symbol in COMPARISONS:
        is_exact = type(number) is int and rounded == number
        return roughly() if is_exact else cond(rounded == x, exactly, roughly)
    return roughly() if symbol in _ON_FLOATS else NotImplemented


def _count(count: Any) -> Any:
    exceptions.throw_where(less(count, 0), ValueError)
    return within(count := narrowed(count), 0, max(bounds_of(count).high, 0))


def _shift_left(a: Any, count: Any) -> Any:
    bail_where(less(MOST_BITS - 1, count := _count(count)), "an integer is shifted very far")
    return arithmetic.shift_left(a, within(count, 0, MOST_BITS - 1))


def _shift_right(a: Any, count: Any) -> Any:
    return arithmetic.shift_right(
        a, _count(min(count, 2 * MOST_BITS) if type(count) is int else count)
    )


def _product(a: Any, b: Any) -> Any:
    return limited(arithmetic.multiply(a, b), MOST_BITS)


def _power(a: Any, b: Any) -> Any:
    def real() -> Any:
        return machine.primitive(o.Pow, floats.to_float(a), floats.to_float(b))

    def whole() -> Any:
        if is_power_of_two(a):
            return _shift_left(1, arithmetic.multiply(b, a.bit_length() - 1))
        return _by_squaring(a, b, _product, 1)

    return cond(less(b, 0), real, whole)


def modular_power(a: Any, b: Any, modulus: Any) -> Any:
    """`pow(a, b, modulus)`."""
    exceptions.throw_where(equal(modulus, 0), ValueError)
    low, high = bounds_of(modulus)
    bounds = Bounds(min(low + 1, 0), max(high - 1, 0))

    def reduced(number: Any) -> Any:
        return number % modulus if type(number) is not int else divide(number, modulus)[1]

    def product(x: Any, y: Any) -> Any:
        x, y = within(x, *bounds), within(y, *bounds)
        wide = partial(arithmetic.multiply, x, y)
        if type(modulus) is int or not (is_number(x) and is_number(y)):
            return reduced(wide())
        return reduced(_until_overflow("pow", lambda: x * y, wide))

    def power() -> Any:
        return _by_squaring(reduced(a), b, product, reduced(1))

    # Few programs mean an inverse, and it is a call of Python.
    if type(b) is not int and not current().provides_for(hint := Inverse(current_source())):
        bail_where(less(b, 0), "pow is given a negative exponent", [hint])
        return within(power(), *bounds)
    return within(cond(less(b, 0), partial(in_python, pow, bounds, a, b, modulus), power), *bounds)


def _by_squaring(base: Any, exponent: Any, product: Callable[[Any, Any], Any], one: Any) -> Any:
    """A power whose exponent is not negative."""

    def turn(state: loops.State) -> tuple[Any, loops.State]:
        result, square, rest = state
        result = cond(rest & 1 == 1, partial(product, result, square), lambda: result)
        goes_on = (rest := rest >> 1) > 0
        square = cond(goes_on, partial(product, square, square), lambda: square)
        return goes_on, (result, square, rest)

    turns = exponent.bit_length() if type(exponent) is int else None
    return loops.loop(exponent > 0, turn, (one, base, exponent), turns)[0]


_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "/": floats.true_divide,
    "//": lambda a, b: divide(a, b)[0],
    "%": lambda a, b: divide(a, b)[1],
    "**": _power,
    "&": partial(bitwise, o.And),
    "|": partial(bitwise, o.Or),
    "^": partial(bitwise, o.Xor),
    "<<": _shift_left,
    ">>": _shift_right,
    "==": equal,
    "!=": lambda a, b: logic.negate(equal(a, b)),
    "<": less,
    "<=": lambda a, b: logic.negate(less(b, a)),
    ">": lambda a, b: less(b, a),
    ">=": lambda a, b: logic.negate(less(a, b)),
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "+": lambda a: a,
    "-": partial(arithmetic.subtract, 0),
    "~": partial(arithmetic.subtract, -1),
    "abs": arithmetic.absolute,
}
