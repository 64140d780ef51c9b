"""Definite assignment: which reads of a function's locals may find them unbound."""

import gast

from autograph.converter.analysis.jumps import JUMPS, is_exhaustive
from autograph.converter.analysis.scopes import SCOPES, Scope, name_bound_by
from autograph.converter.analysis.syntax import (
    LOOPS,
    TRIES,
    Block,
    assigned_cell,
    children,
    header,
    is_true,
    ladder,
    raises,
)

Bound = frozenset[str]


class DefiniteAssignment:
    """Follows, through one function, the set of names that are bound on every path.

    The set only ever grows, which spares loops a fixpoint: a name that is deleted anywhere simply
    never counts as bound. Where control cannot arrive, every name counts as bound.
    """

    def __init__(self, function: gast.FunctionDef) -> None:
        self.scope = Scope(function)
        self.doubtful_reads: set[gast.Name] = set()
        self.doubtful_captures: set[str] = set()  # read by a nested scope
        self._everything = frozenset(self.scope.locals)
        self._breaks: list[Bound] = []
        self._block(function.body, frozenset(self.scope.parameters))

    def _is_doubtful(self, name: str, bound: Bound) -> bool:
        return name in self.scope.locals and (name not in bound or name in self.scope.deleted)

    def _block(self, block: Block, bound: Bound) -> Bound:
        for node in block:
            bound = self._statement(node, bound)
        return bound

    def _statement(self, node: gast.stmt, bound: Bound) -> Bound:
        if isinstance(node, gast.If):
            rungs, default = ladder(node)
            ends = []
            for rung in rungs:
                bound = self._evaluate(bound, rung.test)
                ends.append(self._block(rung.body, bound))
            return self._block(default, bound).intersection(*ends)
        if isinstance(node, LOOPS):
            return self._loop(node, bound)
        if isinstance(node, TRIES):
            ends = [
                self._block(handler.body, self._evaluate(bound, handler.type, handler.name))
                for handler in node.handlers
            ]
            end = self._block(node.body + node.orelse, bound).intersection(*ends)
            return end | self._block(node.finalbody, bound)
        if isinstance(node, gast.With):
            # A manager may swallow an exception raised by anything that comes after it.
            bound = self._evaluate(bound, node.items[0])
            self._block(node.body, self._evaluate(bound, *node.items[1:]))
            return bound
        if isinstance(node, gast.Match):
            bound = self._evaluate(bound, node.subject)
            ends = [
                self._block(case.body, self._evaluate(bound, case.pattern, case.guard))
                for case in node.cases
            ]
            return (self._everything if is_exhaustive(node) else bound).intersection(*ends)
        if isinstance(node, gast.Break):
            self._breaks.append(bound)
        bound = self._evaluate(bound, node)
        return self._everything if isinstance(node, JUMPS) or raises(node) else bound

    def _loop(self, node: gast.stmt, bound: Bound) -> Bound:
        is_for = isinstance(node, gast.For)
        bound = self._evaluate(bound, node.iter if is_for else node.test)
        outer, self._breaks = self._breaks, []
        self._block(node.body, self._evaluate(bound, node.target) if is_for else bound)
        breaks, self._breaks = self._breaks, outer
        endless = not is_for and is_true(node.test)
        return self._block(node.orelse, self._everything if endless else bound).intersection(
            *breaks
        )

    def _evaluate(self, bound: Bound, *nodes: gast.AST | None) -> Bound:
        for node in filter(None, nodes):
            if type(node) is gast.Name:
                if type(node.ctx) is not gast.Store and self._is_doubtful(node.id, bound):
                    self.doubtful_reads.add(node)
                if node.id not in bound and node.id in self._everything:
                    bound |= {node.id}  # to get past a read is proof too
            else:
                bound = self._compound(node, bound)
        return bound

    def _compound(self, node: gast.AST, bound: Bound) -> Bound:
        if type(node) is gast.AugAssign and type(node.target) is gast.Name:
            if self._is_doubtful(node.target.id, bound):
                self.doubtful_reads.add(node.target)
            bound |= {node.target.id}
        always, sometimes = _in_order(node)
        bound = self._evaluate(bound, *always)
        for path in sometimes:
            self._evaluate(bound, *path)
        if name := name_bound_by(node):
            bound |= {name}
        if isinstance(node, SCOPES):
            # A class body runs before the class has its name; a function's body, after.
            seen = bound - {name} if isinstance(node, gast.ClassDef) else bound
            self.doubtful_captures |= {n for n in Scope(node).free if self._is_doubtful(n, seen)}
        return bound


def _in_order(node: gast.AST) -> tuple[list[gast.AST], list[list[gast.AST]]]:
    """Return the children that are always evaluated, and the runs of them that may be."""
    match node:
        case gast.Assign():
            return [node.value, *node.targets], []
        case gast.AnnAssign(value=None, target=gast.Name()):
            return [], []
        case gast.AnnAssign() | gast.AugAssign(target=gast.Name()) | gast.NamedExpr():
            return [node.value, node.target], []
        case gast.Assert():
            return [], [[node.test, node.msg]]
        case gast.BoolOp():
            return node.values[:1], [node.values[1:]]
        case gast.IfExp():
            return [node.test], [[node.body], [node.orelse]]
        case gast.Compare():
            return [node.left, node.comparators[0]], [node.comparators[1:]]
        case gast.Dict():
            return [part for pair in zip(node.keys, node.values, strict=True) for part in pair], []
        case gast.Call() if assigned_cell(node):
            return node.args[1:], []
    if isinstance(node, SCOPES):
        return header(node), []
    return children(node), []
