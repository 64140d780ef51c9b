"""NumPy's arrays and ufuncs."""

from types import GetSetDescriptorType
from typing import Any

import numpy as np
from autograph_runtime.trace import logic
from autograph_runtime.trace.mapped import pure_call
from autograph_runtime.trace.values import ZeroDim, is_number, unboxed

from autograph.staging import arrays, containers, operators
from autograph.staging.libraries import purity, ufuncs
from autograph.staging.protocol import DECLINED, StagedType
from autograph.staging.types import lists


class Arrays(StagedType):
    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        return arrays.operator(symbol, left, right)

    def inplace(self, symbol: str, target: Any, operand: Any) -> Any:
        return arrays.inplace(symbol, target, operand)

    def unary(self, symbol: str, value: Any) -> Any:
        return arrays.operator(symbol, value)

    def truth(self, value: Any) -> Any:
        return operators.truth(unboxed(value)) if type(value) is ZeroDim else NotImplemented

    def attribute(self, value: Any, name: str) -> Any:
        is_data = type(vars(np.ndarray).get(name)) is GetSetDescriptorType
        return arrays.attribute(value, name) if is_data else NotImplemented

    def length(self, value: Any) -> Any:
        return arrays.cursor(value).length()

    def cursor(self, value: Any) -> Any:
        return arrays.cursor(value)

    def contains(self, container: Any, item: Any) -> Any:
        if not is_number(item) or not (found := arrays.scalars(container)):
            return NotImplemented
        return logic.either(*(operators.truth(operators.binary("==", x, item)) for x in found))

    def get_item(self, container: Any, key: Any) -> Any:
        return arrays.get_item(container, key)

    def set_item(self, container: Any, key: Any, value: Any) -> None:
        containers.require_own(container)
        item = arrays.cast(value, container)
        containers.rewrite(container, lambda found: (lists._replaced(found, key, item), None))


class Ufuncs(StagedType):
    def call(self, function: np.ufunc, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if not kwargs and (result := ufuncs.ufunc(function, *args)) is not NotImplemented:
            return result
        return pure_call(function, args, kwargs) if purity.is_pure(function) else DECLINED


TYPES = [Arrays(np.ndarray), Ufuncs(np.ufunc)]
PURE = purity._PURE
