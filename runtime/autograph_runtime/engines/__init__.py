"""Engines turn an optimised graph into a program that runs one tile of elements at a time.

An engine is a package here that defines `ENGINE`, or any `Engine` given to `registry.register`.
None imports another: `execute/planner.py` chooses among them, and passes lanes between them.
"""

import importlib

from autograph_runtime.engines.protocol import Engine, Program, Tile
from autograph_runtime.ir import Graph
from autograph_runtime.transforms.optimize import optimize

__all__ = ["Engine", "Program", "Tile"]


def compile_program(graph: Graph, engine: str, strict_math: bool) -> Program:
    package = importlib.import_module(f"{__name__}.{engine}")
    program: Program = package.compile_graph(optimize(graph, strict_math))
    return program
