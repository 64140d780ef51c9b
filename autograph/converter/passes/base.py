"""What every pass is made of."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from textwrap import dedent, indent
from typing import Any, ClassVar

import gast

from autograph.converter.analysis.scopes import identifiers
from autograph.converter.analysis.syntax import (
    BLOCK_FIELDS,
    CHILD_FIELDS,
    Block,
    is_docstring,
    parameters,
)
from autograph.converter.passes.templates import located, statement
from autograph.converter.printer import to_source


class Unit:
    """One function on its way through a pipeline: its surroundings, and the names in use."""

    def __init__(
        self, function: gast.AST, class_name: str | None = None, free: Iterable[str] = ()
    ) -> None:
        self.function = function
        self.class_name = class_name  # of the innermost class around the function
        self.free = frozenset(free)  # variables of the functions around it
        self.set_aside: set[gast.AST] = set()  # nested scopes that passes leave as they are
        self.renamed: dict[str, str] = {}  # the user's name for each definition that lost it
        self._taken = identifiers(function) | self.free
        self._repeats: Counter[str] = Counter()

    def fresh(self, stem: str) -> str:
        """Return a name that nothing else in the function has."""
        name = stem
        while name in self._taken:
            self._repeats[stem] += 1
            name = f"{stem}_{self._repeats[stem]}"
        self._taken.add(name)
        return name


class Pass:
    """A rewrite of one function, with a `visit_<Node>` method for each node that it replaces.

    New nodes take the position of the node that they replace. Annotations are never visited.
    """

    #: Whether the pass has no business inside expressions, which saves most of the walk.
    statements_only: ClassVar[bool] = False

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self._plans = _plans(type(self))

    def run(self) -> None:
        self.visit(self.unit.function)

    def visit(self, node: gast.AST) -> Any:
        method = self._plans[type(node)][0]
        if node in self.unit.set_aside:
            return node
        if method is None:
            return self.generic_visit(node)
        result = method(self, node)
        return result if result is node else located(result, node)

    def generic_visit(self, node: gast.AST) -> Any:
        for field in self._plans[type(node)][1]:
            value = getattr(node, field, None)
            if type(value) is list:
                visited = self.visit_all(value)
                if field == "body" and not visited:
                    visited = [statement("pass", at=value[0])]
                setattr(node, field, visited)
            elif isinstance(value, gast.AST):
                setattr(node, field, self.visit(value))
        return node

    def visit_all(self, nodes: list[Any]) -> list[Any]:
        visited = []
        for node in nodes:
            result = self.visit(node) if isinstance(node, gast.AST) else node
            visited += result if type(result) is list else [result]
        return visited

    @classmethod
    def show(cls, source: str, **surroundings: Any) -> None:
        """Print what this pass alone makes of a function, or of the body of one."""
        source = dedent(source).strip()
        is_whole = source.startswith("def f(")
        function = gast.parse(source if is_whole else "def f():\n" + indent(source, " ")).body[0]
        if not is_whole:
            gast.increment_lineno(function, -1)
        cls(Unit(function, **surroundings)).run()
        text = to_source(gast.Module([function] if is_whole else function.body, []))
        print("\n".join(line for line in text.splitlines() if line))


_Plan = tuple[Callable[..., Any] | None, tuple[str, ...]]


class _Plans(dict[type, _Plan]):
    """For each node class, one pass's method and the fields that it descends into."""

    def __init__(self, owner: type[Pass]) -> None:
        self.owner = owner

    def __missing__(self, kind: type) -> _Plan:
        fields = BLOCK_FIELDS[kind] if self.owner.statements_only else CHILD_FIELDS[kind]
        fields = tuple(f for f in fields if f not in ("annotation", "returns", "type_params"))
        self[kind] = plan = getattr(self.owner, f"visit_{kind.__name__}", None), fields
        return plan


_plans: Any = cache(_Plans)


def split_prologue(body: Block) -> tuple[Block, Block]:
    """Split a function's docstring, declarations and placeholder values from the rest."""
    for index, node in enumerate(body):
        is_declaration = isinstance(node, (gast.Global, gast.Nonlocal))
        if not (is_declaration or is_placeholder(node) or (index == 0 and is_docstring(node))):
            return body[:index], body[index:]
    return body, []


def is_placeholder(node: gast.stmt) -> bool:
    return getattr(node, "placeholder", False)


def initialise(function: gast.FunctionDef, names: Iterable[str], value: str = "UNSET") -> None:
    """Start a function by setting to `ag.<value>` those of the names that have no value yet."""
    prologue, rest = split_prologue(function.body)
    missing = set(names) - {parameter.id for parameter in parameters(function)}
    for node in prologue:
        if is_placeholder(node):
            missing -= {target.id for target in node.targets}
    if missing:
        new = statement(f"names = ag.{value}", at=function, names=sorted(missing))
        new.placeholder = True
        function.body = [*prologue, new, *rest]
