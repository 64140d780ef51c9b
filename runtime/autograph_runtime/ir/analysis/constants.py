"""What can be told of a value without running anything."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from autograph_runtime.ir.kinds import Kind
from autograph_runtime.ir.nodes import Constant, Value


def undefined(kind: Kind) -> Constant:
    return Constant(kind.zero, kind.python, undefined=True)


def is_undefined(value: Value) -> bool:
    return isinstance(value, Constant) and value.undefined


def identity(value: Value) -> Hashable:
    """A key that is equal for values that are certainly the same."""
    if type(value) is not Constant:
        return value
    item = value.value
    if value.kind is Kind.OBJECT or type(item) is np.ndarray:
        return id(item)
    return value.kind, item or repr(item)  # 0.0 is not -0.0


def known(value: Value) -> Any:
    """The number that a value is, or None if it is not a constant."""
    return value.value if type(value) is Constant and value.kind is not Kind.OBJECT else None
