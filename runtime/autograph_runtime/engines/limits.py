"""Limits that all engines share, so that the same lanes bail on each."""

from autograph_runtime.ir import Cause, Operation, Source

MAX_DEPTH = 200  # nested `Recurse` operations
LANE_WORDS = 1 << 20  # that one lane may allocate in all, or bring as arguments
TILE_WORDS = 1 << 23  # in an arena; a tile that needs more is cut into smaller ones


def too_deep(recurse: Operation) -> Cause:
    return Cause(f"recursion goes more than {MAX_DEPTH} calls deep", recurse.source)


def too_large(source: Source | None) -> Cause:
    return Cause(f"its lists and text need more than {LANE_WORDS:,} items of memory", source)
