"""Which names may still be read, before and after each statement of a function.

The analysis is structural: it runs once jumps have become flags, so each statement has one way
in and, exceptions and a final `return` apart, one way out.
"""

import gast

from autograph.converter.analysis.scopes import Usage
from autograph.converter.analysis.syntax import LOOPS, TRIES, Block, ladder, raises

Names = frozenset[str]
_NONE: Names = frozenset()


class Liveness:
    def __init__(self, body: Block) -> None:
        self.before: dict[gast.stmt, Names] = {}
        self.after: dict[gast.stmt, Names] = {}
        self.on_error: dict[gast.stmt, Names] = {}  # live if the statement raises
        self.each_turn: dict[gast.stmt, Names] = {}  # live between two turns of a loop
        self._turn_reads: dict[gast.stmt, Names] = {}
        self.at_entry = self._block(body, _NONE, _NONE)

    def _block(self, block: Block, live: Names, on_error: Names) -> Names:
        for node in reversed(block):
            self.after[node] = live = live | on_error
            self.on_error[node] = on_error
            self.before[node] = live = self._statement(node, live, on_error) | on_error
        return live

    def _statement(self, node: gast.stmt, live: Names, on_error: Names) -> Names:
        if isinstance(node, gast.If):
            rungs, default = ladder(node)
            rest = self._block(default, live, on_error)
            for rung in reversed(rungs):
                rest = _through(rest | self._block(rung.body, live, on_error), rung.test)
            return rest
        if isinstance(node, LOOPS):
            return self._loop(node, live, on_error)
        if isinstance(node, TRIES):
            return self._try(node, live, on_error)
        if isinstance(node, gast.With):
            # The manager may swallow an exception, and control then goes on after the block.
            return live | _through(self._block(node.body, live, live), *node.items)
        if isinstance(node, gast.Match):
            for_cases = live
            for case in reversed(node.cases):
                guarded = _through(self._block(case.body, live, on_error), case.guard)
                for_cases |= _through(guarded, case.pattern)
            return _through(for_cases, node.subject)
        return _through(_NONE if isinstance(node, gast.Return) or raises(node) else live, node)

    def _loop(self, node: gast.stmt, live: Names, on_error: Names) -> Names:
        start = node.target if isinstance(node, gast.For) else node.test
        if node not in self._turn_reads:
            # What one turn reads before writing does not depend on what follows: no fixpoint.
            self._turn_reads[node] = _through(self._block(node.body, _NONE, _NONE), start)
        self.each_turn[node] = live = live | self._turn_reads[node]
        self._block(node.body, live, on_error)
        return _through(live, node.iter) if isinstance(node, gast.For) else live

    def _try(self, node: gast.stmt, live: Names, on_error: Names) -> Names:
        if node.finalbody:
            on_error = self._block(node.finalbody, on_error, on_error)
            live = self._block(node.finalbody, live, self.on_error[node])
        caught = on_error
        for handler in node.handlers:
            handling = self._block(handler.body, live, on_error)
            caught |= _through(handling, handler.type, handler.name)
        if isinstance(node, gast.TryStar):  # several handlers may run, one after another
            for handler in node.handlers:
                self._block(handler.body, live | caught, on_error | caught)
        return self._block(node.body, self._block(node.orelse, live, on_error), caught)


def _through(live: Names, *nodes: gast.AST | None) -> Names:
    """Return what is live before straight-line code, given what is live after it."""
    usage = Usage(nodes)
    return (live - usage.writes) | usage.reads
