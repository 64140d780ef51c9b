"""The oracle: an interpreter that runs one lane at a time by Python's own operations."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograph_runtime.engines import Program, Tile
from autograph_runtime.engines.limits import MAX_DEPTH, too_deep
from autograph_runtime.engines.scalar.memory import LaneWords
from autograph_runtime.ir import Block, Constant, Graph, Operation, Value, opcodes
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.external import call_lane
from autograph_runtime.ir.primitives.evaluate import evaluate
from autograph_runtime.recursion import deep_recursion


class ScalarProgram(Program):
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def tile_size(self, elements: int, threads: int) -> int:
        return min(elements, 4096)

    @deep_recursion
    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        data: dict[int, int] = {}
        for index in range(tile.size):
            lane = _Lane(tile, index, LaneWords(tile, data))
            for value, given in zip(self.graph.inputs, inputs, strict=True):
                varies = value.op.attrs["mode"] == "varying"
                lane.values[value] = given.item(index) if varies else given
            try:
                results = lane.block(self.graph.root)
            except Stop as stop:
                tile.bail(np.array([index]), stop.cause)
            else:
                for output, result in zip(outputs, results, strict=True):
                    output[index] = result


def compile_graph(graph: Graph) -> ScalarProgram:
    return ScalarProgram(graph)


class _Leave(Exception):
    def __init__(self, scope: Operation, results: list[Any]) -> None:
        self.scope, self.results = scope, results


class _Lane:
    def __init__(self, tile: Tile, index: int, memory: LaneWords, depth: int = 0) -> None:
        self.tile, self.index, self.memory, self.depth = tile, index, memory, depth
        self.values: dict[Value, Any] = {}

    def read(self, values: Sequence[Value]) -> list[Any]:
        return [v.value if isinstance(v, Constant) else self.values[v] for v in values]

    def poll(self) -> None:
        if self.tile.due():
            self.tile.poll(self.index)

    def block(self, block: Block, arguments: Sequence[Any] = ()) -> list[Any]:
        self.values.update(zip(block.parameters, arguments, strict=True))
        for op in block.operations:
            if not op.type.declares:
                results = self.operation(op, self.read(op.inputs))
                self.values.update(zip(op.outputs, results, strict=True))
        assert block.results is not None, f"a lane reached the end of {block.name}"
        return self.read(block.results)

    def operation(self, op: Operation, inputs: list[Any]) -> list[Any]:
        match op.type:
            case opcodes.Select:
                return [inputs[1] if inputs[0] else inputs[2]]
            case opcodes.Lookup:
                table, index = inputs
                return [table.item(min(max(index, 0), len(table) - 1)) if len(table) else 0]
            case opcodes.Search:
                search = bisect_left if op.attrs["side"] == "left" else bisect_right
                return [search(inputs[0].tolist(), inputs[1])]
            case opcodes.External:
                return call_lane(op, *inputs)
            case opcodes.Cond:
                arm, [taken] = 0, inputs
                while not taken and arm + 2 < len(op.blocks):
                    [taken] = self.block(op.blocks[arm + 1])
                    arm += 2
                return self.block(op.blocks[arm if taken else -1])
            case opcodes.While:
                while inputs[0]:
                    self.poll()
                    inputs = self.block(op.blocks[0], inputs)
                return inputs
            case opcodes.Scope:
                try:
                    return self.block(op.blocks[0])
                except _Leave as leave:
                    if leave.scope is not op:
                        raise
                    return leave.results
            case opcodes.Exit:
                raise _Leave(op.attrs["target"], inputs)
            case opcodes.Call | opcodes.Invoke:
                callee = _Lane(self.tile, self.index, self.memory, self.depth)
                return callee.block(op.attrs.get("target", op).blocks[0], inputs)
            case opcodes.Recurse:
                if self.depth >= MAX_DEPTH:
                    raise Stop(too_deep(op))
                self.poll()
                callee = _Lane(self.tile, self.index, self.memory, self.depth + 1)
                return callee.block(op.attrs["target"].blocks[0], inputs)
            case opcodes.Assert | opcodes.Raise | opcodes.Bail:
                if not inputs or inputs[0] != (op.type is opcodes.Assert):
                    raise Stop(op.attrs["cause"])
                return []
        return [evaluate(op, *inputs)] if op.primitive else self.memory.run(op, inputs)
