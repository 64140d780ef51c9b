"""From a function object to its converted twin, which shares its globals, cells and defaults."""

import functools
import importlib
import re
import sys
import weakref
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, MethodType
from typing import Any, Generic, TypeVar

import gast
from autograph_runtime.recursion import deep_recursion

from autograph.converter import source
from autograph.converter.analysis.syntax import AG, ST
from autograph.converter.passes import DUMP, STAGING, Pipeline, Unit, rewrite, with_header
from autograph.converter.passes.module import with_imports
from autograph.converter.printer import to_source

T = TypeVar("T")

_OPERATORS = {AG: "autograph.ops", ST: "autograph.staging"}

# Since 3.14, reading `__annotations__` evaluates them, which may fail.
_ANNOTATIONS = "__annotate__" if sys.version_info >= (3, 14) else "__annotations__"

# The part of a qualified name that a generated function adds.
_GENERATED_SCOPE = re.compile(r"\b(?:if|while|for|try|gen|lambda)_\d+\w*\.<locals>\.")


class Decorated:
    """A wrapper that conversion looks through."""

    __slots__ = ()
    __wrapped__: Callable[..., Any]


class _ByCode(Generic[T]):
    """A weak mapping from code objects, by identity: equal ones may come from different files."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[weakref.ref[CodeType], T]] = {}

    def get(self, code: CodeType) -> T | None:
        entry = self._entries.get(id(code))
        return entry[1] if entry else None

    def put(self, code: CodeType, value: T) -> None:
        key, entries = id(code), self._entries
        entries[key] = weakref.ref(code, lambda _: entries.pop(key, None)), value


_compiled: dict[Pipeline, _ByCode[CodeType]] = {DUMP: _ByCode(), STAGING: _ByCode()}
_made_by: _ByCode[Pipeline] = _ByCode()
_originals: weakref.WeakKeyDictionary[FunctionType, FunctionType] = weakref.WeakKeyDictionary()


def convert(f: Callable[..., Any]) -> Callable[..., Any]:
    """Return `f` with its control flow rewritten as calls of `autograph.ops`.

    On plain values the result behaves like `f`. Raises `SourceUnavailable` if the source of `f` is
    missing or has changed.
    """
    f = _undecorated(f)
    if isinstance(f, MethodType):
        return MethodType(convert(f.__func__), f.__self__)
    if isinstance(f, functools.partial):
        return functools.partial(convert(f.func), *f.args, **f.keywords)
    function = _python_function(f)
    converted = _twin(function, DUMP)
    setattr(converted, _ANNOTATIONS, getattr(function, _ANNOTATIONS))
    converted.__dict__.update(function.__dict__)
    _originals[converted] = function
    return converted


@deep_recursion
def to_code(f: Callable[..., Any], *, full: bool = False, imports: bool = False) -> str:
    """Return the source of `convert(f)`, or with `full`, of the code that the tracer runs.

    With `imports`, it starts by importing the operators that it calls.
    """
    f = _undecorated(f)
    while isinstance(f, (MethodType, functools.partial)):
        f = _undecorated(f.__func__ if isinstance(f, MethodType) else f.func)
    tree, unit = _rewritten(_python_function(f), STAGING if full else DUMP)
    tree = with_header(unit.function, tree)
    if isinstance(tree, gast.Lambda):
        tree = gast.Expr(tree)
    else:
        tree.decorator_list = []
    return (with_imports if imports else to_source)(gast.Module([tree], []))


def staged(f: FunctionType) -> FunctionType:
    """Return the form of `f` that the tracer runs."""
    return f if is_staged(f.__code__) else _twin(_originals.get(f, f), STAGING)


def is_staged(code: CodeType) -> bool:
    """Tell whether a code object, nested or not, came out of the staging pipeline."""
    return _made_by.get(code) is STAGING


def _undecorated(f: Any) -> Callable[..., Any]:
    if isinstance(f, FunctionType):
        return _originals.get(f, f)
    return _undecorated(f.__wrapped__) if isinstance(f, Decorated) else f


def _python_function(f: object) -> FunctionType:
    if not isinstance(f, FunctionType):
        raise source.SourceUnavailable(f"{f!r} is not a function written in Python")
    return f


def _rewritten(f: FunctionType, pipeline: Pipeline) -> tuple[gast.AST, Unit]:
    code = f.__code__
    if _made_by.get(code) is not None:
        raise source.SourceUnavailable(f"{f.__qualname__} was made by converted code")
    tree = gast.ast_to_gast(source.find_definition(code, f.__globals__))
    return tree, rewrite(tree, pipeline, source.class_name(code), code.co_freevars)


@deep_recursion
def _compile(f: FunctionType, pipeline: Pipeline) -> CodeType:
    original = f.__code__
    _, unit = _rewritten(f, pipeline)
    code = source.compile_in_place(gast.gast_to_ast(unit.function), original, _OPERATORS)
    code = _with_user_names(code, unit.renamed)
    code = code.replace(co_name=original.co_name, co_qualname=original.co_qualname)
    for inner in source.all_code(code):
        _made_by.put(inner, pipeline)
    return code


def _with_user_names(code: CodeType, renamed: dict[str, str]) -> CodeType:
    """Give nested functions the names that they have in the original."""
    scope, dot, name = _GENERATED_SCOPE.sub("", code.co_qualname).rpartition(".")
    name = renamed.get(name, name)
    qualname = scope + dot + name
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if isinstance(constant, CodeType):
            constants[index] = _with_user_names(constant, renamed)
        elif isinstance(constant, str) and constant == code.co_qualname:  # a class's own name
            constants[index] = qualname
    return code.replace(co_name=name, co_qualname=qualname, co_consts=tuple(constants))


def _twin(f: FunctionType, pipeline: Pipeline) -> FunctionType:
    code = _compiled[pipeline].get(f.__code__)
    if code is None:
        code = _compile(f, pipeline)
        _compiled[pipeline].put(f.__code__, code)
    cells = dict(zip(f.__code__.co_freevars, f.__closure__ or (), strict=True))
    closure = tuple(cells[name] if name in cells else _operators(name) for name in code.co_freevars)
    twin = FunctionType(code, f.__globals__, f.__name__, f.__defaults__, closure)
    twin.__kwdefaults__ = f.__kwdefaults__
    twin.__qualname__, twin.__module__, twin.__doc__ = f.__qualname__, f.__module__, f.__doc__
    return twin


def _operators(alias: str) -> CellType:
    return CellType(importlib.import_module(_OPERATORS[alias]))
