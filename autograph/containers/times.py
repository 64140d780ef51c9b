"""Columns of dates, times and durations, which every library keeps as counts of a unit."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

import numpy as np
from autograph_runtime.execute.columns import Column, Compounds
from autograph_runtime.execute.columns.base import InArray
from autograph_runtime.execute.elements import Where, python_items
from autograph_runtime.execute.value_types import VALUE_TYPES, Packed

from autograph.containers.columns import Items, objects
from autograph.staging import registry

UNITS: dict[type, str] = {date: "M8[D]", datetime: "M8[us]", time: "m8[us]", timedelta: "m8[us]"}

_MICROSECOND = timedelta(microseconds=1)
_FINEST_LAST = ("s", "ms", "us", "ns")


class Times(Column):
    """`ticks` are datetime64 or timedelta64: in UTC if there is a zone, from midnight for a time.

    Its elements are of class `type`, and `items` gives them.
    """

    def __init__(self, ticks: np.ndarray, type: type, zone: tzinfo | None, items: Items) -> None:
        self.ticks, self.type, self.zone, self.shape = ticks, type, zone, ticks.shape
        self.unit = np.datetime_data(ticks.dtype)[0]
        self._items = items

    def items(self, where: Where) -> list[Any]:
        return self._items(where)


def time_argument(ticks: np.ndarray, missing: np.ndarray, sample: Any, items: Items) -> Any:
    """A column of elements like `sample`. Raises if their class cannot hold one of them."""
    cls = type(sample)
    if missing.any():
        ticks = np.where(missing, 0, ticks.view(np.int64)).view(ticks.dtype)
    if cls in UNITS:
        ticks = _in_pythons_unit(ticks, UNITS[cls])
    registry.load_optional()
    counts, unit = ticks.view(np.int64), np.datetime_data(ticks.dtype)[0]
    value_type: Any = VALUE_TYPES[cls]
    if packed := value_type.from_ticks(counts, unit, getattr(sample, "tzinfo", None)):
        return Compounds(cls, packed.parts, packed.label)
    return objects(np.fromiter(items(slice(0, len(ticks))), object, len(ticks)), missing, sample)


def _in_pythons_unit(ticks: np.ndarray, dtype: str) -> np.ndarray:
    if not len(ticks):
        return ticks.astype(dtype)
    counts = ticks.view(np.int64)
    odd = [counts.argmin(), counts.argmax()]
    if np.datetime_data(ticks.dtype)[0] == "ns":
        odd.append((counts % 1000).argmax())
    python_items(ticks[odd])
    return ticks.astype(dtype, copy=False)


def is_time(cls: type) -> bool:
    return cls in UNITS or (issubclass(cls, datetime | timedelta) and hasattr(cls, "asm8"))


def times_of(column: Compounds) -> Times:
    value_type: Any = VALUE_TYPES[column.type]
    counts, unit, zone = value_type.to_ticks(Packed(column.parts, column.label))
    kind = "M" if issubclass(column.type, date) else "m"
    ticks = np.ascontiguousarray(counts, np.int64).view(f"{kind}8[{unit}]")
    return Times(ticks, column.type, zone, column.items)


def time_result(values: Sequence[Any]) -> Times | None:
    """Instances of one class of times as ticks, unless they differ in zone or do not fit."""
    first, given = values[0], InArray(np.fromiter(values, object))
    cls, zone = type(first), getattr(first, "tzinfo", None)
    if hasattr(first, "tzinfo") and any(value.tzinfo != zone for value in values):
        return None
    try:
        if cls is time:
            if zone:
                return None
            values = [datetime.combine(date.min, value) - datetime.min for value in values]
        elif cls is datetime:
            epoch = datetime(1970, 1, 1, tzinfo=zone and UTC)
            values = [value - epoch for value in values]
        if cls is date:
            ticks = np.array(values, UNITS[cls])
        elif cls in UNITS:
            ticks = np.array([value // _MICROSECOND for value in values], np.int64).view(UNITS[cls])
        else:
            unit = max({value.unit for value in values}, key=_FINEST_LAST.index)
            ticks = np.array([value.as_unit(unit).asm8 for value in values])
    except (OverflowError, ValueError):
        return None
    return Times(ticks, cls, zone, given.items)


def zone_name(zone: tzinfo) -> str | None:
    """Its name in the IANA database, if it has one."""
    return "UTC" if zone == UTC else getattr(zone, "key", None)
