"""Strings. In a tile's memory each is a run of code points, which its address and length name."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from autograph_runtime.engines.text import decode, lengths_of
from autograph_runtime.execute.columns.base import Column, InArray, Unfit
from autograph_runtime.execute.columns.ragged import (
    gathered,
    in_rows,
    offsets_of,
    pads_well,
    require_room,
    runs_at,
    used_places,
)
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Encoded, Layout, Varying
from autograph_runtime.execute.value_types import Memory
from autograph_runtime.ir import Cause
from autograph_runtime.ir.memory import LANE_WORDS

STRINGS = np.dtypes.StringDType()
WORD = 8  # bytes

_IN_MEMORY = Encoded(str, None, (Varying(int), Varying(int)))
_INVALID = Cause("an argument is not valid UTF-8")
_LONG = 24  # mean bytes, from which strings are quicker cut out one by one than split apart
_BLOCK = 1 << 15  # strings whose words stay in cache


class Text(Column):
    """Arrow's buffers: string i is the UTF-8 in `data` from `offsets[i]` to `offsets[i + 1]`."""

    def __init__(self, offsets: np.ndarray, data: np.ndarray) -> None:
        self.offsets, self.data, self.shape = offsets, data, (len(offsets) - 1,)

    @staticmethod
    def of(points: np.ndarray, offsets: np.ndarray) -> "Text":
        """From code points, and offsets into them. A surrogate raises UnicodeError."""
        if points.max(initial=0) < 0x80:
            return Text(offsets, points.astype(np.uint8, copy=False))
        data = np.frombuffer(
            str(points.astype("<u4", copy=False).data, "utf-32-le").encode(), np.uint8
        )
        starts = np.append(data.view(np.int8) >= -0x40, True).nonzero()[0]  # of the characters
        return Text(starts.take(offsets), data)

    @property
    def layout(self) -> Layout:
        return _IN_MEMORY

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        return _write_utf8(self.data, *runs_at(self.offsets, where), memory)

    def items(self, where: Where) -> list[str]:
        data, offsets = gathered(self.data, *runs_at(self.offsets, where))
        if len(data) > _LONG * (len(offsets) - 1) or not len(data) or data.min() == 0:
            raw = data.tobytes()
            return [raw[start:stop].decode() for start, stop in pairwise(offsets.tolist())]
        return str(np.insert(data, offsets[1:-1], 0).data, "utf-8").split("\0")

    def array(self) -> np.ndarray:
        data, lengths = self.data[self.offsets[0] : self.offsets[-1]], np.diff(self.offsets)
        if not pads_well(lengths) or data.min(initial=1) == 0:  # NumPy drops final NULs
            return np.array(self.items(slice(0, len(self))), STRINGS)
        rows, is_used = in_rows(data, self.offsets[:-1] - self.offsets[0], lengths)
        rows *= is_used
        return rows.view(f"S{rows.shape[1]}")[:, 0].astype(STRINGS)

    def take(self, positions: np.ndarray) -> "Text":
        data, offsets = gathered(self.data, *runs_at(self.offsets, positions))
        return Text(offsets, data)

    def positions_in(self, names: Sequence[bytes]) -> np.ndarray:
        """Each string's position among a few distinct `names` of a word at most, or -1.

        Whole words are compared, so there is no branch to mispredict.
        """
        found = np.full(len(self), -1, np.int8)
        for first in range(0, len(self), _BLOCK):
            starts, lengths = runs_at(self.offsets, block := slice(first, first + _BLOCK))
            words = _words_at(self.data, starts)
            for position, name in enumerate(names, 1):
                is_it = (words & 256 ** len(name) - 1) == int.from_bytes(name, "little")
                is_it &= lengths == len(name)
                found[block] += is_it.view(np.int8) * np.int8(position)
        return found


def _words_at(data: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The eight bytes from each of these places, which are in order."""
    data = np.concatenate([data[starts[0] : starts[-1] + WORD], np.zeros(WORD, np.uint8)])
    windows = np.ndarray(len(data) - WORD + 1, "<u8", data, strides=(1,))
    places = starts - starts[0]
    is_dense = len(data) <= 2 * WORD * len(starts)  # `take` is quicker, but copies every window
    return windows.take(places, mode="clip") if is_dense else windows[places]


class Strings(InArray):
    """An array of `U` or StringDType, or of objects that are all exactly `str`."""

    @property
    def layout(self) -> Layout:
        return _IN_MEMORY

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        strings = self._elements.take(where)
        codec, kind = (
            memory.codec(),
            "O" if hasattr(strings.dtype, "na_object") else strings.dtype.kind,
        )
        if codec and kind == "T":
            return _write_utf8(*codec.unpacked(strings), memory)
        if kind != "O" and (found := _unpadded(strings)):
            return offsets_of(found[1])[:-1] + memory.write(found[0]), found[1]
        if codec:
            addresses, lengths = codec.from_objects(strings.astype(object, copy=False))
            require_room(lengths)
            return addresses, lengths
        points, starts, lengths = _separated(strings.tolist())
        return starts + memory.write(points), lengths


def _write_utf8(
    data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, memory: Memory
) -> Sequence[np.ndarray]:
    require_room(lengths)
    if (codec := memory.codec()) and (found := codec.from_utf8(data, starts, lengths)):
        return found
    points, offsets = _decoded(*gathered(data, starts, lengths))  # which says what is not valid
    return offsets[:-1] + memory.write(points), np.diff(offsets)


def _points(text: str) -> np.ndarray:
    if text.isascii():
        return np.frombuffer(text.encode(), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _separated(strings: list[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their code points with a NUL between each two, and their starts and lengths in that.

    To find the NULs is quicker than to ask each string for its length.
    """
    if len(text := "\0".join(strings)) > LANE_WORDS:
        require_room(lengths_of(strings))
    points = _points(text)
    if len(ends := np.append(points == 0, True).nonzero()[0]) != len(strings):
        ends = (lengths_of(strings) + 1).cumsum() - 1
    starts = np.zeros(len(ends), np.int64)
    np.add(ends[:-1], 1, out=starts[1:])
    return points, starts, ends - starts


def as_text(strings: Sequence[str]) -> Text | None:
    """None if one has a surrogate, which UTF-8 cannot hold."""
    try:
        return Text.of(_points("".join(strings)), offsets_of(lengths_of(strings)))
    except UnicodeError:
        return None


def read_text(addresses: np.ndarray, lengths: np.ndarray, memory: Memory) -> Column:
    """The strings that lanes have left in memory."""
    if codec := memory.codec():
        found = codec.to_utf8(addresses, lengths)
        return Text(*found) if found else Strings(codec.to_objects(addresses, lengths))
    low = int(addresses.min(initial=LANE_WORDS, where=lengths > 0))
    words = memory.read(low, max(int((addresses + lengths).max(initial=0)) - low, 0))
    if len(words) <= 4 * lengths.sum():  # narrow words are quicker to gather
        words = words.astype(np.uint8 if words.view(np.uint64).max(initial=0) < 0x80 else np.uint32)
    points, offsets = gathered(words, addresses - low, lengths)
    try:
        return Text.of(points, offsets)
    except UnicodeError:
        return Strings(np.array(decode(points, offsets[:-1], lengths), object))


def _unpadded(strings: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The code points and lengths of one of NumPy's own arrays, unless that needs much padding."""
    marked = strings.dtype.kind == "T"
    if marked:  # NumPy takes final NULs for padding
        strings = np.strings.add(strings, "$")
    lengths = np.strings.str_len(strings).astype(np.int64, copy=False) - marked
    require_room(lengths)
    if not pads_well(lengths):
        return None
    width = int(lengths.max(initial=1))
    padded = strings.astype(f"=U{width}", order="C").view(np.uint32).reshape(-1, width)
    return padded[used_places(lengths, width)], lengths


def _decoded(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The code points of UTF-8, and these offsets as offsets into them."""
    if data.max(initial=0) < 0x80:
        return data, offsets
    follows = data.view(np.int8) < -0x40  # the bytes that do not start a character
    try:
        text = None if follows.take(offsets[offsets < len(data)]).any() else str(data.data, "utf-8")
    except UnicodeError:
        text = None
    if text is None:
        runs = (data[start:stop].tobytes() for start, stop in pairwise(offsets.tolist()))
        raise Unfit(
            np.array([run.decode(errors="ignore").encode() != run for run in runs]), _INVALID
        )
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    return points, offsets - follows.nonzero()[0].searchsorted(offsets)
