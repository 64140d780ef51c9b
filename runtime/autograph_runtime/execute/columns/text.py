"""Strings. In a tile's memory each is a run of code points, which its address and length name."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from autograph_runtime.engines.text import decode, lengths_of
from autograph_runtime.execute.columns.base import Column, InArray, Unfit
from autograph_runtime.execute.columns.ragged import joined, offsets_of, require_room, runs_at
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Encoded, Layout, Varying
from autograph_runtime.execute.value_types import VALUE_TYPES, Memory
from autograph_runtime.ir import Cause

STRINGS = np.dtypes.StringDType()

_IN_MEMORY = Encoded(str, None, (Varying(int), Varying(int)))
_INVALID = Cause("an argument is not valid UTF-8")
_MOST_PADDING = 8  # times the text itself, in an array of one width


def text_layout() -> Layout:
    return _IN_MEMORY if str in VALUE_TYPES else Varying(str, "")


class Text(Column):
    """Arrow's buffers: string i is the UTF-8 in `data` from `offsets[i]` to `offsets[i + 1]`."""

    def __init__(self, offsets: np.ndarray, data: np.ndarray) -> None:
        self.offsets, self.data, self.shape = offsets, data, (len(offsets) - 1,)

    @staticmethod
    def of(points: np.ndarray, offsets: np.ndarray) -> "Text":
        """From code points, and offsets into them. A surrogate raises UnicodeError."""
        if points.max(initial=0) < 0x80:
            return Text(offsets, points.astype(np.uint8))
        data = np.frombuffer(str(points.astype("<u4").data, "utf-32-le").encode(), np.uint8)
        wide = (points >= 0x80).nonzero()[0]
        extra = offsets_of(1 + (points[wide] >= 0x800) + (points[wide] >= 0x10000))
        return Text(offsets + extra[wide.searchsorted(offsets)], data)

    @property
    def layout(self) -> Layout:
        return text_layout()

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        if str not in VALUE_TYPES:
            return (np.array(self.items(where), object),)
        starts, lengths = runs_at(self.offsets, where)
        require_room(lengths)
        found, offsets = joined(starts, lengths)
        points, offsets = _decoded(self.data[found], offsets)
        return offsets[:-1] + memory.write(points), np.diff(offsets)

    def items(self, where: Where) -> list[str]:
        found, offsets = joined(*runs_at(self.offsets, where))
        data = self.data[found]
        if not len(data) or data.min() == 0:
            raw = data.tobytes()
            return [raw[start:stop].decode() for start, stop in pairwise(offsets.tolist())]
        return str(np.insert(data, offsets[1:-1], 0).data, "utf-8").split("\0")

    def array(self) -> np.ndarray:
        data, lengths = self.data[self.offsets[0] : self.offsets[-1]], np.diff(self.offsets)
        width = int(lengths.max(initial=1))
        if not _pads_well(width, lengths) or data.min(initial=1) == 0:  # NumPy drops final NULs
            return np.array(self.items(slice(0, len(self))), STRINGS)
        padded = np.zeros((len(lengths), width), np.uint8)
        padded[np.arange(width) < lengths[:, None]] = data
        return padded.view(f"S{width}")[:, 0].astype(STRINGS)

    def take(self, positions: np.ndarray) -> "Text":
        found, offsets = joined(*runs_at(self.offsets, positions))
        return Text(offsets, self.data[found])


class Strings(InArray):
    """An array of `U` or StringDType, or of objects that are all exactly `str`."""

    @property
    def layout(self) -> Layout:
        return text_layout()

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        strings = self._elements.take(where)
        if str not in VALUE_TYPES:
            return (strings.astype(object),)
        found = (
            None
            if strings.dtype == object or hasattr(strings.dtype, "na_object")
            else _unpadded(strings)
        )
        points, lengths = found or code_points(strings.tolist(), check=True)
        return offsets_of(lengths)[:-1] + memory.write(points), lengths


def code_points(strings: Sequence[str], check: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """All of them in one array, and the strings' lengths."""
    lengths = lengths_of(strings)
    if check:
        require_room(lengths)
    if (text := "".join(strings)).isascii():
        return np.frombuffer(text.encode(), np.uint8), lengths
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"), lengths


def as_text(strings: Sequence[str]) -> Text | None:
    """None if one has a surrogate, which UTF-8 cannot hold."""
    points, lengths = code_points(strings)
    try:
        return Text.of(points, offsets_of(lengths))
    except UnicodeError:
        return None


def read_text(addresses: np.ndarray, lengths: np.ndarray, memory: Memory) -> Column:
    """The strings that lanes have left in memory."""
    found, offsets = joined(addresses, lengths)
    points = memory.read(0, int((addresses + lengths).max(initial=0)))[found]
    try:
        return Text.of(points, offsets)
    except UnicodeError:
        return Strings(np.array(decode(points, offsets[:-1], lengths), object))


def _unpadded(strings: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """`code_points` for one of NumPy's own arrays of strings, unless that needs much padding."""
    marked = strings.dtype.kind == "T"
    if marked:  # NumPy takes final NULs for padding
        strings = np.strings.add(strings, "$")
    lengths = np.strings.str_len(strings).astype(np.int64, copy=False) - marked
    require_room(lengths)
    if not _pads_well(width := int(lengths.max(initial=1)), lengths):
        return None
    padded = strings.astype(f"=U{width}", order="C").view(np.uint32).reshape(-1, width)
    return padded[np.arange(width) < lengths[:, None]], lengths


def _pads_well(width: int, lengths: np.ndarray) -> bool:
    return width * len(lengths) <= _MOST_PADDING * (int(lengths.sum()) + len(lengths))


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
