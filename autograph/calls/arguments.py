"""The arguments of one call, as columns of one shape."""

import copy
from collections.abc import Hashable, Sequence
from math import prod
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column, Same, Table
from autograph_runtime.execute.columns.base import Run
from autograph_runtime.execute.elements import Elements, Where, count, shifted
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause

MISSING = Cause("the element is missing")


class Arguments:
    """`columns` are positional, and then by keyword. `gaps` mask the elements that are skipped.

    They hold `size` of the call's elements, from position `first` on.
    """

    __slots__ = ("columns", "keywords", "shape", "first", "size", "gaps")

    def __init__(
        self,
        columns: Sequence[Column],
        keywords: tuple[str, ...],
        shape: tuple[int, ...],
        gaps: Sequence[np.ndarray] = (),
    ) -> None:
        self.columns = [column.broadcast(shape) for column in columns]
        self.keywords = keywords
        self.shape, self.first, self.size = shape, 0, prod(shape)
        self.gaps = [Elements(mask, shape) for mask in gaps]

    @property
    def uniforms(self) -> list[Any]:
        return [number for column in self.columns for number in column.uniforms]

    def block(self, run: slice) -> "Arguments":
        if count(run) == self.size:
            return self
        block = copy.copy(self)
        block.columns = [c if isinstance(c, Same) else Run(c, run) for c in self.columns]
        block.first, block.size = run.start, count(run)
        return block

    def outline(self) -> Hashable:
        """Equal for arguments that look alike. It holds none of the caller's objects."""
        return self.keywords, *(hash(column.outline()) for column in self.columns)

    def tables(self) -> list[Table]:
        return [table for column in self.columns for table in column.tables()]

    def inputs(self, where: Where, memory: Memory) -> list[Any]:
        return [found for column in self.columns for found in column.inputs(where, memory)]

    def withheld(self, where: slice) -> list[tuple[np.ndarray, Cause]]:
        return [(mask.take(shifted(where, self.first)), MISSING) for mask in self.gaps]


def split(values: Sequence[Any], keywords: tuple[str, ...]) -> tuple[Sequence[Any], dict[str, Any]]:
    """One value for each argument, as `args` and `kwargs`."""
    count = len(values) - len(keywords)
    return values[:count], dict(zip(keywords, values[count:], strict=True))
