"""Drop the annotations of variables: a function ignores them, and `nonlocal` forbids them.

>>> DropAnnotations.show("x: float; y: int = 0")
y = 0
"""

import gast

from autograph.converter.analysis.syntax import Block, children
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import statements


class DropAnnotations(Pass):
    statements_only = True

    def visit_AnnAssign(self, node: gast.AnnAssign) -> Block:
        if node.value is not None:
            return statements("target = value", target=node.target, value=node.value)
        # Of `a.b: T` and `a[i]: T`, the parts are evaluated all the same.
        return [gast.Expr(p) for p in children(node.target) if not isinstance(p, gast.Slice)]
