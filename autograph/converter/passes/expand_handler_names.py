"""Spell out that `except ... as name` unbinds the name, where other code could notice.

>>> ExpandHandlerNames.show('''
... try:
...     e = risky()
... except ValueError as e:
...     log(e)
... ''')
try:
    e = risky()
except ValueError as caught:
    e = caught
    try:
        log(e)
    finally:
        e = None
        del e
"""

import gast

from autograph.converter.analysis.scopes import Scope, name_bound_by
from autograph.converter.analysis.syntax import children, walk_statements
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import statements


class ExpandHandlerNames(Pass):
    statements_only = True

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        self.generic_visit(node)
        handlers = [s for s in walk_statements(node.body) if _caught_name(s)]
        if handlers:
            scope = Scope(node)
            private = scope.locals - scope.parameters - scope.captured - _used_elsewhere(node)
            for handler in handlers:
                if handler.name.id not in private:
                    self._expand(handler)
        return node

    def _expand(self, handler: gast.ExceptHandler) -> None:
        name, caught = handler.name.id, self.unit.fresh("caught")
        handler.name.id = caught
        handler.body = statements(
            """
            name = caught
            try:
                body
            finally:
                name = None
                del name
            """,
            at=handler,
            name=name,
            caught=caught,
            body=handler.body,
        )


def _caught_name(node: gast.AST) -> str | None:
    return node.name.id if isinstance(node, gast.ExceptHandler) and node.name else None


def _used_elsewhere(function: gast.FunctionDef) -> set[str]:
    """Return the names that occur other than inside exactly one handler that binds them."""
    found = set()
    stack: list[tuple[gast.AST, tuple[str, ...]]] = [(node, ()) for node in function.body]
    while stack:
        node, caught = stack.pop()
        name = node.id if isinstance(node, gast.Name) else name_bound_by(node)
        if name and caught.count(name) != 1:
            found.add(name)
        if name := _caught_name(node):
            stack.append((node.type, caught))
            stack += [(child, (*caught, name)) for child in (node.name, *node.body)]
        else:
            stack += [(child, caught) for child in children(node)]
    return found
