"""Limits that all engines share, so that the same lanes bail on each."""

from autograph_runtime.ir import Cause, Operation

MAX_DEPTH = 200  # nested `Recurse` operations


def too_deep(recurse: Operation) -> Cause:
    return Cause(f"recursion goes more than {MAX_DEPTH} calls deep", recurse.source)
