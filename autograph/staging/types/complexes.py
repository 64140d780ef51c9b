"""Complex numbers, as two floats."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from autograph_runtime.trace import logic
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.plain import is_static
from autograph_runtime.trace.value_types import Compound, Memory, Packed, ValueType
from autograph_runtime.trace.values import is_number, type_of

from autograph.staging.protocol import StagedType

# From 3.14 on a real operand is not widened first, which changes zeros' signs and infinities.
_WIDENS_REALS = sys.version_info < (3, 14)


def parts(value: Any) -> Sequence[Any] | None:
    if type(value) is Compound and issubclass(value.type, complex):
        return value.parts
    if type(value) is complex:
        return value.real, value.imag
    if _WIDENS_REALS and is_number(value) and type_of(value) in (bool, int, float):
        return logic.to_float(value), 0.0
    return None


class Complexes(StagedType, ValueType):
    parts = (float, float)
    dtypes = "FD"

    def pack(self, value: complex, memory: Memory) -> Packed:
        return Packed((float(value.real), float(value.imag)))

    def unpack(self, cls: type, packed: Packed, memory: Memory) -> Any:
        return cls(complex(*packed.parts))

    def pack_column(self, values: np.ndarray, memory: Memory) -> Packed:
        values = values.astype(complex, copy=False)
        return Packed((values.real, values.imag))

    def unpack_column(self, cls: type, packed: Packed, memory: Memory) -> np.ndarray:
        values = np.empty(len(packed.parts[0]), complex)
        values.real, values.imag = packed.parts
        return values

    def attribute(self, value: Any, name: str) -> Any:
        if type(value) is Compound and name in ("real", "imag"):
            return value.parts[name == "imag"]
        return NotImplemented

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        if symbol not in ("+", "-", "*") or is_static((left, right)):
            return NotImplemented
        if not (x := parts(left)) or not (y := parts(right)):
            return NotImplemented
        (a, b), (c, d) = x, y
        if symbol == "+":
            return Compound(complex, a + c, b + d)
        if symbol == "-":
            return Compound(complex, a - c, b - d)
        real, imag = a * c - b * d, a * d + b * c
        if not _WIDENS_REALS:
            bail_where(logic.both(real != real, imag != imag), "a complex product is not finite")
        return Compound(complex, real, imag)


TYPES = [Complexes(complex, np.complex128)]
