"""Strings to and from an arena's code points, for many lanes at once."""

from collections.abc import Sequence

import numpy as np

from autograph_runtime.engines.arena import Arena

_CODEC = "utf-32-le", "surrogatepass"
_SEPARATOR = 0x1F  # rare in text, and it keeps ASCII narrow


def decode(words: np.ndarray, addresses: np.ndarray, lengths: np.ndarray) -> list[str]:
    """The string at each address. Words that are no code points give arbitrary characters."""
    if not len(lengths):
        return []
    spans = np.clip(lengths, 0, len(words)) + 1
    ends = spans.cumsum()
    starts = ends - spans
    index = np.repeat(addresses - starts, spans)
    index += np.arange(len(index))
    codes = np.minimum(words.take(index, mode="clip").astype("<u4"), 0x10FFFF)
    codes[ends - 1] = _SEPARATOR
    joined = codes[:-1].tobytes().decode(*_CODEC)
    if len(strings := joined.split(chr(_SEPARATOR))) == len(spans):
        return strings
    return [joined[a : b - 1] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]


def lengths_of(strings: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, strings), np.int64, len(strings))


def encode(arena: Arena, strings: Sequence[str], lengths: np.ndarray) -> np.ndarray:
    """The address of a new copy of each string, whose `lengths` the caller has checked."""
    arena.reserve(int(lengths.sum()))  # before a copy is made of what would not fit
    first = arena.write(np.frombuffer("".join(strings).encode(*_CODEC), "<u4"))
    return first + lengths.cumsum() - lengths
