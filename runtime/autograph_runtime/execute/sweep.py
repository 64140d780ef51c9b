"""Takes a call's elements through a job on several threads, and settles their bails in order.

The calling thread is one of the workers. Between its tasks, and whenever one of them polls, it
looks at the earliest task that is not settled yet: the head.
"""

import contextvars
import threading
from collections import Counter, deque
from concurrent.futures import Future
from typing import Protocol

import numpy as np

from autograph_runtime.engines import Program
from autograph_runtime.execute.context import Context
from autograph_runtime.execute.executable import Job
from autograph_runtime.execute.task import Horizon, Task
from autograph_runtime.execute.threads import usable_cores, with_callers_settings
from autograph_runtime.execute.tile import POLL_INTERVAL, Bails, CallSite

LARGEST_TILE = 1 << 18  # bounds the memory for converted inputs, whatever an engine asks for
SMALL = 1024
_forced_tile_size: int | None = None  # for tests


class BailHandler(Protocol):
    """Decides what becomes of elements that bail. Called on the calling thread only."""

    def settle(self, bails: Bails) -> int | None:
        """Deal with these, in order. If the program no longer holds from some element on, stop
        there and return its position."""

    def reached(self, position: int) -> None:
        """No program will write before `position` again."""


class _Abandoned(BaseException):
    """Unwinds a program whose results are no longer wanted."""


class Sweep:
    """`masked` are the exceptions that do not end the call. `calls` counts the calls of Python."""

    def __init__(
        self,
        job: Job,
        handler: BailHandler,
        context: Context,
        threads: int | None,
        masked: tuple[type[BaseException], ...],
    ) -> None:
        self.calls: Counter[CallSite] = Counter()
        self._job = job
        self._handler = handler
        self._context = context
        self._threads = threads
        self._masked = masked
        self._caller = threading.get_ident()
        self._variables = contextvars.copy_context()
        self._lock = threading.Lock()
        self._tasks: deque[Task] = deque()  # handed out and not kept yet, in order
        self._helpers: list[Future[None]] = []
        self._probes: list[Task] = []
        self._error: BaseException | None = None
        self._over = False

    def run(self, start: int, stop: int) -> int:
        """Return how far the results are complete: `stop`, unless the handler ends the sweep."""
        self._handed = self._settled = self._kept = start
        self._stop, self._horizon = stop, Horizon(stop, self._masked)
        self._step, self._workers = self._divide(stop - start)
        try:
            while self._kept < self._stop:
                if self._workers > 1:
                    self._hire()
                if task := self._next_task():
                    task.run(self._job.run)
                    task.running.release()
                elif self._tasks[0].running.acquire(timeout=POLL_INTERVAL):
                    self._tasks[0].running.release()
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
            task = Task(self._kept, self._stop, Horizon(stop, (BaseException,)), lambda: None)
            task.run(self._job.run)
            self._keep(task)
        return self._stop

    def _divide(self, elements: int) -> tuple[int, int]:
        """The size of a task, and how many threads to use."""
        if is_small(elements, self._job.program):
            return elements, 1
        step, threads = divide(self._job.program, elements, self._threads)
        if step > LARGEST_TILE and not self._job.is_in_place():
            step = LARGEST_TILE
        step = max(1, step)
        return step, min(threads, -(-elements // step))

    # Any thread

    def _next_task(self) -> Task | None:
        with self._lock:
            if self._over or self._handed >= self._stop or self._backlogged():
                return None
            stop = min(self._handed + self._step, self._stop)
            running = [task for task in self._tasks if task.running.locked()]
            self._tasks.append(task := Task(self._handed, stop, self._horizon, self._poll, running))
            self._handed = stop
            return task

    def _backlogged(self) -> bool:
        """Whether so many bails wait for the calling thread that running on only costs memory."""
        limit = 2 * self._workers
        return len(self._tasks) > limit and sum(bool(task.bails) for task in self._tasks) > limit

    def _help(self) -> None:
        while task := self._next_task():
            try:
                task.run(self._job.run)
            except BaseException as error:
                task.error = error
            task.running.release()

    def _poll(self) -> None:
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
                work = with_callers_settings(self._help)
                self._helpers.append(self._context.submit(work, self._workers - 1))
        except RuntimeError:  # no thread can be started, as when the interpreter is exiting
            self._workers = 1

    def _dismiss(self) -> None:
        for helper in self._helpers:
            if not helper.cancel():
                helper.result()
        self._tasks.clear()

    def _attend(self) -> None:
        if self._probes:
            return self._probe(self._probes[-1])
        while self._tasks and not (head := self._tasks[0]).running.locked():
            if head.error is not None:
                raise head.error
            holds = not head.bails or self._settle(head)
            self._keep(head)
            if not holds:
                raise _Abandoned
            with self._lock:
                self._tasks.popleft()
        if self._tasks:
            self._probe(self._tasks[0])

    def _probe(self, slow: Task) -> None:
        """Settle the elements before a long loop's first, lest an exception wait for it forever."""
        stop = slow.first_running
        if stop <= self._settled or not slow.overdue():
            return
        self._probes.append(probe := Task(self._settled, stop, self._horizon, self._poll))
        try:
            probe.run(self._job.probe)
        finally:
            self._probes.pop()
        if any(cause.internal for _, cause in probe.bails):
            return  # the slow task meets the same fault, and reports it
        if not self._settle(probe):
            raise _Abandoned

    def _settle(self, task: Task) -> bool:
        """Settle the bails that are left in a task. Return whether the sweep goes on."""
        bails = task.bails
        if self._settled > task.start:
            bails = [(at[at >= self._settled], cause) for at, cause in bails]
            bails = [(at, cause) for at, cause in bails if len(at)]
        end = self._handler.settle(bails) if bails else None
        self._settled = task.stop
        if end is None and self._horizon.stop <= task.stop < self._stop:
            end = task.stop  # an element was expected to raise and did not: start afresh
        if end is not None:
            self._stop = end
        return end is None

    def _keep(self, task: Task) -> None:
        pieces = task.pieces
        if self._stop < task.stop:
            pieces = [kept for piece in pieces if (kept := piece.before(self._stop))]
        self._job.results.keep(pieces)
        self.calls.update(task.calls)
        self._settled = self._kept = min(task.stop, self._stop)
        self._handler.reached(self._kept)


def divide(program: Program, elements: int, threads: int | None) -> tuple[int, int]:
    """The size of a tile, and the most threads to use."""
    threads = threads or usable_cores()
    if _forced_tile_size:
        return _forced_tile_size, threads
    return program.tile_size(elements, threads), program.useful_threads(elements, threads)


def is_small(elements: int, program: Program) -> bool:
    """Whether so few elements are one tile, since threads would not pay."""
    if _forced_tile_size or not 0 < elements <= SMALL:
        return False
    step = program.tile_size(elements, 2)
    return step >= elements or step >= program.tile_size(elements, 1)
