"""Rewrite `if` statements as calls to `cond`, and `elif` ladders as calls to `switch`.

>>> LowerIfs.show('''
... def f(x, y):
...     if x < 0:
...         x = -x
...     if x > y:
...         y += x
...     return y
... ''')
def f(x, y):
    x = ag.cond(x < 0, lambda: -x, lambda: x)
    def if_4_then(y):
        y += x
        return y
    y = ag.cond(x > y, if_4_then, lambda y: y, (y,))
    return y
"""

import gast

from autograph.converter.analysis.jumps import falls_through, jumps
from autograph.converter.analysis.scopes import Usage
from autograph.converter.analysis.syntax import Block, ladder, raises
from autograph.converter.passes.lower_conditionals import branch
from autograph.converter.passes.outlining import Outlining
from autograph.converter.passes.templates import constant, expression, name, statement


class LowerIfs(Outlining):
    outlines = (gast.If,)

    def visit_If(self, node: gast.If) -> Block:
        rungs, default = ladder(node)
        blocks = [*(rung.body for rung in rungs), default]
        live = self.frame.live
        returns = bool(jumps([node]))
        changed = [self.frame.changed(block) for block in blocks]
        results = [] if returns else sorted(live.after[node] & set().union(*changed))
        needs = [live.before[block[0]] if block else frozenset() for block in blocks]

        bodies = [[s for s in self.visit_all(b) if not isinstance(s, gast.Pass)] for b in blocks]
        values = [self._as_expression(body, results, returns) for body in bodies]
        # An arm reads through its closure. Only what it also assigns must be a parameter.
        arguments: set[str] = set()
        for value, writes, reads in zip(values, changed, needs, strict=True):
            if value is None:
                arguments |= writes & reads
        state = sorted(arguments)

        stems = [*(f"if_{rung.lineno}_then" for rung in rungs), f"if_{node.lineno}_else"]
        definitions, arms = [], []
        for stem, body, value, at in zip(stems, bodies, values, [*rungs, node], strict=True):
            if value is not None:
                arms.append(expression("lambda state: value", state=state, value=value))
                continue
            if results and falls_through(body):
                body.append(statement("return results", at=at, results=_packed(results)))
            definitions.append(self.outline(stem, state, body, at))
            arms.append(name(definitions[-1].name))

        call = branch([rung.test for rung in rungs], arms[:-1], arms[-1])
        if state:
            call.args.append(expression("(state,)", state=state))
        if results:
            return [*definitions, gast.Assign([_packed(results, gast.Store)], call, None)]
        return [*definitions, gast.Return(call) if returns else gast.Expr(call)]

    def _as_expression(self, body: Block, results: list[str], returns: bool) -> gast.expr | None:
        """Return an expression that does all that an arm does and gives its results."""
        match body:
            case []:
                return _packed(results)
            case [gast.Return(value=value)]:
                return _unless_binding(value or constant(None))
            case [gast.Expr(value=value) as only] if raises(only) or not (results or returns):
                return _unless_binding(value)
            case [gast.Assign(value=value), *_] if assigned := _assigned_results(body, results):
                parts = [assigned.get(result) or name(result) for result in results]
                return _unless_binding(value) and _tuple_or_only(parts)
            case [gast.Assign(targets=[gast.Tuple(elts=targets)], value=gast.Tuple() as value)]:
                in_order = [getattr(target, "id", None) for target in targets] == results
                plain = not any(isinstance(item, gast.Starred) for item in value.elts)
                if in_order and plain and len(value.elts) == len(results) > 1:
                    return _unless_binding(value)
        return None


def _assigned_results(body: Block, results: list[str]) -> dict[str, gast.expr]:
    """Return the value of each name, for a block that assigns one result and then sets flags."""
    assigned: dict[str, gast.expr] = {}
    for node in body:
        match node:
            case gast.Assign(targets=[gast.Name(id=target)], value=value) if (
                target in results
                and target not in assigned
                and (not assigned or isinstance(value, gast.Constant))
            ):
                assigned[target] = value
            case _:
                return {}
    return assigned


def _unless_binding(value: gast.expr) -> gast.expr | None:
    return None if Usage([value]).writes else value


def _packed(results: list[str], context: type = gast.Load) -> gast.expr:
    return _tuple_or_only([name(result, context) for result in results], context)


def _tuple_or_only(parts: list[gast.expr], context: type = gast.Load) -> gast.expr:
    if len(parts) > 1:
        return gast.Tuple(parts, context())
    return parts[0] if parts else constant(None)
