"""A run of consecutive elements on its way through a program."""

import threading
from collections.abc import Callable
from time import monotonic

import numpy as np

from autograph_runtime.execute.slots import Piece, Span
from autograph_runtime.ir import Cause

Bails = list[tuple[np.ndarray, Cause]]  # positions in the whole call, and why they left

BREATH = 0.05  # seconds between a long loop's breaths
PATIENCE = 0.25  # seconds that a tile runs before its early bails are looked for


class Tile:
    """Also the fault status of the thread that runs it, which the calling thread reads."""

    __slots__ = (
        "start",
        "stop",
        "size",
        "bails",
        "pieces",
        "error",
        "running",
        "first_running",
        "_on_breath",
        "_lanes",
        "_began",
        "_next_breath",
        "_next_probe",
    )

    def __init__(self, start: int, stop: int, on_breath: Callable[["Tile"], None]) -> None:
        self.start = self.first_running = start
        self.stop = stop
        self.size = stop - start
        self.bails: Bails = []
        self.pieces: list[Piece] = []
        self.error: BaseException | None = None
        self.running = threading.Lock()  # held until the tile has been run
        self.running.acquire()
        self._on_breath = on_breath
        self._lanes: np.ndarray | None = None  # the elements that enter, if not all do
        self._began = monotonic()
        self._next_breath = self._began + BREATH
        self._next_probe = self._began + PATIENCE

    def bail(self, lanes: np.ndarray, cause: Cause) -> None:
        if len(lanes):
            self.bails.append((self._position(np.asarray(lanes, np.intp)), cause))

    def due(self) -> bool:
        return monotonic() >= self._next_breath

    def breathe(self, first_running: int) -> None:
        self.first_running = int(self._position(first_running))
        self._on_breath(self)
        self._next_breath = monotonic() + BREATH

    def overdue(self) -> bool:
        """Whether to look for early bails now. Each look doubles the wait, to bound their cost."""
        if (now := monotonic()) < self._next_probe:
            return False
        self._next_probe = now + (now - self._began)
        return True

    def withhold(self, masks: list[tuple[np.ndarray, Cause]]) -> np.ndarray | None:
        """Retire some elements before the program runs. Return the rest, unless that is all."""
        entering = np.ones(self.size, bool)
        for mask, cause in masks:
            self.bail((mask & entering).nonzero()[0], cause)
            entering &= ~mask
        if self.bails:
            self._lanes = entering.nonzero()[0]
            self.size = len(self._lanes)
        return self._lanes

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
