"""Gather `global` and `nonlocal` at the top of their function, since they hold for all of it.

>>> HoistDeclarations.show('''
... if reset:
...     global count
...     count = 0
... ''')
global count
if reset:
    count = 0
"""

import gast

from autograph.converter.analysis.syntax import Block, is_docstring, walk_statements
from autograph.converter.passes.base import Pass


class HoistDeclarations(Pass):
    statements_only = True

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        kinds = (gast.Global, gast.Nonlocal)
        declarations = [s for s in walk_statements(node.body) if isinstance(s, kinds)]
        self.generic_visit(node)
        start = int(is_docstring(node.body[0]))
        node.body[start:start] = sorted(declarations, key=lambda s: s.lineno)
        return node

    def visit_Global(self, node: gast.stmt) -> Block:
        return []

    visit_Nonlocal = visit_Global
