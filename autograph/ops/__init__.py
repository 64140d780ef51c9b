"""What converted code calls, as `ag`. Dumped source depends on these names, so they are stable.

On plain values each runs at once, as the statement that it stands for. In a trace it is staged.
"""

from autograph.ops.control import Assert, Raise, cond, for_loop, raise_from, switch, while_loop
from autograph.ops.logic import all_, and_, any_, chain, not_, or_
from autograph.ops.variables import UNBOUND, UNSET, assign, bound

__all__ = [
    "UNBOUND",
    "UNSET",
    "Assert",
    "Raise",
    "all_",
    "and_",
    "any_",
    "assign",
    "bound",
    "chain",
    "cond",
    "for_loop",
    "not_",
    "or_",
    "raise_from",
    "switch",
    "while_loop",
]
