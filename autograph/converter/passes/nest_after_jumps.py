"""Move what follows an `if` into its only branch that does not jump, so that no flag is needed.

>>> NestAfterJumps.show('''
... if x < 0:
...     return -1
... if x == 0:
...     return 0
... return 1
... ''')
if x < 0:
    return -1
elif x == 0:
    return 0
else:
    return 1
"""

import gast

from autograph.converter.analysis.jumps import falls_through, jumps
from autograph.converter.analysis.syntax import BLOCK_FIELDS, DEFS, Block, ladder
from autograph.converter.passes.base import Pass

#: How many levels of nesting the lowering of jumps may add. Python stops at 100 in all.
MAX_DEPTH = 12


class NestAfterJumps(Pass):
    statements_only = True

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        self.generic_visit(node)
        node.body = _nest(node.body, 0)
        return node


def _nest(block: Block, depth: int) -> Block:
    nested, pending = [], block[::-1]
    while pending:
        node = pending.pop()
        if not falls_through([node]):
            pending.clear()
        elif pending and isinstance(node, gast.If) and jumps([node]):
            _absorb(node, pending, depth)
        _nest_inside(node, depth)
        nested.append(node)
    return nested


def _absorb(node: gast.If, pending: Block, depth: int) -> None:
    """Move into a ladder as many of the pending statements, the next one last, as can go there."""
    exits = _exits(node)
    # Where the only way on is an empty `else`, a following `if` is one more rung and adds no depth.
    while exits == [[]] and pending and isinstance(pending[-1], gast.If):
        further = _exits(pending[-1])
        if len(further) > 1:
            break
        exits[0].append(pending.pop())
        exits = further
    if len(exits) == 1 and depth < MAX_DEPTH:
        exits[0] += pending[::-1]
        pending.clear()
    elif not exits:
        pending.clear()


def _exits(node: gast.If) -> list[Block]:
    """Return the branches of a ladder after which control goes on."""
    rungs, default = ladder(node)
    return [block for block in (*(rung.body for rung in rungs), default) if falls_through(block)]


def _nest_inside(node: gast.AST, depth: int) -> None:
    if isinstance(node, gast.If):
        rungs, default = ladder(node)
        for rung in rungs:
            rung.body = _nest(rung.body, depth + 1)
        rungs[-1].orelse = _nest(default, depth + 1)
    elif not isinstance(node, (*DEFS, gast.ClassDef)):
        for field in BLOCK_FIELDS[type(node)]:
            if field in ("handlers", "cases"):
                for clause in getattr(node, field):
                    _nest_inside(clause, depth)
            else:
                setattr(node, field, _nest(getattr(node, field), depth + 1))
