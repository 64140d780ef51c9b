"""Make one call of a long formula, so that later passes and `compile` have less to walk.

>>> GatherFormulas.show('''
... def f(x, y):
...     return ((2 * x - 1.5) * x + y) * x / -3
... ''')
def f(x, y):
    return st.formula((2, 'x', '*', 1.5, '-', 'x', '*', 'y', '+', 'x', '*', -3, '/'), x=x, y=y)

Its variables are then all read first. So they must be locals that are certain to be bound, and that
no operator's method can assign. It must be on one line, which takes the blame for all of it.
"""

from math import inf
from typing import Any

import gast

from autograph.converter.analysis.scopes import Scope
from autograph.converter.analysis.syntax import signed_number
from autograph.converter.passes.base import Pass, Unit
from autograph.converter.passes.symbols import SYMBOLS
from autograph.converter.passes.templates import call, name

_LONG = 6  # operators


class GatherFormulas(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.steady: set[str] = set()
        self.counts: dict[gast.BinOp, float] = {}

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        outer, scope = self.steady, Scope(node)
        self.steady = scope.locals - scope.rebound
        node.body = self.visit_all(node.body)
        self.steady = outer
        return node

    def _with_names_of_its_own(self, node: gast.expr) -> gast.expr:
        return node

    visit_Lambda = visit_GeneratorExp = _with_names_of_its_own
    visit_ListComp = visit_SetComp = visit_DictComp = _with_names_of_its_own

    def visit_BinOp(self, node: gast.BinOp) -> gast.expr:
        if self._count(node, node.lineno) < _LONG:
            return self.generic_visit(node)
        steps = _postfix(node, [])
        variables = dict.fromkeys(step for step in steps if step in self.steady)
        formula = call("st.formula", tuple(steps))
        formula.keywords = [gast.keyword(variable, name(variable)) for variable in variables]
        return formula

    def _count(self, node: gast.expr, line: int) -> float:
        """Return the number of operators in a formula, and minus infinity for anything else."""
        if type(node) is gast.Name:
            return 0 if node.id in self.steady else -inf
        if type(node) is not gast.BinOp or node.lineno != line:
            return -inf if signed_number(node) is None else 0
        if node not in self.counts:
            self.counts[node] = 1 + self._count(node.left, line) + self._count(node.right, line)
        return self.counts[node]


def _postfix(node: gast.expr, steps: list[Any]) -> list[Any]:
    if type(node) is gast.BinOp:
        _postfix(node.right, _postfix(node.left, steps)).append(SYMBOLS[type(node.op)])
    else:
        steps.append(node.id if type(node) is gast.Name else signed_number(node))
    return steps
