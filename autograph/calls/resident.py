"""A call whose arrays stay on a GPU, so that it has no tiles and cannot replay as it goes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from autograph_runtime.engines import registry
from autograph_runtime.execute.context import get_global_context
from autograph_runtime.execute.layout import Layout
from autograph_runtime.execute.options import Options
from autograph_runtime.execute.value_types import NO_MEMORY

from autograph.calls.arguments import Arguments
from autograph.calls.traced import Traced
from autograph.calls.traces import TraceCache

if TYPE_CHECKING:  # it would load the whole emitter with `import autograph`
    from autograph_runtime.engines.cuda.program import CudaProgram


def for_device_arrays(options: Options) -> Options:
    """With these, "auto" means the GPU that the arrays are on."""
    if options.engine == registry.AUTO and not registry.find("cuda").obstacle():
        return Options(engine="cuda").over(options)
    return options


class ResidentCall:
    def __init__(
        self, traced: Traced, layout: Layout, program: "CudaProgram", arguments: Arguments
    ) -> None:
        self.layout = layout
        self.dtypes: Sequence[np.dtype[Any]] = traced.executable.dtypes
        self.may_have_effects = not traced.is_complete
        self._program = program
        self._inputs = [*arguments.inputs(slice(0, 0), NO_MEMORY), *traced.guards.inputs()]

    @staticmethod
    def prepare(cache: TraceCache, arguments: Arguments, options: Options) -> "ResidentCall | None":
        if options.engine != "cuda" or options.errors != "raise" or options.progress:
            return None
        cache.open(arguments)
        traced = cache.find(arguments, mask=False) or cache.add(arguments, mask=False)
        if (layout := traced.executable.layout) is None:
            return None
        plan = get_global_context().program(traced.executable, options)
        if plan.engine != "cuda":
            return None
        return ResidentCall(traced, layout, cast("CudaProgram", plan.program), arguments)

    def run(self, columns: Sequence[Any], outputs: Sequence[Any], size: int) -> np.ndarray | None:
        return self._program.run_resident(self._inputs, columns, outputs, size)
