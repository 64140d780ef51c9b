"""The operations on numbers that engines implement."""

from autograph_runtime.ir.definition import OPCODES, Primitive
from autograph_runtime.ir.kinds import Kind
from autograph_runtime.ir.primitives import table

__all__ = ["PRIMITIVES", "Primitive", "find", "table"]

PRIMITIVES = [row for opcode in OPCODES.values() for row in opcode.rows.values()]


def find(name: str, *operands: Kind) -> Primitive | None:
    return OPCODES[name].rows.get(operands) if name in OPCODES else None
