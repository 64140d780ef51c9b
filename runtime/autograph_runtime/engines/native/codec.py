"""Strings into and out of an arena, by routines that are compiled on first use."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from autograph_runtime.engines.arena import Arena
from autograph_runtime.engines.native import jit, transcoding
from autograph_runtime.engines.native.transcoding import BLOCK
from autograph_runtime.ir.memory import LANE_WORDS

_USUAL_LENGTH = 32  # strings that are longer on average are read twice


@functools.cache
def _compiled(routine: Callable[..., Any], parameters: int) -> Callable[..., int]:
    module = transcoding.module_of(routine, parameters, target := jit.host())
    keeps_gil = routine in (transcoding.gather_objects, transcoding.to_objects)
    return jit.on_words(module, target, keeps_gil)


def _run(routine: Callable[..., Any], *arguments: int | np.ndarray) -> int:
    words = [a.ctypes.data if isinstance(a, np.ndarray) else a for a in arguments]
    return _compiled(routine, len(words))(*words)


def _runs(items: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> tuple[Any, ...]:
    """The first arguments of a routine that reads runs of `items`."""
    starts, lengths = (np.ascontiguousarray(a, np.int64) for a in (starts, lengths))
    return len(starts), np.ascontiguousarray(items), len(items), starts, lengths


def _gathered(
    routine: Callable[..., Any], strings: np.ndarray, dtype: type, *more: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their items side by side, and each one's start and length. Those too long are left out."""
    lengths = np.empty(count := len(strings), np.int64)
    room, needed = -1, _USUAL_LENGTH * count
    while needed > room:
        items: np.ndarray = np.empty(room := needed, dtype)
        needed = _run(routine, count, strings, strings.strides[0], lengths, items, room, *more)
    if lengths.min(initial=0) < 0:
        raise MemoryError("NumPy could not read a string")
    taken = lengths * (lengths <= LANE_WORDS)
    return items[:needed], taken.cumsum() - taken, lengths


class CompiledCodec:
    """See `engines.protocol.Codec`."""

    def __init__(self, arena: Arena) -> None:
        self._arena = arena

    def from_utf8(
        self, data: np.ndarray, starts: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        arena, room = self._arena, max(int(lengths.sum()), 0)
        arena.reserve(room + BLOCK)
        offsets, free = np.zeros(len(starts) + 1, np.int64), arena.words[arena.used :]
        if not _run(transcoding.from_utf8, *_runs(data, starts, lengths), free, room, offsets):
            return None
        return offsets[:-1] + arena.allocate(int(offsets[-1])), offsets[1:] - offsets[:-1]

    def from_objects(self, strings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, starts, lengths = _gathered(transcoding.gather_objects, strings, np.uint32)
        return starts + self._arena.write(points), lengths

    def unpacked(self, strings: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _gathered(transcoding.gather_packed, strings, np.uint8, id(strings.dtype))

    def to_utf8(
        self, addresses: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray] | None:
        runs, room = _runs(self._arena.words, addresses, lengths), 4 * int(lengths.sum())
        offsets, data = np.zeros(len(lengths) + 1, np.int64), np.empty(room + BLOCK, np.uint8)
        if not _run(transcoding.to_utf8, *runs, data, room, offsets):
            return None
        return offsets, data[: offsets[-1]].copy()

    def to_objects(self, addresses: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        runs = _runs(self._arena.words, addresses, lengths)
        room = min(int(lengths.max(initial=0)), len(self._arena.words))
        scratch, strings = np.empty(room + BLOCK, np.uint32), np.empty(len(lengths), object)
        _run(transcoding.to_objects, *runs, scratch, room, strings)
        return strings

    @staticmethod
    def pack(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, out: np.ndarray) -> None:
        count, data, _, starts, lengths = _runs(data, starts, lengths)
        if not _run(transcoding.pack, count, data, starts, lengths, out, id(out.dtype)):
            raise MemoryError("NumPy could not store a string")
