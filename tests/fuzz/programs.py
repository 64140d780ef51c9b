"""Expands the grammar into the source of a module with a function `f`."""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from fuzz import grammar, sequences

_SLOT = re.compile(
    r"\$\((\w+) ([$@]\w+)\) |(\$|@(?!property|dataclasses)|=>)(\w+)|([#%])(\d)|(; )(\|*)"
)
_LINE = re.compile(r"(\d+) (?:<([\w ]*)> )?(.*)")
_INDENT = "    "


def _parse(text):
    lines = [_LINE.fullmatch(line.strip()) for line in text.strip().splitlines()]
    return [(int(m[1]), frozenset((m[2] or "").split()), m[3]) for m in lines]


def _merged(*tables):
    rules = {}
    for table in tables:
        for name, text in table.items():
            rules.setdefault(name, []).extend(_parse(text))
    return rules


FEATURES = grammar.FEATURES + sequences.FEATURES
_RULES = _merged(grammar.RULES, sequences.RULES)
_LEAVES = _merged(grammar.LEAVES, sequences.LEAVES)
_WORDS = {name: text.split() for name, text in (grammar.WORDS | sequences.WORDS).items()}
_NAMES = grammar.NAMES | sequences.NAMES
_STARTS = grammar.STARTS | sequences.STARTS
_PRELUDE = grammar.PRELUDE | sequences.PRELUDE
_SHOWN = grammar.SHOWN | sequences.SHOWN


@dataclass(frozen=True)
class Place:
    """What the code that is being written may do, and the variables that it can see."""

    allows: frozenset
    results: tuple = ("num",)  # the sorts that a `return` gives
    loops: int = 0
    bound: dict = field(default_factory=dict)  # name: sort
    foreign: frozenset = frozenset()  # names that may be read but not assigned

    def with_(self, *added, without=(), **changes):
        changes.setdefault("bound", dict(self.bound))
        return replace(self, allows=self.allows.union(added).difference(without), **changes)

    def in_loop(self):
        barred = ("once", "shallow") if self.loops else ("once",)
        return self.with_(without=barred, loops=self.loops + 1)


class Writer:
    def __init__(self, chooser, huge, features=()):
        self.chooser = chooser
        self.features = {name for name in FEATURES if chooser.chance(11)}
        self.features.update(features)
        self.features |= {"loops"} if chooser.chance(45) else set()
        self.features |= {"raise"} if "try" in self.features and chooser.chance(60) else set()
        self.features |= {"huge"} if huge else set()
        self.features |= {"effects"} if chooser.chance(2) else set()
        self.statements = chooser.weighted([(6, 1), (14, 2), (12, 3), (6, 5), (1, 9)])
        self.depth = 0  # how much deeper the expression that is being written may go
        self.maybe = {}  # variables that some path has assigned
        self.assigned = {}  # by the statement that is being written
        self.helpers = []
        self.serial = 0

    def module(self, parameters):
        """`parameters` maps each name to its sort."""
        allows = frozenset({*self.features, "main", "once", "shallow", "jumps"})
        self.place = Place(allows, self._result_sorts(), bound=dict(parameters))
        starts = [text for feature, text in _STARTS.items() if feature in self.features]
        lines = [self.statement(text, depth=0) for text in starts]
        if "closures" in self.features:
            lines += [self.statement("=>num = $num"), self.closure()]
        while self.statements > 0:
            lines.append(self.statement())
        lines.append(self.statement("return $summary"))
        main = f"def f({', '.join(parameters)}):\n" + _indented("\n".join(lines))
        code = "\n".join([*self.helpers, main])
        changes = []
        for name, text in reversed(_PRELUDE.items()):
            if re.search(rf"\b{name}\b", code):
                code = f"{self.fill(text)}\n{code}"
                if name in grammar.CHANGES and self.chooser.chance(70):
                    changes.append(self.fill(self.chooser.pick(grammar.CHANGES[name])))
        if changes:
            code += "\ndef change():\n" + _indented("\n".join(changes))
        return code + "\n"

    def _result_sorts(self):
        optional = {"none": "opt", "strings": "str", "lists": "list", "pairs": "pair"}
        sorts = ["num", "num", "int", *(s for name, s in optional.items() if name in self.features)]
        count = self.chooser.pick([1, 1, 1, 2])
        return ("num", *(self.chooser.pick(sorts) for _ in range(count - 1)))

    # Templates

    def fill(self, template):
        given, counter, outer = [], [], self.place

        def slot(match):
            sort, source, mark, name, reference, index, newline, bars = match.groups()
            if newline:
                return "\n" + _INDENT * len(bars)
            if reference:
                return given[int(index) - 1] if reference == "#" else counter[int(index)]
            if sort:
                counter.extend(self._enter_loop(sort, source, template))
                return ""
            expand = {"$": self.expand, "@": self._variable, "=>": self._target}[mark]
            given.append(expand(name))
            if name == "block" and template[match.start() - 1] == "|":
                return given[-1].replace("\n", "\n" + _INDENT)
            return given[-1]

        if re.search(r" for \w+ in [^%]*\$", template):  # a comprehension with no counter of ours
            self.place = outer.with_(without=["walrus"], bound=outer.bound)
        text = _SLOT.sub(slot, template)
        self.place = outer
        return text

    def _enter_loop(self, sort, source, template):
        """A new read-only variable, and the expression that it comes from."""
        outer, is_statement = self.place, "; " in template
        if not is_statement:  # Python allows no walrus in a comprehension's iterable
            self.place = outer.with_(without=["walrus"])
        text, name = self.fill(source), self._fresh("v")
        place = outer if is_statement else outer.in_loop()
        self.place = place.with_(without=["once"], foreign=outer.foreign | {name})
        self.place.bound[name] = sort
        return name, text

    def expand(self, name):
        if name in _WORDS:
            return self.chooser.pick(_WORDS[name])
        if name not in _RULES:
            return getattr(self, name if name != "else" else "orelse")()
        if name not in _LEAVES:
            return self.fill(self._template(_RULES[name]))
        depth = self.depth
        is_leaf = depth <= 0 or not self.chooser.chance(65)
        self.depth = 0 if is_leaf else depth - 1
        text = self.fill(self._template((_LEAVES if is_leaf else _RULES)[name]))
        self.depth = depth
        return f"({text})" if name == "test" and " " in text else text

    def _template(self, rule):
        place = self.place
        met = {*place.allows, *place.bound.values()}
        met.update(f"own_{sort}" for name, sort in place.bound.items() if name not in place.foreign)
        return self.chooser.weighted(
            [(weight, text) for weight, needs, text in rule if needs <= met]
        )

    # Variables

    def _variable(self, sort):
        own, _, sort = sort.rpartition("_")
        known = self.place.bound
        if self.maybe and not own and self.chooser.chance(6):
            known = {**known, **self.maybe}
        names = [n for n in known if known[n] == sort and not (own and n in self.place.foreign)]
        return self.chooser.pick(names[::-1] + names[-1:])

    def _target(self, sort):
        own = [n for n, s in self.place.bound.items() if s == sort]
        names = [n for n in (*own, *own, *_NAMES[sort]) if n not in self.place.foreign]
        name = self.chooser.pick(names or [self._fresh("z")])
        self.assigned[name] = sort
        return name

    def _fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def num_leaf(self):
        depth, self.depth = self.depth, 0
        text = self.expand("num")
        self.depth = depth
        return text

    # Statements

    def statement(self, template=None, depth=None):
        if template is None:
            self.statements -= 1
            is_compound = self.statements > 0 and self.chooser.chance(60)
            template = self._template(_RULES["compound" if is_compound else "simple"])
        saved = self.assigned, self.depth
        self.assigned = {}
        self.depth = self.chooser.pick([1, 0, 1, 1, 2, 2, 3]) if depth is None else depth
        text = self.fill(template)
        is_certain = "\n" not in text and ":=" not in text
        (self.place.bound if is_certain else self.maybe).update(self.assigned)
        self.assigned, self.depth = saved
        return text

    @contextmanager
    def _at(self, place):
        outer, self.place = self.place, place
        yield
        self.maybe.update({n: s for n, s in place.bound.items() if s in _NAMES})
        self.place = outer

    def block(self, place=None):
        place = place or self.place.with_()
        place.bound.update(self.assigned)  # a loop's target, or what a pattern has captured
        with self._at(place):
            lines = [self.statement()]
            while self.statements > 0 and self.chooser.chance(40):
                lines.append(self.statement())
            if self.chooser.chance(22):
                lines.append(self.statement(self._template(_RULES["ending"])))
        return _indented("\n".join(lines))

    def body(self):
        return self.block(self.place.in_loop().with_("loop"))

    def handler(self):
        return self.block(self.place.with_("handler"))

    def cleanup(self):
        return self.block(self.place.with_(without=["jumps", "handler"]))

    def orelse(self):
        return "\nelse:\n" + self.block() if self.chooser.chance(25) else ""

    def ladder(self):
        """Thresholds on one value, which the optimiser turns into a search."""
        subject, order = self.fill(self.chooser.pick(["@num", "@int"])), self.expand("order")
        edges = [-3, -1, 0, 0.5, 1, 2, 2, 3.0, 5, 8, 100][self.chooser.choose(7) :][:6]
        edges = edges[::-1] if ">" in order else edges
        action = self.chooser.pick(["=>num = ", "return "][: 1 + ("jumps" in self.place.allows)])
        action, value = self.fill(action), self.chooser.pick(["$float_literal", "$num_leaf"])
        arms = [f"if {subject} {order} {e}:\n{_INDENT}{action}{self.fill(value)}" for e in edges]
        return "\nel".join(arms)

    def result(self):
        return ", ".join(self.expand(sort) for sort in self.place.results)

    def summary(self):
        """A result that shows what the function has done, so that a wrong value is not lost."""
        names = {**self.place.bound}
        if self.maybe and self.chooser.chance(25):
            names.update([self.chooser.pick(list(self.maybe.items()))])
        parts = [_SHOWN.get(sort, "{}").format(name) for name, sort in names.items()]
        return self.result() if self.chooser.chance(30) else ", ".join([*parts, self.result()])

    # Functions

    def _function(self, header, place, preamble=(), last="return $num"):
        saved = self.maybe, self.assigned, self.statements
        self.maybe, self.assigned, self.statements = {}, {}, self.chooser.pick([0, 1, 2, 3])
        with self._at(place):
            lines = [self.statement(line, depth=1) for line in preamble]
            while self.statements > 0:
                lines.append(self.statement())
            lines.append(self.statement(last))
        self.maybe, self.assigned, self.statements = saved
        return header + "\n" + _indented("\n".join(lines))

    def _callee(self, bound, foreign=()):
        allows = {*self.features, "shallow", "jumps"} - {"calls"}
        return Place(frozenset(allows), loops=1, bound=bound, foreign=frozenset(foreign))

    def closure(self):
        name, seen = self._fresh("g"), self.place.bound
        seen = {n: sort for n, sort in seen.items() if sort in ("num", "int", "opt", "box")}
        own = [n for n in seen if n not in self.place.foreign]
        shared = [self.chooser.pick(own)] if self.chooser.chance(65) else []
        place = self._callee({**seen, "e": "num"}, {*seen, *self.place.foreign}.difference(shared))
        preamble = [f"nonlocal {n}" for n in shared]
        text = self._function(f"def {name}(e):", place, preamble)
        self.place.bound[name] = "function"
        return text

    def call(self):
        if not self.helpers or (len(self.helpers) < 2 and self.chooser.chance(30)):
            self.helpers.append(self._helper(f"h{len(self.helpers)}"))
        arguments = ["$num, $turns", "$num", "$num, left=$turns", "left=$turns, e=$num"]
        arguments += ["$num, $turns, extra=$num", "*($num, $turns)", "$num, **{'extra': $num}"]
        return self.fill(
            f"h{self.chooser.choose(len(self.helpers))}({self.chooser.pick(arguments)})"
        )

    def _helper(self, name):
        header = self.fill(f"def {name}(e, left=$small, *, extra=$float_literal):")
        place = self._callee({"left": "int", "extra": "num", "e": "num"}, ["left"])
        if not self.chooser.chance(35):
            return self._function(header, place)
        again = f"{name}($num, left - 1)"
        lasts = [again, f"{again} + $num", f"{again} if $test else $num"]
        lasts += [f"$extreme({again}, {name}(e, left - 3, extra=$num))"]
        base = "if left <= 0:; |return $num"
        return self._function(header, place, [base], "return " + self.chooser.pick(lasts))


def _indented(text):
    return _INDENT + text.replace("\n", "\n" + _INDENT)
