"""Check the converter on code that nobody here wrote: the running Python's standard library.

    python tests/converter/stdlib_check.py [MODULE ...]

Every file is printed and parsed again, and put through both pipelines. Then CPython's own tests
of some modules run against their converted functions.
"""

import ast
import importlib
import importlib.util
import inspect
import io
import re
import sys
import sysconfig
import tokenize
import traceback
import unittest
import warnings
from pathlib import Path
from types import FunctionType

import gast
from autograph_runtime.recursion import deep_recursion

from autograph.converter import conversion, source
from autograph.converter.passes import DUMP, STAGING
from autograph.converter.passes.module import dump_module
from autograph.converter.printer import to_source

STDLIB = Path(sysconfig.get_path("stdlib"))
TESTED_MODULES = ("colorsys", "fractions", "statistics", "calendar", "textwrap", "difflib")


def library_files():
    skipped = {"site-packages", "test", "tests", "idle_test"}
    return [
        p for p in sorted(STDLIB.rglob("*.py")) if not skipped & set(p.relative_to(STDLIB).parts)
    ]


@deep_recursion
def check_file(path):
    """Print a file unchanged and through both pipelines, and find the source of its functions."""
    with tokenize.open(path) as file:
        text = file.read()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        assert_round_trips(text)
        for pipeline in DUMP, STAGING:
            compile(dump_module(gast.parse(text), pipeline), path, "exec", dont_inherit=True)
        names = {"<lambda>", *re.findall(r"\bdef (\w+)", text)} - {"__annotate__"}
        for code in source.all_code(compile(text, str(path), "exec", dont_inherit=True)):
            if code.co_name in names and code.co_flags & inspect.CO_OPTIMIZED:
                source.find_definition(code, {})


def assert_round_trips(text):
    printed = to_source(gast.parse(text))
    if ast.dump(ast.parse(printed)) != ast.dump(ast.parse(text)):
        pairs = zip(
            *(ast.unparse(ast.parse(t)).splitlines() for t in (text, printed)), strict=False
        )
        raise AssertionError(next((pair for pair in pairs if pair[0] != pair[1]), printed))


def has_cpython_tests(name):
    return bool(importlib.util.find_spec("test") and importlib.util.find_spec(f"test.test_{name}"))


def convert_module(module):
    """Replace the functions and methods of a module by converted ones, and count them."""
    classes = [c for c in vars(module).values() if inspect.isclass(c)]
    count = 0
    for owner in [module, *(c for c in classes if c.__module__ == module.__name__)]:
        for name, value in list(vars(owner).items()):
            wrapper = type(value) if isinstance(value, (staticmethod, classmethod)) else None
            function = value.__func__ if wrapper else value
            if (
                isinstance(function, FunctionType)
                and function.__code__.co_filename == module.__file__
            ):
                converted = conversion.convert(function)
                setattr(owner, name, wrapper(converted) if wrapper else converted)
                count += 1
    return count


def run_cpython_tests(name):
    """Convert a module for good, so in a process of its own, and run CPython's tests of it."""
    count = convert_module(importlib.import_module(name))
    suite = unittest.defaultTestLoader.loadTestsFromName(f"test.test_{name}")
    result = unittest.TextTestRunner(stream=io.StringIO()).run(suite)
    for test, report in result.failures + result.errors:
        print(test, report, sep="\n")
    print(f"{name}: {count} functions converted, {result.testsRun} tests run")
    return count > 0 and result.wasSuccessful()


def main(modules):
    failures = 0
    if not modules:
        files = library_files()
        for path in files:
            try:
                check_file(path)
            except Exception:
                failures += 1
                print(path, traceback.format_exc(limit=-2), sep="\n", flush=True)
        print(f"{len(files)} files, {failures} failed")
    for name in modules or TESTED_MODULES:
        if has_cpython_tests(name):
            failures += not run_cpython_tests(name)
        else:
            print(f"{name}: skipped, this Python has no test package")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
