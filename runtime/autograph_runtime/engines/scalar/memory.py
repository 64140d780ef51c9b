"""The meaning of the operations on memory, for one lane."""

from typing import Any

import numpy as np

from autograph_runtime.engines.protocol import Tile
from autograph_runtime.ir import Kind, Operation, opcodes
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.memory import LANE_WORDS, out_of_memory


class LaneWords:
    """One lane's use of the tile's arena. Nothing is reused, so every word outlives the lane."""

    def __init__(self, tile: Tile, data: dict[int, int]) -> None:
        self.tile = tile
        self.data = data  # the addresses of the tile's constant tables, by their ids
        self.allocated = 0

    def run(self, op: Operation, inputs: list[Any]) -> list[Any]:
        step: tuple[Any, ...] = op.type, *inputs
        match step:
            case opcodes.Allocate, size:
                return [self.allocate(op, size)]
            case opcodes.Load, address, offset:
                kind = op.outputs[0].kind
                word = self.words(address + offset, 1, kind)
                return [kind.python(word[0]) if len(word) else kind.zero]
            case opcodes.Store, address, offset, value:
                self.words(address + offset, 1, op.inputs[2].kind)[:] = value
            case opcodes.Fill, address, size, value:
                self.words(address, size, op.inputs[2].kind)[:] = value
            case opcodes.Copy, to, start, size:
                target, source = self.words(to, size), self.words(start, size)
                if len(target) == len(source):
                    target[:] = source
            case opcodes.Find, address, size, value:
                return [
                    next(iter((self.words(address, size) == value).nonzero()[0].tolist()), size)
                ]
            case opcodes.Data, table:
                if id(table) not in self.data:
                    address = self.data[id(table)] = self.tile.arena.allocate(len(table))
                    self.words(address, len(table), op.inputs[0].kind)[:] = table
                return [self.data[id(table)]]
            case opcodes.Keep, address, _:
                return [address]
            case opcodes.Decode, address, size:
                return ["".join(map(chr, self.words(address, size).clip(0, 0x10FFFF).tolist()))]
            case opcodes.Encode, text:
                address = self.allocate(op, len(text))
                self.words(address, len(text))[:] = [*map(ord, text)]
                return [address, len(text)]
        return []

    def allocate(self, op: Operation, size: int) -> int:
        self.allocated += size
        if size < 0 or self.allocated > LANE_WORDS:
            raise Stop(out_of_memory(op))
        return self.tile.arena.allocate(size)

    def words(self, address: int, size: int, kind: Kind = Kind.INT) -> np.ndarray:
        """A view of these words, or of none unless all are in the arena."""
        words = self.tile.arena.words
        inside = 0 <= address <= address + size <= len(words)
        found = words[address : address + size] if inside else words[:0]
        return found.view(np.float64) if kind is Kind.FLOAT else found
