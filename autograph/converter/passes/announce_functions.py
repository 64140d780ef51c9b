"""Tell the tracer about each function that the user's code makes, and apply its decorators.

>>> AnnounceFunctions.show('''
... @cache
... def twice(x: int):
...     return apply(lambda: 2 * x)
... ''')
decorator = cache
def twice(x):
    return apply(st.define(lambda: 2 * x))
twice = st.call(decorator, st.define(twice))
"""

import gast

from autograph.converter.analysis.syntax import Block, assigned_cell, is_generated, parameters
from autograph.converter.passes.base import Pass, split_prologue
from autograph.converter.passes.templates import call, name, statement


class AnnounceFunctions(Pass):
    def visit_Lambda(self, node: gast.Lambda) -> gast.expr:
        self.generic_visit(node)
        return node if is_generated(node) else call("st.define", node)

    def visit_Call(self, node: gast.Call) -> gast.expr:
        if not assigned_cell(node):
            return self.generic_visit(node)
        node.args[1] = self.visit(node.args[1])
        return node

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt | Block:
        self.generic_visit(node)
        if node.args.kwarg:  # the call made this dict, so the function may change it
            prologue, body = split_prologue(node.body)
            claim = statement("x = st.own_keywords(x)", at=node, x=node.args.kwarg.id)
            node.body = [*prologue, claim, *body]
        if node is self.unit.function or is_generated(node):
            return node
        node.returns = None
        for parameter in parameters(node):
            parameter.annotation = None

        # Decorators are evaluated before the defaults, and applied from the bottom up.
        decorators = {self.unit.fresh("decorator"): value for value in node.decorator_list}
        node.decorator_list = []
        function = call("st.define", name(node.name))
        for decorator in reversed(decorators):
            function = call("st.call", name(decorator), function)
        return [
            *(
                statement("x = value", at=value, x=x, value=value)
                for x, value in decorators.items()
            ),
            node,
            statement("x = function", x=node.name, function=function),
        ]
