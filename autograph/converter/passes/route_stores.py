"""Reduce every target to plain names: unpacking and writes to attributes and items become calls.

>>> RouteStores.show("low, box.high = bounds")
low, part = st.unpack(bounds, 2)
st.set_attr(box, 'high', part)
>>> RouteStores.show("counts[key()] += 1")
owner = counts
index = key()
st.set_item(owner, index, st.inplace('+', st.get_item(owner, index), 1))
"""

import gast

from autograph.converter.analysis.syntax import Block, children
from autograph.converter.passes.base import Pass
from autograph.converter.passes.symbols import SYMBOLS
from autograph.converter.passes.templates import call, constant, located, name, statement

_SEQUENCES = (gast.Tuple, gast.List)


class RouteStores(Pass):
    statements_only = True

    def visit_Assign(self, node: gast.Assign) -> gast.stmt | Block:
        if all(isinstance(target, gast.Name) for target in node.targets):
            return node
        if len(node.targets) == 1:
            return self._store(node.targets[0], node.value)
        block: Block = []
        value = self._hold("value", node.value, block)
        return block + [s for target in node.targets for s in self._store(target, name(value))]

    def visit_AugAssign(self, node: gast.AugAssign) -> Block:
        symbol, target = SYMBOLS[type(node.op)], node.target
        if isinstance(target, gast.Name):
            return self._store(target, call("st.inplace", symbol, name(target.id), node.value))
        block: Block = []
        kind, owner, key = _place(target)
        owner = self._hold("owner", owner, block)
        index = self._hold("index", key, block) if kind == "item" else None

        def place() -> tuple[gast.expr, gast.expr]:
            return name(owner), name(index) if index else constant(target.attr)

        value = call("st.inplace", symbol, call(f"st.get_{kind}", *place()), node.value)
        return [*block, gast.Expr(call(f"st.set_{kind}", *place(), value))]

    def visit_Delete(self, node: gast.Delete) -> Block:
        block = []
        for target in node.targets:
            if isinstance(target, gast.Name):
                block.append(gast.Delete([target]))
            else:
                kind, owner, key = _place(target)
                block.append(gast.Expr(call(f"st.del_{kind}", owner, key)))
        return block

    def visit_For(self, node: gast.For) -> gast.stmt:
        self.generic_visit(node)
        if not isinstance(node.target, gast.Name):
            node.target, stores = self._receive("item", node.target)
            node.body[:0] = stores
        return node

    def visit_With(self, node: gast.With) -> Block:
        body = self.visit_all(node.body)
        for item in reversed(node.items):
            item.context_expr = located(call("st.enter", item.context_expr), item.context_expr)
            if item.optional_vars:
                item.optional_vars, stores = self._receive("entered", item.optional_vars)
                body = stores + body
            body = [gast.With([item], body, None)]
        return body

    def _store(self, target: gast.expr, value: gast.expr) -> Block:
        if isinstance(target, gast.Name):
            return [gast.Assign([target], value, None)]
        if isinstance(target, _SEQUENCES):
            return self._unpack(target.elts, value)
        block: Block = []
        # Python evaluates the value before the target, and a call would do the opposite.
        if not isinstance(value, gast.Constant) and not all(
            map(_is_atom, [value, *children(target)])
        ):
            value = name(self._hold("value", value, block))
        kind, owner, key = _place(target)
        return [*block, gast.Expr(call(f"st.set_{kind}", owner, key, value))]

    def _unpack(self, targets: list[gast.expr], value: gast.expr) -> Block:
        stars = [i for i, target in enumerate(targets) if isinstance(target, gast.Starred)]
        if stars or not _is_tuple_of(value, len(targets)):
            value = call("st.unpack", value, len(targets), *stars)
        names: list[gast.expr] = []
        stores: Block = []
        for target in targets:
            target = target.value if isinstance(target, gast.Starred) else target
            # Targets are bound from left to right, so after one has had to wait, all do.
            if stores or not isinstance(target, gast.Name):
                target, later = self._receive("part", target)
                stores += later
            names.append(target)
        return [statement("(names,) = value", names=names, value=value), *stores]

    def _receive(self, stem: str, target: gast.expr) -> tuple[gast.Name, Block]:
        """Return a new name to stand in for a target, and the code that passes its value on."""
        temporary = self.unit.fresh(stem)
        stores = self._store(target, name(temporary))
        return located(name(temporary, gast.Store), target), located(stores, target)

    def _hold(self, stem: str, value: gast.expr, block: Block) -> str:
        temporary = self.unit.fresh(stem)
        block.append(statement("x = value", x=temporary, value=value))
        return temporary


def _place(target: gast.expr) -> tuple[str, gast.expr, gast.expr]:
    if isinstance(target, gast.Attribute):
        return "attr", target.value, constant(target.attr)
    return "item", target.value, target.slice


def _is_atom(node: gast.AST) -> bool:
    return isinstance(node, (gast.Name, gast.Constant))


def _is_tuple_of(value: gast.expr, length: int) -> bool:
    return (
        isinstance(value, gast.Tuple)
        and len(value.elts) == length
        and not any(isinstance(item, gast.Starred) for item in value.elts)
    )
