"""The value types, as the tracer meets them."""

from typing import Any

from autograph_runtime.execute.value_types import (
    VALUE_TYPES,
    Memory,
    Packed,
    ValueType,
    add_value_type,
)
from autograph_runtime.trace.values import Complex as Compound
from autograph_runtime.trace.values import type_of

__all__ = ["Compound", "Memory", "Packed", "ValueType", "add_value_type", "value_type_of"]


def value_type_of(value: Any) -> ValueType | None:
    """For a real instance or a compound."""
    return VALUE_TYPES.get(type_of(value))
