"""The array of words that holds all the state of one run, so that programs are re-entrant."""

from enum import IntEnum
from itertools import count

from autograph_runtime.engines.llvm.assembly import Function, Ref
from autograph_runtime.engines.native.stages import Stages

BATCH = 1024  # lanes that go through the stages together
LARGEST_GROUP = 32
_COLUMN = BATCH + LARGEST_GROUP + 8  # the slack also keeps columns out of each other's cache sets


class Field(IntEnum):
    SIZE = 0  # of the tile
    GIVEN_UP = 1  # the address of a list of lanes
    GIVEN_UP_LENGTH = 2
    POLL = 3  # a Python function
    FUEL = 4  # work until it is called
    RAISED = 5  # whether it has raised
    THREAD = 6  # Python's state, while the GIL is released
    STACK = 7  # where the stack stood at the start
    BIN = 8  # written by idle lanes
    FIRST_RUNNING = 9  # the earliest lane of the loop that is polling


class Offsets:
    """Where things are. An input takes two words: its address or value, and a table's length."""

    def __init__(self, stages: Stages) -> None:
        graph, queued = stages.graph, stages.all[1:]
        self.inputs = dict(zip(graph.inputs, count(len(Field), 2), strict=False))
        self.outputs = len(Field) + 2 * len(graph.inputs)
        lengths = self.outputs + len(graph.root.results or ())
        self.lengths = dict(zip(queued, count(lengths), strict=False))
        self.header = lengths + len(queued)
        self.lanes = self.header  # which elements the current group is
        columns = count(-(-(self.lanes + LARGEST_GROUP) // 8) * 8, _COLUMN)
        # The first column of a queue says which elements wait in it.
        self.queues = {s: [next(columns) for _ in range(1 + len(s.columns))] for s in queued}
        self.words = next(columns)


class RunState:
    """It, as a generated function sees it: its first parameter."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self.address = function.parameters[0]

    def at(self, field: int) -> Ref:
        return self._function.offset(self.address, int(field))

    def get(self, field: int, type: str = "i64") -> Ref:
        return self._function.load(type, self.at(field))

    def set(self, field: int, value: Ref) -> None:
        self._function.store(value, self.at(field))

    def fixed(self, field: int, type: str = "i64") -> Ref:
        """A field that does not change while this function runs."""
        with self._function.in_prologue():
            return self.get(field, type)
