"""Takes tiles through a job on several threads, and settles them in order on the calling one.

The calling thread is one of the workers. Between its tiles, and whenever one of them breathes, it
looks at the earliest tile that is not settled yet: the head.
"""

import contextvars
import threading
from collections import deque
from typing import TYPE_CHECKING, Protocol

import numpy as np

from autograph_runtime.context import Context, usable_cores
from autograph_runtime.execute.executable import Job
from autograph_runtime.execute.tile import BREATH, Bails, Tile
from autograph_runtime.ir import Cause

if TYPE_CHECKING:
    from concurrent.futures import Future

_LARGEST_TILE = 1 << 18  # bounds the memory for converted inputs, whatever an engine asks for
_SMALL = 1024
_forced_tile_size: int | None = None  # for tests


class Settler(Protocol):
    """Decides what becomes of elements that bail. Called on the calling thread only."""

    def settle(self, bails: Bails) -> int | None:
        """Deal with these, in order. If the program no longer holds from some element on, stop
        there and return its position."""

    def reached(self, position: int) -> None:
        """No program will write before `position` again."""


class _Abandoned(BaseException):
    """Unwinds a program whose results are no longer wanted."""


class Sweep:
    def __init__(self, job: Job, settler: Settler, context: Context, threads: int | None) -> None:
        self._job = job
        self._settler = settler
        self._context = context
        self._threads = threads
        self._caller = threading.get_ident()
        self._variables = contextvars.copy_context()
        self._lock = threading.Lock()
        self._tiles: deque[Tile] = deque()  # handed out and not kept yet, in order
        self._helpers: list[Future[None]] = []
        self._probes: list[Tile] = []
        self._error: BaseException | None = None
        self._over = False

    def run(self, start: int, stop: int) -> int:
        """Return how far the results are complete: `stop`, unless the settler ends the sweep."""
        self._handed = self._settled = self._kept = start
        self._stop = stop
        self._step, self._workers = self._divide(stop - start)
        try:
            while self._kept < self._stop:
                if self._workers > 1:
                    self._hire()
                if tile := self._next_tile():
                    self._run(tile)
                elif self._tiles[0].running.acquire(timeout=BREATH):
                    self._tiles[0].running.release()
                self._attend()
        except _Abandoned:
            pass
        finally:
            self._over = True
            self._dismiss()
        if self._error is not None:
            try:
                raise self._error
            finally:
                self._error = None  # its traceback leads back here
        if self._kept < self._stop:  # a probe ended the sweep, and left no results of its own
            self._run(tile := Tile(self._kept, self._stop, lambda tile: None))
            self._keep(tile)
        return self._stop

    def _divide(self, elements: int) -> tuple[int, int]:
        """The size of a tile, and how many threads to use."""
        if is_small(elements):
            return elements, 1
        threads = self._threads or usable_cores()
        step = _forced_tile_size or self._job.program.tile_size(elements, threads)
        step = max(1, min(step, _LARGEST_TILE))
        return step, min(threads, -(-elements // step))

    # Any thread

    def _next_tile(self) -> Tile | None:
        with self._lock:
            if self._over or self._handed >= self._stop or self._backlogged():
                return None
            tile = Tile(self._handed, min(self._handed + self._step, self._stop), self._breathe)
            self._handed = tile.stop
            self._tiles.append(tile)
            return tile

    def _backlogged(self) -> bool:
        """Whether so many bails wait for the calling thread that running on only costs memory."""
        limit = 2 * self._workers
        return len(self._tiles) > limit and sum(bool(tile.bails) for tile in self._tiles) > limit

    def _run(self, tile: Tile) -> None:
        try:
            tile.pieces = self._job.run(tile)
        except Exception as error:
            tile.fail(fault(error))
        tile.running.release()

    def _help(self) -> None:
        while tile := self._next_tile():
            try:
                self._run(tile)
            except BaseException as error:
                tile.error = error
                tile.running.release()

    def _breathe(self, tile: Tile) -> None:
        if self._over:
            raise _Abandoned
        if threading.get_ident() != self._caller:
            return
        try:
            # Replays must see the caller's floating-point settings, not the engine's.
            with np.errstate(**self._variables.run(np.geterr)):
                self._attend()
        except Exception as error:
            self._error = error  # carried past the engine, which could take it for its own
            raise _Abandoned from None

    # The calling thread

    def _hire(self) -> None:
        self._helpers = [helper for helper in self._helpers if not helper.done()]
        try:
            while len(self._helpers) < self._workers - 1 and self._handed < self._stop:
                self._helpers.append(self._context.submit(self._help, self._workers - 1))
        except RuntimeError:  # no thread can be started, as when the interpreter is exiting
            self._workers = 1

    def _dismiss(self) -> None:
        for helper in self._helpers:
            if not helper.cancel():
                helper.result()
        self._tiles.clear()

    def _attend(self) -> None:
        if self._probes:
            return self._probe(self._probes[-1])
        while self._tiles and not (head := self._tiles[0]).running.locked():
            if head.error is not None:
                raise head.error
            holds = not head.bails or self._settle(head)
            self._keep(head)
            if not holds:
                raise _Abandoned
            with self._lock:
                self._tiles.popleft()
        if self._tiles:
            self._probe(self._tiles[0])

    def _probe(self, slow: Tile) -> None:
        """Settle the elements before a long loop's first, lest an exception wait for it forever."""
        stop = slow.first_running
        if stop <= self._settled or not slow.overdue():
            return
        self._probes.append(probe := Tile(self._settled, stop, self._breathe))
        try:
            self._job.probe(probe)
        except Exception:
            return  # the slow tile meets the same fault, and reports it
        finally:
            self._probes.pop()
        if not self._settle(probe):
            raise _Abandoned

    def _settle(self, tile: Tile) -> bool:
        """Settle the bails that are left in a tile. Return whether the sweep goes on."""
        bails = tile.bails
        if self._settled > tile.start:
            bails = [(at[at >= self._settled], cause) for at, cause in bails]
            bails = [(at, cause) for at, cause in bails if len(at)]
        end = self._settler.settle(bails) if bails else None
        self._settled = tile.stop
        if end is not None:
            self._stop = end
        return end is None

    def _keep(self, tile: Tile) -> None:
        pieces = tile.pieces
        if self._stop < tile.stop:
            pieces = [kept for piece in pieces if (kept := piece.before(self._stop))]
        self._job.results.keep(pieces)
        self._settled = self._kept = min(tile.stop, self._stop)
        self._settler.reached(self._kept)


def is_small(elements: int) -> bool:
    """Whether so few elements are one tile, whatever the program."""
    return 0 < elements <= _SMALL and not _forced_tile_size


def fault(error: Exception) -> Cause:
    """The cause for elements that an exception in the optimiser or an engine has stopped."""
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
    return Cause(reason, internal=True)
