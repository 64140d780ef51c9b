"""Rough costs, in nanoseconds for each lane of a tile. Only their ratios matter."""

from autograph_runtime.ir import Block, Kind, Operation

_TURNS = 10  # a guess at the length of a loop
_CHECK = 0.3
_COSTS = {"Select": 1.2, "Lookup": 0.8, "Search": 15.0, "Cond": 2.0, "Recurse": 100.0}


class Costs(dict[Block, float]):
    """The cost of each block, worked out when first asked for."""

    def __missing__(self, block: Block) -> float:
        self[block] = cost = sum(map(self.of, block.operations))
        return cost

    def of(self, op: Operation) -> float:
        if op.primitive:
            return op.primitive.cost + _CHECK * len(op.checks)
        if op.type == "Mapped":
            return 100.0
        if op.type == "Select" and op.outputs[0].kind is Kind.BOOL:
            return 0.2
        inner = [self[block] for block in op.blocks]
        if op.type == "Cond":
            return _COSTS["Cond"] + sum(inner) / 2
        return _COSTS.get(op.type, 0.1) + sum(inner) * (_TURNS if op.type == "While" else 1)
