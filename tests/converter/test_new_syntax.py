"""Syntax and semantics that came after the oldest Python that is supported."""

import ast
import sys
import threading
import warnings

import gast
import numpy as np
import pytest
from autograph_runtime.thread_warnings import warnings_here
from fuzz.reference import load

from autograph import autograph, convert
from autograph.converter.passes import DUMP
from autograph.converter.passes.module import dump_module


def since(minor):
    return pytest.mark.skipif(sys.version_info < (3, minor), reason=f"needs Python 3.{minor}")


@since(15)
def test_a_dump_keeps_imports_lazy():
    source = "lazy import absent\nlazy from missing import name\nimport os\n"
    assert ast.dump(ast.parse(dump_module(gast.parse(source), DUMP))) == ast.dump(ast.parse(source))


@since(15)
@pytest.mark.parametrize(
    "expression",
    [
        "sum([*((k, x) if x > 1 else (k, 1)) for k in range(3)])",
        "sum(*range(k, 3) for k in (0, 1, 2) if k < x)",
        "len({*(k, 5) for k in range(3)}) + x",
        "{**{k: x, 9: k} for k in range(3)}[9] + x",
    ],
)
def test_unpacking_in_comprehensions(expression):
    source = f"def f(x):\n    return {expression}\n"
    f = load(source)
    wanted = [f(x) for x in range(4)]
    assert autograph(f, fallback="error")(np.arange(4)).tolist() == wanted
    assert [*map(convert(f), range(4))] == wanted
    assert [*map(load(dump_module(gast.parse(source), DUMP), "<dump>"), range(4))] == wanted


@since(14)
def test_converting_evaluates_no_annotation():
    f = load("def f(x: Later) -> int:\n    return x if x else 1\n")
    converted = convert(f)
    f.__globals__["Later"] = float
    assert converted.__annotations__ == {"x": float, "return": int}


@since(14)
def test_calling_needs_no_annotation_to_resolve():
    f = autograph(load("def f(x: float | Never):\n    return x * x\n"), fallback="error")
    assert f(np.arange(3.0)).tolist() == [0, 1, 4]
    assert f.derivative("x")(np.arange(3.0)).tolist() == [0, 2, 4]


def test_quietening_the_compiler_leaves_other_threads_their_warnings():
    with warnings.catch_warnings(record=True, action="always") as seen, warnings_here("ignore"):
        warnings.warn("here", SyntaxWarning, stacklevel=1)
        other = threading.Thread(target=warnings.warn, args=("there", SyntaxWarning))
        other.start()
        other.join()
    assert [str(warning.message) for warning in seen] == ["there"]
