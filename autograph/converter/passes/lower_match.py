"""Rewrite `match` as an `if` ladder.

>>> LowerMatch.show('''
... match point:
...     case 0 | None:
...         y = 0
...     case [_, y]:
...         pass
... ''')
subject = point
if subject == 0 or subject is None:
    y = 0
elif st.is_sequence(subject) and st.length(subject) == 2:
    y = subject[1]
    pass
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import gast

from autograph.converter.analysis.syntax import Block
from autograph.converter.passes.base import Pass
from autograph.converter.passes.templates import (
    call,
    constant,
    expression,
    located,
    name,
    statement,
    statements,
)

Subject = Callable[[], gast.expr]  # makes a new copy of an expression for the value being matched


@dataclass
class PatternPlan:
    """How to match a pattern: tests that must hold and statements to run, then the bindings."""

    steps: list[gast.expr | gast.stmt] = field(default_factory=list)
    captures: dict[str, gast.expr] = field(default_factory=dict)

    def as_test(self) -> gast.expr | None:
        if any(isinstance(step, gast.stmt) for step in self.steps):
            return None
        if len(self.steps) > 1:
            return gast.BoolOp(gast.And(), self.steps)
        return self.steps[0] if self.steps else constant(True)

    def around(self, success: Block) -> Block:
        """Return code that goes through the steps and, if all hold, runs `success`."""
        for step in reversed(self.steps):
            if isinstance(step, gast.stmt):
                success = [step, *success]
            else:
                success = statements("if test:\n body", test=step, body=success)
        return success


class LowerMatch(Pass):
    statements_only = True

    def visit_Match(self, node: gast.Match) -> Block:
        self.generic_visit(node)
        subject = self.unit.fresh("subject")
        rest: Block = []
        for case in reversed(node.cases):
            rest = located(self._case(case, subject, rest), case.pattern)
        return [statement("subject = value", subject=subject, value=node.subject), *rest]

    def _case(self, case: gast.match_case, subject: str, rest: Block) -> Block:
        plan = PatternPlan()
        self._match(case.pattern, lambda: name(subject), plan)
        bindings = _assignments(plan.captures)
        if case.guard:
            plan.steps += [*bindings, case.guard]
            bindings = []
        if not plan.steps:
            return bindings + case.body
        before: Block = []
        if (test := plan.as_test()) is None:
            matched = self.unit.fresh("matched")
            before = _attempt(matched, [plan.around(bindings + _set(matched))])
            test, bindings = name(matched), []
        return [*before, gast.If(test, bindings + case.body, rest)]

    def _match(self, pattern: gast.AST, subject: Subject, plan: PatternPlan) -> None:
        match pattern:
            case gast.MatchValue(value=value):
                plan.steps.append(expression("s == value", s=subject(), value=value))
            case gast.MatchSingleton(value=value):
                plan.steps.append(expression("s is value", s=subject(), value=constant(value)))
            case gast.MatchAs() | gast.MatchStar():
                if inner := getattr(pattern, "pattern", None):
                    self._match(inner, subject, plan)
                if pattern.name:
                    plan.captures[pattern.name] = subject()
            case gast.MatchOr():
                self._alternatives(pattern.patterns, subject, plan)
            case gast.MatchSequence():
                self._sequence(pattern.patterns, subject, plan)
            case gast.MatchMapping():
                self._mapping(pattern, subject, plan)
            case gast.MatchClass():
                keywords = gast.Tuple([constant(k) for k in pattern.kwd_attrs], gast.Load())
                parts = call(
                    "st.match_class", subject(), pattern.cls, len(pattern.patterns), keywords
                )
                self._parts(parts, pattern.patterns + pattern.kwd_patterns, plan)

    def _alternatives(self, patterns: list[gast.AST], subject: Subject, plan: PatternPlan) -> None:
        options = [PatternPlan() for _ in patterns]
        for pattern, option in zip(patterns, options, strict=True):
            self._match(pattern, subject, option)
        tests = [option.as_test() for option in options]
        if all(tests) and not options[0].captures:
            plan.steps.append(gast.BoolOp(gast.Or(), tests))
            return
        matched = self.unit.fresh("matched")
        held = {capture: self.unit.fresh(capture) for capture in options[0].captures}
        attempts = [
            option.around(
                _assignments({held[x]: value for x, value in option.captures.items()})
                + _set(matched)
            )
            for option in options
        ]
        plan.steps += [*_attempt(matched, attempts), name(matched)]
        plan.captures |= {capture: name(holder) for capture, holder in held.items()}

    def _sequence(self, patterns: list[gast.AST], subject: Subject, plan: PatternPlan) -> None:
        count = len(patterns)
        star = next((i for i, p in enumerate(patterns) if isinstance(p, gast.MatchStar)), count)
        template, least = ("st.length(s) == n", count)
        if star < count:
            template, least = "st.length(s) >= n", count - 1
        plan.steps.append(call("st.is_sequence", subject()))
        plan.steps.append(expression(template, s=subject(), n=constant(least)))

        def item(index: int) -> Subject:
            if index == star:
                return lambda: call("st.star_items", subject(), star, count - star - 1)
            if index < star:
                return _item(subject, index)
            # A sequence need not understand negative indexes.
            back = count - index
            return lambda: expression(
                "s[st.length(t) - n]", s=subject(), t=subject(), n=constant(back)
            )

        for index, pattern in enumerate(patterns):
            self._match(pattern, item(index), plan)

    def _mapping(self, pattern: gast.MatchMapping, subject: Subject, plan: PatternPlan) -> None:
        keys = self.unit.fresh("keys")
        plan.steps.append(call("st.is_mapping", subject()))
        plan.steps.append(statement("keys = (values,)", keys=keys, values=pattern.keys))
        self._parts(call("st.match_keys", subject(), name(keys)), pattern.patterns, plan)
        if pattern.rest:
            plan.captures[pattern.rest] = call("st.match_rest", subject(), name(keys))

    def _parts(self, found: gast.expr, patterns: list[gast.AST], plan: PatternPlan) -> None:
        """Match patterns against the items of `found`, which is a tuple or None."""
        if patterns:
            parts = self.unit.fresh("parts")
            plan.steps.append(statement("parts = found", parts=parts, found=found))
            found = name(parts)
        plan.steps.append(expression("found is not None", found=found))
        for index, pattern in enumerate(patterns):
            self._match(pattern, _item(lambda: name(parts), index), plan)


def _item(subject: Subject, index: int) -> Subject:
    return lambda: expression("s[index]", s=subject(), index=constant(index))


def _assignments(values: dict[str, gast.expr]) -> Block:
    """Bind all the names at once, as a pattern does."""
    if len(values) > 1:
        return statements("(xs,) = (values,)", xs=list(values), values=list(values.values()))
    return [statement("x = value", x=x, value=value) for x, value in values.items()]


def _set(flag: str) -> Block:
    return statements("flag = True", flag=flag)


def _attempt(flag: str, attempts: list[Block]) -> Block:
    """Return code that runs one attempt after another, until one of them sets the flag."""
    block = statements("flag = False\nfirst", flag=flag, first=attempts[0])
    for attempt in attempts[1:]:
        block += statements("if not flag:\n attempt", flag=flag, attempt=attempt)
    return block
