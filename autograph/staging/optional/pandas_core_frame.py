"""A DataFrame or Series that is older than the call, as a table: `rates.at[code, "vat"]`.

Labels are ints or strings, and unique. What is not listed here replays.
"""

from collections.abc import Callable, Hashable
from functools import partial
from types import MethodType, NoneType
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from autograph_runtime.errors import an_instance
from autograph_runtime.ir import Kind, opcodes
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace import exceptions, logic, tables
from autograph_runtime.trace.branches import cond, split
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.tracer import current
from autograph_runtime.trace.value_types import Compound
from autograph_runtime.trace.values import Struct, Symbol, is_number, same, type_of

from autograph.staging.protocol import StagedType

_PLAIN = {NoneType, str, *NUMBER_KINDS}
_WHOLE = object()  # in place of a column's name, for a Series


class FrameColumn(Struct):
    """`frame[name]`. Its parts are the frame and the name."""


class ByLabel(Struct):
    """`.at` or `.loc` of its one part."""


def _unknown(what: str) -> NoReturn:
    raise Unstageable(f"a pandas table is read in a way that is not traced: {what}")


def _axis(table: Any, name: str = "index") -> Any:
    """An index never changes, but a table may get another."""
    owner = table.parts[0] if type(table) is FrameColumn else table
    return current().assumptions.read(owner, name, partial(getattr, owner, name))


def _position(index: pd.Index, label: Any) -> Any:
    """Where a label is, or -1."""
    cls, dtype, facts = type_of(label), index.dtype, current().path.facts
    if dtype == np.dtype(np.int64) and cls in (int, np.int64) and is_number(label):
        find = partial(_among_ints, index.to_numpy(np.int64))
    elif cls is str and (dtype == np.dtype(object) or isinstance(dtype, pd.StringDtype)):
        find = partial(_among_strings, index)
    else:
        _unknown(f"{an_instance(cls)} as a label")
    if not index.is_unique:
        _unknown("an index with repeats")
    parts = label.parts if type(label) is Compound else (label,)
    key = id(index), cls, *((part.serial,) if type(part) is Symbol else part for part in parts)
    if (position := facts.recall(key)) is None:
        facts.remember(key, position := find(label) if len(index) else -1)
    return position


def _among_ints(labels: np.ndarray, label: Any) -> Any:
    if type(label) is not Symbol:
        return int(next(iter((labels == label).nonzero()[0]), -1))
    order = labels.argsort()
    ordered: Any = labels[order]
    # Leaving out the last label keeps the position in range.
    nearest = tables.search(ordered[:-1], label, Kind.INT, "left") if len(order) > 1 else 0
    is_found = _pick(ordered, nearest, int) == label
    return logic.select(is_found, _pick(order, nearest, int), -1)


def _among_strings(index: pd.Index, label: Any) -> Any:
    if not {*map(type, labels := index.tolist())} <= _PLAIN:
        _unknown("an index of objects")
    return tables.position_in({x: at for at, x in enumerate(labels) if type(x) is str}, label)


def _pick(values: np.ndarray, position: Any, cls: type) -> Any:
    if type(position) is not Symbol:
        return cls(values[position])
    builder = current().builder
    return builder.emit(opcodes.Lookup, [builder.table(values, cls), position], cls)


class _Contents:
    """Reads a column as data that a guard can compare: the same object while nothing changes."""

    def __init__(self, owner: Any, name: Hashable) -> None:
        self._owner, self._name = owner, name
        self._last: Any = None

    def __call__(self) -> Any:
        try:
            found = _snapshot(self._owner if self._name is _WHOLE else self._owner[self._name])
        except (KeyError, AttributeError):  # it is gone, or there are two
            return None
        if not same(found, self._last):
            self._last = found
        return self._last


def _snapshot(series: pd.Series) -> Any:
    """The class of its items, and their bytes or themselves. A sparse one has more."""
    dtype, values = series.dtype, series.array
    if isinstance(dtype, pd.SparseDtype) and dtype.subtype == np.float64:
        places = values.sp_index.indices.astype(np.int64)
        return np.float64, values.sp_values.tobytes(), places.tobytes(), dtype.fill_value
    if isinstance(dtype, np.dtype) and dtype.type in NUMBER_KINDS and dtype.isnative:
        return dtype.type, np.asarray(values).tobytes()
    if dtype == np.dtype(object) or isinstance(dtype, pd.StringDtype):
        return (object, items) if {*map(type, items := (*series.tolist(),))} <= _PLAIN else None
    return None


def _cell(series: Any, label: Any, missing: Callable[[], Any]) -> Any:
    owner, name = series.parts if type(series) is FrameColumn else (series, _WHOLE)
    if not (found := current().assumptions.read(owner, ("column", name), _Contents(owner, name))):
        _unknown("a column of this dtype")
    position = _position(_axis(series), label)
    return cond(position < 0, missing, partial(_item, position, *found))


def _item(position: Any, cls: type, items: Any, places: Any = None, fill: Any = None) -> Any:
    if places is not None:
        at = _among_ints(np.frombuffer(places, np.int64), position) if places else -1
        return cond(at < 0, lambda: fill, partial(_item, at, cls, items))
    if cls is object:
        return tables.pick(items, position)
    return _pick(np.frombuffer(items, cls), position, cls)


def _key_error() -> NoReturn:
    exceptions.throw(exceptions.opaque(KeyError))


def _column(frame: pd.DataFrame, name: Any) -> FrameColumn:
    if type(name) is not type_of(name):
        _unknown("a column whose name varies")
    if _position(_axis(frame, "columns"), name) < 0:
        _key_error()
    return FrameColumn(pd.Series, frame, name)


def _get(series: Any, key: Any, default: Any = None) -> Any:
    return split(lambda label: _cell(series, label, lambda: default), key)


class Tables(StagedType):
    def attribute(self, table: Any, name: str) -> Any:
        if name == "__class__":
            return NotImplemented
        if name in ("at", "loc"):
            return ByLabel(type(getattr(_EMPTY, name)), table)
        if name == "index" or (name == "columns" and type(table) is pd.DataFrame):
            return _axis(table, name)
        if name == "get" and type(table) is not pd.DataFrame:
            return MethodType(pd.Series.get, table)
        _unknown(f"the attribute {name}")

    def length(self, table: Any) -> Any:
        return len(_axis(table))


class Frames(Tables):
    def contains(self, frame: pd.DataFrame, name: Any) -> Any:
        return _position(_axis(frame, "columns"), name) >= 0

    def get_item(self, frame: pd.DataFrame, name: Any) -> Any:
        return _column(frame, name)


class Columns(Tables):
    methods = {pd.Series.get: _get}

    def contains(self, series: Any, label: Any) -> Any:
        return _position(_axis(series), label) >= 0

    def get_item(self, series: Any, label: Any) -> Any:
        return _cell(series, label, _key_error)


class ByLabels(StagedType):
    def get_item(self, indexer: ByLabel, key: Any) -> Any:
        def cell(label: Any, name: Any) -> Any:
            return _cell(_column(table, name), label, _key_error)

        (table,) = indexer.parts
        if type(table) is not pd.DataFrame:
            return _cell(table, key, _key_error)
        return split(cell, *key) if type(key) is tuple and len(key) == 2 else _unknown("a row")


class FrameIndexes(StagedType):
    def attribute(self, index: pd.Index, name: str) -> Any:
        return index.dtype if name == "dtype" else NotImplemented

    def length(self, index: pd.Index) -> Any:
        return len(index)

    def contains(self, index: pd.Index, label: Any) -> Any:
        return _position(index, label) >= 0


_EMPTY = pd.Series([], dtype=object)

TYPES = [
    Frames(pd.DataFrame),
    Columns(pd.Series, FrameColumn),
    ByLabels(ByLabel),
    FrameIndexes(pd.Index, pd.RangeIndex),
]
