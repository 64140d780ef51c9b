from autograph_runtime.ir.analysis.flow import *  # noqa: F403
