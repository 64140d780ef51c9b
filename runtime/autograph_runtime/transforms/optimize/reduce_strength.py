"""Replace costly operations on constants by cheap ones.

n // 8  ->  n >> 3        x / 4.0  ->  x * 0.25
n % 8   ->  n & 7         x ** 2   ->  x * x

All give the same bits, except float powers. Those stay within 4 ULP, and `exact` ones are kept.
"""

import math

from autograph_runtime.ir import Check, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import known
from autograph_runtime.ir.primitives.checks import MUL_OVERFLOW, NUMPY_WARNS, RANGE, ZERO_BASE
from autograph_runtime.transforms.rewriter import Replacement, Rewriter


def reduce_strength(graph: Graph) -> None:
    _Reducer().run(graph)


class _Reducer(Rewriter):
    types = {opcodes.FloorDiv, opcodes.Mod, opcodes.Div, opcodes.Pow}

    def rewrite(self, op: Operation) -> Replacement:
        if not (b := known(op.inputs[1])):
            return None
        a = op.inputs[0]
        value = self.on_int(op, a, b) if a.kind is Kind.INT else self.on_float(op, a, b)
        return [value] if value else None

    def on_int(self, op: Operation, a: Value, b: int) -> Value | None:
        if op.type is opcodes.Pow and b in (2, 3, 4):
            return self.product(a, b, [MUL_OVERFLOW._replace(hints=c.hints) for c in op.checks])
        if b < 0 or b & (b - 1):
            return None
        if op.type is opcodes.FloorDiv:
            return self.emit(opcodes.RShift, a, b.bit_length() - 1)
        return self.emit(opcodes.And, a, b - 1) if op.type is opcodes.Mod else None

    def on_float(self, op: Operation, a: Value, b: float) -> Value | None:
        fraction, exponent = math.frexp(b)
        if op.type is opcodes.Div and abs(fraction) == 0.5 and abs(exponent) < 1000:
            return self.emit(opcodes.Mul, a, 1 / b, checks=[c for c in op.checks if c.reads_result])
        if op.type is not opcodes.Pow or op.attrs.get("exact"):
            return None
        names = {check.name for check in op.checks} - {ZERO_BASE.name, RANGE.name}
        overflow = [check for check in op.checks if check.reads_result]
        if b in (2, 3, 4) and names <= {NUMPY_WARNS.name}:
            return self.product(a, int(b), overflow)
        if b not in (0.25, 0.5, 1.5) or names:
            return None
        size = self.emit(opcodes.Abs, a)  # the only negative bases that get here are -0.0 and -inf
        root = self.emit(opcodes.Sqrt, size)
        if b == 1.5:
            return self.emit(opcodes.Mul, size, root, checks=overflow)
        return root if b == 0.5 else self.emit(opcodes.Sqrt, root)

    def product(self, a: Value, power: int, checks: list[Check]) -> Value:
        square = self.emit(opcodes.Mul, a, a, checks=checks)
        if power == 2:
            return square
        return self.emit(opcodes.Mul, square, a if power == 3 else square, checks=checks)
