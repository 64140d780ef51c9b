"""The array of words that holds all the state of one run, so that programs are re-entrant."""

from enum import IntEnum, auto
from typing import NamedTuple

from autograph_runtime.engines.llvm.assembly import Function, Ref
from autograph_runtime.engines.native.sharing import share_columns
from autograph_runtime.engines.native.stages import Stage, Stages
from autograph_runtime.ir import Value

LARGEST_GROUP = 32
WHOLE_GROUPS = 3 * LARGEST_GROUP  # groups of any size fill so many lanes exactly, as a batch needs
# Lanes that go through together: few enough for queues in the cache, or enough for Python.
_BATCH, _LONG_BATCH = 6 << 10, 1 << 14
MOST_GIVEN_UP = 1 << 14  # that wait after a batch
_QUEUED_WORDS = 1 << 21  # past this, batches are shorter


class Field(IntEnum):
    SIZE = 0  # of the tile, or of one group if that is more
    LANES = auto()  # that the tile really has
    SCHEDULE = auto()  # the address of one, if other threads share the tile
    RESERVE = auto()  # the last lanes, which this thread leaves to others
    CLAIMED = auto()  # the lanes that this thread has taken
    GIVEN_UP = auto()  # the length of a list of lanes, each with its status in the upper half
    SERVER = auto()  # the Python function that serves requests
    REQUEST = auto()
    COUNT = auto()  # of the lanes or words that the request is about
    FUEL = auto()  # work until the next poll
    RAISED = auto()  # whether a request has raised
    THREAD = auto()  # Python's state, while the GIL is released
    STACK = auto()  # where the stack stood at the start
    BIN = auto()  # written by idle lanes
    ARENA = auto()  # where its words are
    LAST_WORD = auto()  # the index of the last
    DATA = auto()  # the address of the constant words
    OWN = auto()  # the least address that this run has allocated
    SHARE = auto()  # what the current lane may still allocate
    SCRATCH_START = auto()
    SCRATCH = auto()  # the next free word. The end of the region follows
    SCRATCH_END = auto()
    KEPT = auto()  # likewise, for results
    KEPT_END = auto()


class Queue(NamedTuple):
    """Where the lanes wait for a stage: a count, and columns of words."""

    length: int
    lanes: int  # which elements they are
    shares: int  # of memory, for scalar code
    columns: dict[Value, int]


class Offsets:
    """Where things are. An input takes two words: its address or value, and a table's length."""

    def __init__(self, stages: Stages) -> None:
        graph, queued = stages.graph, stages.queued
        self.words = len(Field)
        self.inputs = {value: self.take(2) for value in graph.inputs}
        self.outputs = [self.take(1) for _ in graph.root.results or ()]
        self.lanes = self.take(LARGEST_GROUP)  # which elements the current group is
        self.running = self.take(LARGEST_GROUP)  # those of them that make a request
        numbers = share_columns(stages, extra=2)
        shared = 1 + max((number for own in numbers.values() for number in own), default=-1)
        answers = max((1 + len(s.call_out.outputs) for s in queued if s.call_out), default=0)
        wanted = _BATCH if queued and not answers else _LONG_BATCH
        fitting = min(wanted, _QUEUED_WORDS // (1 + shared + answers))
        self.batch = max(1, fitting // WHOLE_GROUPS) * WHOLE_GROUPS
        self.given_up = self.take(MOST_GIVEN_UP + self.batch + 4 * LARGEST_GROUP)
        self.answers = [self._take_column() for _ in range(answers)]  # to a queue's call-out
        offsets = [self._take_column() for _ in range(shared)]
        self.queues: dict[Stage, Queue] = {}
        for stage in queued:
            lanes, shares, *own = (offsets[number] for number in numbers[stage])
            columns = dict(zip(stage.columns, own, strict=True))
            self.queues[stage] = Queue(self.take(1), lanes, shares, columns)

    def take(self, words: int) -> int:
        """The offset of fresh words, which begin a cache line if they fill one."""
        start = self.words + (-self.words % 8 if words >= 8 else 0)
        self.words = start + words
        return start

    def _take_column(self) -> int:
        # The slack also keeps columns out of each other's cache sets.
        return self.take(self.batch + LARGEST_GROUP + 8)


class RunState:
    """The state as a generated function sees it: by default, its first parameter."""

    def __init__(self, function: Function, address: Ref | None = None) -> None:
        self._function = function
        self.address = address or function.parameters[0]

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
