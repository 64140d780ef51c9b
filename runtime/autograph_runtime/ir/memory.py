"""The limit on memory, which is the same in all engines so that the same lanes bail on each."""

from autograph_runtime.ir.causes import Cause
from autograph_runtime.ir.nodes import Operation

LANE_WORDS = 2**22  # all that one lane allocates, added up


def out_of_memory(op: Operation) -> Cause:
    """Why a lane bails that asks for a negative number of words, or passes its share."""
    return Cause(f"an element builds more than {LANE_WORDS:,} items", op.source)
