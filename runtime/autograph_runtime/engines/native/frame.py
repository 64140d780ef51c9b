"""The array of words that holds all the state of one run, so that programs are re-entrant."""

from enum import IntEnum
from itertools import count

import numpy as np

from autograph_runtime.engines.native.ir import Function, Ref
from autograph_runtime.engines.native.stages import Plan

BATCH = 1024  # lanes that go through the stages together
LARGEST_GROUP = 32
_COLUMN = BATCH + LARGEST_GROUP + 8  # the slack also keeps columns out of each other's cache sets


class Slot(IntEnum):
    SIZE = 0  # of the tile
    GIVEN_UP = 1  # the address of a list of lanes
    GIVEN_UP_LENGTH = 2
    BREATHE = 3  # a Python function
    FUEL = 4  # work until it is called
    RAISED = 5  # whether it has raised
    THREAD = 6  # Python's state, while the GIL is released
    STACK = 7  # where the stack stood at the start
    BIN = 8  # written by idle lanes
    FIRST_RUNNING = 9  # the earliest lane of the loop that is breathing


class Layout:
    """Where things are. An input takes two words: its address or value, and a table's length."""

    def __init__(self, plan: Plan) -> None:
        graph, queued = plan.graph, plan.stages[1:]
        self.inputs = dict(zip(graph.inputs, count(len(Slot), 2), strict=False))
        self.outputs = len(Slot) + 2 * len(graph.inputs)
        lengths = self.outputs + len(graph.root.results or ())
        self.lengths = dict(zip(queued, count(lengths), strict=False))
        self.header = lengths + len(queued)
        self.lanes = self.header  # which elements the current group is
        columns = count(-(-(self.lanes + LARGEST_GROUP) // 8) * 8, _COLUMN)
        # The first column of a queue says which elements wait in it.
        self.queues = {s: [next(columns) for _ in range(1 + len(s.columns))] for s in queued}
        self.words = next(columns)
        self.tables: list[np.ndarray] = []  # constants whose addresses are in the code


class Frame:
    """The frame as a generated function sees it: its first parameter."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.address = function.parameters[0]

    def at(self, slot: int) -> Ref:
        return self._function.offset(self.address, int(slot))

    def get(self, slot: int, type: str = "i64") -> Ref:
        return self._function.load(type, self.at(slot))

    def set(self, slot: int, value: Ref) -> None:
        self._function.store(value, self.at(slot))

    def fixed(self, slot: int, type: str = "i64") -> Ref:
        """A slot that does not change while this function runs."""
        with self._function.in_prologue():
            return self.get(slot, type)
