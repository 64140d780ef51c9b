"""Polars shows its buffers only to pyarrow, so text moves much faster where that is installed."""

import importlib
from functools import cache
from typing import Any

MANY = 1 << 16  # strings, which are worth importing it for


def arrow_for(count: int) -> Any:
    """The adapter for Arrow, if so many strings are to go through it. Otherwise None."""
    return _adapter() if count >= MANY else None


@cache
def _adapter() -> Any:
    try:
        return importlib.import_module("autograph.containers.arrow")
    except ImportError:
        return None
