"""What the libraries of tables share on the way in.

Each turns an array into a column whose gaps are `Nullable`, as a field or a list's item has them.
Only a whole argument's gaps may be skipped.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import (
    MOST_CODES,
    Coded,
    Column,
    Gathered,
    Nullable,
    Records,
    Skipped,
    Table,
    Text,
    as_column,
)
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.forms import Form

from autograph.containers.protocol import ColumnFunction
from autograph.staging.types.rows import Fields, StagedRow

Data = np.ndarray | Column
Items = Callable[[Where], list[Any]]  # the library's own elements

MOST_CATEGORIES = 1024  # beyond them a table of the categories costs more than their text
GLANCE = 8 * MOST_CODES  # strings that show whether a column may have few distinct ones


def skipping_gaps(function: ColumnFunction, columns: Sequence[Data]) -> list[Data]:
    """These columns as whole arguments, whose gaps are skipped unless the function wants them."""
    return list(columns) if function.options.missing == "pass" else [*map(_skipped, columns)]


def _skipped(column: Data) -> Data:
    if not isinstance(column, Nullable):
        return column
    missing = np.zeros(column.shape, bool)
    while isinstance(column, Nullable):
        missing, column = missing | column.missing, column.values
    return Skipped(column, missing) if missing.any() else column


def check_length(function: ColumnFunction, columns: Sequence[Data], length: int) -> None:
    """Refuse arrays that would broadcast a column to something that is no column."""
    for core, column in zip(function.cores, columns, strict=True):
        shape = column.shape
        if shape[: max(len(shape) - len(core), 0)] not in ((), (1,), (length,)):
            raise ValueError(f"an array of shape {shape} does not fit a column of length {length}")


def as_vectors(column: Data) -> np.ndarray:
    """A column as the array that a signature makes rows of."""
    if isinstance(column, Nullable):
        values = as_vectors(column.values)
        return np.ma.MaskedArray(values, column.missing) if column.missing.any() else values
    return column if isinstance(column, np.ndarray) else column.array()


def with_gaps(values: Data, missing: np.ndarray, gap: Any) -> Data:
    """An empty column stands for any of its type, so it is taken to have gaps."""
    return Nullable(values, missing, gap) if missing.any() or not len(missing) else values


def coded(codes: np.ndarray, categories: Sequence[str], sort: bool = False) -> Column:
    """Strings from their codes. Sorting keeps the order of the rows from causing a new trace."""
    if not categories:  # there is no string to evaluate, but the tracer should see one
        return Text(np.zeros(len(codes) + 1, np.int64), np.zeros(0, np.uint8))
    if not sort:
        return Coded(codes, categories)
    ordered = sorted(categories)
    return Coded(np.array([*map(ordered.index, categories)], np.int8).take(codes), ordered)


def objects(items: np.ndarray, missing: np.ndarray, sample: Any) -> Data:
    """An object array with valid values under its gaps: its own if it has any, else `sample`."""
    if missing.all():
        return Gathered(as_column(np.fromiter([sample], object)), np.zeros(len(items), np.intp))
    if missing.any():
        first = missing.argmin()
        return np.where(missing, items[first : first + 1], items)
    return items


class Rows(Table):
    """A library's table, through a function that gives a field and one that gives real rows."""

    seen_as: type = dict
    stand_in = StagedRow

    def __init__(
        self,
        length: int,
        names: Sequence[Hashable],
        field: Callable[[Any], Data],
        items: Callable[[Where], Iterable[Any]],
    ) -> None:
        super().__init__(length, names, self.seen_as)
        self._field, self._items = field, items

    def field(self, name: Any) -> Data:
        return self._field(name)

    def row(self, read: Callable[[Any], Any]) -> StagedRow:
        return self.stand_in.of_table(self.row_type, Fields(self.names, read))

    def items(self, where: Where) -> Iterable[Any]:
        return self._items(where)


def list_items(column: Data) -> Column:
    """A column as the items of lists. Rows become dicts, since memory holds all their fields."""
    if isinstance(column, Nullable):
        return Nullable(list_items(column.values), column.missing, column.gap)
    if isinstance(column, Rows) and len(set(column.names)) == len(column.names):
        fields = [list_items(column.field(name)) for name in column.names]
        return Records(Form(dict, column.names), fields, len(column))
    return as_column(column)
