from autograph_runtime.ir.analysis.costs import *  # noqa: F403
