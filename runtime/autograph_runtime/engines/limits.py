"""Limits that all engines share, so that the same lanes bail on each."""

from autograph_runtime.ir import Cause, Operation
from autograph_runtime.ir.memory import LANE_WORDS

MAX_DEPTH = 200  # nested `Recurse` operations
TILE_WORDS = 4 * LANE_WORDS  # in an arena; a tile that needs more is cut into smaller ones


def too_deep(recurse: Operation) -> Cause:
    return Cause(f"recursion goes more than {MAX_DEPTH} calls deep", recurse.source)
