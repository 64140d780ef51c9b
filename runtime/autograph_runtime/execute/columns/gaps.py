"""Columns in which some elements are missing. Their values under the gaps must be valid ones."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.arrays import as_column
from autograph_runtime.execute.columns.base import Column
from autograph_runtime.execute.elements import Elements, Where
from autograph_runtime.execute.layout import Either, Fixed, Layout, Varying
from autograph_runtime.execute.value_types import Memory


class Nullable(Column):
    """The function gets `gap` for the missing elements."""

    def __init__(self, values: np.ndarray | Column, missing: np.ndarray, gap: Any = None) -> None:
        self.values, self.missing, self.gap = as_column(values), missing, gap
        self.shape = missing.shape
        self._missing = Elements(missing, missing.shape)

    @property
    def layout(self) -> Layout:
        return Either((Varying(bool), self.values.layout, Fixed(self.gap)))

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return self._missing.cast(where, np.dtype(bool)), *self.values.inputs(where, memory)

    def items(self, where: Where) -> Iterable[Any]:
        items = list(self.values.items(where))
        for at in self._missing.take(where).nonzero()[0].tolist():
            items[at] = self.gap
        return items

    def tables(self) -> Iterator[Any]:
        return self.values.tables()


class Skipped(Nullable):
    """As a whole argument or result: the missing elements are not evaluated, and have no result."""

    def array(self) -> np.ndarray:
        return np.ma.MaskedArray(self.values.array(), self.missing)
