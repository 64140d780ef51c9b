"""What operations read, and what they do besides computing their outputs."""

from collections.abc import Iterable

from autograph_runtime.ir import Block, Constant, Operation, Value

_JUMPS = {"Assert", "Raise", "Bail", "Exit"}
_TOTAL = {"Select", "Lookup", "Search"}


def operations(block: Block) -> list[Operation]:
    """`block.walk()`, at a cost that does not grow with the depth of nesting."""
    found: list[Operation] = []

    def visit(block: Block) -> None:
        for op in block.operations:
            found.append(op)
            for inner in op.blocks:
                visit(inner)

    visit(block)
    return found


def can_stop(op: Operation) -> bool:
    """Whether `op` itself, its blocks aside, may keep a lane from reaching the next operation."""
    if op.checks:
        return not all(check.patch for check in op.checks)
    return op.type in _JUMPS or op.type in ("While", "Recurse")


def is_total(op: Operation) -> bool:
    """Whether `op` may run on any lane, whatever its operands hold, with no effect."""
    return not op.checks if op.primitive else op.type in _TOTAL


def is_shareable(mapped: Operation) -> bool:
    """Whether one call can stand for several: it returns no list or the like, to be changed."""
    return all(v.type is not object and v.type.__hash__ is not None for v in mapped.outputs)


class Captures(dict[Block, dict[Value, None]]):
    """For each block, the values from outside that it reads, in order. Constants do not count."""

    def __missing__(self, block: Block) -> dict[Value, None]:
        read = [value for op in block.operations for value in self.reads(op)]
        read += block.results or ()
        self[block] = found = {
            value: None
            for value in read
            if value.block is not block and not isinstance(value, Constant)
        }
        return found

    def reads(self, op: Operation) -> Iterable[Value]:
        """The inputs of `op`, and what its blocks read from outside it."""
        if not op.blocks:
            return op.inputs
        inner = (value for block in op.blocks for value in self[block])
        return [*op.inputs, *(v for v in inner if v.block is None or v.block.op is not op)]

    def last_reads(self, block: Block) -> dict[Value, int]:
        """The position of the last operation that reads each value. The results come after all."""
        last = {value: at for at, op in enumerate(block.operations) for value in self.reads(op)}
        last.update(dict.fromkeys(block.results or (), len(block.operations)))
        return last
