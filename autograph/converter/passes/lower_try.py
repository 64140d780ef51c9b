"""Rewrite `try` as a call to `try_`. Its clauses share variables through their cells.

>>> LowerTry.show('''
... def f(x):
...     try:
...         y = 1 / x
...     except ZeroDivisionError:
...         y = 0
...     return y
... ''')
def f(x):
    y = ag.UNSET
    def try_2_body():
        nonlocal y
        y = 1 / x
    def try_4_except(error):
        nonlocal y
        y = 0
    st.try_(try_2_body, [(lambda: ZeroDivisionError, try_4_except)], None, None)
    return y
"""

import gast

from autograph.converter.analysis.syntax import Block
from autograph.converter.passes.outlining import Outlining
from autograph.converter.passes.templates import constant, expression, name, statement, thunk


class LowerTry(Outlining):
    outlines = (gast.Try,)

    def visit_Try(self, node: gast.Try) -> Block:
        definitions: Block = []

        def clause(label: str, block: Block, at: gast.AST, *parameters: str) -> gast.expr:
            if not block:
                return constant(None)
            shared = self.frame.live.before[block[0]] | self.frame.live.after[block[-1]]
            stem = f"try_{at.lineno}_{label}"
            definitions.append(self.outline(stem, [*parameters], self.visit_all(block), at, shared))
            return name(definitions[-1].name)

        body = clause("body", node.body, node)
        handlers = []
        for handler in node.handlers:
            error = handler.name.id if handler.name else self.unit.fresh("error")
            types = thunk(handler.type) if handler.type else constant(None)
            function = clause("except", handler.body, handler, error)
            handlers.append(expression("(types, function)", types=types, function=function))
        attempt = statement(
            "st.try_(body, [handlers], otherwise, final)",
            body=body,
            handlers=handlers,
            otherwise=clause("else", node.orelse, node),
            final=clause("finally", node.finalbody, node),
        )
        return [*definitions, attempt]

    def visit_Raise(self, node: gast.Raise) -> gast.stmt:
        return statement("st.reraise()")
