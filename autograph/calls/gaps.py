"""Notices a function that tests an argument for gaps which it will never be shown.

It reads the source, so that it answers for functions that replay too.
"""

import ast
import inspect
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from autograph.calls.report import callers_level, name_of
from autograph.converter.source import Definition, SourceUnavailable, find_definition

_TESTS = {"isna", "isnull", "notna", "notnull", "is_masked"}
_GAPS = {"NA", "NaT", "NAType", "NaTType", "NoneType", "masked"}
_DEEPEST = 3  # helpers that the argument is followed through

Place = int | str  # an argument's position or keyword


def warn_of_skipping(function: Callable[..., Any], places: Iterable[Place]) -> bool:
    """Warn if the function tests one of these arguments, whose gaps are skipped. Say if it did."""
    tested = next((place for place in places if tests_for_gaps(function, place)), None)
    if tested is not None:
        argument = repr(tested) if isinstance(tested, str) else tested + 1
        message = (
            f"{name_of(function)} tests its argument {argument} for missing values, but those"
            ' elements are skipped and come back missing: missing="pass" hands them to it'
        )
        warnings.warn(message, UserWarning, stacklevel=callers_level())
    return tested is not None


def tests_for_gaps(function: Callable[..., Any], place: Place, depth: int = 0) -> bool:
    """
    >>> def count(n):
    ...     return 0 if n is None else n
    >>> tests_for_gaps(count, 0), tests_for_gaps(abs, 0)
    (True, False)
    """
    if isinstance(function, partial | MethodType):
        inner, bound = (
            (function.func, len(function.args))
            if isinstance(function, partial)
            else (function.__func__, 1)
        )
        return tests_for_gaps(inner, place + bound if isinstance(place, int) else place, depth)
    if not isinstance(function, FunctionType):
        wrapped = inspect.getattr_static(function, "__wrapped__", None)
        return isinstance(wrapped, FunctionType) and tests_for_gaps(wrapped, place, depth)
    if function.__name__ in _TESTS:
        return True
    tested, passed_on = _uses(function.__code__, place)
    if tested or depth == _DEEPEST:
        return tested
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    closure = {name: cell for name, cell in cells if cell != type(cell)()}
    for name, inner_place in passed_on:
        helper = closure[name].cell_contents if name in closure else function.__globals__.get(name)
        if callable(helper) and tests_for_gaps(helper, inner_place, depth + 1):
            return True
    return False


@lru_cache(maxsize=256)
def _uses(code: CodeType, place: Place) -> tuple[bool, list[tuple[str, Place]]]:
    """Whether the code tests this argument, and the functions that it passes it to, by name."""
    positional = code.co_varnames[: code.co_argcount]
    name = place if isinstance(place, str) else "".join(positional[place : place + 1])
    try:
        nodes = list(_before_rebinding(find_definition(code, {}), name))
    except SourceUnavailable:
        return False, []
    passed_on: list[tuple[str, Place]] = []
    for call in nodes:
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Name):
            given: list[tuple[Place, ast.expr]] = [*enumerate(call.args)]
            given += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
            passed_on += [(call.func.id, at) for at, value in given if _is(value, name)]
    return any(_is_test(node, name) for node in nodes), passed_on


def _before_rebinding(definition: Definition, name: str) -> Iterator[ast.AST]:
    """The nodes in which `name` still means the argument."""
    statements = [node for node in ast.walk(definition) if isinstance(node, ast.stmt)]
    rebinding = [
        statement.end_lineno or 0
        for statement in statements
        for target in getattr(statement, "targets", [getattr(statement, "target", None)])
        if target and any(_is(node, name) for node in ast.walk(target))
    ]
    for node in ast.walk(definition):
        if not rebinding or getattr(node, "lineno", 0) <= min(rebinding):
            yield node


def _is_test(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Call(function, [value]) if _is(value, name):
            return _last_name(function) in _TESTS
        case ast.Call(ast.Name("isinstance"), [value, classes]) if _is(value, name):
            return any(map(_is_gap, ast.walk(classes)))
        case ast.Compare(left, [_], [right]) if _is(left, name) or _is(right, name):
            return any(map(_is_gap, [left, right, *getattr(right, "elts", ())]))
        case ast.Match(subject, cases) if _is(subject, name):
            patterns = [getattr(c.pattern, "patterns", [c.pattern]) for c in cases]
            return any(_is_gap(pattern) for options in patterns for pattern in options)
    return False


def _is_gap(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant | ast.MatchSingleton):
        return node.value is None
    return _last_name(node) in _GAPS


def _is(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _last_name(node: ast.AST) -> str | None:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", None)
