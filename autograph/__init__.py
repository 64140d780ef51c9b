"""Write a function for one number, in plain Python. Run it on millions.

>>> @autograph
... def magnitude(x):
...     return x if x > 0 else -x
>>> magnitude([-2, 3])
array([2, 3])
"""

import importlib
from typing import TYPE_CHECKING, Any

from autograph_runtime.context import Context, Options, get_global_context, set_global_context
from autograph_runtime.errors import (
    AutographError,
    FallbackError,
    FallbackWarning,
    InvalidContextError,
)
from autograph_runtime.trace.active import executing_eagerly

from autograph.function import autograph
from autograph.status import ControlStatusCtx, NullCtx, Status, control_status_ctx, do_not_convert

if TYPE_CHECKING:
    from autograph_runtime.ir import Graph, Operation
    from autograph_runtime.trace.by_hand import (
        control_dependencies,
        identity,
        name_scope,
        placeholder,
    )

    from autograph.converter.conversion import convert, to_code
    from autograph.ops import Assert, Raise, cond, while_loop

__version__ = "0.1.0"

__all__ = [
    "Assert",
    "AutographError",
    "Context",
    "ControlStatusCtx",
    "FallbackError",
    "FallbackWarning",
    "Graph",
    "InvalidContextError",
    "NullCtx",
    "Operation",
    "Options",
    "Raise",
    "Status",
    "autograph",
    "cond",
    "control_dependencies",
    "control_status_ctx",
    "convert",
    "do_not_convert",
    "executing_eagerly",
    "get_global_context",
    "identity",
    "name_scope",
    "placeholder",
    "set_global_context",
    "to_code",
    "while_loop",
]

# Loaded on first use, which keeps the converter and the tracer out of `import autograph`.
_LAZY = {
    "autograph.converter.conversion": ("convert", "to_code"),
    "autograph.ops": ("Assert", "Raise", "cond", "while_loop"),
    "autograph_runtime.ir": ("Graph", "Operation"),
    "autograph_runtime.trace.by_hand": (
        "control_dependencies",
        "identity",
        "name_scope",
        "placeholder",
    ),
}

if not TYPE_CHECKING:  # or type checkers would accept any misspelt name

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY.items():
            if name in names:
                return globals().setdefault(name, getattr(importlib.import_module(module), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
