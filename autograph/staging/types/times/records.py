"""What `isocalendar` and `timetuple` give: tuples of ints, with names."""

from collections.abc import Sequence
from datetime import date
from time import struct_time
from typing import Any

from autograph_runtime.trace.value_types import Compound, Memory, Packed, value_type_of
from autograph_runtime.trace.values import is_number

from autograph.staging import cursors, items, operators
from autograph.staging.types.times.dates import each
from autograph.staging.types.times.forms import Clock, TimeType


class TimeTuples(TimeType):
    def __init__(self, example: tuple[int, ...], names: str) -> None:
        super().__init__(type(example))
        self._example, self.parts = example, (int,) * len(example)
        self.fields = each(lambda value: value.parts, names)

    def pack(self, value: Any, memory: Memory) -> Packed | None:
        if any(getattr(value, name, None) is not None for name in ("tm_zone", "tm_gmtoff")):
            return None
        return Packed(tuple(value)) if all(type(x) is int and is_number(x) for x in value) else None

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        return cls(packed.parts) if cls is struct_time else cls(*packed.parts)

    def sample(self, clock: Clock) -> Sequence[Any]:
        return tuple(self._example)

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return operators.binary(symbol, _as_tuple(left), _as_tuple(right))

    def length(self, value: Any) -> Any:
        return len(self.parts)

    def cursor(self, value: Any) -> Any:
        return cursors.Listed(lambda: _as_tuple(value))

    def get_item(self, value: Any, key: Any) -> Any:
        return items.get_item(_as_tuple(value), key)


def _as_tuple(value: Any) -> Any:
    if not isinstance(value_type_of(value), TimeTuples):
        return value
    return tuple(value.parts if type(value) is Compound else value)


_DAY = date(2000, 1, 4)
TYPES = [
    TimeTuples(_DAY.isocalendar(), "year week weekday"),
    TimeTuples(
        _DAY.timetuple(), "tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst"
    ),
]
