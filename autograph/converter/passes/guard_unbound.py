"""Make being unbound a value, so that such a variable can be passed around as state.

>>> GuardUnbound.show('''
... if x > 0:
...     root = sqrt(x)
... return root
... ''')
root = ag.UNBOUND
if x > 0:
    root = sqrt(x)
return ag.bound(root, 'root')
"""

import sys
from typing import Any

import gast

from autograph.converter.analysis.assignment import DefiniteAssignment
from autograph.converter.analysis.scopes import Scope
from autograph.converter.analysis.syntax import (
    Block,
    assigned_cell,
    header,
    runs_at_once,
    walk_scope,
)
from autograph.converter.passes.base import Pass, Unit, initialise
from autograph.converter.passes.templates import constant, expression, statement

# From 3.12 on a comprehension has no frame of its own, and so no free variables.
_INLINED = sys.version_info >= (3, 12)


class GuardUnbound(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.reads: dict[gast.Name, bool] = {}  # doubtful reads: is each of a free variable?
        self.outer: dict[str, bool] = {}  # doubtful names of outer scopes: are they free here?
        self.captures: set[str] = set()  # what a scope nested here adds to those
        self.native = False

    def visit(self, node: gast.AST) -> Any:
        if node not in self.unit.set_aside:
            return super().visit(node)
        # A scope that is set aside keeps its own variables, but must not see our marker.
        if isinstance(node, gast.TypeAlias) or not (self.outer or self.captures or self.reads):
            return node
        native, self.native = self.native, True
        self._scope(node)
        self.native = native
        return node

    def _scope(self, node: gast.AST) -> gast.AST:
        if isinstance(node, gast.FunctionDef) and not self.native:
            analysis = DefiniteAssignment(node)
            self._inside(node, analysis.scope, analysis)
            doubtful = {read.id for read in analysis.doubtful_reads} | analysis.doubtful_captures
            initialise(node, doubtful, "UNBOUND")
        elif self.outer or self.captures or self.reads:
            self._inside(node, Scope(node), None)
        return node

    visit_FunctionDef = visit_Lambda = _scope
    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _scope

    def _inside(self, node: gast.AST, scope: Scope, analysis: DefiniteAssignment | None) -> None:
        saved = self.reads, self.outer, self.captures
        # Defaults and the like are evaluated outside, though they are visited with the rest.
        outside = {n for n in walk_scope(header(node)) if getattr(n, "id", None) in self.outer}
        self.reads = self.reads | {read: self.outer[read.id] for read in outside}
        is_free = not (_INLINED and runs_at_once(node))
        outer = dict.fromkeys(self.captures, False) | self.outer
        self.outer = {name: free or is_free for name, free in outer.items() if name in scope.free}
        self.captures = analysis.doubtful_captures if analysis else set()
        if analysis:
            self.reads |= dict.fromkeys(analysis.doubtful_reads, False)
        self.generic_visit(node)
        self.reads, self.outer, self.captures = saved

    def _check(self, node: gast.Name) -> gast.expr | None:
        is_free = self.reads.get(node, self.outer.get(node.id))
        if is_free is None:
            return None
        template = "ag.bound(x, label, free=True)" if is_free else "ag.bound(x, label)"
        return expression(template, at=node, x=node.id, label=constant(node.id))

    def _checks(self, node: gast.expr) -> Block:
        check = self._check(node) if isinstance(node, gast.Name) else None
        return [gast.Expr(check)] if check else []

    def visit_Name(self, node: gast.Name) -> gast.expr:
        return (isinstance(node.ctx, gast.Load) and self._check(node)) or node

    def visit_AugAssign(self, node: gast.AugAssign) -> Block:
        return [*self._checks(node.target), self.generic_visit(node)]

    def visit_Delete(self, node: gast.Delete) -> Block:
        block = []
        for target in node.targets:
            if isinstance(target, (gast.Tuple, gast.List)):
                block += self.visit_Delete(gast.Delete(target.elts))
            elif checks := self._checks(target):
                block += [*checks, statement("x = ag.UNBOUND", x=target.id)]
            else:
                block.append(gast.Delete([self.visit(target)]))
        return block

    def visit_Call(self, node: gast.Call) -> gast.expr:
        if not assigned_cell(node):
            return self.generic_visit(node)
        node.args[1] = self.visit(node.args[1])
        return node

    def visit_match_case(self, node: gast.match_case) -> gast.match_case:
        # A pattern has no room for a call.
        node.guard = node.guard and self.visit(node.guard)
        node.body = self.visit_all(node.body)
        return node
