"""A compiled graph, as Python calls it."""

import ctypes
import os
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile
from autograph_runtime.engines.llvm.costs import work
from autograph_runtime.engines.llvm.tables import readable
from autograph_runtime.engines.llvm.vectors import bits_of
from autograph_runtime.engines.native import jit
from autograph_runtime.engines.native.kernel import Kernel
from autograph_runtime.engines.native.polling import FUEL
from autograph_runtime.engines.native.state import BATCH, LARGEST_GROUP, Field
from autograph_runtime.ir import Graph, Kind

_Entry = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)  # raises what the call leaves pending
_THREAD_WORK = 3_000_000  # lanes times their work, worth waking a thread for
_TILE_WORK = 50_000_000
_LARGEST_TILE = 1 << 18
_LINE = 64  # bytes


# Fresh memory costs a page fault for every 512 words, which is more than light work on them.
_spare_states: deque[np.ndarray] = deque(maxlen=os.cpu_count() or 1)


def _borrow(words: int) -> np.ndarray:
    with suppress(IndexError):
        if len(state := _spare_states.pop()) >= words:
            return state
    memory = np.empty(words + _LINE // 8, np.int64)
    return memory[-memory.ctypes.data % _LINE // 8 :]


class NativeProgram:
    def __init__(self, graph: Graph) -> None:
        kernel = Kernel(graph, target := jit.host())
        self._code = jit.MachineCode(str(kernel.module), target)
        self._constants = kernel.host.constants
        self._entry = _Entry(self._code.entry)
        self._offsets, self._fewest_lanes = kernel.offsets, kernel.fewest_lanes
        self._varies = [value.op.attrs["mode"] == "varying" for value in graph.inputs]
        self._work = 16 + work(graph.root.operations)

    def tile_size(self, elements: int, threads: int) -> int:
        threads = max(1, min(threads, elements * self._work // _THREAD_WORK))
        most = min(max(_TILE_WORK // self._work, 8 * BATCH), _LARGEST_TILE)
        tiles = -(-elements // (most * threads)) * threads
        return -(-elements // tiles) if tiles else 1

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if tile.size >= self._fewest_lanes:
            given_up = self._run_natively(inputs, outputs, tile, tile.size)
        elif tile.size:  # repeat the last lane to fill a group
            lanes = np.minimum(np.arange(self._fewest_lanes), tile.size - 1)
            padded = [np.empty(len(lanes), output.dtype) for output in outputs]
            given_up = self._run_natively(self._pick(inputs, lanes), padded, tile, len(lanes))
            given_up = given_up[given_up < tile.size]
            for output, values in zip(outputs, padded, strict=True):
                output[:] = values[: tile.size]
        else:
            return
        if len(given_up):
            tile.hand_on(given_up)

    def _pick(self, inputs: Sequence[Any], lanes: np.ndarray) -> list[Any]:
        return [a[lanes] if varies else a for a, varies in zip(inputs, self._varies, strict=True)]

    def _run_natively(
        self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile, size: int
    ) -> np.ndarray:
        """Return the lanes that were given up, in any order, and maybe more than once."""
        offsets = self._offsets
        state = _borrow(offsets.words + size + 2 * LARGEST_GROUP)
        given_up = state[offsets.words :]

        def poll() -> None:
            if tile.due():
                tile.poll(min(int(state[Field.FIRST_RUNNING]), tile.size - 1))

        header, tables = [0] * offsets.header, []
        header[Field.SIZE], header[Field.GIVEN_UP] = size, given_up.ctypes.data
        header[Field.POLL], header[Field.FUEL] = id(poll), FUEL
        for (value, field), given in zip(offsets.inputs.items(), inputs, strict=True):
            match value.op.attrs["mode"]:
                case "varying":
                    header[field] = given.ctypes.data
                case "table":
                    tables.append(readable(given, value.kind))
                    header[field : field + 2] = tables[-1].ctypes.data, len(given)
                case _:
                    header[field] = bits_of(given) if value.kind is Kind.FLOAT else int(given)
        for field, output in enumerate(outputs, offsets.outputs):
            header[field] = output.ctypes.data
        state[: offsets.header] = header
        self._entry(state.ctypes.data)
        given_up = given_up[: state[Field.GIVEN_UP_LENGTH]].copy()
        _spare_states.append(state)
        return given_up
