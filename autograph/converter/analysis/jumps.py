"""How control can leave a block other than by reaching its end."""

import gast

from autograph.converter.analysis.syntax import (
    BLOCK_FIELDS,
    DEFS,
    LOOPS,
    TRIES,
    Block,
    is_true,
    ladder,
    raises,
)

JUMPS = (gast.Return, gast.Break, gast.Continue)


def jumps(block: Block) -> set[type]:
    """Return the kinds of jump that leave a block."""
    found: set[type] = set()
    stack = list(block)
    while stack:
        node = stack.pop()
        if isinstance(node, JUMPS):
            found.add(type(node))
        elif isinstance(node, LOOPS):
            found |= jumps(node.body) & {gast.Return}
            stack += node.orelse
        elif not isinstance(node, (*DEFS, gast.ClassDef)):
            for field in BLOCK_FIELDS[type(node)]:
                stack += getattr(node, field)
    return found


def falls_through(block: Block) -> bool:
    """Tell whether control may reach the end of a block."""
    return all(map(_completes, block))


def _completes(node: gast.stmt) -> bool:
    if isinstance(node, gast.If):
        rungs, default = ladder(node)
        return falls_through(default) or any(falls_through(rung.body) for rung in rungs)
    if isinstance(node, LOOPS):
        endless = isinstance(node, gast.While) and is_true(node.test)
        return gast.Break in jumps(node.body) or (not endless and falls_through(node.orelse))
    if isinstance(node, TRIES):
        paths = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
        return any(map(falls_through, paths)) and falls_through(node.finalbody)
    if isinstance(node, gast.Match):
        return not is_exhaustive(node) or any(falls_through(case.body) for case in node.cases)
    return not (isinstance(node, JUMPS) or raises(node))


def is_exhaustive(node: gast.Match) -> bool:
    last = node.cases[-1]
    return isinstance(last.pattern, gast.MatchAs) and not last.pattern.pattern and not last.guard
