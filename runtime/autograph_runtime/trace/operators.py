"""Python's operators: one row for each, by its symbol."""

import importlib
import operator
from collections.abc import Callable
from typing import Any, NamedTuple


class Operator(NamedTuple):
    function: Callable[..., Any]
    operation: str  # its name in a graph, if machine numbers have it
    method: str  # the special method, without its underscores
    reflected: str = ""  # the right operand's

    def __call__(self, *operands: Any) -> Any:
        return self.function(*operands)


def _arithmetic(method: str, operation: str) -> Operator:
    return Operator(getattr(operator, f"__{method}__"), operation, method, "r" + method)


ARITHMETIC = {
    "+": _arithmetic("add", "Add"),
    "-": _arithmetic("sub", "Sub"),
    "*": _arithmetic("mul", "Mul"),
    "/": _arithmetic("truediv", "Div"),
    "//": _arithmetic("floordiv", "FloorDiv"),
    "%": _arithmetic("mod", "Mod"),
    "**": _arithmetic("pow", "Pow"),
    "@": _arithmetic("matmul", ""),
    "&": _arithmetic("and", "And"),
    "|": _arithmetic("or", "Or"),
    "^": _arithmetic("xor", "Xor"),
    "<<": _arithmetic("lshift", "LShift"),
    ">>": _arithmetic("rshift", "RShift"),
}
COMPARISONS = {
    "==": Operator(operator.eq, "Equal", "eq", "eq"),
    "!=": Operator(operator.ne, "NotEqual", "ne", "ne"),
    "<": Operator(operator.lt, "Less", "lt", "gt"),
    "<=": Operator(operator.le, "LessEqual", "le", "ge"),
    ">": Operator(operator.gt, "Greater", "gt", "lt"),
    ">=": Operator(operator.ge, "GreaterEqual", "ge", "le"),
}
BINARY = ARITHMETIC | COMPARISONS
UNARY = {
    "-": Operator(operator.neg, "Neg", "neg"),
    "+": Operator(operator.pos, "", "pos"),
    "~": Operator(operator.invert, "Invert", "invert"),
    "abs": Operator(abs, "Abs", "abs"),
}


def function_of(symbol: str, arity: int) -> Callable[..., Any]:
    return (BINARY if arity == 2 else UNARY)[symbol].function


def operate(symbol: str, *operands: Any) -> Any:
    """For graphs that do not yet carry their language."""
    return importlib.import_module("autograph.staging.flow").operate(symbol, *operands)
