"""Where stored pickles look for these."""

from autograph_runtime.execute.context import Context, get_global_context, set_global_context
from autograph_runtime.execute.options import Options, Settings

__all__ = ["Context", "Options", "Settings", "get_global_context", "set_global_context"]
