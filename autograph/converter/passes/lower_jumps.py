"""Replace `break`, `continue`, and each `return` that is not the function's last act, by flags.

What remains is `return` at the end of the function or of the branches of its final `if`, and
`if flag: break` as the last statement of a `for`.

>>> LowerJumps.show('''
... for d in divisors:
...     if n % d == 0:
...         return d
... return n
... ''')
returned = False
for d in divisors:
    returned = False
    result = ag.UNSET
    if n % d == 0:
        result = d
        returned = True
    if returned:
        break
if returned:
    return result
else:
    return n
"""

from dataclasses import dataclass, field, replace

import gast

from autograph.converter.analysis.jumps import JUMPS, falls_through, jumps
from autograph.converter.analysis.syntax import (
    LOOPS,
    TRIES,
    Block,
    is_true,
    ladder,
    walk_statements,
)
from autograph.converter.passes.base import Pass, Unit, split_prologue
from autograph.converter.passes.nest_after_jumps import MAX_DEPTH
from autograph.converter.passes.templates import constant, expression, name, statement, statements


@dataclass(frozen=True)
class Place:
    """Where a block stands."""

    depth: int = 0
    flags: dict[type, str] = field(default_factory=dict)  # the flag of each kind of jump
    ends_turn: bool = False  # nothing follows in the loop, so `continue` has nothing to skip
    protected: bool = False  # an exception may be caught within the function

    def deeper(self, **changes: bool) -> "Place":
        return replace(self, depth=self.depth + 1, **changes)  # type: ignore[arg-type]


class LowerJumps(Pass):
    statements_only = True

    #: Statements that stay in their function's frame, so that a `return` can leave them.
    native: tuple[type, ...] = (*TRIES, gast.With, gast.Match)

    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.returned, self.result = unit.fresh("returned"), unit.fresh("result")
        self.raised: set[str] = set()  # the flags that some jump sets

    def visit_FunctionDef(self, node: gast.FunctionDef) -> gast.stmt:
        self.generic_visit(node)
        prologue, body = split_prologue(node.body)
        node.body = prologue + self._tail(body, Place())
        return node

    def _tail(self, block: Block, place: Place) -> Block:
        """Lower a block after which the function ends."""
        lowered: Block = []
        pending = block[::-1]
        while pending:
            node = pending.pop()
            if gast.Return not in jumps([node]) or self._returns_natively(node):
                lowered += self._block([node], place)
            elif isinstance(node, gast.If) and not pending:
                rungs, default = ladder(node)
                for rung in rungs:
                    rung.body = self._tail(rung.body, place.deeper())
                rungs[-1].orelse = self._tail(default, place.deeper())
                lowered.append(node)
            else:
                return lowered + self._flagged_tail(node, pending[::-1], place)
        return lowered

    def _returns_natively(self, node: gast.stmt) -> bool:
        return not any(
            isinstance(inner, gast.stmt)
            and not isinstance(inner, (gast.Return, *self.native))
            and gast.Return in jumps([inner])
            for inner in walk_statements([node])
        )

    def _flagged_tail(self, node: gast.stmt, rest: Block, place: Place) -> Block:
        flagged = [node]
        if isinstance(node, LOOPS) and gast.Break not in jumps(node.body):
            rest, node.orelse = node.orelse + rest, []
        if place.depth >= MAX_DEPTH:
            flagged, rest = [node, *rest], []
        ending = "if returned:\n return result\nelse:\n rest"
        if not falls_through(flagged):
            ending, rest = "return result", []
        return statements(
            "returned = False\nflagged\n" + ending,
            at=node,
            returned=self.returned,
            result=self.result,
            flagged=self._block(flagged, replace(place, flags={gast.Return: self.returned})),
            rest=self._tail(rest, place.deeper()),
        )

    def _block(self, block: Block, place: Place) -> Block:
        """Lower a block, guarding whatever follows a statement that may jump."""
        lowered: Block = []
        taken: set[type] = set()
        pending = block[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, LOOPS):
                kinds = jumps(node.body) & {gast.Return}
                new, otherwise = self._loop(node, place)
                pending += otherwise[::-1]
            else:
                kinds = jumps([node])
                new = self._statement(node, replace(place, ends_turn=False) if pending else place)
            # Nested guards keep variables short-lived; past the limit they go side by side.
            lowered += self._unless(taken, place, new, node) if taken else new
            taken |= kinds & place.flags.keys()
            if taken and pending and place.depth < MAX_DEPTH:
                rest = self._block(pending[::-1], place.deeper())
                return lowered + self._unless(taken, place, rest, pending[-1])
        return lowered

    def _unless(self, kinds: set[type], place: Place, body: Block, at: gast.stmt) -> Block:
        if not body:
            return []
        return statements("if not jumped:\n body", at=at, jumped=_any(kinds, place), body=body)

    def _statement(self, node: gast.stmt, place: Place) -> Block:
        if isinstance(node, JUMPS):
            return self._jump(node, place)
        if isinstance(node, gast.If):
            rungs, default = ladder(node)
            for rung in rungs:
                rung.body = self._body(rung.body, place.deeper())
            rungs[-1].orelse = self._block(default, place.deeper())
        elif isinstance(node, gast.Match):
            for case in node.cases:
                case.body = self._body(case.body, place.deeper())
        elif isinstance(node, (*TRIES, gast.With)):
            return self._protected(node, place)
        return [node]

    def _body(self, block: Block, place: Place) -> Block:
        return self._block(block, place) or statements("pass", at=block[0])

    def _jump(self, node: gast.stmt, place: Place) -> Block:
        if type(node) not in place.flags:
            return [node]
        if isinstance(node, gast.Continue) and place.ends_turn:
            return []
        flag = place.flags[type(node)]
        self.raised.add(flag)
        block = statements("flag = True", at=node, flag=flag)
        if isinstance(node, gast.Return):
            value = node.value or constant(None)
            block.insert(0, statement("result = value", at=node, result=self.result, value=value))
        return block

    def _protected(self, node: gast.stmt, place: Place) -> Block:
        kinds = jumps([node]) & place.flags.keys()
        inner = place.deeper(protected=True)
        if isinstance(node, gast.With):
            node.body = self._body(node.body, inner)
        else:
            skipping = jumps(node.body) & place.flags.keys() if node.orelse else set()
            node.body = self._body(
                node.body, replace(inner, ends_turn=False) if skipping else inner
            )
            for handler in node.handlers:
                handler.body = self._body(handler.body, inner)
            node.orelse = self._block(node.orelse, inner)
            if skipping:
                node.orelse = self._unless(skipping, place, node.orelse, node)
            node.finalbody = self._block(node.finalbody, inner)
        cleans_up = isinstance(node, gast.With) or node.finalbody
        if not (kinds and cleans_up and place.protected):
            return [node]
        # An exception from the clean-up cancels the jump that was under way.
        flags = sorted(place.flags[kind] for kind in kinds)
        template = "try:\n node\nexcept:\n flags = False\n raise"
        return statements(template, at=node, node=node, flags=flags)

    def _loop(self, node: gast.stmt, place: Place) -> tuple[Block, Block]:
        """Return a lowered loop, and what its `else` clause has become, still to be lowered."""
        kinds = jumps(node.body)
        flags = dict(place.flags)
        for kind, stem in (gast.Break, "break"), (gast.Continue, "continue"):
            if kind in kinds:
                flags[kind] = self.unit.fresh(f"{stem}_{node.lineno}")
        inner = replace(place.deeper(ends_turn=True), flags=flags)
        body = self._body(node.body, inner)

        # Cleared at the top of each turn, the flags carry nothing from one turn to the next.
        used = [flags[kind] for kind in JUMPS if kind in kinds and flags[kind] in self.raised]
        resets = [statement("flag = False", at=node, flag=flag) for flag in used]
        if gast.Return in kinds:
            resets.append(statement("result = ag.UNSET", at=node, result=self.result))
        node.body = resets + body

        if exits := kinds - {gast.Continue}:
            stop = _any(exits, inner)
            if isinstance(node, gast.For):
                node.body.append(statement("if stop:\n break", at=node, stop=stop))
            else:
                template = "not stop" if is_true(node.test) else "not stop and test"
                node.test = expression(template, at=node.test, stop=stop, test=node.test)

        otherwise, node.orelse = node.orelse, []
        if gast.Break not in kinds:
            return [node], otherwise
        if otherwise:
            otherwise = self._unless({gast.Break}, inner, otherwise, otherwise[0])
        return [statement("flag = False", at=node, flag=flags[gast.Break]), node], otherwise


class LowerJumpsOutOfTry(LowerJumps):
    """The same, for a pipeline in which the clauses of `try` become functions too."""

    native = (gast.With,)


def _any(kinds: set[type], place: Place) -> gast.expr:
    flags = [name(place.flags[kind]) for kind in JUMPS if kind in kinds]
    return flags[0] if len(flags) == 1 else gast.BoolOp(gast.Or(), flags)
