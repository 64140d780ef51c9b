"""Which names a piece of code reads, binds and shares with the scopes nested in it."""

from collections.abc import Iterable

import gast

from autograph.converter.analysis.syntax import (
    COMPREHENSIONS,
    DEFS,
    FUNCTIONS,
    assigned_cell,
    body_of,
    children,
    header,
    parameters,
    runs_at_once,
    walk,
)

SCOPES = (*FUNCTIONS, gast.ClassDef, *COMPREHENSIONS)

# Nodes that bind a name held as a plain string, and the field that holds it.
BINDING_FIELDS = {
    gast.FunctionDef: "name",
    gast.AsyncFunctionDef: "name",
    gast.ClassDef: "name",
    gast.MatchAs: "name",
    gast.MatchStar: "name",
    gast.MatchMapping: "rest",
}


def name_bound_by(node: gast.AST) -> str | None:
    """Return the name that a definition, import or pattern binds."""
    if type(node) is gast.alias:
        return node.asname or node.name.partition(".")[0]
    field = BINDING_FIELDS.get(type(node))
    return getattr(node, field) if field else None


def identifiers(tree: gast.AST) -> set[str]:
    """Return every variable name that occurs in a tree."""
    found = set()
    for node in walk([tree]):
        if type(node) is gast.Name:
            found.add(node.id)
        elif isinstance(node, (gast.Global, gast.Nonlocal)):
            found.update(node.names)
        elif name := name_bound_by(node):
            found.add(name)
    return found


class Usage:
    """What some nodes, all in one scope, do with names."""

    def __init__(self, nodes: Iterable[gast.AST | None]) -> None:
        self.reads: set[str] = set()  # here or in a nested scope
        self.writes: set[str] = set()  # here
        self.deleted: set[str] = set()  # here or in a nested scope
        self.captured: set[str] = set()  # by a nested scope that may run later
        self.rebound: set[str] = set()  # through their cells: by `nonlocal` or `ag.assign`
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        stack = [node for node in nodes if node is not None]
        while stack:
            stack += self._note(stack.pop())

    def _note(self, node: gast.AST) -> list[gast.AST]:
        """Record one node, and return those of its children that are in the same scope."""
        kind = type(node)
        if kind is gast.Name:
            context = type(node.ctx)
            (self.reads if context is gast.Load else self.writes).add(node.id)
            if context is gast.Del:
                self.deleted.add(node.id)
            return []
        if name := name_bound_by(node):
            self.writes.add(name)
        if kind in SCOPES:
            self._absorb(Scope(node), runs_at_once(node))
            if kind in DEFS:
                self._capture([node.returns, *(name.annotation for name in parameters(node))])
            return header(node)
        if kind is gast.Call and (name := assigned_cell(node)):
            self.rebound.add(name)
        elif kind is gast.AugAssign and type(node.target) is gast.Name:
            self.reads.add(node.target.id)
        elif kind is gast.Global:
            self.globals.update(node.names)
        elif kind is gast.Nonlocal:
            self.nonlocals.update(node.names)
        elif kind is gast.TypeAlias:
            self._capture([node.value])
        return children(node)

    def _capture(self, lazy: list[gast.expr | None]) -> None:
        if any(lazy):
            names = Usage(lazy).reads
            self.reads |= names
            self.captured |= names

    def _absorb(self, inner: "Scope", at_once: bool) -> None:
        self.reads |= inner.free
        self.captured |= inner.free & inner.captured if at_once else inner.free
        self.rebound |= inner.free & (inner.rebound | inner.nonlocals)
        self.deleted |= inner.free & inner.deleted
        self.writes |= inner.leaked


class Scope(Usage):
    """The names of a function, class or comprehension."""

    def __init__(self, node: gast.AST) -> None:
        self.parameters: set[str] = set()
        self.leaked: set[str] = set()  # a walrus in a comprehension binds in the scope around it
        if isinstance(node, COMPREHENSIONS):
            first, *others = node.generators
            results = [child for child in children(node) if child not in node.generators]
            super().__init__([first.target, *first.ifs, *others, *results])
            self.leaked = self.writes - Usage(loop.target for loop in node.generators).writes
        else:
            super().__init__(body_of(node))
        if isinstance(node, FUNCTIONS):
            self.parameters = {name.id for name in parameters(node)}
        self.locals = (self.parameters | self.writes) - self.globals - self.nonlocals - self.leaked
        self.free = (self.reads | self.nonlocals | self.leaked) - self.locals - self.globals
        if isinstance(node, gast.ClassDef):
            self.free |= self.captured  # methods look past the class's own names
