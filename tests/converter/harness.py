"""Run a function as CPython does and in each converted form, and compare all that can be seen."""

import contextlib
import io
import linecache
from itertools import count
from types import MethodType
from unittest import mock

import gast
from autograph_runtime.recursion import deep_recursion

from autograph.converter import conversion
from autograph.converter.analysis.syntax import ST
from autograph.converter.passes import DUMP
from autograph.converter.passes.module import dump_module

_serial = count()


def load(source, **namespace):
    """Run source as a notebook runs a cell, and return its globals."""
    filename = f"<cell {next(_serial)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    namespace["__name__"] = "cell"
    exec(compile(source, filename, "exec"), namespace)
    return namespace


@deep_recursion
def dumped(source):
    return dump_module(gast.parse(source), DUMP)


def staged_plainly(function):
    """Return the staged form of a function, calling operators that need no tracer."""
    if isinstance(function, MethodType):
        return MethodType(staged_plainly(function.__func__), function.__self__)
    with mock.patch.dict(conversion._OPERATORS, {ST: "converter.plain_staged"}):
        return conversion.staged(function)


def outcome(function, args):
    """Return what a call gives or raises, and what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            result = repr(function(*args))
        except Exception as error:
            result = type(error).__name__, str(error), repr(error.__cause__)
    return result, output.getvalue()


def assert_converts(source, inputs, staging=True):
    """Check every converted form of the function `f` of some source against the original."""
    once = dumped(source)
    forms = {
        "converted": lambda: conversion.convert(load(source)["f"]),
        "dumped": lambda: load(once)["f"],
        "dumped twice": lambda: load(dumped(once))["f"],
        "dumped and converted": lambda: conversion.convert(load(once)["f"]),
    }
    if staging:
        forms["staged"] = lambda: staged_plainly(load(source)["f"])
        forms["dumped and staged"] = lambda: staged_plainly(load(once)["f"])
    calls = [args if isinstance(args, tuple) else (args,) for args in inputs]
    original = load(source)["f"]
    expected = [outcome(original, args) for args in calls]
    for form, make in forms.items():
        function = make()
        for args, wanted in zip(calls, expected, strict=True):
            got = outcome(function, args)
            if got != wanted:
                raise AssertionError(f"{form}, f{args}: {got} != {wanted}\n{source}\n{once}")
