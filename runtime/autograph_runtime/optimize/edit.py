"""Making and moving operations, for passes."""

from collections.abc import Iterable, Mapping
from typing import Any

from autograph_runtime.graph import Block, Constant, Kind, Operation, Value
from autograph_runtime.primitives import find


def undefined(kind: Kind) -> Constant:
    return Constant(None if kind is Kind.OBJECT else kind.value(), kind.value, undefined=True)


def is_undefined(value: Value) -> bool:
    return isinstance(value, Constant) and value.undefined


def make(name: str, inputs: Iterable[Value], beside: Operation, **attrs: Any) -> Operation:
    """An operation without checks, for the block and source line of `beside`."""
    op = Operation(name, inputs, beside.block, source=beside.source, attrs=attrs)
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
