"""Rewrite comprehensions and generator expressions as producers that push items to `emit`.

>>> LowerComprehensions.show("odd = [x * x for x in xs if x % 2]")
def gen_1(emit, source):
    for x in source:
        if x % 2:
            emit(x * x)
odd = st.collect_list(st.generator(gen_1, st.iterate(xs)))
"""

from typing import Any

import gast

from autograph.converter.analysis.syntax import COMPREHENSIONS, Block, ladder, parameters, walk
from autograph.converter.passes.base import Pass, Unit
from autograph.converter.passes.templates import (
    call,
    expression,
    located,
    name,
    statement,
    statements,
)

_COLLECTORS = {
    gast.ListComp: "st.collect_list",
    gast.SetComp: "st.collect_set",
    gast.DictComp: "st.collect_dict",
}


class LowerComprehensions(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.hoisted: Block = []  # definitions to put before the current statement

    def visit(self, node: gast.AST) -> Any:
        if not isinstance(node, gast.stmt):
            return super().visit(node)
        outer, self.hoisted = self.hoisted, []
        super().visit(node)
        hoisted, self.hoisted = self.hoisted, outer
        if isinstance(node, (gast.While, gast.Try)):
            # A loop's test and a handler's type are evaluated after variables have changed.
            for definition in hoisted:
                definition.deferred = True
        return [*hoisted, node]

    def visit_If(self, node: gast.If) -> gast.stmt:
        # All of a ladder's producers go before its first rung, which keeps it flat.
        rungs, default = ladder(node)
        for rung in rungs:
            rung.test = self.visit(rung.test)
            rung.body = self.visit_all(rung.body)
        rungs[-1].orelse = self.visit_all(default)
        return node

    def _comprehension(self, node: gast.expr) -> gast.expr:
        emit, source = self.unit.fresh("emit"), self.unit.fresh("source")
        first = node.generators[0]
        items, first.iter = self.visit(first.iter), name(source)
        body = self._emitting(node, emit)
        for loop in reversed(node.generators):
            for test in reversed(loop.ifs):
                body = statements("if test:\n body", at=test, test=test, body=body)
            body = located([gast.For(loop.target, loop.iter, body, [], None)], loop.target)

        collector = _COLLECTORS.get(type(node))
        producer = self._hoist("gen", [emit, source], body, node, deferred=collector is None)
        generator = call("st.generator", name(producer), call("st.iterate", items))
        return call(collector, generator) if collector else generator

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    def _emitting(self, node: gast.expr, emit: str) -> Block:
        """Return what pushes the items of one turn: several, after `*` or `**`."""
        match node:
            case gast.DictComp(key=mapping, value=None):
                several = located(call("st.spread_pairs", mapping), mapping)
            case gast.DictComp(key=key, value=value):
                return statements("emit((key, value))", at=key, emit=emit, key=key, value=value)
            case _ if isinstance(node.elt, gast.Starred):
                several = node.elt.value
            case _:
                return statements("emit(item)", at=node.elt, emit=emit, item=node.elt)
        template = "for item in several:\n emit(item)"
        return statements(
            template, several, item=self.unit.fresh("item"), several=several, emit=emit
        )

    def visit_Lambda(self, node: gast.Lambda) -> gast.expr:
        # A lambda has no room for a producer, so its body moves to a function that has.
        if any(isinstance(inner, COMPREHENSIONS) for inner in walk([node.body])):
            names = [parameter.id for parameter in parameters(node)]
            body = statements("return value", at=node.body, value=node.body)
            function = self._hoist("lambda", names, body, node, deferred=True)
            node.body = expression("function(names)", at=node, function=function, names=names)
        return self.generic_visit(node)

    def _hoist(self, stem: str, names: list[str], body: Block, at: gast.AST, deferred: bool) -> str:
        function = self.unit.fresh(f"{stem}_{at.lineno}")
        template = "def function(names):\n body"
        definition = statement(template, at, function=function, names=names, body=body)
        definition.deferred = deferred
        self.hoisted.append(self.generic_visit(definition))
        return function
