"""Takes tiles through a kernel. Lanes with long loops run again, and get more turns each time.

So every launch ends, and the exception of an earlier element is seen between two of them.
"""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from autograph_runtime.engines import Program, Tile
from autograph_runtime.engines.cuda.kernel import GIVEN_UP, STATUS_SHIFT, UNFINISHED, Kernel

_FIRST_ROUNDS, _GROWTH = 64, 4
_LARGEST_TILE = 1 << 21
_MOST_LEFT = 1 << 20  # lanes of arrays on the device, beyond which picking them out gains little


class Launcher(Protocol):
    """Both return the entries of the lanes that left. They call `waiting` while loops run long."""

    def run(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[np.ndarray],
        size: int,
        rounds: int,
        waiting: Callable[[], None],
    ) -> np.ndarray:
        """On arrays of the host."""

    def launch(
        self,
        inputs: Sequence[Any],
        outputs: Sequence[Any],
        size: int,
        room: int,
        rounds: int,
        waiting: Callable[[], None],
    ) -> np.ndarray | None:
        """On arrays of the device. None if more than `room` lanes leave."""


class CudaProgram(Program):
    def __init__(self, kernel: Kernel, launcher: Launcher) -> None:
        self._launcher = launcher
        self._varies = [mode == "varying" for mode in kernel.modes]

    def tile_size(self, elements: int, threads: int) -> int:
        return max(1, min(elements, _LARGEST_TILE))

    def run(self, inputs: Sequence[Any], outputs: Sequence[np.ndarray], tile: Tile) -> None:
        if not tile.size:
            return
        first, rounds = 0, _FIRST_ROUNDS

        def waiting() -> None:
            if tile.due():
                tile.poll(first)

        lanes = self._report(self._launcher.run(inputs, outputs, tile.size, rounds, waiting), tile)
        while len(lanes):
            first, rounds = int(lanes[0]), rounds * _GROWTH
            tile.poll(first)
            own = [a[lanes] if cut else a for a, cut in zip(inputs, self._varies, strict=True)]
            results = [np.empty(len(lanes), output.dtype) for output in outputs]
            left = self._launcher.run(own, results, len(lanes), rounds, waiting)
            for output, result in zip(outputs, results, strict=True):
                output[lanes] = result
            lanes = self._report(left, tile, lanes)

    def run_resident(
        self, inputs: Sequence[Any], columns: Sequence[Any], outputs: Sequence[Any], size: int
    ) -> np.ndarray | None:
        """Run with `columns`, which are on the device, in the places of the varying inputs.

        Return the lanes that did not finish, or None if they are many.
        """
        rest = iter(columns)
        inputs = [next(rest) if cut else a for a, cut in zip(inputs, self._varies, strict=True)]
        room = min(size, _MOST_LEFT)
        left = self._launcher.launch(inputs, outputs, size, room, _FIRST_ROUNDS, lambda: None)
        return None if left is None else np.sort(left % (1 << STATUS_SHIFT))

    def _report(self, left: np.ndarray, tile: Tile, among: np.ndarray | None = None) -> np.ndarray:
        """Hand on the lanes that failed a check. Return those that only need more turns."""
        statuses, lanes = np.divmod(np.sort(left), 1 << STATUS_SHIFT)
        lanes = lanes if among is None else among[lanes]
        if len(given_up := lanes[statuses == GIVEN_UP]):
            tile.hand_on(given_up)
        return lanes[statuses == UNFINISHED]
