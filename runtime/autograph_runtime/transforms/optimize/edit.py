"""Making and moving operations, for passes."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from autograph_runtime.ir import Block, Constant, Kind, Operation, Source, Value
from autograph_runtime.ir.primitives import find

COMMUTATIVE = {"Add", "Mul", "And", "Or", "Xor", "Equal", "NotEqual"}


def undefined(kind: Kind) -> Constant:
    return Constant(None if kind is Kind.OBJECT else kind.value(), kind.value, undefined=True)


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


def expression(op: Operation, inputs: Iterable[Value]) -> Hashable:
    """A key that is equal for operations without blocks that compute the same from these inputs."""
    operands = (frozenset if op.type in COMMUTATIVE else tuple)(map(identity, inputs))
    if op.primitive:
        return op.primitive.python, op.attrs.get("exact"), operands
    if op.type == "Mapped":
        types = op.attrs["types"], *(value.type for value in op.outputs)
        return id(op.attrs["function"]), types, operands
    return op.type, op.attrs.get("side"), operands


def known(value: Value) -> Any:
    """The number that a value is, or None if it is not a constant."""
    return value.value if type(value) is Constant and value.kind is not Kind.OBJECT else None


def make(
    name: str, inputs: Iterable[Value], block: Block, source: Source | None, **attrs: Any
) -> Operation:
    """An operation without checks, not yet placed in its block."""
    op = Operation(name, inputs, block, source=source, attrs=attrs)
    if name in ("Select", "Lookup"):
        kind = op.inputs[name == "Select"].kind
    elif name == "Search":
        kind = Kind.INT
    else:
        op.primitive = find(name, *(value.kind for value in op.inputs))
        assert op.primitive is not None, name
        kind = op.primitive.result
    op.outputs.append(Value(op, kind.value))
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
    op.blocks.append(block := Block(op.block.graph, op, role, f"{op.name}/{role}"))
    block.results = results
    return block


def new_cond(test: Value, block: Block, like: Operation) -> Operation:
    """Place a `Cond` with no blocks yet, and outputs of the same kinds as those of `like`."""
    cond = Operation("Cond", [test], block, name=like.name, source=like.source)
    cond.outputs = [Value(cond, value.kind.value) for value in like.outputs]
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
