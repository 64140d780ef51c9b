"""Find the arm of a long ladder by binary search, when its tests compare one value with constants.

if x < 1: a      ->  arm = arms[bisect(edges, x)]
elif x == 5: b       then a table of results if all are constants, or else a shallow tree on `arm`
elif ...
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from autograph_runtime.ir import Block, Constant, Graph, Kind, Operation, Value, opcodes
from autograph_runtime.ir.analysis.constants import known
from autograph_runtime.ir.analysis.flow import arms, tests
from autograph_runtime.ir.analysis.uses import is_total
from autograph_runtime.ir.kinds import INT_MAX
from autograph_runtime.transforms.edit import nest_tail, new_block, new_cond
from autograph_runtime.transforms.rewriter import Replacement, Rewriter

_TABLE_TESTS, _TREE_TESTS = 4, 24  # the shortest runs of tests that are worth each form
_FAN_OUT, _MOST_LOGIC = 8, 100


def search_ladders(graph: Graph) -> None:
    _Searcher().run(graph)


def _leaves(test: Value) -> Iterator[Operation]:
    """The operations under the logic of `test`. Past a limit, logic is itself a leaf."""
    pending, fuel = [test.op], _MOST_LOGIC
    while pending:
        if (op := pending.pop()).type.logical and fuel:
            pending += (operand.op for operand in op.inputs)
            fuel -= 1
        else:
            yield op


def _key(test: Value) -> Value | None:
    """The one value that `test` compares with constants, if that is all that it does."""
    keys: set[Value] = set()
    for leaf in _leaves(test):
        numbers = [number for number in map(known, leaf.inputs) if number is not None]
        if not leaf.type.compares or len(numbers) != 1 or math.isnan(*numbers):
            return None
        keys.update(value for value in leaf.inputs if known(value) is None)
    return keys.pop() if len(keys) == 1 else None


def _longest_run(cond: Operation) -> tuple[int, int]:
    """Where the longest run of tests on one key starts, and its length."""
    blocks = [None, *cond.blocks[1:-1:2]]
    keys = [
        _key(test) if block is None or all(map(is_total, block.operations)) else None
        for test, block in zip(tests(cond), blocks, strict=True)
    ]
    runs = [[*run] for key, run in groupby(range(len(keys)), keys.__getitem__) if key]
    longest = max(runs, key=len, default=[0])
    return longest[0], len(longest)


def _is_constant(arm: Block) -> bool:
    results = arm.results
    return not arm.operations and results is not None and all(type(v) is Constant for v in results)


class _Regions:
    """The stretches of the key between its constants. A set of them is the bits of an int."""

    def __init__(self, flags: list[Value], kind: Kind) -> None:
        inputs = (value for flag in flags for leaf in _leaves(flag) for value in leaf.inputs)
        points = {number for number in map(known, inputs) if number is not None}
        if kind is Kind.INT:
            after = {point + 1 for point in points if point < INT_MAX}
        else:
            after = {math.nextafter(point, math.inf) for point in points}
        self.edges = sorted(points | after)  # region i + 1 begins at edge i
        self.nan = 2 << len(self.edges)
        self.all = 2 * self.nan - 1

    def where(self, test: Value) -> int:
        op = test.op
        if op.type is opcodes.Not:
            return self.all ^ self.where(op.inputs[0])
        if op.type.logical:
            a, b = map(self.where, op.inputs)
            return a & b if op.type is opcodes.And else a | b
        assert op.primitive is not None
        point = next(number for number in map(known, op.inputs) if number is not None)
        at = 2 << bisect_left(self.edges, point)
        samples = {-1.0: at - 1, 0.0: at, 1.0: self.nan - 2 * at, math.nan: self.nan}
        compare, found = op.primitive.python, 0
        for key, regions in samples.items():  # the key's sign, relative to the constant
            if compare(key, 0) if known(op.inputs[0]) is None else compare(0, key):
                found |= regions
        return found

    def first_true(self, flags: list[Value]) -> list[int]:
        """For each region and then for NaN, the position of the first flag that is true there."""
        chosen, remaining = [len(flags)] * (len(self.edges) + 2), self.all
        for position, flag in enumerate(flags):
            taken = self.where(flag) & remaining
            remaining ^= taken
            while taken:
                chosen[region := taken.bit_length() - 1] = position
                taken ^= 1 << region
        return chosen


class _Searcher(Rewriter):
    types = {opcodes.Cond}

    def rewrite(self, op: Operation) -> Replacement:
        ways = len(op.blocks) // 2
        if ways < _TABLE_TESTS or len(tests(op)) < ways:
            return None
        start, length = _longest_run(op)
        if length == ways and all(map(_is_constant, arms(op))):
            return self.table(op)
        if length < _TREE_TESTS:
            return None
        if start:
            inner = nest_tail(op, 2 * start - 1)
            outer, self.block = self.block, op.blocks[-1]
            self.block.operations.pop()
            self.block.results, self.block = self.tree(inner, length), outer
            return None
        return self.tree(op, length)

    def table(self, op: Operation) -> list[Value]:
        region, chosen = self.search(op)
        rows: list[Any] = [arm.results for arm in arms(op)]
        return [
            self.lookup([rows[arm][at].value for arm in chosen], output.kind, region)
            for at, output in enumerate(op.outputs)
        ]

    def tree(self, op: Operation, length: int) -> list[Value]:
        if length < len(op.blocks) // 2:
            nest_tail(op, 2 * length - 1)
        region, chosen = self.search(op)
        return self.branch(op, self.lookup(chosen, Kind.INT, region), arms(op), 0)

    def search(self, op: Operation) -> tuple[Value, list[int]]:
        """Emit each lane's region. Return that, and the arm that each region takes."""
        flags = tests(op)
        for block in op.blocks[1:-1:2]:
            self.inline(block)
        key = _key(flags[0])
        assert key is not None
        regions = _Regions(flags, key.kind)
        *chosen, nan_arm = regions.first_true(flags)
        changes = [at for at in range(len(regions.edges)) if chosen[at] != chosen[at + 1]]
        edges = np.array([regions.edges[at] for at in changes], key.kind.dtype)
        chosen = [chosen[0], *(chosen[at + 1] for at in changes)]
        region = self.emit(opcodes.Search, Constant(edges, key.kind.python), key, side="right")
        if key.kind is Kind.FLOAT:
            region = self.emit(opcodes.Select, self.emit(opcodes.IsNan, key), len(chosen), region)
            chosen.append(nan_arm)
        return region, chosen

    def lookup(self, items: list[Any], kind: Kind, index: Value) -> Value:
        return self.emit(
            opcodes.Lookup, Constant(np.fromiter(items, kind.dtype), kind.python), index
        )

    def branch(self, op: Operation, arm: Value, blocks: list[Block], first: int) -> list[Value]:
        """Emit a ladder over groups of `blocks`, the arms numbered from `first`."""
        size, outer = -(-len(blocks) // _FAN_OUT), self.block
        cond = new_cond(self.emit(opcodes.Less, arm, first + size), outer, like=op)
        for start in range(0, len(blocks), size):
            group, last = blocks[start : start + size], start + size >= len(blocks)
            if start and not last:
                self.block = new_block(cond, "test")
                self.block.results = [self.emit(opcodes.Less, arm, first + start + size)]
            self.block = block = new_block(cond, "else" if last else "then")
            if len(group) == 1:
                block.results = self.inline(group[0])
            else:
                block.results = self.branch(op, arm, group, first + start)
        self.block = outer
        return list(cond.outputs)
