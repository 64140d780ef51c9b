"""Engines turn an optimised graph into a program that runs one tile of elements at a time.

An engine is a package here that defines `ENGINE`, or any `Engine` given to `registry.register`.
None imports another: `execute/planner.py` chooses among them, and passes lanes between them.
"""

from autograph_runtime.engines.protocol import Codec, Engine, Program, Tile

__all__ = ["Codec", "Engine", "Program", "Tile"]
