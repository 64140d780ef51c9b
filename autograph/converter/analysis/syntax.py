"""Walks over gast trees, and the shapes that several passes look for."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gast

# The two operator modules, under names that no user can spell. The printer gives them real ones.
AG, ST = ".ag", ".st"

DEFS = (gast.FunctionDef, gast.AsyncFunctionDef)
FUNCTIONS = (*DEFS, gast.Lambda)
LOOPS = (gast.For, gast.While)
TRIES = (gast.Try, gast.TryStar)
COMPREHENSIONS = (gast.ListComp, gast.SetComp, gast.DictComp, gast.GeneratorExp)

Block = list[gast.stmt]

_LEAVES = {"ctx", "op", "ops", "id", "attr", "kind", "type_comment"}
_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")


def _fields(kind: Any, wanted: Callable[[str], bool]) -> tuple[str, ...]:
    return tuple(filter(wanted, getattr(kind, "_fields", ())))


_KINDS = [kind for kind in vars(gast).values() if isinstance(kind, type)]

#: For each node class, the fields that can hold subtrees.
CHILD_FIELDS = {kind: _fields(kind, lambda field: field not in _LEAVES) for kind in _KINDS}
CHILD_FIELDS[gast.Constant] = ()

#: For each statement class, the fields that hold statements, handlers or cases.
BLOCK_FIELDS = {kind: _fields(kind, _BLOCKS.__contains__) for kind in _KINDS}


def children(node: gast.AST) -> list[gast.AST]:
    found = []
    for field in CHILD_FIELDS[type(node)]:
        value = getattr(node, field, None)
        if type(value) is list:
            found += [item for item in value if isinstance(item, gast.AST)]
        elif isinstance(value, gast.AST):
            found.append(value)
    return found


def walk(nodes: Iterable[gast.AST]) -> Iterator[gast.AST]:
    """Yield the nodes and everything below them, in no particular order."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        yield node
        stack += children(node)


def walk_scope(nodes: Iterable[gast.AST]) -> Iterator[gast.AST]:
    """Like `walk`, but stay out of the bodies of functions and classes."""
    stack = list(nodes)
    while stack:
        node = stack.pop()
        yield node
        stack += header(node) if isinstance(node, (*FUNCTIONS, gast.ClassDef)) else children(node)


def walk_statements(block: Block) -> Iterator[gast.AST]:
    """Yield the statements, handlers and cases of one scope."""
    stack = list(block)
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, (*DEFS, gast.ClassDef)):
            for field in BLOCK_FIELDS[type(node)]:
                stack += getattr(node, field)


def header(node: gast.AST) -> list[gast.expr]:
    """Return what a function, class or comprehension evaluates in the scope around it."""
    if isinstance(node, COMPREHENSIONS):
        return [node.generators[0].iter]
    decorators = getattr(node, "decorator_list", [])
    if isinstance(node, gast.ClassDef):
        return [*decorators, *node.bases, *(keyword.value for keyword in node.keywords)]
    return [*decorators, *node.args.defaults, *filter(None, node.args.kw_defaults)]


def body_of(node: gast.AST) -> list[gast.AST]:
    return [node.body] if isinstance(node, gast.Lambda) else node.body


def parameters(function: gast.AST) -> list[gast.Name]:
    args = function.args
    return list(
        filter(None, [*args.posonlyargs, *args.args, args.vararg, *args.kwonlyargs, args.kwarg])
    )


def ladder(node: gast.If) -> tuple[list[gast.If], Block]:
    """Return the rungs of an `if`/`elif` ladder, and its final `else`."""
    rungs = [node]
    while len(node.orelse) == 1 and isinstance(node.orelse[0], gast.If):
        node = node.orelse[0]
        rungs.append(node)
    return rungs, node.orelse


def is_generated(node: gast.AST) -> bool:
    """Tell whether a function, call or list display was written by a pass, not by the user."""
    return getattr(node, "generated", False)


def runs_at_once(node: gast.AST) -> bool:
    """Tell whether a nested scope is over before the statement that uses it ends."""
    if isinstance(node, COMPREHENSIONS):
        return not isinstance(node, gast.GeneratorExp)
    return is_generated(node) and not getattr(node, "deferred", False)


def is_operator(node: gast.AST | None, *names: str) -> bool:
    """Tell whether a node is a generated `ag.<name>` or `st.<name>`, for one of the names."""
    return (
        isinstance(node, gast.Attribute)
        and node.attr in names
        and isinstance(node.value, gast.Name)
        and node.value.id in (AG, ST)
    )


def raises(statement: gast.stmt) -> bool:
    """Tell whether a statement is a `raise`, lowered or not."""
    match statement:
        case gast.Expr(value=gast.Call(func=function)):
            return is_operator(function, "Raise", "raise_from", "reraise")
    return isinstance(statement, gast.Raise)


def assigned_cell(node: gast.AST) -> str | None:
    """Return the `x` of `ag.assign(lambda: x, value)`, be it generated or read from a dump."""
    match node:
        case gast.Call(
            func=gast.Attribute(value=gast.Name(id=module), attr="assign"),
            args=[gast.Lambda(body=gast.Name(id=name)), _],
        ) if re.fullmatch(r"\.?ag(_\d+)?", module):
            return name
    return None


def is_docstring(statement: gast.stmt) -> bool:
    match statement:
        case gast.Expr(value=gast.Constant(value=str())):
            return True
    return False


def is_true(test: gast.expr) -> bool:
    return isinstance(test, gast.Constant) and bool(test.value)


def signed_number(node: gast.expr) -> complex | None:
    """Return the value of a literal number, with any signs before it."""
    if type(node) is gast.UnaryOp and type(node.op) in (gast.UAdd, gast.USub):
        number = signed_number(node.operand)
        return -number if number is not None and type(node.op) is gast.USub else number
    is_number = type(node) is gast.Constant and type(node.value) in (int, float, complex)
    return node.value if is_number else None


def is_generator(function: gast.AST) -> bool:
    yields = (gast.Yield, gast.YieldFrom)
    return any(isinstance(node, yields) for node in walk_scope(body_of(function)))
