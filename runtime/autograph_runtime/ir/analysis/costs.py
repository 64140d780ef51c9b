"""Rough costs, in nanoseconds for each lane of a tile. Only their ratios matter."""

from autograph_runtime.ir import Block, Kind, Operation, opcodes

_TURNS = 10  # a guess at the length of a loop
_CHECK, _ON_ARRAYS = 0.3, 10.0


class Costs(dict[Block, float]):
    """The cost of each block, worked out when first asked for."""

    def __missing__(self, block: Block) -> float:
        self[block] = cost = sum(map(self.of, block.operations))
        return cost

    def of(self, op: Operation) -> float:
        if op.primitive:
            return op.primitive.cost + _CHECK * len(op.checks)
        if op.type is opcodes.External:
            usual = _ON_ARRAYS if op.attrs.get("on_arrays") else op.type.cost
            return float(op.attrs.get("cost", usual))
        if op.type is opcodes.Select and op.outputs[0].kind is Kind.BOOL:
            return 0.2
        inner = [self[block] for block in op.blocks]
        if op.type is opcodes.Cond:
            return op.type.cost + sum(inner) / 2
        return op.type.cost + sum(inner) * (_TURNS if op.type is opcodes.While else 1)
