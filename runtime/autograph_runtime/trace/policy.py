"""What differs between tracing a function and building a graph by hand."""

from typing import NamedTuple


class Policy(NamedTuple):
    # There is an original function to fall back on. So an error becomes a bail, the trace may
    # assume what a hint can take back, and it gives up when it grows too large.
    replays: bool
    # Operations are kept as they were written: none is shared, folded, or given an output later.
    literal: bool
    # The bodies of branches and loops are converted before they are called.
    converts: bool
    # Sub-graphs that were traced for other graphs may be invoked.
    shares: bool


TRACED = Policy(replays=True, literal=False, converts=True, shares=True)
BY_HAND = Policy(replays=False, literal=True, converts=False, shares=False)
