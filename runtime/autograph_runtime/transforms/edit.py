"""Making and moving operations, for passes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

from autograph_runtime.ir import Block, Kind, Opcode, Operation, Source, Value, opcodes
from autograph_runtime.ir.analysis.constants import identity


def expression(op: Operation, inputs: Iterable[Value]) -> Hashable:
    """A key that is equal for operations without blocks that compute the same from these inputs."""
    operands = (frozenset if op.type.commutative else tuple)(map(identity, inputs))
    if op.primitive:
        return op.type, op.primitive.python, op.attrs.get("exact"), operands
    if op.type is opcodes.External:
        types = op.attrs["types"], *(value.type for value in op.outputs)
        return id(op.attrs["function"]), types, op.attrs.get("on_arrays"), operands
    return op.type, op.attrs.get("side"), op.outputs[0].kind, operands


def make(
    name: Opcode, inputs: Iterable[Value], block: Block, source: Source | None, **attrs: Any
) -> Operation:
    """An operation without checks, not yet placed in its block."""
    op = Operation(name, inputs, block, source=source, attrs=attrs)
    if name in (opcodes.Select, opcodes.Lookup):
        kind = op.inputs[name is opcodes.Select].kind
    elif name is opcodes.Search:
        kind = Kind.INT
    else:
        op.primitive = name.rows[tuple(value.kind for value in op.inputs)]
        kind = op.primitive.result
    op.outputs.append(Value(op, kind.python))
    return op


def adopt(block: Block, op: Operation) -> None:
    """Put `op` at the end of `block`."""
    op.block = block
    for value in op.outputs:
        value.block = block
    block.operations.append(op)


def substitute(block: Block, replacements: Mapping[Value, Value]) -> None:
    """Replace the uses of values throughout `block`."""
    for op in block.operations:
        op.inputs = [replacements.get(value, value) for value in op.inputs]
        for inner in op.blocks:
            substitute(inner, replacements)
    if block.results:
        block.results = [replacements.get(value, value) for value in block.results]


def new_block(op: Operation, role: str, results: list[Value] | None = None) -> Block:
    """Add an empty block to `op`."""
    assert op.block is not None
    block = op.add_block(role, f"{op.name}/{role}")
    block.results = results
    return block


def new_cond(test: Value, block: Block, like: Operation) -> Operation:
    """Place a `Cond` with no blocks yet, and outputs of the same kinds as those of `like`."""
    cond = Operation(opcodes.Cond, [test], block, name=like.name, source=like.source)
    cond.outputs = [Value(cond, value.kind.python) for value in like.outputs]
    block.operations.append(cond)
    return cond


def nest_tail(cond: Operation, at: int) -> Operation:
    """Turn the `elif` whose test is block `at` into `else: if`, and return the inner ladder."""
    test, tail = cond.blocks[at], cond.blocks[at + 1 :]
    assert test.results is not None
    inner = new_cond(test.results[0], test, cond)
    inner.blocks, cond.blocks = tail, cond.blocks[: at + 1]
    for block in tail:
        block.op = inner
    test.role, test.results = "else", list(inner.outputs)
    return inner
