"""`warnings.warn`, which has no effect where the filters ignore it."""

import sys
import warnings
from functools import partial
from typing import Any

from autograph_runtime.trace.tracer import current

from autograph.staging.protocol import Overloads


def _warn(message: Any, category: Any = None, stacklevel: Any = 1) -> Any:
    category = UserWarning if category is None else category
    is_plain = type(category) is type and category.__module__ == "builtins"
    if not (is_plain and issubclass(category, Warning)):
        return NotImplemented
    if type(message) is not str or type(stacklevel) is not int:
        return NotImplemented
    is_ignored = partial(_is_ignored, message, category)
    return None if current().assumptions.read(category, (message,), is_ignored) else NotImplemented


def _is_ignored(message: str, category: type[Warning]) -> bool:
    """Whether it is so from every module and line, since a trace does not know its callers."""
    if getattr(sys.flags, "context_aware_warnings", False):  # the filters are then not public
        return False
    for action, pattern, base, module, line in warnings.filters:
        if issubclass(category, base) and (pattern is None or pattern.match(message)):
            if action != "ignore" or (module is None and not line):
                return action == "ignore"
    return False


OVERLOADS: Overloads = {warnings.warn: _warn}
