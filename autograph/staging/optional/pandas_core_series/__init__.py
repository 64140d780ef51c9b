"""The rows of a DataFrame, and the Series that a function makes. What is not listed replays."""

from operator import getitem
from types import MethodType
from typing import Any

import pandas as pd
from autograph_runtime.trace import exceptions
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.operators import COMPARISONS
from autograph_runtime.trace.values import Struct, type_of

from autograph.staging import items, iteration
from autograph.staging.optional.pandas_core_series import methods
from autograph.staging.optional.pandas_core_series.dtypes import unknown
from autograph.staging.optional.pandas_core_series.methods import Present
from autograph.staging.optional.pandas_core_series.series import Series, new_series
from autograph.staging.protocol import Overloads, StagedType
from autograph.staging.types import rows

_EMPTY = pd.Series([], dtype=object)
# They hide a field of the same name.
_ATTRIBUTES = {*dir(pd.Series), *vars(_EMPTY), *pd.Series._internal_names_set}
_SELECTIONS = (list, slice, pd.Index)


class Index(rows.RowKeys):
    """`row.index`, of which only the names are known."""


class Indexer(Struct):
    """`.loc`, `.at`, `.iloc` or `.iat` of its one part. Its label starts with that name."""


def _index(row: Series, /) -> Index:
    return Index(pd.Index, row.copy(), label=id(row))


def _get(row: Series, key: Any, default: Any = None) -> Any:
    return rows.get(row, key, default)


def _field(row: Series, name: Any, found: Any) -> Any:
    """The field that an attribute stands for."""
    if type(name) is not str or name.startswith("_") or name in _ATTRIBUTES:
        unknown(f"row.{name}")
    return row.look_up(name, found, lambda: unknown(f"the absent {name}"))


class Strict(StagedType):
    """Keeps pandas' own code from being traced with a stand-in."""

    def attribute(self, value: Any, name: str) -> Any:
        unknown(f"the attribute {name}")

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        unknown(f"the operator {symbol}")

    def truth(self, value: Any) -> Any:
        unknown("a truth value")


class SeriesType(Strict, rows.StagedRows):
    methods = {
        **methods.METHODS,
        dict: rows.as_dict,
        pd.Series.get: _get,
        pd.Series.keys: _index,
        pd.Series.__setattr__: lambda row, name, value: _field(
            row, name, lambda name: row.store(name, value)
        ),
    }

    def attribute(self, row: Series, name: str) -> Any:
        if name == "__class__":
            return NotImplemented
        if name in ("get", "keys", *methods.NAMED):
            return MethodType(getattr(pd.Series, name), row)
        if name == "name":
            return row.value(rows.About.LABEL)
        if name == "index":
            return _index(row)
        if name in ("loc", "at", "iloc", "iat"):
            return Indexer(type(getattr(_EMPTY, name)), row, label=(name, id(row)))
        return _field(row, name, row.value)

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        if symbol in COMPARISONS and type(left) is Series:
            return methods.compared(symbol, left, right)
        return super().binary(symbol, left, right)

    def cursor(self, row: Series) -> Any:
        return row.unchanging(row.elements())

    def get_item(self, row: Any, key: Any) -> Any:
        if type_of(key) in _SELECTIONS:
            return row.select(getitem, key)
        return super().get_item(row, key)

    def set_item(self, row: Any, key: Any, value: Any) -> None:
        row.store(key, value)


class Presents(Strict):
    methods = methods.OF_PRESENT

    def attribute(self, present: Present, name: str) -> Any:
        if name not in ("astype", "tolist", "to_list"):
            unknown(f"{name} after dropna")
        return MethodType(getattr(pd.Series, name), present)

    def length(self, present: Present) -> Any:
        return items.length(methods.present_values(present))

    def cursor(self, present: Present) -> Any:
        return iteration.cursor(methods.present_values(present))


class Indexes(Strict, rows.NamesOfFields):
    pass


class Indexers(Strict):
    def get_item(self, indexer: Indexer, key: Any) -> Any:
        (row,), (name, _) = indexer.parts, indexer.label
        if type_of(key) in _SELECTIONS:
            return row.select(lambda real, key: getattr(real, name)[key], key)
        if name in ("loc", "at"):
            return row.look_up(key, row.value, lambda: unknown("an absent label"))
        if type(key) is not int:
            raise forced("a row is indexed by a position that is no fixed int", key)
        names = row.names()
        exceptions.throw_where(not -len(names) <= key < len(names), IndexError)
        return row.value(names[key])


TYPES = [SeriesType(Series), Indexes(Index), Indexers(Indexer), Presents(Present)]
OVERLOADS: Overloads = {pd.Series: new_series}
