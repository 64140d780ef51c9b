"""The rows of a DataFrame, which the user sees as Series. What is not listed here replays."""

from types import MethodType
from typing import Any, NoReturn

import pandas as pd
from autograph_runtime.trace import exceptions
from autograph_runtime.trace.forcing import forced
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Struct

from autograph.staging import cursors
from autograph.staging.protocol import StagedType
from autograph.staging.types import rows


class SeriesRow(rows.Row):
    pass


class Index(rows.Names):
    """`row.index`, of which only the names are known."""


class Positions(Struct):
    """`row.iloc` or `row.iat`. Its label is the row's `Fields`."""


def _index(row: SeriesRow, /) -> Index:
    return Index(pd.Index, label=row.label)


def _get(row: SeriesRow, key: Any, default: Any = None) -> Any:
    return rows.get(row, key, default)


def _unknown(what: str) -> NoReturn:
    raise Unstageable(f"{what} needs a real Series")


class Strict(StagedType):
    """Keeps pandas' own code from being traced with a stand-in."""

    def attribute(self, value: Any, name: str) -> Any:
        _unknown(f"the attribute {name}")

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        _unknown(f"the operator {symbol}")

    def truth(self, value: Any) -> Any:
        _unknown("a truth value")


class SeriesRows(Strict, rows.Rows):
    methods = {pd.Series.get: _get, pd.Series.keys: _index}

    def attribute(self, row: SeriesRow, name: str) -> Any:
        if name == "__class__":
            return NotImplemented
        if name in ("get", "keys"):
            return MethodType(getattr(pd.Series, name), row)
        if name == "name":
            return row.label.read(rows.LABEL)
        if name == "index":
            return _index(row)
        if name in ("iloc", "iat"):
            return Positions(type(getattr(_EMPTY, name)), label=row.label)
        if name.startswith("_") or name in _ATTRIBUTES:
            _unknown(f"row.{name}")
        return row.label.look_up(name, row.label.value, lambda: _unknown(f"the absent {name}"))

    def cursor(self, row: SeriesRow) -> Any:
        values = row.label.values()
        return cursors.Listed(lambda: values)


class Indexes(Strict, rows.NamesOfFields):
    pass


class Positional(Strict):
    def get_item(self, positions: Positions, key: Any) -> Any:
        if type(key) is not int:
            raise forced("a row is indexed by a position that is no fixed int", key)
        names = positions.label.names
        exceptions.throw_where(not -len(names) <= key < len(names), IndexError)
        return positions.label.value(names[key])


_EMPTY = pd.Series([], dtype=object)
# They hide a field of the same name.
_ATTRIBUTES = {*dir(pd.Series), *vars(_EMPTY), *pd.Series._internal_names_set}

TYPES = [SeriesRows(SeriesRow), Indexes(Index), Positional(Positions)]
