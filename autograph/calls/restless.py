"""Notices a function that is traced anew by call after call, and spaces its traces out."""

import math
from collections.abc import Iterable

from autograph_runtime.ir import Cause

_PATIENCE = 6  # calls in a row that may each trace
_LONGEST_REST = 1 << 12


class Restlessness:
    """It goes by counts alone, so that no result depends on the clock."""

    def __init__(self) -> None:
        self.streak = 0  # calls in a row that have found no trace
        self.changing: tuple[str, ...] = ()  # what differed in the last of them
        self.seconds = 0.0  # that the last trace and its program took to make
        self.unsettled = 0  # calls in a row whose own replays have outdated trace after trace

    def settled(self) -> None:
        """Count a call that found a trace."""
        self.streak = self.unsettled = 0

    def gave_up(self) -> None:
        """Count a call that no trace has outlasted. The first may only have filled a cache."""
        self.unsettled += 1
        if self.unsettled > 1:
            self.streak, self.seconds = max(self.streak, _PATIENCE), math.inf

    def missed(self, changing: Iterable[str]) -> bool:
        """Count a call that found no trace. Return whether it should do without one if it can."""
        self.streak += 1
        self.changing = tuple(dict.fromkeys(changing)) or self.changing
        late = self.streak - _PATIENCE
        # Now and then a call traces all the same, in case the function has settled down.
        tries = late >= 16 and (late % _LONGEST_REST == 0 or late.bit_count() == 1)
        return late > 0 and not tries

    def looped(self, seconds: float, elements: int, left: int) -> bool:
        """Given the time of some elements, whether those that are `left` would repay a trace."""
        return seconds / elements * left > self.seconds

    @property
    def reason(self) -> str:
        names = self.changing[:3] or ["a value that it reads"]
        return f"{' and '.join(names)} {'keep' if names[1:] else 'keeps'} changing"

    def cause(self) -> Cause:
        return Cause(f"{self.reason}, and tracing again costs more than a loop")
