"""Launches and copies, through CuPy."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import cupy
import cupyx
import numpy as np

from autograph_runtime.engines.cuda.kernel import Kernel
from autograph_runtime.engines.cuda.ptx import ENTRY, to_ptx
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.ir import Kind

_BLOCK = 128  # threads
_SPIN, _LONGEST_NAP = 0.02, 0.005  # seconds


def look_for_device() -> None:
    """Raises a RuntimeError if there is none."""
    cupy.cuda.runtime.getDeviceCount()


class DeviceKernel:
    """A kernel, loaded on each device when it is first launched there."""

    def __init__(self, kernel: Kernel) -> None:
        self._inputs = [(v.kind, mode) for v, mode in zip(kernel.inputs, kernel.modes, strict=True)]
        self._has_loops = kernel.has_loops
        self._ptx = to_ptx(kernel).encode()
        self._loaded: dict[int, Any] = {}

    def run(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[np.ndarray],
        size: int,
        rounds: int,
        waiting: Callable[[], None],
    ) -> np.ndarray:
        """On this thread's own stream, so that it overlaps the copies and launches of others."""
        with cupy.cuda.Stream.ptds:
            staged = []  # pinned, and in use until the launch has ended
            given = list(inputs)
            for at, (_, mode) in enumerate(self._inputs):
                if mode == "varying":
                    staged.append(pinned := cupyx.empty_like_pinned(inputs[at]))
                    pinned[...] = inputs[at]
                    given[at] = cupy.empty(size, pinned.dtype)
                    given[at].set(pinned)
            results = [cupy.empty(size, output.dtype) for output in outputs]
            left = self.launch(given, results, size, size, rounds, waiting)
            assert left is not None
            for output, result in zip(outputs, results, strict=True):
                output[...] = result.get(out=cupyx.empty_like_pinned(output))
        return left

    def launch(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        size: int,
        room: int,
        rounds: int,
        waiting: Callable[[], None],
    ) -> np.ndarray | None:
        """Run on arrays of the device. Return the lanes that left, or None if over `room` did."""
        left = cupy.empty(1 + room, np.int64)
        left.data.memset_async(0, left.itemsize)
        arguments = [left, np.int64(size), np.int64(room), np.int64(rounds)]
        for given, (kind, mode) in zip(inputs, self._inputs, strict=True):
            if mode == "table":
                arguments += cupy.asarray(readable(given, kind)), np.int64(len(given))
            elif mode == "uniform":
                arguments.append(np.float64(given) if kind is Kind.FLOAT else np.int64(given))
            else:
                arguments.append(given)
        self._function()((-(-size // _BLOCK),), (_BLOCK,), (*arguments, *outputs))
        if self._has_loops:
            _wait(left, waiting)
        count = int(left[0])
        return None if count > room else left[1 : 1 + count].get() if count else np.empty(0, int)

    def _function(self) -> Any:
        if (device := cupy.cuda.runtime.getDevice()) not in self._loaded:
            module = cupy.cuda.Module()
            module.load(self._ptx)
            self._loaded[device] = module.get_function(ENTRY)
        return self._loaded[device]


def _wait(left: Any, waiting: Callable[[], None]) -> None:
    """Wait for the current stream where Ctrl-C can be heard, and cancel it if that is cut short."""
    stream, began = cupy.cuda.get_current_stream(), time.monotonic()
    try:
        while not stream.done:
            if (waited := time.monotonic() - began) > _SPIN:
                waiting()
            time.sleep(min(waited / 64, _LONGEST_NAP) if waited > _SPIN else 0)
    except BaseException:
        # A copy, since the kernel that would set it could wait for ever for room on the device.
        many = cupyx.empty_pinned(1, np.int64)
        many[0] = 1 << 62
        left[:1].set(many, aside := cupy.cuda.Stream(non_blocking=True))
        aside.synchronize()
        stream.synchronize()
        raise
