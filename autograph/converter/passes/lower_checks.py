"""Rewrite `assert` and `raise` as calls. What only a failure needs is evaluated only then.

>>> LowerChecks.show("assert x > 0, f'{x} is not positive'")
ag.Assert(x > 0, lambda: f'{x} is not positive')
>>> LowerChecks.show("raise ValueError(x)")
ag.Raise(lambda: ValueError(x))
"""

import gast

from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import call, statement, thunk


class LowerChecks(Pass):
    statements_only = True

    def visit_Assert(self, node: gast.Assert) -> gast.stmt:
        if not __debug__:
            return statement("pass")
        message = [thunk(node.msg)] if node.msg else []
        return gast.Expr(call("ag.Assert", node.test, *message))

    def visit_Raise(self, node: gast.Raise) -> gast.stmt:
        if node.exc is None:
            return node
        if node.cause:
            return gast.Expr(call("ag.raise_from", node.exc, node.cause))
        return gast.Expr(call("ag.Raise", thunk(node.exc)))
