"""The CUDA engine: one thread of an NVIDIA GPU for each element.

It writes the code that the native engine writes one lane wide, and LLVM turns that into PTX.
Its modules are imported on first use, since most processes never name it.
"""

import functools

from autograph_runtime.engines import Engine, Program
from autograph_runtime.ir import Graph
from autograph_runtime.ir.analysis.costs import Costs


@functools.cache
def _obstacle() -> str | None:
    try:  # both need optional libraries
        from autograph_runtime.engines.cuda import driver, ptx

        ptx.libdevice()
        driver.look_for_device()
    except ImportError as error:
        return f"it needs an NVIDIA GPU and autograph's `cuda` extra ({error})"
    except RuntimeError as error:
        return f"it needs an NVIDIA GPU, its driver and CUDA's libdevice ({error})"
    return None


def _refusal(graph: Graph) -> str | None:
    from autograph_runtime.engines.cuda.kernel import Kernel, Refused

    try:
        Kernel(graph)
    except Refused as refused:
        return str(refused)
    return None


def _compile(graph: Graph) -> Program:
    from autograph_runtime.engines.cuda.driver import DeviceKernel
    from autograph_runtime.engines.cuda.kernel import Kernel
    from autograph_runtime.engines.cuda.program import CudaProgram

    kernel = Kernel(graph)
    return CudaProgram(kernel, DeviceKernel(kernel))


def _cost(graph: Graph) -> float:
    return 1 + Costs()[graph.root] / 200  # the copies, and a share of what arrays would take


ENGINE = Engine("cuda", _compile, _refusal, _cost, obstacle=_obstacle, automatic=False)
