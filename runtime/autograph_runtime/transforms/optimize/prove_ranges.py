"""Follow the ranges of values, to drop checks that cannot fail and decide tests that cannot vary.

if x > 0: 1 / x    needs no check for zero
(n % 7) * 1000     cannot overflow
assert t; if t: a  ->  assert t; if True: a
"""

from functools import reduce
from math import inf

from autograph_runtime.ir import Block, Check, Constant, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import is_undefined, known
from autograph_runtime.ir.analysis.flow import origins
from autograph_runtime.ir.kinds import INT_MAX, INT_MIN
from autograph_runtime.ir.primitives import checks
from autograph_runtime.ir.primitives.ranges import ANY, ANY_FLOAT, ANY_INT, FALSE, TRUE, Range
from autograph_runtime.transforms.optimize.knowledge import NONZERO, Knowledge
from autograph_runtime.transforms.rewriter import Replacement, Rewriter

_MOST_TURNS = 2**56  # years of running, at a turn each nanosecond

# What is known of a check's last operand once a lane has passed it.
_LESSONS = {
    checks.ZERO_DIVISOR.name: NONZERO,
    checks.NEGATIVE.name: Range(0, inf, nan=True),
    checks.NOT_POSITIVE.name: Range(0, inf, nan=True, zero=False),
}


def prove_ranges(graph: Graph) -> None:
    _Prover().run(graph)


class _Prover(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.known = Knowledge()
        self.sketching = False  # on the first of two visits to a loop
        self.options: dict[Value, list[Value]] = {}  # what a branch's outputs are in each arm

    def current(self, values: list[Value]) -> list[Value]:
        return [self.decided(value) if value.kind is Kind.BOOL else value for value in values]

    def decided(self, flag: Value) -> Value:
        bounds = self.known[flag]
        return flag if type(flag) is Constant or bounds.low != bounds.high else Constant(bounds.low)

    def rewrite(self, op: Operation) -> Replacement:
        ranges = self.known.ranges
        if op.primitive:
            ranges[op.outputs[0]] = self.primitive(op)
        elif op.type is opcodes.Select:
            ranges[op.outputs[0]] = self.select(*op.inputs)
        elif op.type is opcodes.Lookup:
            ranges[op.outputs[0]] = self.known[op.inputs[0]]
        elif op.type is opcodes.Search:
            table = known(op.inputs[0])
            ranges[op.outputs[0]] = Range(0, 2**62 if table is None else len(table))
        elif op.type.bails and op.inputs:
            self.known.assume(op.inputs[0], op.type is opcodes.Assert)
        return None

    # Values

    def primitive(self, op: Operation) -> Range:
        row, operands = op.primitive, [self.known[value] for value in op.inputs]
        assert row is not None
        result: Range | None
        if op.type is opcodes.Mul and op.inputs[0] is op.inputs[1]:
            result = abs(operands[0]) * abs(operands[0])
        else:
            result = row.bounds(*operands) if row.bounds else None
        fits = result is not None and result is not ANY_INT
        if result is None:
            result = ANY[row.result]
        elif row.result is Kind.INT and (result.low < INT_MIN or result.high > INT_MAX):
            checked = any(check.overflow for check in op.checks)
            fits, result = False, ANY_INT.meet(result) if checked else ANY_INT
        if op.checks:
            op.checks = tuple(c for c in op.checks if _may_fail(c, fits, result, operands))
            for check in op.checks:
                if lesson := _LESSONS.get(check.name):
                    self.known.narrow(op.inputs[-1], lesson)
        return result

    def select(self, test: Value, yes: Value, no: Value) -> Range:
        found, mark = [], self.known.mark()
        for truth, value in ((True, yes), (False, no)):
            if type(value) is not Constant:
                self.known.assume(test, truth)
            found.append(self.known[value])
            self.known.forget(mark)
        return found[0].join(found[1])

    # Control flow

    def descend(self, op: Operation) -> None:
        mark = self.known.mark()
        if op.type is opcodes.Cond:
            self.ladder(op)
        elif op.type is opcodes.While:
            self.loop(op, op.blocks[0])
        else:
            super().descend(op)
        self.known.forget(mark)

    def ladder(self, op: Operation) -> None:
        test: Value | None = op.inputs[0]
        found: list[list[Range]] = [[] for _ in op.outputs]
        for block in op.blocks:
            mark = self.known.mark()
            if test is not None:
                self.known.assume(test, block.role == "then")
            self.rebuild(block)
            if block.role == "test":
                test = block.results[0] if block.results else None
                continue
            for column, result in zip(found, block.results or (), strict=False):
                # An undefined value is still read by whatever is computed ahead of need.
                column.append(ANY[result.kind] if is_undefined(result) else self.known[result])
            self.known.forget(mark)
        for output, column in zip(op.outputs, found, strict=True):
            self.known.ranges[output] = reduce(Range.join, column) if column else ANY[output.kind]

    def loop(self, op: Operation, body: Block) -> None:
        """A first visit assumes little of the state. What it finds at the end serves a second."""
        ranges, mark = self.known.ranges, self.known.mark()
        for at, (parameter, output) in enumerate(zip(body.parameters, op.outputs, strict=True)):
            ranges[parameter] = ranges[output] = self.counter(op, at)
        self.known.assume(op.inputs[0], True)
        entering = [self.state(value) for value in op.inputs]
        ranges[body.parameters[0]] = TRUE
        sketching, self.sketching, entered = self.sketching, True, self.known.mark()
        self.rebuild(body)
        self.sketching = sketching
        if body.results and not sketching:
            self.known.assume(body.results[0], True)
            going_on = [self.state(value) for value in body.results]
            self.known.forget(entered)
            for parameter, first, later in zip(body.parameters, entering, going_on, strict=True):
                ranges[parameter] = ranges[parameter].meet(first.join(later))
            self.rebuild(body)
        self.known.forget(mark)

    def state(self, value: Value) -> Range:
        return ANY[value.kind] if is_undefined(value) else self.known[value]

    def counter(self, op: Operation, at: int) -> Range:
        """The range of an item of loop state, if it moves by constant steps."""
        [body], first = op.blocks, self.state(op.inputs[at])
        parameter = body.parameters[at]
        steps = _steps(body.results[at], parameter, 6, self.options) if body.results else None
        if steps is None:
            return ANY[parameter.kind]
        if parameter.kind is Kind.FLOAT:
            low, high = -inf if steps.low < 0 else first.low, inf if steps.high > 0 else first.high
            return Range(low, high, first.nan)
        low, high = min(steps.low, 0) * _MOST_TURNS, max(steps.high, 0) * _MOST_TURNS
        low, high = first.low + low, first.high + high
        return Range(low, high) if INT_MIN <= low and high <= INT_MAX else ANY_INT


def _steps(
    value: Value, start: Value, fuel: int, branches: dict[Value, list[Value]]
) -> Range | None:
    """The range of `value - start`, if `value` is `start` with constants added on some paths."""
    op = value.op
    if value.kind not in (Kind.INT, Kind.FLOAT) or not fuel:
        return None
    if value is start:
        return Range(0, 0)
    if op.type in (opcodes.Add, opcodes.Sub):
        step, before = known(op.inputs[1]), _steps(op.inputs[0], start, fuel - 1, branches)
        if step is None or before is None or not abs(step) < inf:
            return None
        step = step if op.type is opcodes.Add else -step
        if value.kind is Kind.FLOAT:  # steps up and down need not cancel, once rounded
            return before.join(Range(step, step))
        return before + Range(step, step)
    if op.type is opcodes.Select:
        options = op.inputs[1:]
    elif op.type is opcodes.Cond and len(op.blocks) <= 4:
        if value not in branches:
            branches.update(origins([op]))
        options = branches.get(value, [])
    else:
        return None
    found = [steps for option in options if (steps := _steps(option, start, fuel - 1, branches))]
    return reduce(Range.join, found) if found and len(found) == len(options) else None


def _may_fail(check: Check, fits: bool, result: Range, operands: list[Range]) -> bool:
    if check.overflow:
        if fits or check.reads_result:
            return not fits
    elif check.reads_result and result is ANY_FLOAT:
        return True
    if check.name == checks.NAN_TO_INT.name:
        return operands[0].nan
    try:
        return check.fails(result, *operands) is not FALSE
    except (TypeError, AttributeError):  # it uses an operator that ranges do not have
        return True
