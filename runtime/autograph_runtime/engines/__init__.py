"""Engines turn an optimised graph into a program that runs one tile of elements at a time.

An engine is a package here with a function `compile_graph(graph) -> Program`.
"""

import importlib
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from autograph_runtime.ir import Cause, Graph, Operation


class Tile(Protocol):
    """A run of consecutive elements, as a program sees it. Lanes count from its start."""

    size: int

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        """Retire these lanes. Each lane is reported once, with the first cause in program order."""

    def due(self) -> bool:
        """Whether it is time to breathe. Cheap enough for every turn of an array loop."""

    def breathe(self, first_running: int) -> None:
        """Let earlier bails replay while a long loop is on this lane and later ones.

        It may run the same program on another tile, or raise to abandon this one.
        """

    def before_calls(self) -> None:
        """Precedes calls of Python. Raises if some lanes come after an element that has failed.

        Those before it are then run again, so that no time goes on calls that CPython never makes.
        """

    def count_calls(self, op: Operation, calls: int) -> None:
        """Record that `op` called Python so many times."""


class Program(Protocol):
    def tile_size(self, elements: int, threads: int) -> int:
        """How many elements to run at once. All of them, where threads would not pay."""

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        """Fill `outputs` for the lanes that do not bail. Thread-safe and re-entrant.

        Varying inputs and outputs are contiguous, aligned arrays of `tile.size` items of their
        kind's dtype. A uniform input is a Python number and a table a flat array. Inputs are never
        written. A lane's results depend neither on the tile's size nor on the other lanes.
        """


def compile_program(graph: Graph, engine: str, strict_math: bool) -> Program:
    """Optimise a copy of `graph`, whose outputs are `graph.root.results`, and compile it."""
    from autograph_runtime.transforms.optimize import optimize

    package = importlib.import_module(f"{__name__}.{engine}")
    program: Program = package.compile_graph(optimize(graph, strict_math))
    return program
