"""Send every call, operator, lookup and display of the user's through the tracer.

>>> RouteOperations.show("y = f(x.real, *rest) * -2")
y = st.binary('*', st.call(f, st.get_attr(x, 'real'), *st.spread(rest)), -2)
"""

from itertools import groupby

import gast

from autograph.converter.analysis.syntax import AG, ST, is_generated, signed_number
from autograph.converter.passes.base import Pass
from autograph.converter.passes.symbols import SYMBOLS
from autograph.converter.passes.templates import call, constant, expression


def _is_starred(node: gast.expr) -> bool:
    return isinstance(node, gast.Starred)


def _has_star(items: list[gast.expr]) -> bool:
    return any(map(_is_starred, items))


class RouteOperations(Pass):
    def visit_Call(self, node: gast.Call) -> gast.expr:
        if not (is_generated(node) or node.keywords) and [*map(_is_starred, node.args)] == [True]:
            return call("st.call_on_items", self.visit(node.func), self.visit(node.args[0].value))
        self.generic_visit(node)
        if is_generated(node):
            return node
        routed = call("st.call", node.func, *node.args)
        routed.keywords = node.keywords
        return routed

    def visit_Starred(self, node: gast.Starred) -> gast.expr:
        return gast.Starred(call("st.spread", self.visit(node.value)), gast.Load())

    def visit_keyword(self, node: gast.keyword) -> gast.keyword:
        self.generic_visit(node)
        return node if node.arg else gast.keyword(None, call("st.spread_keywords", node.value))

    def visit_BinOp(self, node: gast.BinOp) -> gast.expr:
        self.generic_visit(node)
        return call("st.binary", SYMBOLS[type(node.op)], node.left, node.right)

    def visit_UnaryOp(self, node: gast.UnaryOp) -> gast.expr:
        if (number := signed_number(node)) is not None:
            return constant(number)
        return call("st.unary", SYMBOLS[type(node.op)], self.visit(node.operand))

    def visit_Compare(self, node: gast.Compare) -> gast.expr:
        self.generic_visit(node)
        return call("st.compare", SYMBOLS[type(node.ops[0])], node.left, node.comparators[0])

    def visit_Attribute(self, node: gast.Attribute) -> gast.expr:
        if isinstance(node.value, gast.Name) and node.value.id in (AG, ST):
            return node
        return call("st.get_attr", self.visit(node.value), node.attr)

    def visit_Subscript(self, node: gast.Subscript) -> gast.expr:
        self.generic_visit(node)
        return call("st.get_item", node.value, node.slice)

    def visit_Slice(self, node: gast.Slice) -> gast.expr:
        self.generic_visit(node)
        return call("st.make_slice", node.lower, node.upper, node.step)

    def visit_List(self, node: gast.List) -> gast.expr:
        return self.generic_visit(node) if is_generated(node) else self._list(node.elts)

    def visit_Tuple(self, node: gast.Tuple) -> gast.expr:
        if is_generated(node) or not _has_star(node.elts):
            return self.generic_visit(node)
        return call("st.collect_tuple", self._list(node.elts))

    def visit_Set(self, node: gast.Set) -> gast.expr:
        if _has_star(node.elts):
            return call("st.unordered_set", self._list(node.elts))
        return call("st.new_set", *self.visit_all(node.elts))

    def _list(self, items: list[gast.expr]) -> gast.expr:
        """A starred item extends the list so far, so the number that it gives may vary."""
        runs = [[*run] for _, run in groupby(items, _is_starred)]
        first = runs.pop(0) if runs and not _has_star(runs[0]) else []
        result = call("st.new_list", *self.visit_all(first))
        for run in runs:
            for more in (
                [x.value for x in run] if _has_star(run) else [gast.Tuple(run, gast.Load())]
            ):
                result = call("st.extended", result, self.visit(more))
        return result

    def visit_Dict(self, node: gast.Dict) -> gast.expr:
        self.generic_visit(node)
        pairs = [
            expression("(key, value)", key=key, value=value)
            if key
            else gast.Starred(call("st.spread_pairs", value), gast.Load())
            for key, value in zip(node.keys, node.values, strict=True)
        ]
        return call("st.new_dict", *pairs)

    def visit_JoinedStr(self, node: gast.JoinedStr) -> gast.expr:
        parts = self.visit_all(node.values)
        if len(parts) == 1 and isinstance(parts[0], gast.Constant):
            return parts[0]
        return call("st.concat", *parts)

    def visit_FormattedValue(self, node: gast.FormattedValue) -> gast.expr:
        self.generic_visit(node)
        conversion = chr(node.conversion) if node.conversion >= 0 else ""
        return call("st.format_value", node.value, conversion, node.format_spec or "")
