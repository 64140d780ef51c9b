"""The operations on numbers that engines implement."""

from autograph_runtime.ir.primitives.row import Primitive
from autograph_runtime.ir.primitives.table import PRIMITIVES, find

__all__ = ["PRIMITIVES", "Primitive", "find"]
