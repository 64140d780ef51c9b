"""A run of consecutive elements on its way through a program."""

from collections import Counter
from time import monotonic
from typing import NamedTuple, Protocol

import numpy as np

from autograph_runtime.engines.arena import ArenaOwner
from autograph_runtime.execute.slots import Span
from autograph_runtime.ir import Cause, Operation, Source

Bails = list[tuple[np.ndarray, Cause]]  # positions in the whole call, and why they left

POLL_INTERVAL = 0.05  # seconds between a long loop's polls


class CallSite(NamedTuple):
    """A place where a program calls Python once for each element."""

    label: str
    source: Source | None


class Watcher(Protocol):
    """Is told how a tile is getting on, and may raise to end its run."""

    def bailed(self, positions: np.ndarray, cause: Cause) -> None: ...

    def polled(self, first_running: int) -> None: ...

    def before_calls(self, tile: "Tile") -> None: ...


class Tile(ArenaOwner):
    """What a program sees of the elements from `start` to `stop`."""

    __slots__ = ("start", "stop", "size", "bails", "calls", "_watcher", "_lanes", "_next_poll")

    def __init__(self, start: int, stop: int, watcher: Watcher | None = None) -> None:
        self.start = start
        self.stop = stop
        self.size = stop - start
        self.bails: Bails = []
        self.calls: Counter[CallSite] = Counter()
        self._watcher = watcher
        self._arena = None
        self._lanes: np.ndarray | None = None  # the elements that enter, if not all do
        self._next_poll = monotonic() + POLL_INTERVAL

    def hand_on(self, lanes: np.ndarray) -> None:
        raise AssertionError("a complete engine handed lanes on")

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        if len(lanes):
            self.bails.append((positions := self._position(np.asarray(lanes, np.intp)), cause))
            if self._watcher:
                self._watcher.bailed(positions, cause)

    def due(self) -> bool:
        return monotonic() >= self._next_poll

    def poll(self, first_running: int) -> None:
        if self._watcher:
            self._watcher.polled(int(self._position(first_running)))
        self._next_poll = monotonic() + POLL_INTERVAL

    def before_calls(self) -> None:
        if self._watcher:
            self._watcher.before_calls(self)

    def count_calls(self, op: Operation, calls: int) -> None:
        self.calls[CallSite(op.attrs["label"], op.source)] += calls

    def withhold(self, masks: list[tuple[np.ndarray, Cause]]) -> None:
        """Retire some elements before the program runs. Its lanes are then the rest."""
        entering = np.ones(self.size, bool)
        for mask, cause in masks:
            self.bail((mask & entering).nonzero()[0], cause)
            entering &= ~mask
        if self.bails:
            self._lanes = entering.nonzero()[0]
            self.size = len(self._lanes)

    def fail(self, cause: Cause) -> None:
        """Retire every element that has not been retired yet."""
        if span := self.finishers():
            self.bails.append((span.positions(), cause))

    def finishers(self) -> Span | None:
        mask = np.ones(self.stop - self.start, bool)
        for positions, _ in self.bails:
            mask[positions - self.start] = False
        return Span(self.start, self.stop).within(mask)

    def _position(self, lanes: np.ndarray | int) -> np.ndarray:
        return np.add(lanes if self._lanes is None else self._lanes[lanes], self.start)
