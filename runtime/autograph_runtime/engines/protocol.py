"""What an engine offers, and what its programs are given."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from autograph_runtime.engines.arena import Arena
from autograph_runtime.ir import Cause, Graph, Operation


class Tile(Protocol):
    """A run of consecutive elements, as a program sees it. Lanes count from its start."""

    size: int

    @property
    def arena(self) -> Arena:
        """The memory that addresses refer to. It holds the arguments' text and lists already."""

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        """Retire these lanes. Each lane is reported once, with the first cause in program order."""

    def hand_on(self, lanes: np.ndarray) -> None:
        """Have a complete engine run these lanes from the start, now.

        They may come in any order, and more than once. Their outputs are that engine's, whatever
        this program writes there.
        """

    def due(self) -> bool:
        """Whether it is time to poll. Cheap enough for every turn of an array loop."""

    def poll(self, first_running: int) -> None:
        """Let earlier bails replay, and Ctrl-C through, while a loop is on this lane or later ones.

        It may run the same program on another tile, or raise to abandon this one.
        """

    def before_calls(self) -> None:
        """Precedes calls of Python. Raises if some lanes come after an element that has failed.

        Those before it are then run again, so that no time goes on calls that CPython never makes.
        """

    def count_calls(self, op: Operation, calls: int) -> None:
        """Record that `op` called Python so many times."""


Run = Callable[[Sequence[Any], Sequence[np.ndarray], Tile], None]  # as a program's `run` is


class Program(Protocol):
    def useful_threads(self, elements: int, threads: int) -> int:
        """How many of these threads to use at most, however many tiles there are."""
        return threads

    def self_scheduled(self, elements: int, threads: int) -> Run | None:
        """A `run` for one call, if the program can share out the lanes better than tiles do.

        This thread calls it, and so may the others, each with all the arrays and a tile of its own.
        The outputs are filled once those calls have returned. If one raises, the others stop soon.
        """
        return None

    def tile_size(self, elements: int, threads: int) -> int:
        """How many elements to run at once. All of them, where threads would not pay."""

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        """Fill `outputs` for the lanes that do not bail. Thread-safe and re-entrant.

        Varying inputs and outputs are contiguous, aligned arrays of `tile.size` items of their
        kind's dtype. A uniform input is a Python number and a table a flat array. Inputs are never
        written. A lane's results depend neither on the tile's size nor on the other lanes.
        """


class Codec(Protocol):
    """Moves strings into and out of an arena, where each is an address and a length."""

    def from_utf8(
        self, data: np.ndarray, starts: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Write these runs of bytes. None if one of them is not valid."""

    def from_objects(self, strings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Write them. Of one that is longer than `LANE_WORDS`, only the length is given."""

    def to_utf8(
        self, addresses: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        """Arrow's offsets and data. None if there is a surrogate."""

    def to_objects(self, addresses: np.ndarray, lengths: np.ndarray) -> np.ndarray: ...

    def unpacked(self, strings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A `StringDType` array as runs of bytes, without those longer than `LANE_WORDS`."""

    @staticmethod
    def pack(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
        """Fill a contiguous `StringDType` array with runs of what `to_utf8` gave."""


@dataclass(frozen=True)
class Engine:
    """A way to run graphs. Its functions are given the optimised graph, and must not change it."""

    name: str
    compile: Callable[[Graph], Program]
    # Why it cannot run a graph, or None if it can.
    refusal: Callable[[Graph], str | None] = lambda graph: None
    # Rough nanoseconds for each lane. "auto" takes the cheapest, and none that is infinite.
    cost: Callable[[Graph], float] = lambda graph: math.inf
    # Whether it refuses no graph and hands on no lane, so that it can finish for the others.
    complete: bool = False
    # Whether it runs `Subgraph` and `Invoke`. If not, they are inlined before it sees the graph.
    takes_subgraphs: bool = False
    # The optional package that it needs, which autograph's extra of the engine's name installs.
    requires: str | None = None
    # What else keeps it from running in this process, if anything. Asked when it is named.
    obstacle: Callable[[], str | None] = lambda: None
    # Whether "auto" may choose it.
    automatic: bool = True
    # A quicker way than NumPy's for the strings among arguments and results.
    codec: Callable[[Arena], Codec] | None = None
