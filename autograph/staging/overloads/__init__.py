"""Staged forms of built-in and library functions, as tables from the function to its overload.

An overload that returns NotImplemented, or whose signature does not fit, leaves the call to the
general rules: a pure function is then run, or mapped over the lanes.
"""

import importlib
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

_TABLES = (
    "overloads.aggregates",
    "overloads.collections",
    "overloads.iterators",
    "libraries.numbers",
    "libraries.numpy",
    "overloads.objects",
    "overloads.own",
    "libraries.reductions",
    "libraries.ufuncs",
)


@cache
def _by_id() -> dict[int, Callable[..., Any]]:
    """By identity, because hashing an arbitrary callable could run the user's code.

    Loaded on first use: the tables are built from the modules that look things up in them.
    """
    modules = [importlib.import_module(f"autograph.staging.{name}") for name in _TABLES]
    return {id(key): overload for module in modules for key, overload in module.OVERLOADS.items()}


def find(function: Any) -> Callable[..., Any] | None:
    if type(function) is np.ufunc:
        return partial(_by_id()[id(np.ufunc.__call__)], function)
    return _by_id().get(id(function))
