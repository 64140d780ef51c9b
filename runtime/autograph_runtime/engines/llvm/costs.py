"""Rough counts of vector instructions. They steer choices that never change a result."""

from collections.abc import Iterable

from autograph_runtime.engines.llvm import melding
from autograph_runtime.engines.llvm.vectors import INT
from autograph_runtime.ir import Block, Operation
from autograph_runtime.ir import opcodes as o

_TURNS = 8  # a guess at the length of a loop
_SIZES = {o.Placeholder: 0, o.Lookup: 8, o.Search: 24, o.Mod: 16, o.FloorDiv: 16, o.Gcd: 40}
_SIZES |= {o.HighProduct: 14, o.LongQuotient: 80, o.Load: 4, o.Store: 4, o.Allocate: 12, o.Keep: 12}
_WORK = {o.Div: 10, o.Sqrt: 16, o.Search: 60, o.Gcd: 300, o.Pow: 90, o.Erf: 200, o.Erfc: 200}
_WORK |= {o.Recurse: 300, o.External: 1000, o.Decode: 1000, o.Encode: 1000, o.LongQuotient: 200}
_FUNCTION_SIZE, _FUNCTION_WORK, _LIBM_WORK = 28, 40, 200
WORTH_SKIPPING = 40  # work that costs more than a mispredicted jump over it
_MOST_FLAT_BLOCKS, _FLAT_SURPLUS = 16, 100  # the second is work beyond that of the longest arm
_SLOW = (o.Div, o.FloorDiv, o.Mod, o.Fmod, o.Sqrt)


class Estimates:
    """It remembers them, so that deep nesting is not counted again at every level."""

    def __init__(self) -> None:
        self._sizes: dict[Operation, int] = {}
        self._work: dict[Operation, int] = {}
        self._flat: dict[Operation, list[melding.Step]] = {}

    def size(self, ops: Iterable[Operation]) -> int:
        """How much code these operations become."""
        return sum([self._sizes.get(op) or self._size_of(op) for op in ops])

    def work(self, ops: Iterable[Operation]) -> int:
        """How long one vector takes through them, if some lane takes every branch."""
        total = 0
        for op in ops:
            if op.type is not o.Subgraph:
                total += self._work.get(op) or self._work_of(op)
        return total

    def turn_work(self, body: Block) -> int:
        """That of a loop's turn or of a call."""
        return 8 + self.work(body.operations)

    def flat_steps(self, op: Operation) -> list[melding.Step] | None:
        """For a branch whose arms had best all run, without a jump or a queue: their steps."""
        self.work([op])
        return self._flat.get(op)

    def _size_of(self, op: Operation) -> int:
        size = own_size(op)
        for block in op.blocks:
            size += self.size(block.operations)
        self._sizes[op] = size
        return size

    def _work_of(self, op: Operation) -> int:
        inner = 0
        for block in op.attrs["target"].blocks if op.type is o.Invoke else op.blocks:
            inner += self.work(block.operations)
        if op.type is o.Cond:
            inner -= self._try_flat(op, inner)
        total = _own_work(op) + inner * (_TURNS if op.type is o.While else 1)
        self._work[op] = total = min(total, 1 << 40)
        return total

    def _try_flat(self, cond: Operation, apart: int) -> int:
        """Return the work that melding saves."""
        if len(cond.blocks) > _MOST_FLAT_BLOCKS or apart > 10 * _FLAT_SURPLUS:
            return 0
        ops = (op for block in cond.blocks for op in block.operations if op not in self._flat)
        if any(block.results is None for block in cond.blocks) or not all(
            map(melding.is_straight, ops)
        ):
            return 0
        steps, longest = melding.steps(cond), max(self.work(b.operations) for b in cond.blocks)
        saved = sum(self.work([op]) - 2 for step in steps for op in list(step.values())[1:])
        is_short = longest < WORTH_SKIPPING or saved >= longest // 2
        if not is_short or apart - saved > longest + _FLAT_SURPLUS:
            return 0
        self._flat[cond] = steps
        return saved


def has_long_latency(op: Operation) -> bool:
    """Whether it holds a step that takes much longer than a multiplication."""
    return any(
        inner.type in _SLOW or (inner.primitive and inner.primitive.inexact) for inner in op.walk()
    )


def own_size(op: Operation) -> int:
    if op.blocks:
        return len(op.blocks) * (2 + len(op.outputs) // 2)
    if op.primitive and op.primitive.inexact:
        return _FUNCTION_SIZE * (2 if op.type is o.Pow else 1)
    if op.type is o.Mul and op.outputs[0].kind is INT:
        return 4 + 2 * len(op.checks)
    if op.type in (o.Invoke, o.Recurse):
        return 8 + len(op.inputs) + len(op.outputs)
    return _SIZES.get(op.type, 1) + 2 * len(op.checks)


def _own_work(op: Operation) -> int:
    if op.attrs.get("exact"):
        return _LIBM_WORK
    inexact = op.primitive and op.primitive.inexact
    return _WORK.get(op.type, _FUNCTION_WORK if inexact else own_size(op))
