"""A tile's memory: one array of 8-byte words, in which an address is an index."""

from collections import deque

import numpy as np

from autograph_runtime.engines.limits import TILE_WORDS

_FIRST_WORDS = 1 << 12
# Fresh memory costs a page fault for every 512 words, which is more than light work on them.
_MOST_KEPT = 1 << 22
_spare: deque[np.ndarray] = deque(maxlen=4)


class ArenaFull(Exception):
    """The tile needs more memory than one may have. Its elements run again, fewer at a time."""


class Arena:
    """The first `used` of `words` are taken. `words` is replaced when it grows.

    Its length is a power of two, so that a mask keeps any address inside it.
    """

    __slots__ = ("words", "used")

    def __init__(self) -> None:
        self.used = 1  # the first word is nobody's, so that lanes which do not count may write it
        try:
            self.words = _spare.pop()
        except IndexError:
            self.words = np.zeros(_FIRST_WORDS, np.int64)

    def reserve(self, count: int) -> None:
        """Make room for `count` more words, without taking them. Only those in use are kept."""
        if (needed := int(self.used + count)) > len(self.words):
            if needed > TILE_WORDS:
                raise ArenaFull
            words = np.zeros(min(2 << needed.bit_length(), TILE_WORDS), np.int64)
            words[: self.used] = self.words[: self.used]  # untouched pages are free
            self.words = words

    def allocate(self, count: int) -> int:
        """The address of `count` words with anything in them."""
        self.reserve(count)
        self.used += count
        return self.used - count

    def write(self, values: np.ndarray) -> int:
        """The address of a copy of a flat array: ints and bools as int64, floats as their bits."""
        address = self.allocate(len(values))
        home = self.words[address : self.used]
        (home.view(np.float64) if values.dtype.kind == "f" else home)[:] = values
        return address

    def read(self, address: int, count: int) -> np.ndarray:
        return self.words[address : address + count]

    def release(self) -> None:
        """Pass the memory to a later tile. No view of it may be left."""
        if self.used <= _MOST_KEPT:
            _spare.append(self.words)
        del self.words


class ArenaOwner:
    """A tile, whose arena is not made until it is used. A subclass starts `_arena` as None."""

    __slots__ = ("_arena",)
    _arena: Arena | None

    @property
    def arena(self) -> Arena:
        if self._arena is None:
            self._arena = Arena()
        return self._arena

    def release(self) -> int:
        """Give up the arena, once the results have been read. Returns the words that were used."""
        if (arena := self._arena) is None:
            return 0
        self._arena = None
        arena.release()
        return arena.used
