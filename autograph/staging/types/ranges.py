"""Ranges. One that varies is a struct of its start, stop and step."""

from typing import Any

import numpy as np
from autograph_runtime.ir import Kind
from autograph_runtime.trace import arithmetic, exceptions
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.values import Struct, Symbol, is_number, type_of
from autograph_runtime.trace.wide.words import narrowed

from autograph.staging import cursors
from autograph.staging.protocol import Overloads, StagedType, or_pure, symbolic_numbers

_INTEGERS = (bool, int, np.int64)


def _range(*bounds: Any) -> Any:
    bounds = tuple(map(narrowed, bounds))
    if Symbol in map(type, bounds) and any(type(x) is int and not is_number(x) for x in bounds):
        raise Unstageable("a range that varies has a bound that does not fit in 64 bits")
    if not symbolic_numbers(*bounds) or len(bounds) > 3:
        return NotImplemented
    if any(type_of(bound) not in _INTEGERS for bound in bounds):
        return NotImplemented
    ints = [arithmetic.retype(arithmetic.convert(bound, Kind.INT), int) for bound in bounds]
    start, stop, step = (0, *ints, 1) if len(ints) == 1 else (*ints, 1)[:3]
    exceptions.throw_where(step == 0, ValueError)
    return Struct(range, start, stop, step)


class Ranges(StagedType):
    def cursor(self, numbers: Any) -> Any:
        if type(numbers) is range:
            return cursors.Ranged(numbers.start, numbers.stop, numbers.step)
        return cursors.Ranged(*numbers.parts)

    def length(self, numbers: Any) -> Any:
        return NotImplemented if type(numbers) is range else self.cursor(numbers).length()

    def contains(self, numbers: Any, item: Any) -> Any:
        return self.cursor(numbers).contains(item) if type_of(item) is int else NotImplemented


TYPES = [Ranges(range)]
OVERLOADS: Overloads = {range: or_pure(range, _range)}
