"""Print gast trees as source, with astor."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

import gast
from autograph_runtime.thread_warnings import warnings_here
from gast.ast3 import GAstToAst3

from autograph.converter.analysis.scopes import identifiers
from autograph.converter.analysis.syntax import AG, ST, walk

with warnings_here("ignore"):  # astor touches every deprecated name in `ast`
    from astor.code_gen import SourceGenerator, set_precedence
    from astor.op_util import Precedence

_WIDTH = 100
_INDENT = "    "


def to_source(tree: gast.AST, aliases: dict[str, str] | None = None) -> str:
    """Return the source of a tree, calling the operator modules as `aliases` says."""
    aliases = aliases or choose_aliases(identifiers(tree))
    for node in walk([tree]):
        if type(node) is gast.Name and node.id in aliases:
            node.id = aliases[node.id]
    generator = _Generator(_INDENT)
    generator.visit(_ToAst().visit(tree))
    return "".join(generator.result).lstrip("\n") + "\n"


def choose_aliases(taken: set[str]) -> dict[str, str]:
    """Return names for the operator modules: `ag` and `st`, unless those are taken."""
    aliases = {}
    for placeholder, stem in (AG, "ag"), (ST, "st"):
        names = (f"{stem}_{n}" if n else stem for n in range(len(taken) + 1))
        aliases[placeholder] = next(name for name in names if name not in taken)
    return aliases


class _ToAst(GAstToAst3):
    """gast's translator, which has no field for the `lazy` of an import."""

    def visit_Import(self, node: gast.stmt) -> ast.stmt:
        translated = self.generic_visit(node)
        translated.is_lazy = getattr(node, "is_lazy", 0)
        return translated

    visit_ImportFrom = visit_Import


class _Generator(SourceGenerator):
    """astor's generator, taught the syntax that is newer than it is."""

    # Definitions

    def visit_FunctionDef(self, node: Any, is_async: bool = False) -> None:
        gap = 1 if self.indentation else 2
        self._decorators(node, gap)
        self.statement(node, "async def " if is_async else "def ", node.name, _type_params(node))
        self.write("(", node.args, ")")
        self.conditional_write(" -> ", node.returns)
        self._definition_body(node, gap)

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        gap = 1 if self.indentation else 2
        self._decorators(node, gap)
        self.statement(node, "class ", node.name, _type_params(node))
        if arguments := [*node.bases, *node.keywords]:
            with self.delimit("()"):
                self.comma_list(arguments)
        self._definition_body(node, gap)

    def _decorators(self, node: Any, gap: int) -> None:
        opens_block = self.result and self.result[-1] == ":"
        self.decorators(node, 0 if opens_block else gap)

    def _definition_body(self, node: Any, gap: int) -> None:
        self.write(":")
        self.body(node.body)
        self.newline(extra=gap)

    def visit_arguments(self, node: ast.arguments) -> None:
        positional = [*node.posonlyargs, *node.args]
        defaults = [None] * (len(positional) - len(node.defaults)) + node.defaults
        entries: list[tuple[Any, ...]] = list(zip(positional, defaults, strict=True))
        if node.posonlyargs:
            entries.insert(len(node.posonlyargs), ("/", None))
        if node.vararg or node.kwonlyargs:
            entries.append(("*", node.vararg or "", None))
        entries += zip(node.kwonlyargs, node.kw_defaults, strict=True)
        if node.kwarg:
            entries.append(("**", node.kwarg, None))
        for index, (*parameter, default) in enumerate(entries):
            set_precedence(Precedence.Comma, default)
            self.write(", " if index else "", *parameter)
            self.conditional_write("=", default)

    def visit_keyword(self, node: ast.keyword) -> None:
        self.write(f"{node.arg}=" if node.arg else "**", node.value)

    def visit_TypeAlias(self, node: Any) -> None:
        self.statement(node, "type ", node.name, _type_params(node), " = ", node.value)

    # Statements

    def visit_Import(self, node: ast.stmt) -> None:
        self.statement(node, ast.unparse(node))

    visit_ImportFrom = visit_Import

    def visit_Expr(self, node: ast.Expr) -> None:
        match node.value:
            case ast.Constant(value=str() as text) if _suits_triple_quotes(text):
                self.statement(node, f'"""{text}"""')
            case _:
                super().visit_Expr(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        bracketed = isinstance(node.target, ast.Name) and not node.simple
        set_precedence(Precedence.Comma, node.annotation, node.value)
        self.statement(node, "(" * bracketed, node.target, ")" * bracketed, ": ", node.annotation)
        self.conditional_write(" = ", node.value)

    def visit_Match(self, node: ast.Match) -> None:
        set_precedence(Precedence.Comma, node.subject)
        self.statement(node, "match ", node.subject, ":")
        self.body(node.cases)

    def visit_match_case(self, node: ast.match_case) -> None:
        set_precedence(Precedence.Comma, node.guard)
        self.statement(node, "case ", ast.unparse(node.pattern))
        self.conditional_write(" if ", node.guard)
        self.write(":")
        self.body(node.body)

    def visit_TryStar(self, node: Any) -> None:
        for handler in node.handlers:
            handler.keyword = "except*"
        self.visit_Try(node)

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.statement(node, getattr(node, "keyword", "except"))
        self.conditional_write(" ", node.type)
        self.conditional_write(" as ", node.name)
        self.write(":")
        self.body(node.body)

    def visit_withitem(self, node: ast.withitem) -> None:
        # Without its own brackets, a tuple would read as several managers.
        brackets = "()" if isinstance(node.context_expr, ast.Tuple) else ("", "")
        self.write(brackets[0], node.context_expr, brackets[1])
        self.conditional_write(" as ", node.optional_vars)

    # Expressions

    def visit_Constant(self, node: ast.Constant) -> None:
        text = "..." if node.value is ... else ast.unparse(node)
        is_number = type(node.value) in (int, float, complex)
        binds_tightly = self.get__pp(node) > Precedence.Pow
        self.write(f"({text})" if is_number and binds_tightly and text[0] == "-" else text)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if isinstance(node.value, ast.Constant) and type(node.value.value) is int:
            self.write("(", node.value, ").", node.attr)
        else:
            super().visit_Attribute(node)

    def visit_JoinedStr(self, node: ast.expr) -> None:
        self.write(ast.unparse(node))

    visit_TemplateStr = visit_JoinedStr

    def visit_Lambda(self, node: ast.Lambda) -> None:
        with self.delimit(node) as delimiters:
            set_precedence(delimiters.p, node.body)
            self.write(
                "lambda " if ast.unparse(node.args) else "lambda", node.args, ": ", node.body
            )

    def visit_Dict(self, node: ast.Dict) -> None:
        with self.delimit("{}"):
            for index, (key, value) in enumerate(zip(node.keys, node.values, strict=True)):
                set_precedence(Precedence.Comma if key else Precedence.highest, value)
                self.write(", " if index else "", key or "", ": " if key else "**", value)

    def visit_DictComp(self, node: ast.DictComp) -> None:
        if node.value is not None:
            return super().visit_DictComp(node)
        set_precedence(Precedence.highest, node.key)
        with self.delimit("{}"):
            self.write("**", node.key, *node.generators)

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.write(node.value)
        with self.delimit("[]"):
            if isinstance(node.slice, ast.Tuple) and node.slice.elts:
                self.comma_list(node.slice.elts, len(node.slice.elts) == 1)
            else:
                self.comma_list([node.slice])

    def visit_Slice(self, node: ast.Slice) -> None:
        set_precedence(Precedence.Comma, node.lower, node.upper, node.step)
        self.write(node.lower or "", ":", node.upper or "")
        self.conditional_write(":", node.step)

    # A call, list or tuple that overruns its line gets a line for each item.

    measuring = False

    def visit_Call(self, node: ast.Call) -> None:
        self.write(node.func)
        arguments = [*node.args, *node.keywords]
        set_precedence(Precedence.Comma, *(keyword.value for keyword in node.keywords))
        if len(arguments) == 1 and isinstance(arguments[0], ast.GeneratorExp):
            self.write(arguments[0])
        else:
            self._bracketed("()", arguments)

    def visit_List(self, node: ast.List) -> None:
        self._bracketed("[]", node.elts)

    def visit_Tuple(self, node: ast.Tuple) -> None:
        self._fit(partial(super().visit_Tuple, node), "()", node.elts)

    def _bracketed(self, brackets: str, items: list[Any]) -> None:
        opening, closing = tuple(brackets)
        self._fit(
            lambda: self.write(opening, lambda: self.comma_list(items), closing), brackets, items
        )

    def _fit(self, write_flat: Callable[[], None], brackets: str, items: list[Any]) -> None:
        self.write("")  # begins the line, if this is the first thing on it
        start = len(self.result)
        measuring, self.measuring = self.measuring, True
        write_flat()
        self.measuring = measuring
        line_start, _ = self.colinfo
        if measuring or not items or sum(map(len, self.result[line_start:])) < _WIDTH:
            return
        del self.result[start:]
        self.write(brackets[0])
        self.indentation += 1
        for item in items:
            self.write(self.newline, item, ",")
        self.indentation -= 1
        self.write(self.newline, brackets[1])


def _type_params(node: ast.AST) -> str:
    names = [ast.unparse(parameter) for parameter in getattr(node, "type_params", ())]
    return f"[{', '.join(names)}]" if names else ""


def _suits_triple_quotes(text: str) -> bool:
    plain = text.replace("\n", "").isprintable() and "\\" not in text
    return plain and '"""' not in text and not text.endswith('"')
