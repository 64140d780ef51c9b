"""Write a function for one number, in plain Python. Run it on millions.

>>> @autograph
... def magnitude(x):
...     return x if x > 0 else -x
>>> magnitude([-2, 3])
array([2, 3])
"""

from autograph_runtime.errors import (
    AutographError,
    FallbackError,
    FallbackWarning,
    InvalidContextError,
)
from autograph_runtime.execute.context import Context, get_global_context, set_global_context
from autograph_runtime.execute.options import Options
from autograph_runtime.ir import Operation
from autograph_runtime.trace.active import executing_eagerly
from autograph_runtime.trace.by_hand import (
    control_dependencies,
    identity,
    name_scope,
    placeholder,
)

from autograph.calls.pandas_engine import PandasEngine as _PandasEngine
from autograph.containers.streams import streams
from autograph.converter.conversion import convert, to_code
from autograph.function import autograph
from autograph.ops import Assert, Raise, cond, while_loop
from autograph.prelude.stream import Stream
from autograph.staging.graph import Graph
from autograph.staging.libraries.elementwise import elementwise
from autograph.status import ControlStatusCtx, NullCtx, Status, control_status_ctx, do_not_convert

__version__ = "0.1.0"
__pandas_udf__ = _PandasEngine  # `engine=autograph` may name the package too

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
    "Stream",
    "autograph",
    "cond",
    "control_dependencies",
    "control_status_ctx",
    "convert",
    "do_not_convert",
    "elementwise",
    "executing_eagerly",
    "get_global_context",
    "identity",
    "name_scope",
    "placeholder",
    "set_global_context",
    "streams",
    "to_code",
    "while_loop",
]
