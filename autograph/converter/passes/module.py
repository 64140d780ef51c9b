"""Run a pipeline over the functions of a whole module, and print what can replace its file.

>>> print(dump_module(gast.parse("def sign(x): return -1 if x < 0 else 1"), DUMP), end="")
from autograph import ops as ag
<BLANKLINE>
<BLANKLINE>
def sign(x):
    return ag.cond(x < 0, lambda: -1, lambda: 1)
"""

import gast

from autograph.converter.analysis.scopes import identifiers, name_bound_by
from autograph.converter.analysis.syntax import AG, FUNCTIONS, ST, is_docstring, walk, walk_scope
from autograph.converter.passes import DUMP, Pipeline, rewrite
from autograph.converter.printer import choose_aliases, to_source

_IMPORTS = {AG: ("autograph", "ops"), ST: ("autograph", "staging")}


def dump_module(module: gast.Module, pipeline: Pipeline) -> str:
    """Return the source of a module with its functions and methods rewritten."""
    _rewrite_functions(module.body, pipeline, None)
    return with_imports(module)


def with_imports(module: gast.Module) -> str:
    """Return the source of a rewritten module, importing the operators that it uses."""
    used = identifiers(module)
    aliases = choose_aliases(used)
    start = 0
    for index, node in enumerate(module.body):
        if is_future_import(node) or (index == 0 and is_docstring(node)):
            start = index + 1
    for placeholder, (package, name) in reversed(_IMPORTS.items()):
        if existing := _imported_as(module, package, name):
            aliases[placeholder] = existing
        elif placeholder in used:
            line = f"from {package} import {name} as {aliases[placeholder]}"
            module.body[start:start] = gast.parse(line).body
    return to_source(module, aliases)


def is_future_import(node: gast.stmt) -> bool:
    return isinstance(node, gast.ImportFrom) and node.module == "__future__"


def _rewrite_functions(nodes: list[gast.AST], pipeline: Pipeline, class_name: str | None) -> None:
    for node in list(walk_scope(nodes)):
        if isinstance(node, gast.ClassDef):
            _rewrite_functions(node.body, pipeline, node.name)
        # A staged lambda is a `def`, which cannot stand in its place.
        elif isinstance(node, FUNCTIONS) and (pipeline is DUMP or hasattr(node, "name")):
            unit = rewrite(node, pipeline, class_name, ["__class__"] if class_name else [])
            node.body = unit.function.body


def _imported_as(module: gast.Module, package: str, name: str) -> str | None:
    """Return the name under which an earlier dump imports an operator module, if it is safe."""
    for node in module.body:
        match node:
            case gast.ImportFrom(names=[alias], level=0) if (
                node.module == package and alias.name == name and alias.asname
            ):
                bindings = [n for n in walk([module]) if _binds(n, alias.asname)]
                return alias.asname if bindings == [alias] else None
    return None


def _binds(node: gast.AST, name: str) -> bool:
    if isinstance(node, gast.Name):
        return node.id == name and not isinstance(node.ctx, gast.Load)
    return name_bound_by(node) == name
