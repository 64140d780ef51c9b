"""Assign through the variable's cell where a walrus is about to move into a generated function.

>>> ShareWalruses.show("found = (n := count()) and (last := n)")
last = ag.UNSET
found = (n := count()) and ag.assign(lambda: last, n)
"""

import gast

from autograph.converter.analysis.scopes import Scope
from autograph.converter.analysis.syntax import COMPREHENSIONS, children, walk_scope
from autograph.converter.passes.base import Pass, Unit, initialise
from autograph.converter.passes.templates import expression


class ShareWalruses(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.moving: set[gast.NamedExpr] = set()

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        nodes = list(walk_scope(node.body))
        if not any(isinstance(inner, gast.NamedExpr) for inner in nodes):
            return self.generic_visit(node)
        moved = {part for inner in nodes for part in _moving_parts(inner)}
        walruses = {inner for inner in walk_scope(moved) if isinstance(inner, gast.NamedExpr)}
        self.moving |= walruses
        names = {walrus.target.id for walrus in walruses} & Scope(node).locals
        self.generic_visit(node)
        initialise(node, names)
        return node

    def visit_NamedExpr(self, node: gast.NamedExpr) -> gast.expr:
        self.generic_visit(node)
        if node not in self.moving:
            return node
        return expression("ag.assign(lambda: x, value)", x=node.target.id, value=node.value)


def _moving_parts(node: gast.AST) -> list[gast.AST]:
    """Return the expressions of a node that will be evaluated in another frame, or not at all."""
    match node:
        case gast.BoolOp():
            return node.values[1:]
        case gast.Compare(ops=[_, _, *_]):
            return node.comparators
        case gast.IfExp():
            return children(node) if isinstance(node.orelse, gast.IfExp) else children(node)[1:]
        case gast.If(orelse=[gast.If() as rung]):
            return [node.test, rung.test]
        case gast.While():
            return [node.test]
        case gast.For():
            return [node.target]
        case gast.ExceptHandler(type=gast.expr()):
            return [node.type]
        case gast.match_case(guard=gast.expr()):
            return [node.guard]
    return children(node) if isinstance(node, (gast.Assert, gast.Raise, *COMPREHENSIONS)) else []
