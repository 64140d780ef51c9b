"""What is known on the path being traced: the truth of tests, and results to reuse."""

from collections.abc import Hashable, Sequence
from typing import Any

from autograph_runtime.ir import Constant, Value, opcodes


class Facts:
    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}  # in order of learning
        self._unions: dict[int, Sequence[Value]] = {}

    def mark(self) -> int:
        return len(self._known)

    def forget(self, mark: int) -> None:
        while len(self._known) > mark:
            self._known.popitem()

    def recall(self, key: Hashable) -> Any:
        return self._known.get(key)

    def remember(self, key: Hashable, value: Any) -> None:
        self._known.setdefault(key, value)

    def truth(self, test: Value) -> bool | None:
        known: bool | None = self._known.get(test.serial)
        if known is None and test.op.type is opcodes.Not:
            known = self.truth(test.op.inputs[0])
            return None if known is None else not known
        if known is None and (members := self._unions.get(test.serial)):
            truths = [self._known.get(member.serial) for member in members]
            return True if True in truths else None if None in truths else False
        return known

    def define_union(self, test: Value, members: Sequence[Value]) -> None:
        """Record that `test` is true wherever one of `members` is, on every path."""
        nested = (self._unions.get(member.serial, (member,)) for member in members)
        self._unions[test.serial] = [flag for flags in nested for flag in flags]

    def learn(self, test: Value, truth: bool) -> None:
        """Record a test's outcome, and what follows for the tests that it was made from."""
        if isinstance(test, Constant) or test.serial in self._known:
            return
        self._known[test.serial] = truth
        op = test.op
        if op.type is opcodes.Not:
            self.learn(op.inputs[0], not truth)
        elif op.type is (opcodes.And if truth else opcodes.Or):
            for operand in op.inputs:
                self.learn(operand, truth)
        elif op.type is opcodes.Cond and len(op.blocks) == 2:
            position = next(i for i, output in enumerate(op.outputs) if output is test)
            possible = [
                (block.role == "then", block.results[position])
                for block in op.blocks
                if block.results and not _is_constant(block.results[position], not truth)
            ]
            if len(possible) == 1:
                self.learn(op.inputs[0], possible[0][0])
                self.learn(possible[0][1], truth)


def _is_constant(value: Value, truth: bool) -> bool:
    return isinstance(value, Constant) and not value.undefined and bool(value.value) is truth
