"""Rewrite conditional expressions as calls to `cond`, and chains of them as calls to `switch`.

>>> LowerConditionals.show("y = a if test else b")
y = ag.cond(test, lambda: a, lambda: b)
>>> LowerConditionals.show("y = a if p else b if q else c")
y = ag.switch([(lambda: p, lambda: a), (lambda: q, lambda: b)], lambda: c)
"""

import gast

from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import call, expression, thunk


class LowerConditionals(Pass):
    def visit_IfExp(self, node: gast.IfExp) -> gast.expr:
        tests, arms = [], []
        while isinstance(node, gast.IfExp):
            tests.append(self.visit(node.test))
            arms.append(thunk(self.visit(node.body)))
            node = node.orelse
        return branch(tests, arms, thunk(self.visit(node)))


def branch(tests: list[gast.expr], arms: list[gast.expr], default: gast.expr) -> gast.Call:
    """Return the call that runs the arm of the first true test, or else the default."""
    if len(tests) == 1:
        return call("ag.cond", tests[0], arms[0], default)
    rungs = [
        expression("(lambda: test, arm)", test=test, arm=arm)
        for test, arm in zip(tests, arms, strict=True)
    ]
    return expression("ag.switch([rungs], default)", rungs=rungs, default=default)
