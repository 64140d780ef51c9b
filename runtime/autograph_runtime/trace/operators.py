"""Python's operators: one row for each, by its symbol."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from autograph_runtime.ir import opcodes
from autograph_runtime.ir.definition import Opcode


class Operator(NamedTuple):
    function: Callable[..., Any]
    operation: Any  # its opcode, or None if machine numbers lack it
    method: str  # the special method, without its underscores
    reflected: str = ""  # the right operand's

    def __call__(self, *operands: Any) -> Any:
        return self.function(*operands)


def _arithmetic(method: str, operation: Opcode | None) -> Operator:
    return Operator(getattr(operator, f"__{method}__"), operation, method, "r" + method)


ARITHMETIC = {
    "+": _arithmetic("add", opcodes.Add),
    "-": _arithmetic("sub", opcodes.Sub),
    "*": _arithmetic("mul", opcodes.Mul),
    "/": _arithmetic("truediv", opcodes.Div),
    "//": _arithmetic("floordiv", opcodes.FloorDiv),
    "%": _arithmetic("mod", opcodes.Mod),
    "**": _arithmetic("pow", opcodes.Pow),
    "@": _arithmetic("matmul", None),
    "&": _arithmetic("and", opcodes.And),
    "|": _arithmetic("or", opcodes.Or),
    "^": _arithmetic("xor", opcodes.Xor),
    "<<": _arithmetic("lshift", opcodes.LShift),
    ">>": _arithmetic("rshift", opcodes.RShift),
}
COMPARISONS = {
    "==": Operator(operator.eq, opcodes.Equal, "eq", "eq"),
    "!=": Operator(operator.ne, opcodes.NotEqual, "ne", "ne"),
    "<": Operator(operator.lt, opcodes.Less, "lt", "gt"),
    "<=": Operator(operator.le, opcodes.LessEqual, "le", "ge"),
    ">": Operator(operator.gt, opcodes.Greater, "gt", "lt"),
    ">=": Operator(operator.ge, opcodes.GreaterEqual, "ge", "le"),
}
BINARY = ARITHMETIC | COMPARISONS
UNARY = {
    "-": Operator(operator.neg, opcodes.Neg, "neg"),
    "+": Operator(operator.pos, None, "pos"),
    "~": Operator(operator.invert, opcodes.Invert, "invert"),
    "abs": Operator(abs, opcodes.Abs, "abs"),
}


def function_of(symbol: str, arity: int) -> Callable[..., Any]:
    return (BINARY if arity == 2 else UNARY)[symbol].function
