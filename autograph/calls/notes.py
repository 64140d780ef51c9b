"""What is added to an element's exception: which element, and what a failed assert saw."""

import ast
import linecache
from collections.abc import Iterator
from types import FrameType, ModuleType, TracebackType

from autograph_runtime.execute.notes import shown


def assert_note(traceback: TracebackType | None) -> str:
    """The expression that failed and the value of each name in it, or "" if there is none."""
    failing = None
    while traceback:
        if not traceback.tb_frame.f_globals.get("__name__", "").startswith("autograph.ops"):
            failing = traceback
        traceback = traceback.tb_next
    test = failing and _test_at(failing.tb_frame, failing.tb_lineno)
    if not (failing and test):
        return ""
    values = [f"  {name} = {value}" for name, value in _values(test, failing.tb_frame)]
    return "\n".join([f"failed: assert {ast.unparse(test)}", *values])


def _test_at(frame: FrameType, line: int) -> ast.expr | None:
    try:
        tree = ast.parse("".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals)))
    except (SyntaxError, ValueError):  # edited since it was imported
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert | ast.Call) and node.lineno <= line <= (
            node.end_lineno or 0
        ):
            if isinstance(node, ast.Assert):
                return node.test
            if node.args and ast.unparse(node.func).rpartition(".")[2] == "Assert":
                return node.args[0]
    return None


def _values(test: ast.expr, frame: FrameType) -> Iterator[tuple[str, str]]:
    nodes = [node for node in ast.walk(test) if isinstance(node, ast.Name)]
    nodes.sort(key=lambda node: (node.lineno, node.col_offset))
    for name in dict.fromkeys(node.id for node in nodes):
        if name in frame.f_locals:
            yield name, shown(frame.f_locals[name])
        elif name in frame.f_globals and name not in frame.f_code.co_varnames:
            value = frame.f_globals[name]
            if not (callable(value) or isinstance(value, ModuleType)):
                yield name, shown(value)
