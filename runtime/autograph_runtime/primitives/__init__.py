"""The operations on numbers that engines implement."""

from autograph_runtime.primitives.row import Primitive
from autograph_runtime.primitives.table import PRIMITIVES, find

__all__ = ["PRIMITIVES", "Primitive", "find"]
