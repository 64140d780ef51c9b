"""Elements that have fields."""

import weakref
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.arrays import as_column
from autograph_runtime.execute.columns.base import Column
from autograph_runtime.execute.elements import Where, count
from autograph_runtime.execute.forms import Form
from autograph_runtime.execute.layout import Layout, Record, Row
from autograph_runtime.execute.value_types import Memory


class Table(Column):
    """Rows of class `row_type`. A field becomes a column only once a trace has read it.

    A subclass defines `field` and `row`, and `items` for the real rows.
    """

    def __init__(self, length: int, names: Sequence[Hashable], row_type: type) -> None:
        self.shape, self.names, self.row_type = (length,), tuple(names), row_type
        self.opened: dict[Hashable, Column] = {}

    def field(self, name: Any) -> np.ndarray | Column:
        raise NotImplementedError

    def row(self, read: Callable[[Any], Any]) -> Any:
        """The row while tracing, whose fields `read` gives. It must not refer to this table."""
        raise NotImplementedError

    def open(self, names: Collection[Hashable]) -> None:
        for name in names:
            if name not in self.opened:
                self.opened[name] = as_column(self.field(name))

    def tables(self) -> Iterator["Table"]:
        yield self
        for column in list(self.opened.values()):
            yield from column.tables()

    @property
    def layout(self) -> Layout:
        parts = tuple(column.layout for column in self.opened.values())
        return Row(self.row_type, self.names, tuple(self.opened), parts, weakref.ref(self))

    def outline(self) -> Hashable:
        return self.row_type, self.names

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return [found for column in self.opened.values() for found in column.inputs(where, memory)]

    def shown(self, position: int) -> Any:
        """The fields that were read, if any were."""
        fields = {name: c.shown(position) for name, c in self.opened.items() if name in self.names}
        return fields or super().shown(position)


class Records(Column):
    """Tuples, dicts or instances of one form, with a column for each part."""

    def __init__(self, form: Form, parts: Sequence[np.ndarray | Column], length: int) -> None:
        self.form, self.parts, self.shape = form, [as_column(part) for part in parts], (length,)

    @property
    def layout(self) -> Layout:
        return Record(self.form, tuple(part.layout for part in self.parts))

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return [found for part in self.parts for found in part.inputs(where, memory)]

    def items(self, where: Where) -> list[Any]:
        rows = zip(*(part.items(where) for part in self.parts), strict=True)
        return list(map(self.form.build, rows if self.parts else [()] * count(where)))
