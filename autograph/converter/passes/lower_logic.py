"""Rewrite `and`, `or`, `not` and chained comparisons as calls.

Where only the truth of the result matters, `all_` and `any_` stand for `and_` and `or_`.

>>> LowerLogic.show("y = a or not b")
y = ag.or_(a, lambda: ag.not_(b))
>>> LowerLogic.show("assert 0 < x <= 1")
assert ag.all_(0 < x, lambda: x <= 1)
>>> LowerLogic.show("y = 0 < f(x) <= 1")
y = ag.chain(0, '<', lambda: f(x), '<=', lambda: 1)
"""

from copy import copy

import gast

from autograph.converter.passes.base import Pass, Unit
from autograph.converter.passes.symbols import SYMBOLS
from autograph.converter.passes.templates import call, located, thunk


class LowerLogic(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.tests: set[gast.expr] = set()  # expressions of which only the truth is used

    def _has_test(self, node: gast.AST) -> gast.AST:
        self.tests.add(node.test)
        return self.generic_visit(node)

    visit_If = visit_While = visit_Assert = _has_test

    def visit_IfExp(self, node: gast.IfExp) -> gast.expr:
        if node in self.tests:
            self.tests.update((node.body, node.orelse))
        return self._has_test(node)

    def visit_comprehension(self, node: gast.comprehension) -> gast.comprehension:
        self.tests.update(node.ifs)
        return self.generic_visit(node)

    def visit_match_case(self, node: gast.match_case) -> gast.match_case:
        self.tests.add(node.guard)
        return self.generic_visit(node)

    def visit_UnaryOp(self, node: gast.UnaryOp) -> gast.expr:
        if not isinstance(node.op, gast.Not):
            return self.generic_visit(node)
        self.tests.add(node.operand)
        return call("ag.not_", self.visit(node.operand))

    def visit_BoolOp(self, node: gast.BoolOp) -> gast.expr:
        if node in self.tests:
            self.tests.update(node.values)
        return self._connect(node, type(node.op), self.visit_all(node.values))

    def visit_Compare(self, node: gast.Compare) -> gast.expr:
        self.generic_visit(node)
        if len(node.ops) == 1:
            return node
        links = list(zip(node.ops, node.comparators, strict=True))
        middle = node.comparators[:-1]
        if not all(isinstance(operand, (gast.Name, gast.Constant)) for operand in middle):
            parts = [part for op, right in links for part in (SYMBOLS[type(op)], thunk(right))]
            return call("ag.chain", node.left, *parts)
        lefts = [node.left, *map(copy, middle)]
        pairs = [gast.Compare(a, [op], [b]) for a, (op, b) in zip(lefts, links, strict=True)]
        return self._connect(node, gast.And, located(pairs, node))

    def _connect(self, node: gast.expr, connective: type, operands: list[gast.expr]) -> gast.expr:
        if node in self.tests:
            operator = "ag.all_" if connective is gast.And else "ag.any_"
        else:
            operator = "ag.and_" if connective is gast.And else "ag.or_"
        return call(operator, operands[0], *map(thunk, operands[1:]))
