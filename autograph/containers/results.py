"""What the libraries of tables share on the way out: results as columns that they have types for.

A *typed* column is a `Coded` or `Text` of strings, `Times`, `Lists`, `Records`, a `Nullable` of one
of those, or else an `InArray`.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import (
    Coded,
    Column,
    Compounds,
    Lists,
    Nullable,
    Records,
    Skipped,
    Text,
)
from autograph_runtime.execute.columns.base import InArray
from autograph_runtime.execute.columns.ragged import offsets_of
from autograph_runtime.execute.forms import form_of, is_container
from autograph_runtime.execute.results import Results
from autograph_runtime.execute.slots import Mixed, Span

from autograph.containers.joining import IsGap, joined
from autograph.containers.times import Times, is_time, time_result, times_of

Path = tuple[Any, ...]

_DEEPEST = 32  # a list may hold itself


def is_none(value: Any) -> bool:
    return value is None


def as_one_column(result: Any, length: int) -> Column:
    """A call's result as one column. A container of arrays becomes a column of records."""
    if isinstance(result, Column):
        return result
    if np.ma.isMA(result):
        missing: Any = np.ma.getmaskarray(result).any(tuple(range(1, result.ndim)))
        return Skipped(InArray(np.asarray(result)), missing)
    if isinstance(result, np.ndarray):
        return InArray(result)
    form = form_of(result)
    parts = [as_one_column(part, length) for part in form.split(result)]
    if not parts or not isinstance(first := parts[0], Skipped):
        return Records(form, parts, length)
    inner = [part.values if isinstance(part, Skipped) else part for part in parts]
    return Skipped(Records(form, inner, length), first.missing)


def split_gaps(column: Column) -> tuple[Column, np.ndarray | None]:
    """The values of a column, and a mask of its gaps if it may have any."""
    missing = None
    while isinstance(column, Nullable):
        missing = column.missing if missing is None else missing | column.missing
        column = column.values
    return column, missing


def holds_objects(column: Column) -> bool:
    return isinstance(column, InArray) and column.array().dtype == object


def typed(column: Column, is_gap: IsGap = is_none, nested: bool = True) -> Column:
    """The column in the best type that holds its values. Only `nested` gives lists and records."""
    values, missing = split_gaps(column)
    match values:
        case Lists() if nested:
            inner: Column = Lists(values.offsets, typed(values.values, is_gap))
        case Records() if nested:
            inner = Records(values.form, [typed(p, is_gap) for p in values.parts], len(values))
        case Coded() if all(type(category) is str for category in values.categories):
            inner = values
        case Text() | Times():
            inner = values
        case Compounds() if is_time(values.type):
            inner = times_of(values)
        case Mixed() if (found := joined(values.slot, is_gap)) is not None:
            inner = found
        case _:
            inner = InArray(values.array())
            if holds_objects(inner) and len(inner.shape) == 1 and len(inner):
                found = _of_objects(inner.array(), missing, is_gap, _DEEPEST * nested)
                inner = inner if found is None else found
    return inner if missing is None else Nullable(inner, missing)


def _of_objects(
    array: np.ndarray, missing: np.ndarray | None, is_gap: IsGap, depth: int
) -> Column | None:
    """A typed column of these objects, apart from the `missing`. None if there is no such type."""
    items = array.tolist()
    gaps = np.fromiter(map(is_gap, items), bool, len(items))
    gaps = gaps if missing is None else gaps | missing
    if gaps.all():
        return Nullable(Nulls(len(items)), gaps)
    if gaps.any():
        first = int(gaps.argmin())
        items = np.where(gaps, array[first : first + 1], array).tolist()
    column = _of_present(items, is_gap, depth)
    return Nullable(column, gaps) if column is not None and gaps.any() else column


def _of_present(items: list[Any], is_gap: IsGap, depth: int) -> Column | None:
    def inner(values: Any) -> Column | None:
        return _of_objects(np.fromiter(values, object), None, is_gap, depth - 1)

    classes = set(map(type, items))
    if len(classes) == 1 and is_time(*classes):
        return time_result(items)
    if not any(map(is_container, classes)):
        results = Results(len(items))
        results.keep(results.take(items, results.root, Span(0, len(items))))
        array = results.finish(results.root, (len(items),))
        return None if array.dtype.kind in "Oc" else InArray(array)
    if not depth or not all(map(is_container, classes)):
        return None
    forms = [*map(form_of, items)]
    if list not in classes and len({form.outline for form in forms}) == 1:
        form = forms[0]
        rows = [
            dict(zip(own.keys, own.split(item), strict=True))
            for own, item in zip(forms, items, strict=True)
        ]
        parts = [part for key in form.keys if (part := inner(row[key] for row in rows)) is not None]
        return Records(form, parts, len(items)) if len(parts) == len(form.keys) else None
    if classes <= {list, tuple} and (values := inner(chain.from_iterable(items))) is not None:
        return Lists(offsets_of(np.fromiter(map(len, items), np.int64)), values)
    return None


class Nulls(InArray):
    """A column with no value to show its type."""

    def __init__(self, length: int) -> None:
        super().__init__(np.full(length, None, object))


def fields(records: Records, path: Path = ()) -> Iterator[tuple[Path, Column]]:
    """The columns in records, at any depth, each with the keys that lead to it."""
    keys = getattr(records.form.type, "_fields", records.form.keys)
    for key, part in zip(keys, records.parts, strict=True):
        if isinstance(part, Records):
            yield from fields(part, (*path, key))
        else:
            yield (*path, key), part


def named(columns: dict[Path, Any]) -> list[tuple[Any, Any]]:
    """A name for each column: the keys that lead to it, joined with dots.

    Where those would read the same, they are spelt as subscripts.
    """
    names = [path[0] if len(path) == 1 else ".".join(map(str, path)) for path in columns]
    counts = Counter(map(str, names))
    return [
        (name if counts[str(name)] == 1 else "".join(f"[{key!r}]" for key in path), column)
        for name, (path, column) in zip(names, columns.items(), strict=True)
    ]
