"""Turn a generator function inside out: a producer pushes each item to `emit`.

>>> LowerGenerators.show('''
... def f(k):
...     yield k
...     yield from rest(k)
... ''')
def f(k):
    def gen_1(emit, k):
        emit(k)
        for item in rest(k):
            emit(item)
    return st.generator(gen_1, k)
"""

import gast

from autograph.converter.analysis.syntax import (
    TRIES,
    Block,
    is_generator,
    parameters,
    walk_scope,
    walk_statements,
)
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import call, constant, statement, statements


class LowerGenerators(Pass):
    statements_only = True

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        self.generic_visit(node)
        if not is_generator(node):
            return node
        emit = self.unit.fresh("emit")
        _Emit(self, emit, node.body).generic_visit(node)
        node.body = statements(
            """
            def producer(emit, parameters):
                body
            return st.generator(producer, parameters)
            """,
            at=node,
            producer=self.unit.fresh(f"gen_{node.lineno}"),
            emit=emit,
            parameters=[parameter.id for parameter in parameters(node)],
            body=node.body,
        )
        node.body[0].deferred = True
        return node


class _Emit(Pass):
    """Rewrites the yields that are statements. The others are rejected by a later pass."""

    statements_only = True

    def __init__(self, parent: Pass, emit: str, body: Block) -> None:
        super().__init__(parent.unit)
        self.emit = emit
        # The consumer runs inside `emit`, and its exceptions are not the producer's to catch.
        guards = [s for s in walk_statements(body) if isinstance(s, (*TRIES, gast.With))]
        self.guarded = set(walk_scope(guards))

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Expr(self, node: gast.Expr) -> gast.stmt:
        if not isinstance(node.value, (gast.Yield, gast.YieldFrom)):
            return node
        if node in self.guarded:
            return gast.Expr(call("st.unsupported", "yield inside try or with"))
        value = node.value.value or constant(None)
        if isinstance(node.value, gast.Yield):
            return statement("emit(value)", emit=self.emit, value=value)
        item = self.unit.fresh("item")
        return statement("for item in items:\n emit(item)", item=item, items=value, emit=self.emit)
