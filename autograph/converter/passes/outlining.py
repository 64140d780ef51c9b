"""The common ground of the passes that turn blocks into functions.

A variable that a block changes travels as a parameter and a result, if anything reads it later.
The exceptions stay in their cells, and the new function declares them `nonlocal`: variables that
a closure can see, and those that are still wanted after an exception cuts the block short.
"""

from collections.abc import Sequence
from typing import ClassVar

import gast

from autograph.converter.analysis.liveness import Liveness
from autograph.converter.analysis.scopes import Scope, Usage
from autograph.converter.analysis.syntax import Block, walk_statements
from autograph.converter.passes.base import Pass, initialise
from autograph.converter.passes.templates import statement


class Frame:
    """What is known about the function whose blocks are being outlined."""

    def __init__(self, function: gast.FunctionDef, outlined: list[gast.stmt]) -> None:
        self.scope = scope = Scope(function)
        self.live = Liveness(function.body)
        self.cells = scope.captured | scope.rebound | scope.nonlocals
        for node in outlined:
            if wanted := self.live.on_error.get(node):
                self.cells |= wanted & Usage([node]).writes
        self.declared: set[str] = set()  # as `nonlocal`, by a new function

    def changed(self, nodes: Sequence[gast.AST]) -> set[str]:
        """Return the variables that some code assigns and that can travel as state."""
        return (Usage(nodes).writes & self.scope.locals) - self.cells


class Outlining(Pass):
    statements_only = True

    #: The statements whose blocks this pass turns into functions.
    outlines: ClassVar[tuple[type, ...]]

    frame: Frame

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        outlined = [s for s in walk_statements(node.body) if isinstance(s, self.outlines)]
        if not outlined:
            return self.generic_visit(node)
        outer = getattr(self, "frame", None)
        self.frame = frame = Frame(node, outlined)
        self.generic_visit(node)
        # State needs a value to be passed, and a cell needs an owner.
        needed = set(frame.live.at_entry - frame.cells)
        if frame.declared:
            needed |= frame.declared - Usage(node.body).writes
        initialise(node, needed & frame.scope.locals)
        if outer is not None:
            self.frame = outer
        return node

    def outline(
        self,
        stem: str,
        parameters: list[str],
        body: Block,
        at: gast.AST,
        shared: frozenset[str] = frozenset(),
    ) -> gast.FunctionDef:
        """Return a function with a lowered block as its body, sharing `shared` by cells too."""
        frame = self.frame
        writes = Usage(body).writes if frame.cells or frame.scope.globals or shared else set()
        global_names = writes & frame.scope.globals
        nonlocal_names = (writes & (frame.cells | shared)) - global_names - set(parameters)
        frame.declared |= nonlocal_names
        declarations = [
            kind(sorted(names))
            for kind, names in ((gast.Global, global_names), (gast.Nonlocal, nonlocal_names))
            if names
        ]
        return statement(
            "def function(parameters):\n body",
            at=at,
            function=self.unit.fresh(stem),
            parameters=parameters,
            body=declarations + body or [gast.Pass()],
        )
