"""Rewrite loops as calls to `while_loop` and `for_loop`.

>>> LowerLoops.show('''
... def f(n):
...     total = 0
...     for i in range(n):
...         square = i * i
...         total += square
...     return total
... ''')
def f(n):
    total = 0
    def for_3_body(i, total):
        square = i * i
        total += square
        return total,
    total, = ag.for_loop(range(n), for_3_body, (total,))
    return total
"""

import gast

from autograph.converter.analysis.syntax import LOOPS, Block
from autograph.converter.passes.outlining import Outlining
from autograph.converter.passes.templates import expression, statement


class LowerLoops(Outlining):
    outlines = LOOPS

    def visit_While(self, node: gast.While) -> Block:
        state = self._state(node, node.body)
        stem = f"while_{node.lineno}"
        verdict = statement("return test", at=node.test, test=node.test)
        test = self.outline(f"{stem}_test", state, [verdict], node)
        body = self.outline(f"{stem}_body", state, self._turn(node, state), node)
        loop = expression(
            "ag.while_loop(test, body, (state,))", test=test.name, body=body.name, state=state
        )
        return [test, body, _update(state, loop)]

    def visit_For(self, node: gast.For) -> Block:
        state = self._state(node, [node.target, *node.body])
        stop = node.body.pop().test if _ends_in_stop(node) else None
        turn = self._turn(node, state)
        private = self.frame.changed([node.target]).difference(state)
        if isinstance(node.target, gast.Name) and node.target.id in private:
            item = node.target.id
        else:
            item = self.unit.fresh("item")
            turn.insert(
                0, statement("target = item", at=node.target, target=node.target, item=item)
            )
        body = self.outline(f"for_{node.lineno}_body", [item, *state], turn, node)

        loop = expression(
            "ag.for_loop(items, body, (state,))", items=node.iter, body=body.name, state=state
        )
        if stop is not None:
            test = expression("lambda state: stop", state=state, stop=stop)
            loop.keywords.append(gast.keyword("stop", test))
        return [body, _update(state, loop)]

    def _state(self, loop: gast.stmt, turn: list[gast.AST]) -> list[str]:
        live = self.frame.live.each_turn[loop]
        if _ends_in_stop(loop):
            live |= self.frame.live.before[loop.body[-1]]
        return sorted(self.frame.changed(turn) & live)

    def _turn(self, loop: gast.stmt, state: list[str]) -> Block:
        body = [node for node in self.visit_all(loop.body) if not isinstance(node, gast.Pass)]
        return [*body, statement("return (state,)", at=loop, state=state)]


def _ends_in_stop(loop: gast.stmt) -> bool:
    last = loop.body[-1]
    return isinstance(last, gast.If) and isinstance(last.body[0], gast.Break)


def _update(state: list[str], loop: gast.expr) -> gast.stmt:
    return statement("(state,) = loop", state=state, loop=loop) if state else gast.Expr(loop)
