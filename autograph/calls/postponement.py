"""Puts off the tracing of a large function until looping over it has cost about as much."""

from autograph_runtime.ir import Cause

from autograph.calls.report import QUICKER

PATIENCE = 40_000  # steps of a trace: a few seconds, with the compiling that follows
CAUSE = Cause(f"{QUICKER}: the function is large, and so few elements would not repay compiling it")

_ALLOWANCE = 10.0  # seconds that a large function may well take to trace and compile


class Postponement:
    def __init__(self) -> None:
        self._allowance = _ALLOWANCE
        self.is_over = False

    def looped(self, seconds: float, elements: int, left: int) -> bool:
        """Take in the time of some elements, of a call that has more `left`. Is it over?"""
        self._allowance -= seconds
        self.is_over = seconds / elements * left > self._allowance
        return self.is_over
