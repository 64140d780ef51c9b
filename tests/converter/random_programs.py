"""Random functions, dense in jumps, handlers, closures and names that may be unbound."""

import random

_NAMES = "abc"


def random_program(seed):
    writer = _Writer(random.Random(seed))
    lines = writer.block(depth=3, in_loop=False, jumps=True, length=3)
    body = ["fuel = [9]", "a = x", "b = 1", *lines, "c = 0", "return a, b"]
    return "\n".join(["from contextlib import suppress", "def f(x):", *_indented(body), ""])


def _indented(lines):
    return ["    " + line for line in lines]


class _Writer:
    def __init__(self, rng):
        self.rng = rng

    def name(self):
        return self.rng.choices(_NAMES, [5, 5, 1])[0]

    def value(self, depth=2):
        if depth == 0 or self.rng.random() < 0.3:
            return self.rng.choice([self.name(), self.name(), "x", "0", "1", "2"])
        form = self.rng.choice(
            [
                *("({} + {})", "({} - {})", "({} % 3)", "(6 // {})", "({} < {})", "({} == {})"),
                *("({} and {})", "({} or {})", "(not {})", "({} < {} <= {})"),
                *("({} if {} else {})", f"({self.name()} := {{}})"),
            ]
        )
        return form.format(*(self.value(depth - 1) for _ in range(3)))

    def block(self, depth, in_loop, jumps, length=None):
        count = length or self.rng.randint(1, 3)
        return [line for _ in range(count) for line in self.statement(depth, in_loop, jumps)]

    def statement(self, depth, in_loop, jumps):
        def clause(head, in_loop=in_loop, jumps=jumps):
            return [head, *_indented(self.block(depth - 1, in_loop, jumps))]

        def maybe(head, **place):
            return clause(head, **place) if self.rng.random() < 0.4 else []

        kinds = ["simple"] * 5 + ["if", "if", "if", "for", "while", "try", "with", "match"]
        match self.rng.choice(kinds) if depth else "simple":
            case "if":
                test, other = self.value(), self.value()
                return clause(f"if {test}:") + maybe(f"elif {other}:") + maybe("else:")
            case "for":
                head = f"for {self.name()} in range({self.value(1)} % 4):"
                return clause(head, in_loop=True) + maybe("else:")
            case "while":
                head, *body = clause(f"while fuel[0] > 0 and {self.value()}:", in_loop=True)
                return [head, "    fuel[0] -= 1", *body, *maybe("else:")]
            case "try":
                handler = self.rng.choice(["ZeroDivisionError", "Exception", "KeyError as e"])
                caught = clause("try:") + clause(f"except {handler}:")
                return caught + maybe("else:") + maybe("finally:", jumps=False)
            case "with":
                return clause("with suppress(ZeroDivisionError, KeyError):")
            case "match":
                cases = clause("case (0, _) | (_, 1):")
                cases += clause(f"case (2, {self.name()}) if {self.value(1)}:") + maybe("case _:")
                return [f"match {self.value(1)}, {self.value(1)}:", *_indented(cases)]
        return self.simple(in_loop, jumps)

    def simple(self, in_loop, jumps):
        name, value = self.name(), self.value()
        options = [f"{name} = {value}", f"{name} += {value}", f"print({value})"] * 4
        options += [f"a, b = {value}, {name}", f"assert {value}, {name}", f"raise KeyError({name})"]
        options += [f"{name} = sum([v + {value} for v in range(2)])", f"print((lambda: {name})())"]
        options += ["del c"]
        if jumps:
            options += [f"return {value}"] * 2 + ["break", "continue"] * 3 * in_loop
        return [self.rng.choice(options)]
