"""The CUDA engine beside numba.cuda and the native engine. It needs an NVIDIA GPU."""

import argparse
import os
import statistics

import cupy
import numpy as np
from kernels import KERNELS
from measure import best_seconds, heading, row
from numba import cuda
from race import inputs

from autograph import autograph

BLOCK = 128  # threads, as in the engine


def numba_cuda(function, dtype):
    """The same function as a device function, with one thread for each element."""
    element = cuda.jit(device=True)(function)

    def one(out, a):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = element(a[i])

    def two(out, a, b):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = element(a[i], b[i])

    def three(out, a, b, c):
        i = cuda.grid(1)
        if i < len(out):
            out[i] = element(a[i], b[i], c[i])

    kernel = cuda.jit((one, two, three)[function.__code__.co_argcount - 1])

    def call(*arrays):
        out = cupy.empty(len(arrays[0]), dtype)
        kernel[-(-len(out) // BLOCK), BLOCK](out, *arrays)
        cuda.synchronize()
        return out

    return call


def milliseconds(name, size):
    function, args = KERNELS[name][0], inputs(name, size)
    resident = [cupy.asarray(arg) for arg in args]
    ours = autograph(function, engine="cuda", fallback="error")
    native = autograph(function, engine="native", fallback="error")
    peer = numba_cuda(function, ours(*resident).dtype)
    assert ours.explain(*(arg[:1000] for arg in args)).engine == "cuda"
    picks = np.linspace(0, len(args[0]) - 1, 100).astype(int)
    wanted = [function(*(arg[i].item() for arg in args)) for i in picks]
    times = []
    for call, arrays in (ours, resident), (peer, resident), (ours, args), (native, args):
        np.testing.assert_allclose(call(*arrays)[picks].tolist(), wanted, rtol=1e-9, atol=1e-12)
        times.append(1e3 * best_seconds(lambda call=call, arrays=arrays: call(*arrays)))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--elements", type=int, default=100_000_000)
    size = parser.parse_args().elements
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    columns = "ag-cuda", "numba.cuda", "ag-cuda with copies", "ag-native"
    heading(f"{size:,} elements, ms, on {card} and {os.cpu_count()} cores", "kernel", *columns)
    table = []
    for name in KERNELS:
        table.append(milliseconds(name, size))
        row(name, *(f"{time:,.2f}" for time in table[-1]))
    ratios = [statistics.geometric_mean(times[k] / times[0] for times in table) for k in range(4)]
    row("over ag-cuda, geometric mean", *(f"{ratio:.2f}x" for ratio in ratios))


if __name__ == "__main__":
    main()
