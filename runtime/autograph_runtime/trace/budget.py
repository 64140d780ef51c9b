"""A bound on the work of tracing."""

from autograph_runtime.trace.signals import Unstageable

STEPS = 80_000


class Budget:
    """Counts operations, calls and turns, discarded ones included."""

    def __init__(self, limit: float = STEPS) -> None:
        self.limit = limit
        self.spent = 0

    def step(self) -> None:
        """Count a call or a turn, unless that is one too many."""
        self.spent += 1
        if self.spent > self.limit:
            raise Unstageable("the function is too large to trace")
