"""Makes one column of the columns that tiles have given, with no Python object for an element."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.base import Column, Same
from autograph_runtime.execute.columns.compounds import Compounds, as_compounds
from autograph_runtime.execute.columns.lists import Lists
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.columns.objects import Coded
from autograph_runtime.execute.columns.tables import Records
from autograph_runtime.execute.columns.text import Text, as_text
from autograph_runtime.execute.elements import Where, count

Part = tuple[Where, Column]  # some positions, in order, and the elements for them


def join(parts: Sequence[Part], size: int) -> Column | None:
    """None if they are not of one kind. A position that is in no part gets a blank or a repeat."""
    columns = [column for _, column in parts]
    if all(type(column) is Same and type(column.value) is str for column in columns):
        categories = sorted({column.value for column in columns if isinstance(column, Same)})
        codes = np.zeros(size, np.int32)
        for where, column in parts:
            codes[where] = categories.index(column.shown(0))
        return Coded(codes, categories)
    model = next((column for column in columns if type(column) in (Text, Compounds, Lists)), None)
    alike: list[Any] = [_like(model, column) for column in columns] if model is not None else [None]
    if any(column is None for column in alike) or (whole := _concatenate(alike)) is None:
        return None
    if _follow_on(parts, size):
        return whole
    if isinstance(whole, Text | Lists) and _are_in_order(parts):  # nothing has to move
        offsets = np.zeros(size + 1, np.int64)
        for (where, _), own in zip(parts, alike, strict=True):
            offsets[1:][where] = np.diff(own.offsets)
        offsets[0] = whole.offsets[0]
        return _with_offsets(whole, offsets.cumsum(out=offsets))
    order, start = np.zeros(size, np.int64), 0
    for (where, column), own in zip(parts, alike, strict=True):
        repeats = type(column) is Same
        order[where] = start if repeats else np.arange(start, start + count(where))
        start += len(own)
    return whole.take(order) if size else whole


def _follow_on(parts: Sequence[Part], size: int) -> bool:
    """Whether they hold all the elements, each starting where the last ended."""
    end = 0
    for where, column in parts:
        if not isinstance(where, slice) or where.start != end or type(column) is Same:
            return False
        end = where.stop
    return end == size


def _are_in_order(parts: Sequence[Part]) -> bool:
    """Whether each has an element for every position, and all of them after those of the last."""
    end = 0
    for where, column in parts:
        if count(where):
            positions = range(where.start, where.stop) if isinstance(where, slice) else where
            if positions[0] < end:
                return False
            end = positions[-1] + 1
        if type(column) is Same and count(where) != 1:
            return False
    return True


def _like(model: Column, column: Column) -> Any:
    """`column` as one of the model's kind, or None. A `Same` becomes one element."""
    if type(column) is type(model):
        return column
    items = list(column.items(slice(0, len(column))))
    cls = model.type if isinstance(model, Compounds) else str if type(model) is Text else None
    if cls is None or set(map(type, items)) - {cls}:
        return None
    return as_text(items) if cls is str else as_compounds(cls, np.fromiter(items, object))


def _concatenate(columns: Sequence[Any]) -> Any:
    first = columns[0]
    if len(columns) == 1:
        return first
    if any(type(column) is not type(first) or column.layout != first.layout for column in columns):
        return None
    if type(first) is Scalars:
        return Scalars(np.concatenate([column.array() for column in columns]), first.layout)
    if type(first) is Coded:
        return Coded(np.concatenate([column.codes for column in columns]), first.categories)
    if type(first) in (Compounds, Records):
        parts = zip(*(column.parts for column in columns), strict=True)
        if type(first) is Compounds:
            return Compounds(first.type, [*map(np.concatenate, parts)], first.label)
        joined = [*map(_concatenate, parts)]
        whole = not any(part is None for part in joined)
        return Records(first.form, joined, sum(map(len, columns))) if whole else None
    if type(first) not in (Text, Lists):
        return None
    offsets, end = np.zeros(sum(map(len, columns)) + 1, np.int64), 0
    for own in (column.offsets for column in columns):
        np.add(own[1:], offsets[end] - own[0], out=offsets[end + 1 : end + len(own)])
        end += len(own) - 1
    if type(first) is Text:
        return Text(offsets, np.concatenate([column.data for column in columns]))
    values = _concatenate([column.values for column in columns])
    return None if values is None else Lists(offsets, values)


def _with_offsets(column: Text | Lists, offsets: np.ndarray) -> Column:
    return Text(offsets, column.data) if isinstance(column, Text) else Lists(offsets, column.values)
