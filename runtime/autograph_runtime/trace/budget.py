"""A bound on the work of tracing."""

import math

from autograph_runtime.trace.signals import Unstageable

STEPS = 80_000


class OutOfPatience(BaseException):
    """The trace is turning out large, and whoever asked for it would rather do without."""


class Budget:
    """Counts operations, calls and turns, discarded ones included."""

    def __init__(self, limit: float = STEPS, patience: float = math.inf) -> None:
        self.limit = limit
        self.patience = patience  # for what is spent and deferred together
        self.spent = 0
        self.deferred = 0  # steps' worth of work that the trace leaves to the compiler

    def step(self) -> None:
        """Count a call or a turn, unless that is one too many."""
        self.spent += 1
        if self.spent + self.deferred > self.patience:
            raise OutOfPatience
        if self.spent > self.limit:
            raise Unstageable("the function is too large to trace")

    def foresee(self, done: float, ahead: float) -> None:
        """Lose patience early, if some `done` steps promise too many more of their kind."""
        weight = 1 + self.deferred / max(self.spent, 1)
        if done * weight > self.patience / 8 and (self.spent + ahead) * weight > self.patience:
            raise OutOfPatience
