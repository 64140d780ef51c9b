"""What operations read, and what they do besides computing their outputs."""

from collections.abc import Iterable

from autograph_runtime.ir import Block, Constant, Operation, Value, opcodes


def operations(block: Block) -> list[Operation]:
    """The operations of `block` and of those nested in it, in program order."""
    return list(block.walk())


def can_stop(op: Operation) -> bool:
    """Whether `op` itself, its blocks aside, may keep a lane from reaching the next operation."""
    return op.type.diverts or bool(op.checks) and not all(check.patch for check in op.checks)


def has_effect(op: Operation) -> bool:
    """Whether `op` itself has to run even if nothing reads its outputs."""
    return op.type.writes or can_stop(op)


def is_total(op: Operation) -> bool:
    """Whether `op` may run on any lane, whatever its operands hold, with no effect."""
    return op.type.total and not op.checks


def is_shareable(op: Operation) -> bool:
    """Whether one run can stand for several on the same inputs: it makes nothing to be changed."""
    if op.type is opcodes.External:
        return all(v.type is not object and v.type.__hash__ is not None for v in op.outputs)
    return op.type.pure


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
