from autograph_runtime.ir.analysis.uniformity import *  # noqa: F403
