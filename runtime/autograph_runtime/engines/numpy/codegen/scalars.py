"""Statements on Python numbers: for uniform values, and for lanes that run alone."""

import math
import operator
from collections.abc import Callable
from typing import Any

from autograph_runtime.engines.numpy.arrays import lookup_one
from autograph_runtime.engines.numpy.codegen.writer import SourceFunction, SourceModule, listed
from autograph_runtime.ir import Constant, Kind, Operation, opcodes
from autograph_runtime.ir.primitives.checks import NUMPY_WARNS, RANGE

_SPELLINGS: dict[Callable[..., Any], str] = {
    operator.add: "{} + {}",
    operator.sub: "{} - {}",
    operator.mul: "{} * {}",
    operator.truediv: "{} / {}",
    operator.floordiv: "{} // {}",
    operator.mod: "{} % {}",
    operator.neg: "-{}",
    operator.and_: "{} & {}",
    operator.or_: "{} | {}",
    operator.xor: "{} ^ {}",
    operator.not_: "not {}",
    operator.invert: "~{}",
    operator.rshift: "{} >> {}",
    operator.eq: "{} == {}",
    operator.ne: "{} != {}",
    operator.lt: "{} < {}",
    operator.le: "{} <= {}",
    operator.gt: "{} > {}",
    operator.ge: "{} >= {}",
    max: "{1} if {1} > {0} else {0}",
    min: "{1} if {1} < {0} else {0}",
}
_ON_NONFINITE = (RANGE.name, NUMPY_WARNS.name)  # and `x - x` is true for just those
_FLAG_SPELLINGS = {opcodes.And: "{} and {}", opcodes.Or: "{} or {}"}  # quicker than & and |


def literal(module: SourceModule, constant: Constant) -> str:
    value = constant.value
    if constant.is_table or constant.kind is Kind.OBJECT or not math.isfinite(value):
        return module.refer(value, "constant")
    return repr(value)


def write_scalar(
    module: SourceModule,
    code: SourceFunction,
    op: Operation,
    operands: list[str],
    targets: list[str],
    careful: str = "",
    function: Callable[..., Any] | None = None,
) -> None:
    """Write an operation that has no blocks. `function` replaces a primitive's own.

    Python's own operation goes first, and `evaluate` is asked only when that shows trouble. Uniform
    values name their lanes as `careful`: they go on into ufuncs, so even unchecked ints must fit.
    """
    prefix = f"{careful}." if careful else ""
    if op.type is opcodes.External:
        arguments = ", ".join([module.refer(op, "op"), *operands])
        code.line(f"{listed(targets)} = {careful or 'lane'}.call_lane({arguments})")
        return
    [target], row = targets, op.primitive
    if row is None:
        code.line(f"{target} = {_structural(module, op).format(*operands)}")
        return
    if row.result is Kind.BOOL and row.name in _FLAG_SPELLINGS:
        code.line(f"{target} = {_FLAG_SPELLINGS[row.name].format(*operands)}")
        return

    def slowly() -> str:
        return f"{target} = {prefix}evaluate({', '.join([module.refer(op, 'op'), *operands])})"

    if row.result is Kind.INT and row.name in (opcodes.Pow, opcodes.LShift):
        symbol = "**" if row.name is opcodes.Pow else "<<"
        expression = f"({operands[0]}) {symbol} {operands[1]} if 0 <= {operands[1]} < 64 else 2**64"
        careful = "always"
    elif function:
        expression = f"float({module.refer(function, row.name.lower())}({', '.join(operands)}))"
    elif row.python in _SPELLINGS:
        expression = _SPELLINGS[row.python].format(*operands)
    else:
        python = math.pow if row.name is opcodes.Pow else row.python  # `**` can give a complex
        expression = f"{module.refer(python, f'py_{row.name.lower()}')}({', '.join(operands)})"

    if any(check.exception for check in row.checks):
        code.line(f"try: {target} = {expression}")
        code.line(f"except (ArithmeticError, ValueError): {slowly()}")
    else:
        code.line(f"{target} = {expression}")
    raised = [check.name for check in row.checks if check.exception and not function]
    doubts = [
        (f"{target} - {target} and " if check.name in _ON_NONFINITE else "")
        + f"{module.refer(check.fails, 'fails')}({', '.join([target, *operands])})"
        for check in op.checks
        if not (check.patch or check.name in raised or check.overflow)
    ]
    if any(check.overflow for check in (row.checks if careful else op.checks)):
        doubts.insert(0, f"{target}.bit_length() > 63")
    if doubts:
        code.line(f"if {' or '.join(doubts)}: {slowly()}")


def _structural(module: SourceModule, op: Operation) -> str:
    if op.type is opcodes.Select:
        return "{1} if {0} else {2}"
    if op.type is opcodes.Lookup:
        return module.refer(lookup_one, "lookup_one") + "({}, {})"
    return "int({}.searchsorted({}, " + ("'left'))" if op.attrs["side"] == "left" else "'right'))")
