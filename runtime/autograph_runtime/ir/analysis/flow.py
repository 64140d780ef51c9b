"""Which values each value is made from, through branches, loops and calls."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from autograph_runtime.ir import Block, Operation, Value, opcodes

Node = TypeVar("Node")


def arms(cond: Operation) -> list[Block]:
    return [*cond.blocks[:-1:2], cond.blocks[-1]]


def tests(cond: Operation) -> list[Value]:
    """The tests of a ladder, as far as lanes can get."""
    return [cond.inputs[0], *(block.results[0] for block in cond.blocks[1:-1:2] if block.results)]


def transfers(op: Operation) -> Iterator[tuple[Sequence[Value], Sequence[Value]]]:
    """Pairs of lists, (to, from), that a control-flow operation copies item by item."""
    match op.type:
        case opcodes.Cond | opcodes.Scope | opcodes.Subgraph:
            for block in op.blocks:
                if block.role != "test":
                    yield op.outputs, block.results or ()
        case opcodes.While:
            for state in (op.inputs, op.blocks[0].results or ()):
                yield op.blocks[0].parameters, state
                yield op.outputs, state
        case opcodes.Call:
            yield op.blocks[0].parameters, op.inputs
            yield op.outputs, op.blocks[0].results or ()
        case opcodes.Recurse | opcodes.Invoke:
            yield op.attrs["target"].blocks[0].parameters, op.inputs
            yield op.outputs, op.attrs["target"].outputs
        case opcodes.Exit:
            yield op.attrs["target"].outputs, op.inputs


def origins(ops: Iterable[Operation]) -> dict[Value, list[Value]]:
    """For each value, those that it is computed or copied from."""
    found: dict[Value, list[Value]] = defaultdict(list)
    for op in ops:
        if op.type.steers:
            for targets, sources in transfers(op):
                for target, source in zip(targets, sources, strict=False):
                    found[target].append(source)
        else:
            for value in op.outputs:
                found[value] = op.inputs
    return found


def reachable(starts: Iterable[Node], edges: Mapping[Node, Iterable[Node]]) -> set[Node]:
    found = set(starts)
    pending = list(found)
    while pending:
        for node in edges.get(pending.pop(), ()):
            if node not in found:
                found.add(node)
                pending.append(node)
    return found
