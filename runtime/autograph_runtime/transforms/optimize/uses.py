from autograph_runtime.ir.analysis.uses import *  # noqa: F403
