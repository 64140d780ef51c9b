"""Finds out by timing whether a program is slower than a loop over the original function.

Only a program that gives CPython's very bits is timed, so that no result depends on the clock.
"""

from collections.abc import Callable, Sequence
from time import perf_counter, process_time
from typing import Any, NamedTuple

import numpy as np
from autograph_runtime.execute.planner import Plan
from autograph_runtime.ir import Cause, opcodes

from autograph.calls.traced import Traced

TRIAL = 1 << 14  # elements: enough to hide the fixed costs of a tile
MOST_CHECKING = 0.01  # seconds on guards after replays, at which a trial has seen enough

_SMALLEST_SAMPLE, _LARGEST_SAMPLE = 12, 256  # elements that are run again, to time the loop
_ONE_IN = 128  # of the elements that the function has been given, at most
_LEAST_LOOP = 50e-9  # seconds for an element that no loop beats
_MOST_COMPILED = 20e-6  # beyond this, one element might take CPython very long
_WORTH_A_LOOK = 2e-3  # seconds that the program has run, in all
_SETUP = 200e-6  # seconds that a call costs whichever way it runs
_MARGIN = 1.2
_LOSSES = 2  # in a row, since a first run pays for more than its elements
_CALLS = 64  # for which a finding stands


class Stopwatch:
    """Counts neither the time that other processes took, nor more than has passed."""

    def __init__(self) -> None:
        self._used = process_time()  # first, as to read it takes as long as a few elements
        self._began = perf_counter()

    def seconds(self) -> float:
        return min(perf_counter() - self._began, process_time() - self._used)

    def share(self) -> float:
        """The part of the time that has passed which was this process's."""
        return min(self.seconds() / max(perf_counter() - self._began, 1e-9), 1.0)


class Trial:
    """Some elements that a program runs against the clock."""

    def __init__(self, start: int, stop: int) -> None:
        self.start, self.stop = start, stop
        self.left: list[np.ndarray] = []  # the positions of those that it did not finish
        self.checking = 0.0  # seconds on the guards of large tables

    @property
    def has_seen_enough(self) -> bool:
        return self.checking > MOST_CHECKING

    def finished(self) -> np.ndarray:
        positions = np.arange(self.start, self.stop)
        return (
            np.delete(positions, np.concatenate(self.left) - self.start) if self.left else positions
        )


class Loss(NamedTuple):
    """Why the loop is quicker. `replays` gives the share of elements that each cause replayed."""

    reason: str
    replays: dict[Cause, float]


class Pace:
    """What is known of calls of one kind and about one size."""

    def __init__(self) -> None:
        self.traced: Callable[[], Traced | None] = lambda: None  # which it is known of
        self.loss: Loss | None = None
        self.wins = False
        self.loop: float | None = None  # seconds for an element, once that has been timed
        self._calls = self._losses = self._elements = 0
        self._spent = 0.0

    def next_call(self, elements: int) -> None:
        self._elements += elements
        if self.loss or self.wins:
            self._calls += 1
            if self._calls > _CALLS:  # the data may have changed, and one more loss confirms
                self.loss, self.wins, self._calls = None, False, 0

    def is_in_doubt(self, seconds: float, elements: int, compiled: float) -> bool:
        """Take in the seconds of a trial, and those of them that were all in `compiled` code.

        Return whether the loop has to be timed too.
        """
        self._spent += seconds
        is_quick = seconds - _SETUP < _LEAST_LOOP * elements
        if is_quick or compiled - _SETUP > _MOST_COMPILED * elements:
            self.wins, self._losses = True, 0
        return not self.wins and self._spent >= _WORTH_A_LOOK

    def sample(self, positions: np.ndarray) -> np.ndarray:
        """Those of the elements on which the loop may be timed. None are, until enough have run."""
        if (size := min(self._elements // _ONE_IN, _LARGEST_SAMPLE)) < _SMALLEST_SAMPLE:
            return positions[:0]
        sample = positions[:: -(-len(positions) // size)]
        self._elements -= len(sample) * _ONE_IN
        return sample

    def compare(self, program: float, loop: float, replays: dict[Cause, float]) -> None:
        """Take in the seconds that both need for the same elements."""
        self.wins = program < loop * _MARGIN + _SETUP
        self._losses = 0 if self.wins else self._losses + 1
        if self._losses >= _LOSSES:
            self.loss = Loss(
                f"vectorizing took {program / max(loop, 1e-9):.1f} times as long", replays
            )


def calls_on_arrays(plan: Plan) -> bool:
    externals = (op for op in plan.graph.operations if op.type is opcodes.External)
    return any(op.attrs.get("on_arrays") for op in externals)


def time_each(run: Callable[[Sequence[Any]], None], rows: Sequence[Any], patience: float) -> float:
    """The seconds that `run` takes for a row, from as many as `patience` allows."""
    done, step, timings = 0, 1, list[float]()
    while done < len(rows) and (not timings or sum(timings) < patience):
        watch = Stopwatch()
        run(rows[done : done + step])
        timings.append(watch.seconds())
        done, step = min(done + step, len(rows)), 4 * step
    # The first call is slow, until the code is in cache.
    return sum(timings[1:]) / (done - 1) if done > 1 else timings[0]


def time_more(run: Callable[[int], object], elements: int) -> float:
    """The seconds that `run` takes for each of so many elements, without its fixed cost."""
    timings = []
    for size in (1, elements):
        watch = Stopwatch()
        run(size)
        timings.append(watch.seconds())
    return max(timings[1] - timings[0], 0.0) / max(elements - 1, 1)
