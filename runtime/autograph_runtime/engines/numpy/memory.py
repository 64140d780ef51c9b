"""The memory operations, on arrays of lanes and on one lane.

Nothing is freed before the tile ends. An address that lies outside the arena is moved to its edge.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from autograph_runtime.engines import Tile, text
from autograph_runtime.engines.arena import ArenaFull
from autograph_runtime.engines.numpy.arrays import count
from autograph_runtime.engines.numpy.lanes import Lanes
from autograph_runtime.ir import Operation
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.memory import LANE_WORDS, out_of_memory

_FIRST_ROW, _MOST_IN_ROWS = 16, 1 << 18  # words


class TileWords:
    """A tile's arena, for one run of a program. An operand is an array, or one uniform number."""

    __slots__ = ("arena", "ints", "floats", "int_cells", "float_cells", "_alone", "_most", "_data")

    def __init__(self, tile: Tile) -> None:
        self.arena, self._alone = tile.arena, tile.size == 1
        self._most = 0  # no lane has allocated more
        self._data: dict[int, int] = {}
        self._view()

    def _view(self) -> None:
        self.ints = self.arena.words
        self.floats = self.ints.view(np.float64)
        # These are twice as quick as arrays for single items.
        self.int_cells, self.float_cells = self.ints.data, self.floats.data

    def _take(self, words: int) -> int:
        address = self.arena.allocate(words)
        if self.arena.words is not self.ints:
            self._view()
        return address

    def _leave_room(self, words: int) -> None:
        """So that a row which starts among the words in use ends inside the arena."""
        self.arena.reserve(words)
        self._view()

    def _charge(self, words: int) -> bool:
        """Whether every lane stays within its share, if each allocates up to so many more words."""
        self._most += words
        if self._most > LANE_WORDS and not self._alone:
            raise ArenaFull  # only in a tile of its own is one lane's total known
        return self._most <= LANE_WORDS

    def data(self, table: np.ndarray) -> int:
        if (address := self._data.get(id(table))) is None:
            address = self._data[id(table)] = self.arena.write(table)
            self._view()
        return address

    # Arrays

    def allocate(self, lanes: Lanes, op: Operation, sizes: Any, out: np.ndarray) -> None:
        if not lanes.alive:
            return
        if type(sizes) is int and lanes.live is None and 0 <= sizes <= LANE_WORDS:
            pitch = sizes | (sizes >= 16)  # an odd one spreads the lanes over the cache's sets
            if self._charge(sizes):
                first = self._take(pitch * len(out))
                out[...] = np.arange(first, first + pitch * len(out), pitch) if pitch else first
            else:
                lanes.bail_where(True, out_of_memory(op))
            return
        sizes = self._granted(lanes, op, np.broadcast_to(sizes, len(out)))
        sizes.cumsum(out=out)
        first = self._take(out.item(-1))
        out -= sizes
        out += first

    def _granted(self, lanes: Lanes, op: Operation, sizes: np.ndarray) -> np.ndarray:
        """`sizes`, with zero for the lanes that are not live or that bail for asking."""
        sizes = sizes if lanes.live is None else sizes * lanes.live
        unsigned = sizes.view(np.uint64)
        if (most := unsigned.item(unsigned.argmax())) > LANE_WORDS:
            lanes.bail_where(unsigned > LANE_WORDS, out_of_memory(op))
            return self._granted(lanes, op, sizes)
        if not self._charge(most):
            lanes.bail_where(True, out_of_memory(op))
            return np.zeros_like(sizes)
        return sizes

    def load(self, words: np.ndarray, address: Any, i: Any, spare: np.ndarray, out: Any) -> Any:
        """`words` are the ints or the floats."""
        if type(i) is int and 0 <= i < len(words) and type(address) is not int:
            return words[i:].take(address, None, out, "clip")
        return words.take(np.add(address, i, spare), None, out, "clip")

    def store(
        self, lanes: Lanes, words: np.ndarray, address: Any, i: Any, values: Any, spare: np.ndarray
    ) -> None:
        if not lanes.alive:
            return
        if (
            lanes.live is None
            and type(i) is int
            and 0 <= i < len(words)
            and type(address) is not int
        ):
            words, index = words[i:], address
        else:
            index = np.add(address, i, spare)
        if lanes.live is not None:
            index = np.multiply(index, lanes.live, spare)  # the others write the unused first word
        try:
            words[index] = values
        except IndexError:
            words.put(index, values, "clip")

    def copy(self, lanes: Lanes, to: Any, source: Any, sizes: Any) -> None:
        for width, extra, (here, there) in self._runs(lanes, sizes, to, source):
            runs = np.ndarray(len(self.ints) - width + 1, f"V{8 * width}", self.ints, 0, (8,))
            runs = self.ints if width == 1 else runs
            head = runs[_inside(there, runs)]
            if extra is not None:
                runs[_inside(here + extra, runs)] = runs[_inside(there + extra, runs)]
            runs[_inside(here, runs)] = head

    def fill(self, lanes: Lanes, words: np.ndarray, address: Any, sizes: Any, values: Any) -> None:
        for width, extra, (here, filling) in self._runs(lanes, sizes, address, values):
            runs = np.ndarray((len(words) - width + 1, width), words.dtype, words, 0, (8, 8))
            runs[_inside(here, runs)] = filling[:, None]
            if extra is not None:
                runs[_inside(here + extra, runs)] = filling[:, None]

    def _runs(
        self, lanes: Lanes, sizes: Any, *columns: Any
    ) -> Iterator[tuple[int, Any, list[Any]]]:
        """Groups of live lanes whose sizes lie between some width and twice that.

        Two runs of that width, the second `extra` words on, cover any of them. NumPy moves a run as
        one item, which takes a fraction of the time of indexing each word.
        """
        if not lanes.alive:
            return
        sizes, *arrays = (a if np.ndim(a) else np.full(lanes.size, a) for a in (sizes, *columns))
        chosen = sizes > 0 if lanes.live is None else (sizes > 0) & lanes.live
        while number := count(chosen):
            if number < len(chosen):
                places = chosen.nonzero()[0]
                sizes, *arrays = (a[places] for a in (sizes, *arrays))
            width = min(sizes.item(sizes.argmin()), len(self.ints))
            if (most := sizes.item(sizes.argmax())) <= 2 * width or width == len(self.ints):
                yield width, None if most == width else sizes - width, arrays
                return
            places = (~(chosen := sizes > 2 * width)).nonzero()[0]
            yield width, sizes[places] - width, [a[places] for a in arrays]

    def find(self, lanes: Lanes, address: Any, sizes: Any, values: Any, out: np.ndarray) -> None:
        """It looks through a row of words for each lane, and then a longer one for those left."""
        out[...] = sizes
        if not lanes.alive:
            return
        places = (out > 0 if lanes.live is None else (out > 0) & lanes.live).nonzero()[0]
        start, width = 0, _FIRST_ROW
        while len(places) and start < len(self.ints):
            self._leave_room(width := min(width, out[places].max() - start))
            runs = np.ndarray(len(self.ints) - width + 1, f"V{8 * width}", self.ints, 0, (8,))
            here, wanted = (a[places] if np.ndim(a) else np.array([a]) for a in (address, values))
            rows = runs[_inside(here + start, runs)].view(np.int64).reshape(-1, width)
            matches = np.broadcast_to(rows == wanted[:, None], (len(places), width))
            first = matches.argmax(axis=1)
            is_found = (first > 0) | matches[:, 0]
            start, ends = start + width, out[places]
            out[places] = np.where(is_found, np.minimum(first + (start - width), ends), ends)
            places = places[~is_found & (ends > start)]
            width = max(min(2 * width, _MOST_IN_ROWS // (len(places) + 1)), _FIRST_ROW)

    def decode(self, lanes: Lanes, address: Any, sizes: Any, out: np.ndarray) -> None:
        if lanes.alive:
            places = lanes.positions()
            spans = (np.broadcast_to(a, len(out))[places] for a in (address, sizes))
            out[places] = np.fromiter(text.decode(self.ints, *spans), object, len(places))

    def encode(
        self, lanes: Lanes, op: Operation, strings: Any, address: np.ndarray, sizes: np.ndarray
    ) -> None:
        sizes[...] = 0
        if not lanes.alive:
            return
        strings, places = np.broadcast_to(strings, len(sizes)), lanes.positions()
        sizes[places] = text.lengths_of(listed := strings[places].tolist())
        self._granted(lanes, op, sizes)
        if lanes.alive < len(places):
            listed = strings[places := lanes.positions()].tolist()
        address[places] = text.encode(self.arena, listed, sizes[places])
        self._view()

    # One lane

    def allocate_one(self, op: Operation, size: int) -> int:
        if not (0 <= size <= LANE_WORDS and self._charge(size)):
            raise Stop(out_of_memory(op))
        return self._take(size)

    def copy_one(self, to: int, source: int, size: int) -> None:
        if size > 0 and 0 <= min(to, source) and max(to, source) + size <= len(self.ints):
            self.int_cells[to : to + size] = self.int_cells[source : source + size]

    def fill_one(self, words: np.ndarray, address: int, size: int, value: Any) -> None:
        if size > 0 and address >= 0:
            words[address : address + size] = value

    def find_one(self, address: int, size: int, value: int) -> int:
        start, width = 0, _FIRST_ROW
        while start < min(size, len(self.ints)):
            if value in (row := self.int_cells[address + start :][:width].tolist()):
                return min(start + row.index(value), size)
            start, width = start + width, 2 * width
        return size

    def decode_one(self, address: int, size: int) -> str:
        return text.decode(self.ints, np.array([address]), np.array([size]))[0]

    def encode_one(self, op: Operation, string: str) -> tuple[int, int]:
        if not self._charge(len(string)):
            raise Stop(out_of_memory(op))
        address = text.encode(self.arena, [string], np.array([len(string)])).item()
        self._view()
        return address, len(string)


def _inside(index: np.ndarray, runs: np.ndarray) -> np.ndarray:
    unsigned = index.view(np.uint64)
    fits = unsigned.item(unsigned.argmax()) < len(runs)
    return index if fits else index.clip(0, len(runs) - 1)
