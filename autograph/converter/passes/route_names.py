"""Send reads of outside variables, and writes to shared ones, through the tracer.

>>> RouteNames.show('''
... def f(total):
...     def add():
...         nonlocal total
...         total = STEP, scale
... ''', free=["scale"])
def f(total):
    st.own_cells(lambda: (total,))
    def add():
        ag.assign(lambda: total, (st.load_global('STEP'), st.load_cell(lambda: scale)))
"""

from enum import Enum, auto

import gast

from autograph.converter.analysis.scopes import Scope
from autograph.converter.analysis.syntax import AG, ST, Block, assigned_cell, parameters
from autograph.converter.passes.base import Pass, Unit, initialise, is_placeholder, split_prologue
from autograph.converter.passes.templates import call, expression, name, statements


class Home(Enum):
    LOCAL = auto()  # of a function being converted, and only assigned there
    SHARED = auto()  # of a function being converted, and assigned through its cell
    OUTER = auto()  # of a function around the outermost one
    GLOBAL = auto()


class RouteNames(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        # Innermost last. A name that none of them has is global.
        self.homes = [dict.fromkeys(unit.free, Home.OUTER) | dict.fromkeys((AG, ST), Home.LOCAL)]

    def _home(self, identifier: str) -> Home:
        for homes in reversed(self.homes):
            if identifier in homes:
                return homes[identifier]
        return Home.GLOBAL

    def visit_Lambda(self, node: gast.Lambda) -> gast.expr:
        node.args = self.visit(node.args)
        self.homes.append({parameter.id: Home.LOCAL for parameter in parameters(node)})
        node.body = self.visit(node.body)
        self.homes.pop()
        return node

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt | Block:
        node.args = self.visit(node.args)
        scope = Scope(node)
        shared = sorted(scope.locals & scope.rebound)
        self.homes.append(
            dict.fromkeys(scope.locals, Home.LOCAL)
            | dict.fromkeys(shared, Home.SHARED)
            | dict.fromkeys(scope.globals, Home.GLOBAL)
        )
        initialise(node, shared)
        prologue, body = split_prologue(node.body)
        claim = statements("st.own_cells(lambda: (xs,))", node, xs=shared) if shared else []
        node.body = self.visit_all(prologue) + claim + self.visit_all(body)
        node.body = node.body or statements("pass", at=node)
        self.homes.pop()

        if node is self.unit.function or self._home(node.name) is Home.LOCAL:
            return node
        target, node.name = node.name, self.unit.fresh(node.name)
        self.unit.renamed[node.name] = self.unit.renamed.get(target, target)
        return [node, gast.Expr(self._write(target, name(node.name)))]

    def visit_Global(self, node: gast.stmt) -> Block:
        return []

    visit_Nonlocal = visit_Global

    def visit_Name(self, node: gast.Name) -> gast.expr:
        if isinstance(node.ctx, gast.Load):
            home = self._home(node.id)
            if home is Home.GLOBAL:
                return call("st.load_global", node.id)
            if home is Home.OUTER:
                return expression("st.load_cell(lambda: x)", x=node.id)
        return node

    def visit_Assign(self, node: gast.Assign) -> gast.stmt | Block:
        node.value = self.visit(node.value)
        targets = [x for target in node.targets for x in getattr(target, "elts", [target])]
        indirect = [target for target in targets if self._home(target.id) is not Home.LOCAL]
        if not indirect or is_placeholder(node):
            return node
        if node.targets == indirect[:1]:
            return gast.Expr(self._write(indirect[0].id, node.value))
        block = [node]
        for target in indirect:
            variable, target.id = target.id, self.unit.fresh(target.id)
            block.append(gast.Expr(self._write(variable, name(target.id))))
        return block

    def visit_NamedExpr(self, node: gast.NamedExpr) -> gast.expr:
        self.generic_visit(node)
        is_local = self._home(node.target.id) is Home.LOCAL
        return node if is_local else self._write(node.target.id, node.value)

    def visit_Delete(self, node: gast.Delete) -> gast.stmt:
        return gast.Expr(self._write(node.targets[0].id, expression("ag.UNBOUND")))

    def visit_Call(self, node: gast.Call) -> gast.expr:
        if variable := assigned_cell(node):  # one read from a dump is an assignment all the same
            return self._write(variable, self.visit(node.args[1]))
        return self.generic_visit(node)

    def _write(self, variable: str, value: gast.expr) -> gast.expr:
        home = self._home(variable)
        if home is Home.GLOBAL:
            return call("st.unsupported", f"assignment to the global variable {variable}")
        if home is Home.OUTER:
            return call("st.unsupported", f"assignment to {variable}, of an enclosing function")
        return expression("ag.assign(lambda: x, value)", x=variable, value=value)
