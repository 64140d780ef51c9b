"""Arrays computed from constant vectors and a few symbolic numbers, such as `n * x**powers`.

They are kept as formulas, so that a reduction over one is a single operation, not one an item.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograph_runtime.ir.kinds import NUMBER_KINDS
from autograph_runtime.trace.plain import real
from autograph_runtime.trace.tables import is_tabular
from autograph_runtime.trace.values import ITEMS, Mutable, Struct, Symbol, is_number

Step = Callable[..., Any]

_TOTAL_ON_INTS = (np.add, np.subtract, np.multiply)
_SHORT = 4  # items for which separate operations are no worse


class Formula(Struct):
    """Its parts are the symbolic numbers, and its label is an `Expression` in them."""


class Expression:
    """A ufunc of constants, other expressions, and ints that are positions among the numbers.

    `step` traces the ufunc for one item.
    """

    def __init__(
        self, function: np.ufunc, step: Step, operands: Sequence[Any], example: np.ndarray
    ) -> None:
        self.function, self.step, self.operands, self.example = function, step, operands, example

    def item(self, numbers: Sequence[Any], index: Any) -> Any:
        """The traced item at a position, or for `...` the real items for real numbers."""

        def value(operand: Any) -> Any:
            if type(operand) is int:
                return numbers[operand]
            if type(operand) is np.ndarray:
                return operand[index] if operand.ndim else operand[()]
            expression, first = operand
            return expression.item(numbers[first:], index)

        if index is not ...:
            return self.step(*map(value, self.operands))
        return (_power if self.function is np.power else self.function)(*map(value, self.operands))

    def on_lanes(self, *columns: np.ndarray) -> Any:
        """The whole array for each lane, along a last axis."""
        return self.item([column[:, np.newaxis] for column in columns], ...)


def _power(base: Any, exponents: Any) -> Any:
    """`np.power`. The terms of a series share few exponents, and each is worked out once."""
    if np.shape(base)[-1:] == (1,) and np.ndim(exponents) == 1:
        distinct, places = np.unique(exponents, return_inverse=True)
        if 1 < len(distinct) < len(exponents):
            return np.power(base, distinct).take(places, axis=-1)
    return np.power(base, exponents)


def extend(function: np.ufunc, step: Step, args: Sequence[Any]) -> Any:
    """`function(*args)` as a formula, or NotImplemented."""
    numbers: list[Any] = []
    operands: list[Any] = []
    examples = []
    for arg in args:
        if type(arg) is Formula:
            operands.append((arg.label, len(numbers)))
            examples.append(arg.label.example)
            numbers += arg.parts
        elif type(arg) is Symbol and is_number(arg):
            operands.append(len(numbers))
            examples.append(np.ones((), arg.kind.dtype))
            numbers.append(arg)
        elif (constant := _constant(arg)) is not None:
            operands.append(constant)
            examples.append(constant)
        else:
            return NotImplemented
    shapes = {example.shape for example in examples} - {()}
    if len(shapes) != 1 or len(shape := shapes.pop()) != 1 or shape[0] <= _SHORT:
        return NotImplemented
    try:
        result = function.resolve_dtypes((*(example.dtype for example in examples), None))[-1]
    except TypeError:
        return NotImplemented
    if result != np.float64 and not (result == np.int64 and function in _TOTAL_ON_INTS):
        return NotImplemented
    example = np.ones(shape, result)
    return Formula(np.ndarray, *numbers, label=Expression(function, step, operands, example))


def _constant(value: Any) -> np.ndarray | None:
    is_vector = type(value) is Mutable and value.type is np.ndarray and is_tabular(value.get(ITEMS))
    if not (is_vector or is_number(value) or type(value) is np.ndarray):
        return None
    if type(value) is np.ndarray and not value.flags.c_contiguous:
        return None
    array = np.array(real(value))
    return array if array.dtype.type in NUMBER_KINDS else None
