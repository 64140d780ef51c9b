"""`autograph graph` and `autograph explain`, which trace a function from argument types alone."""

import argparse
import ast
from collections.abc import Iterable
from typing import Any

import numpy as np
from autograph_runtime.engines.limits import too_deep
from autograph_runtime.execute.columns import as_column
from autograph_runtime.execute.layout import Fixed, Layout
from autograph_runtime.execute.planner import make_plan
from autograph_runtime.ir import Cause, Graph, opcodes
from autograph_runtime.ir.dot import to_dot
from autograph_runtime.transforms.optimize import optimize

from autograph.calls.report import Line
from autograph.cli.targets import CommandError
from autograph.function import Vectorized
from autograph.signatures import signature_of
from autograph.staging import stage as staging
from autograph.status import ControlStatusCtx, Status

_TYPES = {"bool": bool, "int": int, "float": float, "complex": complex, "str": str}


def graph(arguments: argparse.Namespace) -> str:
    """Print the traced graph."""
    traced = _trace(arguments)
    if arguments.program:
        program: Any = make_plan(traced, "numpy", strict_math=False).program
        return f"{program.source.rstrip()}\n"
    return to_dot(traced) if arguments.dot else f"{traced}\n"


def explain(arguments: argparse.Namespace) -> str:
    """List the lines that would send elements to replay, or call Python for each."""
    traced = _trace(arguments)
    reachable = optimize(traced, strict_math=False).operations
    kept = {op.attrs.get("cause") for op in reachable}
    bails = [op.attrs["cause"] for op in traced.operations if op.type is opcodes.Bail]
    certain = [cause for cause in bails if cause in kept and not cause.hints]
    checks = [op.cause(c) for op in reachable if op.primitive for c in op.checks if not c.patch]
    by_value = [cause for cause in checks if cause.exception is None]
    by_value += [too_deep(op) for op in reachable if op.type is opcodes.Recurse]
    externals = (op for op in reachable if op.type is opcodes.External)
    calls = [
        Cause(f"{op.attrs['label']} is called in Python", op.source)
        for op in externals
        if not op.attrs.get("on_arrays")
    ]
    name = arguments.target.name
    verdict = "no line is sure to replay" if calls else "every line is vectorized"
    lines = [f"{name}: {verdict}"] if not certain else []
    lines += _section(f"{name}: elements that reach these lines replay", certain)
    lines += _section("Some or all elements call Python here", calls)
    lines += _section("Some values would replay here", (c for c in by_value if not c.hints))
    retraced = (cause for cause in by_value if cause.hints)
    lines += _section("Some values would take another trace here, and may replay in it", retraced)
    return "\n".join(lines) + "\n"


def _section(title: str, causes: Iterable[Cause]) -> list[str]:
    found = dict.fromkeys(str(Line.of(cause)) for cause in causes)
    lines = [f"  {line}" for text in found for line in text.splitlines()]
    return [f"{title}:", *lines] if lines else []


def _trace(arguments: argparse.Namespace) -> Graph:
    function = arguments.target.load()
    function = function.__wrapped__ if isinstance(function, Vectorized) else function
    try:
        call = ast.parse(f"f({arguments.args})", mode="eval").body
    except (SyntaxError, ValueError):
        call = None
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
        raise CommandError(f"--args {arguments.args!r} is not a list of arguments")
    keywords = {str(keyword.arg): keyword.value for keyword in call.keywords}
    try:
        signature = signature_of(function)
        signature.bind(*call.args, **keywords)
    except (TypeError, ValueError) as error:
        raise CommandError(f"--args does not fit {arguments.target.name}: {error}") from None
    names = [*signature.parameters, *["arg"] * len(call.args)]
    args = [(name, _layout(node)) for name, node in zip(names, call.args, strict=False)]
    kwargs = {name: (name, _layout(node)) for name, node in keywords.items()}
    with ControlStatusCtx(Status.ENABLED):
        return staging.stage(function, args, kwargs).graph


def _layout(node: ast.expr) -> Layout:
    """A type stands for an array of it, and a literal for itself."""
    if isinstance(node, ast.Name) and node.id in _TYPES:
        return as_column(np.zeros(0, _TYPES[node.id])).layout
    try:
        return Fixed(ast.literal_eval(node))
    except (ValueError, TypeError):
        message = f"{ast.unparse(node)} in --args is not a literal or one of {', '.join(_TYPES)}"
        raise CommandError(message) from None
