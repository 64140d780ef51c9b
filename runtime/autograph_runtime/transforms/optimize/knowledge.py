"""The ranges of values along one path through a graph, narrowed by the tests on that path."""

import math
from math import inf

from autograph_runtime.ir import Constant, Kind, Value, opcodes
from autograph_runtime.ir.primitives.ranges import ANY, FALSE, TRUE, Range

# Each comparison as (whether its operands are swapped, whether it is strict), for `a < b`.
_ORDERS = {
    opcodes.Less: (False, True),
    opcodes.LessEqual: (False, False),
    opcodes.Greater: (True, True),
    opcodes.GreaterEqual: (True, False),
}
_MOST_DEPTH = 5  # of the logic under a flag. A long chain would be walked again from every link.
NONZERO = Range(-inf, inf, nan=True, zero=False)


class Knowledge:
    def __init__(self) -> None:
        self.ranges: dict[Value, Range] = {}
        self._trail: list[tuple[Value, Range]] = []

    def __getitem__(self, value: Value) -> Range:
        found = self.ranges.get(value)
        if found is None:
            found = ANY[value.kind]
            if type(value) is Constant and value.kind is not Kind.OBJECT:
                found = self.ranges[value] = _constant_range(value)
        return found

    def mark(self) -> int:
        return len(self._trail)

    def forget(self, mark: int) -> None:
        """Drop what has been assumed since `mark`."""
        while len(self._trail) > mark:
            value, self.ranges[value] = self._trail.pop()

    def narrow(self, value: Value, bounds: Range) -> None:
        if type(value) is Constant:
            return
        self._trail.append((value, before := self[value]))
        after = before.meet(bounds)
        if value.kind is Kind.INT and not after.zero and after.low < after.high:
            after = Range(after.low or 1, after.high or -1, zero=False)
        elif value.kind is Kind.FLOAT:
            after = Range(float(after.low), float(after.high), after.nan, after.zero)
        self.ranges[value] = after

    def assume(self, flag: Value, truth: bool, depth: int = _MOST_DEPTH) -> None:
        """Learn what follows from a flag's being true or false."""
        bounds, op = self[flag], flag.op
        if bounds.low == bounds.high or not depth:
            return
        self.narrow(flag, TRUE if truth else FALSE)
        if op.type is opcodes.Not:
            self.assume(op.inputs[0], not truth, depth - 1)
        elif op.type == (opcodes.And if truth else opcodes.Or):
            for operand in op.inputs:
                self.assume(operand, truth, depth - 1)
        elif op.type in _ORDERS:
            swapped, strict = _ORDERS[op.type]
            a, b = op.inputs[::-1] if swapped == truth else op.inputs
            self._order(a, b, strict == truth, ordered=truth)
        elif op.type in (opcodes.Equal, opcodes.NotEqual):
            for a, b in (op.inputs, op.inputs[::-1]):
                other = self[b]
                if truth == (op.type is opcodes.Equal):
                    self.narrow(a, Range(other.low, other.high, zero=other.zero))
                elif other.low == other.high == 0 and not other.nan:
                    self.narrow(a, NONZERO)

    def _order(self, a: Value, b: Value, strict: bool, ordered: bool) -> None:
        """`a < b` or `a <= b`, or else one of them is NaN unless they are `ordered`."""
        below, above = self[a], self[b]
        if ordered or not above.nan:
            self.narrow(
                a, Range(-inf, _step(above.high, -1) if strict else above.high, not ordered)
            )
        if ordered or not below.nan:
            self.narrow(b, Range(_step(below.low, 1) if strict else below.low, inf, not ordered))


def _step(number: float, direction: int) -> float:
    return number + direction if type(number) is int else math.nextafter(number, direction * inf)


def _constant_range(constant: Constant) -> Range:
    if not constant.is_table:
        return Range.of(constant.value)
    table = constant.value
    if not len(table) or (table != table).any():
        return ANY[constant.kind]
    return Range(table.min().item(), table.max().item(), zero=not table.all())
