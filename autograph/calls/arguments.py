"""The arguments of one call, as columns of one shape."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column, Table
from autograph_runtime.execute.elements import Elements, Where
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause

MISSING = Cause("the element is missing")


class Arguments:
    """`columns` are positional, and then by keyword. `gaps` mask the elements that are skipped."""

    __slots__ = ("columns", "keywords", "shape", "size", "gaps")

    def __init__(
        self,
        columns: Sequence[Column],
        keywords: tuple[str, ...],
        shape: tuple[int, ...],
        gaps: Sequence[np.ndarray] = (),
    ) -> None:
        self.columns = [column.broadcast(shape) for column in columns]
        self.keywords = keywords
        self.shape, self.size = shape, prod(shape)
        self.gaps = [Elements(mask, shape) for mask in gaps]

    @property
    def uniforms(self) -> list[Any]:
        return [number for column in self.columns for number in column.uniforms]

    def tables(self) -> list[Table]:
        return [table for column in self.columns for table in column.tables()]

    def inputs(self, where: Where, memory: Memory) -> list[Any]:
        return [found for column in self.columns for found in column.inputs(where, memory)]

    def withheld(self, where: slice) -> list[tuple[np.ndarray, Cause]]:
        return [(mask.take(where), MISSING) for mask in self.gaps]


def split(values: Sequence[Any], keywords: tuple[str, ...]) -> tuple[Sequence[Any], dict[str, Any]]:
    """One value for each argument, as `args` and `kwargs`."""
    count = len(values) - len(keywords)
    return values[:count], dict(zip(keywords, values[count:], strict=True))
