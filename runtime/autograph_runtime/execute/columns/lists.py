"""Lists. In a tile's memory each is a run of items, with a word for each input of an item."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from autograph_runtime.execute.columns.base import Column, Unfit
from autograph_runtime.execute.columns.ragged import joined, offsets_of, require_room, runs_at
from autograph_runtime.execute.elements import Where
from autograph_runtime.execute.layout import Layout, ListOf, Unusable, is_in_words
from autograph_runtime.execute.value_types import Memory


class Lists(Column):
    """List i has the elements of `values` from `offsets[i]` to `offsets[i + 1]`.

    They are `shared` if the caller has them as real lists, and would see a change.
    """

    def __init__(self, offsets: np.ndarray, values: Column, shared: bool = False) -> None:
        self.offsets, self.values, self.shape = offsets, values, (len(offsets) - 1,)
        self._shared = shared

    @cached_property
    def layout(self) -> Layout:
        if is_in_words(item := self.values.layout):
            return ListOf(item, self._shared)
        return Unusable("an element is a list of objects")

    def inputs(self, where: Where, memory: Memory) -> Sequence[Any]:
        if not isinstance(layout := self.layout, ListOf):
            return ()
        starts, lengths = runs_at(self.offsets, where)
        require_room(lengths * layout.item.width)
        found, offsets = joined(starts, lengths)
        try:
            parts = self.values.inputs(found, memory)
        except Unfit as unfit:
            raise Unfit(np.diff(offsets_of(unfit.mask)[offsets]) > 0, unfit.cause) from None
        words = np.empty((offsets[-1], len(parts)), np.int64)
        for at, part in enumerate(parts):
            words[:, at] = part.view(np.int64) if part.dtype.kind == "f" else part
        return offsets[:-1] * len(parts) + memory.write(words.reshape(-1)), lengths

    def items(self, where: Where) -> list[list[Any]]:
        found, offsets = joined(*runs_at(self.offsets, where))
        items = list(self.values.items(found))
        return [items[start:stop] for start, stop in pairwise(offsets.tolist())]

    def take(self, positions: np.ndarray) -> "Lists":
        found, offsets = joined(*runs_at(self.offsets, positions))
        return Lists(offsets, self.values.take(np.r_[found]))
