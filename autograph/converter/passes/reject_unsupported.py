"""Replace what the tracer cannot follow, so that it only costs the elements that reach it.

>>> RejectUnsupported.show("class Local: pass")
Local = st.unsupported('a class definition')
"""

from typing import Any

import gast

from autograph.converter.analysis.limits import obstacle
from autograph.converter.analysis.scopes import Usage
from autograph.converter.analysis.syntax import COMPREHENSIONS, walk_scope, walk_statements
from autograph.converter.passes.base import Pass, Unit
from autograph.converter.passes.templates import call, located, statement

_REASONS = {
    gast.ClassDef: "a class definition",
    gast.AsyncFunctionDef: "an async function",
    gast.Await: "await",
    gast.TryStar: "except*",
    gast.TypeAlias: "a type statement",
    gast.TemplateStr: "a template string",
    gast.Yield: "a yield whose value is used",
    gast.YieldFrom: "a yield from whose value is used",
}


class RejectUnsupported(Pass):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.globals: set[str] = set()

    def run(self) -> None:
        self.visit_FunctionDef(self.unit.function)

    def visit(self, node: gast.AST) -> Any:
        reason = _REASONS.get(type(node)) or obstacle(node, self.globals) or _other_reason(node)
        if reason is None:
            return super().visit(node)
        refusal = call("st.unsupported", reason)
        if not isinstance(node, gast.stmt):
            return located(refusal, node)
        # The names that the statement binds stay local.
        names = sorted(Usage([node]).writes)
        return statement(
            "names = refusal" if names else "refusal", node, names=names, refusal=refusal
        )

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        outer = self.globals
        declarations = [s for s in walk_statements(node.body) if isinstance(s, gast.Global)]
        self.globals = {name for declaration in declarations for name in declaration.names}
        self.generic_visit(node)
        self.globals = outer
        return node


def _other_reason(node: gast.AST) -> str | None:
    if isinstance(node, gast.Lambda):
        kinds = (gast.NamedExpr, gast.Yield, gast.YieldFrom)
        if any(isinstance(inner, kinds) for inner in walk_scope([node.body])):
            return "a lambda that assigns or yields"
    elif isinstance(node, COMPREHENSIONS) and any(loop.is_async for loop in node.generators):
        return "an async comprehension"
    elif isinstance(node, gast.FunctionDef) and node.type_params:
        return "a nested function with type parameters"
    return None
