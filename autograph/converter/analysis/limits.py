"""Constructs whose meaning would change if their code moved into a generated function."""

import gast

from autograph.converter.analysis.jumps import jumps
from autograph.converter.analysis.syntax import TRIES


def obstacle(node: gast.AST, global_names: set[str]) -> str | None:
    """Describe what ties one node to its frame, given the function's `global` declarations."""
    if isinstance(node, gast.Call) and isinstance(node.func, gast.Name):
        name = node.func.id
        if name in ("locals", "vars", "dir") and not node.args:
            return f"{name}() looks at the function's variables"
        if name in ("eval", "exec"):
            return f"{name}() runs code that is not known in advance"
    elif isinstance(node, TRIES) and jumps(node.finalbody):
        return "return, break or continue inside finally"
    elif isinstance(node, gast.NamedExpr) and node.target.id in global_names:
        return f"assignment to the global variable {node.target.id}"
    return None
