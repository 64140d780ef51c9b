"""Quick tests that clear a whole tile of a check, so that single lanes are seldom looked at.

A screen is source text that is true if some lane may fail. `{r}` is the result, `{a}` and `{b}` the
operands, and `{mr}`, `{ma}` and `{mb}` bound their magnitudes: a chain of int arithmetic measures
its leaves once, and the rest is arithmetic on Python ints. A check with no screen is its own.
"""

from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.ir import Operation
from autograph_runtime.ir.analysis.constants import undefined
from autograph_runtime.ir.primitives import checks as c

_NONFINITE = "count(isfinite({r})) != {n}"
_BEYOND_INT = "not {ma} < 2.0**63"

_SCREENS = {
    c.ADD_OVERFLOW.name: "({mr} := {ma} + {mb}) >= 2**63",
    c.SUB_OVERFLOW.name: "({mr} := {ma} + {mb}) >= 2**63",
    c.MUL_OVERFLOW.name: "({mr} := {ma} * {mb}) >= 2**63",
    c.POW_OVERFLOW.name: "{ma}.bit_length() * {mb} > 63",
    c.SHIFT_OVERFLOW.name: "{ma}.bit_length() + {mb} > 63",
    c.DIV_OVERFLOW.name: "{ma} >= 2**63",
    c.NEG_OVERFLOW.name: "({mr} := {ma}) >= 2**63",
    c.WIDE_OPERANDS.name: "{ma} > 2**53 or {mb} > 2**53",
    c.WIDE_INT.name: "{ma} > 2**53",
    c.NAN_TO_INT.name: _BEYOND_INT,
    c.INF_TO_INT.name: _BEYOND_INT,
    c.INT_OVERFLOW.name: _BEYOND_INT,
    c.ZERO_DIVISOR.name: "count(equal({b}, {zero}))",
    c.NEGATIVE.name: "not least({a}) >= 0",
    c.NOT_POSITIVE.name: "not least({a}) > 0",
    c.INFINITE.name: "count(isfinite({a})) != {n}",
    c.ZERO_BASE.name: _NONFINITE,
    c.POW_DOMAIN.name: _NONFINITE,
    c.RANGE.name: _NONFINITE,
    c.NUMPY_WARNS.name: _NONFINITE,
}


def checks_need_result(op: Operation) -> bool:
    """Whether the checks come after the operation, which must then leave its operands intact."""
    return any(
        check.patch or "{r}" in _SCREENS.get(check.name, "{r}" if check.reads_result else "")
        for check in op.checks
    )


def write_checks(g: Generator, op: Operation, result: str, operands: list[str]) -> None:
    fields = dict(zip("ab", operands, strict=False), r=result, n=g.bound.size)
    screens: dict[str, None] = {}
    for check in op.checks:
        screen = _SCREENS.get(check.name)
        if screen is None:
            screen = f"count({g.module.refer(check.fails, 'fails')}({{r}}, {', '.join(operands)}))"
        elif check.name == c.ZERO_DIVISOR.name and op.inputs[1] not in g.varying:
            screen = f"not {g.name(op.inputs[1])}"
        for letter, value in zip("ab", op.inputs, strict=False):
            if f"{{m{letter}}}" in screen:
                fields[f"m{letter}"] = g.magnitude(value)
        if "{zero}" in screen:
            fields["zero"] = g.operand(undefined(op.inputs[1].kind))
        if "{mr}" in screen:
            fields["mr"] = g.bound.magnitudes[op.outputs[0]] = g.module.fresh("m")
        screens[screen.format_map(fields)] = None
    arguments = ", ".join([g.module.refer(op, "op"), result, *operands])
    reset = f"; {fields['mr']} = 2**63" if "mr" in fields else ""
    g.code.line(f"if {' or '.join(screens)}: {g.bound.lanes}.check({arguments}){reset}")
