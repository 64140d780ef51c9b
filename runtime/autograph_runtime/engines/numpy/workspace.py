"""Scratch memory for tiles, shared by all programs and reused from call to call."""

from typing import Any

import numpy as np

_LINE = 64  # bytes in a cache line
_KEPT_BYTES = 34 << 20  # by all idle workspaces together
_idle: list["Workspace"] = []


class Workspace:
    """Rows of 8-byte words, which can be read as floats or ints, and rows of bools."""

    def __init__(self) -> None:
        self.memory = np.empty(0, np.uint8)
        self._shape = (-1, -1, -1)
        self._rows: Any = None

    def rows(self, words: int, flags: int, lanes: int) -> tuple[np.ndarray, ...]:
        """The float, int and bool rows, each with room for `lanes`."""
        # An odd number of cache lines apart, so that rows do not compete for the same cache sets.
        width = (lanes // _LINE + 1 | 1) * _LINE
        if self._shape != (words, flags, width):
            pitch = width + _LINE // 8
            split, size = 8 * words * pitch, 8 * words * pitch + flags * width
            if len(self.memory) < size:
                memory = np.zeros(size + _LINE, np.uint8)
                self.memory = memory[-memory.ctypes.data % _LINE :]
            floats = self.memory[:split].view(np.float64).reshape(words, pitch)
            bools = self.memory[split:size].view(np.bool_).reshape(flags, width)
            self._shape, self._rows = (words, flags, width), (floats, floats.view(np.int64), bools)
        return self._rows


def borrow() -> Workspace:
    try:
        return _idle.pop()
    except IndexError:
        return Workspace()


def give_back(workspace: Workspace) -> None:
    kept = len(workspace.memory)
    for other in _idle:
        kept += len(other.memory)
    if kept <= _KEPT_BYTES and len(_idle) < 64:
        _idle.append(workspace)
