"""Operations that compute values: one call each, on arrays or else on Python numbers."""

import numpy as np

from autograph_runtime.engines.numpy import arrays
from autograph_runtime.engines.numpy.codegen.forms import array_form
from autograph_runtime.engines.numpy.codegen.generator import Generator
from autograph_runtime.engines.numpy.codegen.scalars import write_scalar
from autograph_runtime.engines.numpy.codegen.screens import checks_need_result, write_checks
from autograph_runtime.engines.numpy.codegen.writer import listed
from autograph_runtime.ir import Kind, Operation, Value, opcodes

_SELECTS = {Kind.BOOL: arrays.select_flags, Kind.OBJECT: arrays.select_objects}


def _wrote_uniform(g: Generator, op: Operation) -> bool:
    if not g.varying.isdisjoint(op.outputs or op.inputs):
        return False
    operands, targets = [*map(g.name, op.inputs)], [*map(g.define, op.outputs)]
    write_scalar(g.module, g.code, op, operands, targets, g.bound.lanes)
    return True


def overwrites_safely(op: Operation) -> bool:
    """Whether the result of `op` may go into the buffer of an operand."""
    if op.primitive is None or op.checks and checks_need_result(op):
        return False
    return isinstance(array_form(op), np.ufunc)


def write_primitive(g: Generator, op: Operation) -> None:
    if _wrote_uniform(g, op):
        return
    [output], form, operands = op.outputs, array_form(op), [*map(g.operand, op.inputs)]
    checks_after = op.checks and checks_need_result(op)
    if op.checks and not checks_after:
        write_checks(g, op, "None", operands)
        if g.unread:
            return
    if (
        output.kind is Kind.BOOL
        and op.type in (opcodes.And, opcodes.Or)
        and not g.varying >= {*op.inputs}
    ):
        _write_gate(g, op)
    elif isinstance(form, np.ufunc):
        if not checks_after:
            g.release(g.dying)
        keyword = "out=" if form in (np.maximum, np.minimum) else ""  # these two insist
        g.code.line(f"{g.define(output)} = {g.call(form, *operands, keyword + g.buffer(output))}")
    else:
        function = g.module.refer(form, f"{op.type.lower()}_array")
        g.code.line(f"{function}({', '.join(operands)}, out={g.allocate(output)})")
    if checks_after:
        write_checks(g, op, g.name(output), operands)


def _write_gate(g: Generator, op: Operation) -> None:
    """Logic on an array and one flag, for which NumPy has no vector loop."""
    uniform, varying = sorted(op.inputs, key=g.varying.__contains__)
    flags = f"{g.name(uniform)} {op.type.lower()} {g.name(varying)}"
    g.code.line(f"{g.define(*op.outputs)} = fill({g.buffer(*op.outputs)}, {flags})")


def write_select(g: Generator, op: Operation) -> None:
    if _wrote_uniform(g, op):
        return
    [output], test = op.outputs, g.name(op.inputs[0])
    yes, no, out = *map(g.operand, op.inputs[1:]), g.buffer(output)
    if op.inputs[0] in g.varying:
        call = g.call(_SELECTS.get(output.kind, arrays.select), test, yes, no, out)
    else:
        call = f"fill({out}, {yes} if {test} else {no})"
    g.code.line(f"{g.define(output)} = {call}")


def write_lookup(g: Generator, op: Operation) -> None:
    if not _wrote_uniform(g, op):
        call = g.call(arrays.lookup, *map(g.name, op.inputs), g.buffer(*op.outputs))
        g.code.line(f"{g.define(*op.outputs)} = {call}")


def write_search(g: Generator, op: Operation) -> None:
    if not _wrote_uniform(g, op):
        right = str(op.attrs["side"] == "right")
        call = g.call(arrays.search, *map(g.name, op.inputs), right, g.buffer(*op.outputs))
        g.code.line(f"{g.define(*op.outputs)} = {call}")


def _lone(g: Generator, value: Value) -> str:
    """A uniform value as an array without dimensions."""
    if value.kind is Kind.OBJECT:
        return g.operand(value)
    return g.call(np.array, g.name(value), repr(value.kind.dtype.char))


def write_external(g: Generator, op: Operation) -> None:
    if not _wrote_uniform(g, op):
        whole = op.attrs.get("tables", ())
        operands = listed(
            [
                g.name(v) if v in g.varying or at in whole else _lone(g, v)
                for at, v in enumerate(op.inputs)
            ]
        )
        outputs = listed([*map(g.allocate, op.outputs)])
        g.code.line(f"{g.bound.lanes}.call({g.module.refer(op, 'op')}, {operands}, {outputs})")
