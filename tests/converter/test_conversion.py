"""Finding a function's source, and putting its converted twin in its place."""

import doctest
import functools
import gc
import linecache
import posixpath
import runpy
import subprocess
import sys
import traceback
import weakref

import gast
import pytest
from converter import plain_staged
from converter.harness import load, staged_plainly
from converter.test_semantics import PROGRAMS

from autograph import autograph
from autograph.converter import source
from autograph.converter.analysis.syntax import AG, ST, walk
from autograph.converter.conversion import convert, is_staged, to_code
from autograph.converter.passes import STAGING, rewrite
from autograph.converter.source import SourceUnavailable


def test_shares_cells_defaults_and_metadata():
    scale = 2

    def f(x: int, seen=[], *, sign=-1):  # noqa: B006
        """Scale."""
        seen.append(x)
        return x * scale if x else sign

    converted = convert(f)
    scale = 3
    assert (converted(2), converted(0)) == (6, -1)
    assert f.__defaults__ == ([2, 0],)
    for attribute in "__name__", "__qualname__", "__doc__", "__module__", "__annotations__":
        assert getattr(converted, attribute) == getattr(f, attribute)
    assert "ag" not in globals()


def test_partials_methods_and_converted_functions():
    class Meter:
        def read(self, x):
            return x or self

    meter = Meter()
    assert convert(functools.partial(meter.read, 0))() is meter
    assert convert(convert(meter.read))(1) == 1
    assert "ag.or_" in to_code(functools.partial(convert(meter.read), 0))


def test_decorated_function_and_method():
    class Meter:
        @autograph
        def read(self, x):
            return x or -1

    assert convert(Meter.read)(None, 0) == convert(Meter().read)(0) == -1
    assert to_code(Meter().read).startswith("def read(self, x):")


def test_wrapper_is_converted_not_what_it_wraps():
    def inner(x):
        return x

    @functools.wraps(inner)
    def wrapper(x):
        return -inner(x)

    assert convert(wrapper)(1) == -1


def test_nested_definitions_keep_their_names():
    def f(x):
        if x:

            class Local:
                def method(self):
                    pass

        return Local.__qualname__, Local.method.__qualname__

    assert convert(f)(1) == f(1)


def test_lambdas_on_one_line():
    fs = load("fs = ['é', lambda x: x + 1, lambda x: (x + 1.0), lambda x: lambda: (\n x or 2)]")[
        "fs"
    ]
    assert [to_code(f) for f in fs[1:3]] == ["lambda x: x + 1\n", "lambda x: x + 1.0\n"]
    assert convert(fs[3](0))() == 2


def test_asserts_rewritten_by_pytest_are_no_edit():
    def f(x):
        assert x > 0, "negative"
        return x

    with pytest.raises(AssertionError, match="^negative$"):
        convert(f)(-1)


def test_frozen_module():
    assert convert(posixpath.join)("a", "b") == "a/b"


def test_doctest():
    text = ">>> def f(x):\n...     return x or 1\n>>> convert(f)(0)\n1\n"
    test = doctest.DocTestParser().get_doctest(text, {"convert": convert}, "example", None, 0)
    assert doctest.DocTestRunner().run(test).failed == 0


def test_asserts_are_dropped_under_dash_o(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from autograph.converter.conversion import convert\n"
        "def f(x):\n    assert x\n    return x\n"
        "print(convert(f)(0))\n"
    )
    assert subprocess.check_output([sys.executable, "-O", script], text=True) == "0\n"


def test_only_the_function_is_parsed(monkeypatch):
    monkeypatch.setattr(source, "_file_definitions", None)
    module = load(
        "import math\n"
        "class C:\n\t@staticmethod\n\tdef f(x):\n"
        "\t\treturn (\n\t\t\tmath.sqrt(x.__abs__())\n\t\t)\n"
        "g = lambda x: x or 1\n"
    )
    assert (convert(module["C"].f)(-4), convert(module["g"])(0)) == (2, 1)


def test_module_that_mentions_super():
    module = load("alias = super\nclass C(int):\n    def f(self):\n        return super().real\n")
    assert convert(module["C"](3).f)() == 3


def test_no_source():
    with pytest.raises(SourceUnavailable, match="not available"):
        convert(eval("lambda x: x"))
    with pytest.raises(SourceUnavailable, match="not a function written in Python"):
        convert(abs)


@pytest.mark.parametrize("edit", ["x - 1", "x + 1.0", "x + True", "y + 1", "x +"])
def test_source_edited_after_import(tmp_path, edit):
    path = tmp_path / "model.py"
    path.write_text("def f(x):\n    return x + 1\n")
    f = runpy.run_path(str(path))["f"]
    path.write_text(f"def f(x):\n    return {edit}\n")
    with pytest.raises(SourceUnavailable, match="has changed"):
        convert(f)


def test_source_edited_and_reloaded(tmp_path):
    path = tmp_path / "model.py"
    path.write_text("def f(x):\n    return x\n")
    linecache.getlines(str(path))
    path.write_text("def f(x):\n    return x + 1\n")
    assert convert(runpy.run_path(str(path))["f"])(1) == 2


@pytest.mark.parametrize("form", [convert, staged_plainly])
@pytest.mark.parametrize("x, line", [(0, 5), (1, 6), (2, 10)])
def test_traceback_ends_at_the_users_line(form, x, line):
    f = load(
        "def f(x):\n"
        "    for i in range(3):\n"
        "        if x < 0:\n"
        "            pass\n"
        "        elif 1 / x < 0: pass\n"
        "        assert x != 1, (\n"
        "            'one')\n"
        "    return (x and\n"
        "            x and\n"
        "            [][x])\n"
    )["f"]
    with pytest.raises((ArithmeticError, AssertionError, IndexError)) as caught:
        form(f)(x)
    frames = traceback.extract_tb(caught.tb)
    assert [fr.lineno for fr in frames if fr.filename == f.__code__.co_filename][-1] == line


def test_cache_is_by_identity_and_weak():
    text = "def f(x):\n    return x or 1\n"
    first, second = load(text)["f"], load(text)["f"]
    assert convert(first).__code__ is convert(first).__code__
    assert convert(second).__code__.co_filename == second.__code__.co_filename
    code = weakref.ref(convert(first).__code__)
    del first
    gc.collect()
    gc.collect()
    assert code() is None


def test_staged_code_is_not_staged_again():
    f = load("def f(x):\n    return lambda: x\n")["f"]
    inner = staged_plainly(f)(1)
    assert is_staged(inner.__code__) and not is_staged(f.__code__)
    assert staged_plainly(inner) is inner


@pytest.mark.parametrize(
    "line, reason",
    [
        ("global y; y = 1", "global variable y"),
        ("nonlocal cell; cell += 1", "cell, of an enclosing function"),
        ("class C: pass", "class definition"),
        ("print(locals())", "locals"),
        ("(lambda: (y := 1))()", "lambda that assigns"),
    ],
)
def test_unsupported_code_matters_only_when_reached(line, reason):
    text = f"def make(cell):\n  def f(x):\n    if x:\n      {line}\n    return 5\n  return f\n"
    f = staged_plainly(load(text)["make"](0))
    assert f(0) == 5
    with pytest.raises(plain_staged.Unsupported, match=reason):
        f(1)


STAGED_NODES = {
    *("FunctionDef", "Lambda", "arguments", "Return", "Assign", "Expr", "Pass", "NamedExpr"),
    *("Name", "Constant", "Tuple", "List", "Call", "Starred", "keyword", "With", "withitem"),
}


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
@pytest.mark.parametrize("title", PROGRAMS)
def test_staging_leaves_nothing_native(title):
    for function in gast.parse(PROGRAMS[title]).body:
        if isinstance(function, gast.FunctionDef):
            for node in walk([rewrite(function, STAGING).function]):
                if isinstance(node, gast.Attribute):
                    assert node.value.id in (AG, ST)
                else:
                    assert type(node).__name__ in STAGED_NODES
