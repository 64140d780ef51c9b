"""Find the syntax tree of a function, and compile a tree as if it stood in the function's place.

A tree is accepted only if it compiles to the code that is running. That one check tells lambdas on
the same line apart, notices files edited since import, and lets the search cut corners.
"""

import __future__

import ast
import dis
import inspect
import linecache
import re
import sys
from collections.abc import Iterable, Iterator
from copy import copy
from functools import lru_cache
from types import CodeType
from typing import Any

from autograph_runtime.errors import AutographError
from autograph_runtime.thread_warnings import warnings_here

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_CALLING_FLAGS = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)


class SourceUnavailable(AutographError):
    """A function has no source, or its source is no longer what was imported."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


def find_definition(code: CodeType, namespace: dict[str, Any]) -> Definition:
    """Return the tree that `code` was compiled from, given the globals that it runs in."""
    filename = code.co_filename
    if filename.startswith("<frozen "):
        filename = namespace.get("__file__") or filename
    for _ in range(2):
        lines = linecache.getlines(filename, namespace)
        for candidate in _candidates(code, lines):
            if _compiles_to(candidate, code):
                return candidate
        linecache.checkcache(filename)  # the module may have been reloaded since it was cached
    if not lines:
        raise SourceUnavailable(f"the source of {code.co_qualname} is not available")
    raise SourceUnavailable(f"the source of {code.co_qualname} has changed since it was imported")


def class_name(code: CodeType) -> str | None:
    """Return the name of the innermost class around a function."""
    return next((name for name, is_class in reversed(_surroundings(code)) if is_class), None)


def compile_in_place(
    definition: Definition,
    original: CodeType,
    extra_cells: Iterable[str] = (),
    imported: Iterable[str] = (),
    optimize: int = -1,
) -> CodeType:
    """Compile a function with the file name, enclosing scopes and free variables of `original`."""
    scopes = _surroundings(original)
    cells = [*original.co_freevars, *extra_cells]
    node: Any = ast.Expr(definition) if isinstance(definition, ast.Lambda) else definition
    ast.copy_location(node, definition)
    for name, is_class in reversed(scopes):
        node = _enclose([node], name, is_class, cells)
        cells = cells if is_class else []
    depth = len(scopes) + 1
    if cells:
        # Only a function can own cells. It must not capture the name that is defined inside it.
        top = getattr(node, "name", None)
        declaration = _statement("global name")
        declaration.names = [top]
        node = _enclose(
            [declaration, node] if top and top not in cells else [node], "_", False, cells
        )
        depth += 1
    imports = [_statement(f"import {name}") for name in imported]

    flags = original.co_flags & __future__.annotations.compiler_flag
    module = ast.Module([*imports, node], [])
    code = _compile(module, original.co_filename, flags, optimize)
    for _ in range(depth):
        code = nested_code(code)[-1]
    return code


def nested_code(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def all_code(code: CodeType) -> Iterator[CodeType]:
    """Yield a code object and all those inside it."""
    stack = [code]
    while stack:
        code = stack.pop()
        yield code
        stack += nested_code(code)


def _compile(source: Any, filename: str, flags: int, optimize: int = -1) -> Any:
    with warnings_here("ignore"):  # any warning was given on import
        return compile(source, filename, "exec", flags, dont_inherit=True, optimize=optimize)


def _surroundings(code: CodeType) -> list[tuple[str, bool]]:
    """Return each scope around a function, outermost first: its name, and is it a class?"""
    parts = code.co_qualname.split(".")
    return [
        (part, following != "<locals>" and not part.startswith("<"))
        for part, following in zip(parts, parts[1:], strict=False)
        if part != "<locals>"
    ]


def _statement(source: str) -> Any:
    return ast.parse(source).body[0]


def _enclose(body: list[ast.stmt], name: str, is_class: bool, cells: list[str]) -> ast.stmt:
    scope = _statement("class _: pass" if is_class else "def _(): pass")
    scope.name, scope.body = name, body
    if not is_class:
        scope.args.args = [ast.copy_location(ast.arg(cell), scope) for cell in cells]
    return scope


# Searching


def _candidates(code: CodeType, lines: list[str]) -> Iterator[Definition]:
    """Yield definitions that start where `code` does. The whole file is the last resort."""
    if not 0 < code.co_firstlineno <= len(lines):
        return
    excerpts = _lambda_excerpts if code.co_name == "<lambda>" else _def_excerpts
    wanted = code.co_name, code.co_firstlineno
    for excerpt in excerpts(code, lines):
        yield from (node for start, node in _definitions(excerpt) if start == wanted)
    yield from (node for start, node in _file_definitions("".join(lines)) if start == wanted)


def _end(code: CodeType) -> tuple[int, int]:
    """Return the last line and column that any instruction came from."""
    ends = ((line, column or 0) for _, line, _, column in code.co_positions() if line)
    return max(ends, default=(code.co_firstlineno, 0))


def _def_excerpts(code: CodeType, lines: list[str]) -> Iterator[str]:
    start, stop = code.co_firstlineno - 1, max(_end(code)[0], code.co_firstlineno)
    margin = _indentation(lines[start])
    while stop < len(lines) and (
        _indentation(lines[stop]) > margin or lines[stop].lstrip()[:1] in ("", "#", ")", "]", "}")
    ):
        stop += 1
    # Padding keeps lines and columns where they are.
    padding = "\n" * (start - 1) + "if 1:\n" if margin else "\n" * start
    yield padding + "".join(lines[start:stop])


def _lambda_excerpts(code: CodeType, lines: list[str]) -> Iterator[str]:
    start, (last, column) = code.co_firstlineno - 1, _end(code)
    encoded = [line.encode() for line in lines[start:last]]  # columns count bytes
    if not encoded:
        return
    encoded[-1] = encoded[-1][:column]
    text = b"".join(encoded)
    for keyword in re.finditer(rb"\blambda\b", encoded[0]):
        if offset := keyword.start():
            yield "\n" * start + "(".ljust(offset) + text[offset:].decode(errors="replace") + ")"


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _definitions(text: str) -> Iterator[tuple[tuple[str, int], Definition]]:
    """Yield the functions in some source, outer ones first, each after its name and first line."""
    try:
        tree = _compile(text, "<source>", ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            yield ("<lambda>", node.lineno), node
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = node.decorator_list[0] if node.decorator_list else node
            yield (node.name, first.lineno), node


_file_definitions = lru_cache(maxsize=4)(lambda text: [*_definitions(text)])


# Checking


def _compiles_to(definition: Definition, code: CodeType) -> bool:
    bare = copy(definition)
    if not isinstance(bare, ast.Lambda):
        bare.decorator_list = []
        bare.type_params = []  # type: ignore[union-attr]
    imported = _imported_names(definition, code)
    # Frozen modules are compiled without -O, whatever the interpreter was started with.
    for optimize in {sys.flags.optimize, 0}:
        try:
            if _same(compile_in_place(bare, code, (), imported, optimize), code):
                return True
        except SyntaxError:
            return False
    return False


def _imported_names(definition: Definition, code: CodeType) -> set[str]:
    """Return names to import beside a function, so that it compiles as it did in its module.

    CPython compiles `x.f()` differently if the module imports `x`, and `super().f` differently if
    the module so much as mentions `super` outside a function.
    """
    names = {
        node.func.value.id
        for node in ast.walk(definition)
        if type(node) is ast.Call
        and type(node.func) is ast.Attribute
        and type(node.func.value) is ast.Name
    }
    if any("super" in inner.co_names for inner in all_code(code)):
        names.add("super")
    for inner in all_code(code) if names else ():
        loaded = None
        for instruction in dis.get_instructions(inner):
            if _loads_method(instruction):
                names.discard(loaded)
            elif instruction.opname == "LOAD_SUPER_ATTR":
                names.discard("super")
            if instruction.opname != "EXTENDED_ARG":
                loaded = _loaded_name(instruction)
    return names


def _loads_method(instruction: dis.Instruction) -> bool:
    if sys.version_info >= (3, 12):
        return instruction.opname == "LOAD_ATTR" and bool((instruction.arg or 0) & 1)
    return instruction.opname == "LOAD_METHOD"


def _loaded_name(instruction: dis.Instruction) -> Any:
    if not re.search("LOAD_(FAST|GLOBAL|DEREF|NAME|CLASSDEREF|FROM)", instruction.opname):
        return None
    name = instruction.argval
    return name[-1] if isinstance(name, tuple) else name


def _same(ours: CodeType, theirs: CodeType) -> bool:
    if _interface(ours) != _interface(theirs):
        return False
    if "@pytest_ar" in theirs.co_names:
        # pytest has rewritten the asserts, so the instructions cannot be compared.
        return set(ours.co_names) <= set(theirs.co_names)
    inner = nested_code(ours), nested_code(theirs)
    return _contents(ours) == _contents(theirs) and all(map(_same, *inner))


def _interface(code: CodeType) -> tuple[object, ...]:
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return counts, names, code.co_flags & _CALLING_FLAGS, code.co_freevars


def _contents(code: CodeType) -> tuple[object, ...]:
    names = code.co_names, code.co_varnames, code.co_cellvars
    return code.co_code, code.co_exceptiontable, names, _constant(code.co_consts)


def _constant(value: object) -> object:
    """Return a key under which 1, 1.0 and True differ, as do 0.0 and -0.0."""
    if isinstance(value, (tuple, frozenset)):
        return type(value)(map(_constant, value))
    if isinstance(value, CodeType):
        return CodeType
    return type(value), repr(value) if isinstance(value, (float, complex, slice)) else value
