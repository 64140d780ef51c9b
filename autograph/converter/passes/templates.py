"""New code, made from source templates.

Each keyword replaces the name that it spells: by a node, by another name (a `str`), or by a list
of either, which is spliced in. `ag` and `st` stand for the operator modules.
"""

from functools import cache
from textwrap import dedent
from typing import Any, TypeVar

import gast

from autograph.converter.analysis.syntax import AG, ST, Block, children

_MODULES = {"ag": AG, "st": ST}
_MARKED = (gast.FunctionDef, gast.Lambda, gast.Call, gast.List)

Tree = TypeVar("Tree")


def statements(template: str, /, at: gast.AST | None = None, **parts: Any) -> Block:
    """Fill in a template of statements, placing them at the line of `at`."""
    block = _fill(_parse(template), _MODULES | parts)
    return block if at is None else located(block, at)


def statement(template: str, /, at: gast.AST | None = None, **parts: Any) -> gast.stmt:
    (only,) = statements(template, at, **parts)
    return only


def expression(template: str, /, at: gast.AST | None = None, **parts: Any) -> gast.expr:
    node = _fill(_parse(template)[0].value, _MODULES | parts)
    return node if at is None else located(node, at)


def call(operator: str, /, *args: Any) -> gast.Call:
    """Return a call of `ag.name` or `st.name`. Arguments that are not nodes become constants."""
    module, _, attribute = operator.partition(".")
    function = gast.Attribute(name(_MODULES[module]), attribute, gast.Load())
    node = gast.Call(function, [a if isinstance(a, gast.AST) else constant(a) for a in args], [])
    node.generated = True
    return node


def name(identifier: str, context: type = gast.Load) -> gast.Name:
    return gast.Name(identifier, context(), None, None)


def constant(value: object) -> gast.Constant:
    return gast.Constant(value, None)


def thunk(body: gast.expr) -> gast.Lambda:
    return expression("lambda: body", body=body)


def located(tree: Tree, at: gast.AST) -> Tree:
    """Give the new nodes of a tree the position of `at`, and new lambdas that of their body."""
    stack: list[Any] = [(node, at) for node in (tree if isinstance(tree, list) else [tree])]
    while stack:
        node, origin = stack.pop()
        if hasattr(node, "lineno"):
            continue
        if type(node) is gast.Lambda and hasattr(node.body, "lineno"):
            origin = node.body
        if node._attributes:
            # On one line only: CPython reports a method call at the line where its name ends.
            node.lineno = node.end_lineno = origin.lineno
            node.col_offset = origin.col_offset
            one_line = origin.end_lineno == origin.lineno
            node.end_col_offset = origin.end_col_offset if one_line else origin.col_offset
        stack += [(child, origin) for child in children(node)]
    return tree


@cache
def _parse(template: str) -> Block:
    return gast.parse(dedent(template)).body


def _fill(node: Any, parts: dict[str, Any]) -> Any:
    kind = type(node)
    if kind is list:
        filled = []
        for item in node:
            part = _fill(item, parts)
            filled += part if type(part) is list else [part]
        return filled
    if kind is gast.Name:
        part = parts.get(node.id, node.id)
        if isinstance(part, list):
            return [name(p, type(node.ctx)) if isinstance(p, str) else p for p in part]
        return name(part, type(node.ctx)) if isinstance(part, str) else part
    if kind is gast.Expr and type(node.value) is gast.Name:
        part = parts[node.value.id]
        return part if isinstance(part, (list, gast.stmt)) else gast.Expr(part)
    if not isinstance(node, gast.AST) or not node._fields:
        return node
    new = kind(*[_fill(getattr(node, field, None), parts) for field in node._fields])
    if kind in _MARKED:
        new.generated = True
    if kind is gast.FunctionDef:
        new.name = parts.get(node.name, node.name)
    return new
