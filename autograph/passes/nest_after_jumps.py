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

from autograph.analysis.jumps import falls_through, jumps
from autograph.analysis.syntax import DEFS, Block, block_fields, ladder
from autograph.passes.base import Pass

#: How many levels of nesting the lowering of jumps may add. Python stops at 100 in all.
MAX_DEPTH = 12


class NestAfterJumps(Pass):
    statements_only = True

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        self.generic_visit(node)
        node.body = _nest(node.body, 0)
        return node


def _nest(block: Block, depth: int) -> Block:
    for index, node in enumerate(block):
        rest = block[index + 1 :]
        if not falls_through([node]):
            rest = []
        elif rest and isinstance(node, gast.If) and jumps([node]):
            rest = _absorb(node, rest, depth)
        _nest_inside(node, depth)
        if not rest:
            return block[: index + 1]
    return block


def _absorb(node: gast.If, rest: Block, depth: int) -> Block:
    """Move as much of `rest` into a ladder as can go there, and return what is left."""
    rungs, default = ladder(node)
    exits = [rung.body for rung in rungs if falls_through(rung.body)]
    # While every rung jumps, a following `if` is one more rung and adds no depth.
    taken = 0
    while not exits and not default and taken < len(rest) and isinstance(rest[taken], gast.If):
        rungs[-1].orelse = [rest[taken]]
        rungs, default = ladder(rest[taken])
        exits = [rung.body for rung in rungs if falls_through(rung.body)]
        taken += 1
    if falls_through(default):
        exits.append(default)
    if len(exits) > 1 or (exits and depth >= MAX_DEPTH):
        return rest[taken:]
    for branch in exits:
        branch += rest[taken:]
    return []


def _nest_inside(node: gast.AST, depth: int) -> None:
    if isinstance(node, gast.If):
        rungs, default = ladder(node)
        for rung in rungs:
            rung.body = _nest(rung.body, depth + 1)
        rungs[-1].orelse = _nest(default, depth + 1)
    elif not isinstance(node, (*DEFS, gast.ClassDef)):
        for field in block_fields(type(node)):
            if field in ("handlers", "cases"):
                for clause in getattr(node, field):
                    _nest_inside(clause, depth)
            else:
                setattr(node, field, _nest(getattr(node, field), depth + 1))
