"""`autograph dump`."""

import argparse

import gast
from autograph_runtime.recursion import deep_recursion

from autograph.cli.targets import CommandError, NamedCode
from autograph.converter.analysis.syntax import DEFS, walk_statements
from autograph.converter.conversion import to_code
from autograph.converter.passes import DUMP, STAGING, Pipeline
from autograph.converter.passes.module import dump_module


def dump(arguments: argparse.Namespace) -> str:
    """Print converted source."""
    target: NamedCode = arguments.target
    if not target.is_file:
        return to_code(target.load(), full=arguments.full, imports=True)
    return _dump_file(target, STAGING if arguments.full else DUMP)


@deep_recursion
def _dump_file(target: NamedCode, pipeline: Pipeline) -> str:
    module = target.read()
    if target.name is not None:
        imports = [n for n in module.body if isinstance(n, gast.Import | gast.ImportFrom)]
        module.body = [*imports, _select(module, target.name.split("."), target)]
    return dump_module(module, pipeline)


def _select(scope: gast.AST, path: list[str], target: NamedCode) -> gast.stmt:
    """Return the last definition of a name. A method comes inside what is left of its class."""
    first, *rest = path
    found = [node for node in walk_statements(scope.body) if _defines(node, first)]
    node = max(found, key=lambda node: node.lineno, default=None)
    if node is None or (rest and not isinstance(node, gast.ClassDef)):
        raise CommandError(f"{target.location} has no function named {target.name}")
    if rest:
        node.body = [_select(node, rest, target)]
    return node


def _defines(node: gast.AST, name: str) -> bool:
    match node:
        case gast.Assign(targets=[gast.Name(id=variable)], value=gast.Lambda()):
            return variable == name
    return isinstance(node, (*DEFS, gast.ClassDef)) and node.name == name
