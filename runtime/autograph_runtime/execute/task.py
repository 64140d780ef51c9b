"""The elements that one thread takes at a time. They are one tile, unless that has to be cut."""

import threading
import traceback
from collections import Counter
from collections.abc import Callable, Sequence
from time import monotonic

import numpy as np

from autograph_runtime.engines.arena import ArenaFull
from autograph_runtime.engines.limits import TILE_WORDS
from autograph_runtime.execute.slots import Piece
from autograph_runtime.execute.tile import POLL_INTERVAL, Bails, CallSite, Tile
from autograph_runtime.ir import Cause

PATIENCE = 0.25  # seconds that a task runs before its early bails are looked for
_TOO_LARGE = Cause(f"an element's lists and text take more than {TILE_WORDS:,} words")
AFTER_FAILURE = Cause("it comes after an element that was expected to raise")


class Horizon:
    """Where the call will end: after the first element that is known to raise."""

    __slots__ = ("stop", "_masked", "_lock")

    def __init__(self, stop: int, masked: tuple[type[BaseException], ...]) -> None:
        self.stop = stop
        self._masked = masked  # exceptions after which the call goes on
        self._lock = threading.Lock()

    def note(self, positions: np.ndarray, cause: Cause) -> None:
        if cause.exception and not cause.hints and not issubclass(cause.exception, self._masked):
            with self._lock:
                self.stop = min(self.stop, int(positions.min()) + 1)


class _BeyondHorizon(BaseException):
    """Unwinds a program that was about to call Python for elements that nobody will ask for."""


class Task:
    """`earlier` are the tasks before it that other threads may still be running."""

    def __init__(
        self,
        start: int,
        stop: int,
        horizon: Horizon,
        on_poll: Callable[[], None],
        earlier: Sequence["Task"] = (),
    ) -> None:
        self.start = self.first_running = start
        self.stop = stop
        self.bails: Bails = []
        self.pieces: list[Piece] = []
        self.calls: Counter[CallSite] = Counter()
        self.error: BaseException | None = None
        self.running = threading.Lock()  # held until the task has been run
        self.running.acquire()
        self._checking = threading.Lock()  # held until it first calls Python, or ends
        self._checking.acquire()
        self._has_checked = False
        self._horizon, self._on_poll = horizon, on_poll
        self._earlier = [task._checking for task in earlier]
        self._began = monotonic()
        self._next_probe = self._began + PATIENCE

    def run(self, compute: Callable[[Tile], list[Piece] | None]) -> None:
        """Take the elements through `compute`. Those that it cannot finish become bails."""
        start, step = self.start, self.stop - self.start
        try:
            while start < (stop := min(start + step, self.stop, self._horizon.stop)):
                tile = Tile(start, stop, self)
                try:
                    self.pieces += compute(tile) or ()
                except _BeyondHorizon:
                    continue
                except ArenaFull:
                    if stop - start > 1:
                        step = max(1, (stop - start) // 4)
                        continue
                    tile.fail(_TOO_LARGE)
                except Exception as error:
                    tile.fail(fault(error))
                finally:
                    used = tile.release()
                if used < TILE_WORDS // 4:
                    step *= 2
                self.bails += tile.bails
                self.calls.update(tile.calls)
                start = stop
            if start < self.stop:
                self.bails.append((np.arange(start, self.stop), AFTER_FAILURE))
        finally:
            self._pass_checks()

    def overdue(self) -> bool:
        """Whether to look for early bails now. Each look doubles the wait, to bound their cost."""
        if (now := monotonic()) < self._next_probe:
            return False
        self._next_probe = now + (now - self._began)
        return True

    # What its tiles report

    def bailed(self, positions: np.ndarray, cause: Cause) -> None:
        self._horizon.note(positions, cause)

    def polled(self, first_running: int) -> None:
        self.first_running = first_running
        self._on_poll()

    def before_calls(self, tile: Tile) -> None:
        while self._earlier:  # one of them may be about to find a failure
            if self._earlier[-1].acquire(timeout=POLL_INTERVAL):
                self._earlier.pop().release()
            else:
                self._on_poll()
        self._pass_checks()
        if tile.stop > self._horizon.stop:
            raise _BeyondHorizon

    def _pass_checks(self) -> None:
        if not self._has_checked:
            self._has_checked = True
            self._checking.release()


def fault(error: Exception) -> Cause:
    """The cause for elements that an exception in the optimiser or an engine has stopped."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    reason = f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})"
    return Cause(reason, internal=True)
