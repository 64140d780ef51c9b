"""Assumptions that a trace makes until an element needs better.

A bail carries the hints under which its lanes would have gone on. The caller then traces again
with them, instead of replaying.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from autograph_runtime.ir import Source


class Hint:
    """Hints are equal if their classes and fields are."""


@dataclass(frozen=True)
class Specialize(Hint):
    """Take the uniform input of this label as static."""

    label: Hashable


@dataclass(frozen=True)
class Unroll(Hint):
    """Unroll the loop on this line."""

    source: Source | None


@dataclass(frozen=True)
class Turns(Hint):
    """Unroll as many as `limit` turns of the loop on this line."""

    source: Source | None
    limit: int


@dataclass(frozen=True)
class ComplexPower(Hint):
    """Let `**` on this line give a complex number."""

    source: Source | None


@dataclass(frozen=True)
class Overflows(Hint):
    """Let this operation, on so many `lines` from this one, give an int wider than a word."""

    source: Source | None
    operation: str
    lines: int = 1

    def distance(self, source: Source | None) -> int:
        """How many lines further on that one is. It is negative if it does not come after."""
        if not (source and self.source and source.file == self.source.file):
            return 0 if source == self.source else -1
        return source.line - self.source.line


@dataclass(frozen=True)
class Inverse(Hint):
    """Let `pow` with a modulus on this line take a negative exponent."""

    source: Source | None


@dataclass(frozen=True)
class Spreads(Hint):
    """Let `f(*items)` on this line be given this many items."""

    source: Source | None
    count: int


@dataclass(frozen=True)
class ObjectResults(Hint):
    """An int that is returned beside floats has to stay an int."""


@dataclass(frozen=True)
class PastEffects(Hint):
    """Leave out effects that are known well, and go on. The results are of no use."""


@dataclass(frozen=True)
class Warns(Hint):
    """A lane gets to this line, which gives a warning with this text."""

    source: Source
    text: str


@dataclass(frozen=True)
class Reached(Hint):
    """A lane gets to a constant call on this line, whose work is of this order of magnitude."""

    source: Source | None
    function: str
    magnitude: int
