"""Mark the scopes that later passes leave as they are.

These are generators, coroutines, class bodies, and functions that depend on having one frame.
They still run, natively.
"""

import gast

from autograph.converter.analysis.limits import obstacle
from autograph.converter.analysis.syntax import FUNCTIONS, body_of, walk, walk_scope
from autograph.converter.passes.base import Pass

_NATIVE = (gast.AsyncFunctionDef, gast.ClassDef, gast.TypeAlias)


class SetAside(Pass):
    def run(self) -> None:
        for node in walk([self.unit.function]):
            if isinstance(node, _NATIVE) or (isinstance(node, FUNCTIONS) and _needs_frame(node)):
                self.unit.set_aside.add(node)


def _needs_frame(function: gast.AST) -> bool:
    nodes = list(walk_scope(body_of(function)))
    global_names = {name for n in nodes if isinstance(n, gast.Global) for name in n.names}
    return any(
        isinstance(node, (gast.Yield, gast.YieldFrom))
        or (isinstance(node, gast.comprehension) and node.is_async)
        or isinstance(node, gast.Await)
        or (isinstance(node, gast.NamedExpr) and isinstance(function, gast.Lambda))
        or obstacle(node, global_names)
        for node in nodes
    )
