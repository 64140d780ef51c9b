"""Reads the outputs of a tile, and the memory that they point to, as a column."""

from collections.abc import Sequence

import numpy as np

from autograph_runtime.execute.columns import Coded, Column, Compounds, Lists, Records
from autograph_runtime.execute.columns.numbers import Scalars
from autograph_runtime.execute.columns.objects import Objects
from autograph_runtime.execute.columns.ragged import joined, offsets_of
from autograph_runtime.execute.columns.text import read_text
from autograph_runtime.execute.layout import (
    Either,
    Encoded,
    Fixed,
    Layout,
    ListOf,
    Record,
    Varying,
)
from autograph_runtime.execute.value_types import VALUE_TYPES, Memory, Packed
from autograph_runtime.ir import Kind


def read_column(layout: Layout, outputs: Sequence[np.ndarray], size: int, memory: Memory) -> Column:
    """The `size` elements that these hold. Outputs of numbers may be given as words."""
    match layout:
        case Fixed():
            return Coded(np.zeros(size, np.int8), [layout.value])
        case Varying(cls):
            return Scalars(_as(cls, outputs[0]), layout)
        case Encoded(cls) if cls is str:
            return read_text(outputs[0], outputs[1], memory)
        case Encoded(cls, label):
            value_type = VALUE_TYPES[cls]
            parts = [*map(_as, value_type.parts_under(label), outputs)]
            if value_type.in_memory:
                return Objects(value_type.unpack_column(cls, Packed(parts, label), memory))
            return Compounds(cls, parts, label)
        case Record(form):
            columns = [read_column(*part, size, memory) for part in layout.share(outputs)]
            return Records(form, columns, size)
        case ListOf(item):
            addresses, counts = outputs[0], outputs[1] * item.width
            found, _ = joined(addresses, counts)
            words = memory.read(0, int((addresses + counts).max(initial=0)))[found]
            parts = [words[at :: item.width].copy() for at in range(item.width)]
            offsets = offsets_of(outputs[1])
            return Lists(offsets, read_column(item, parts, int(offsets[-1]), memory))
        case Either() if all(type(option) is Fixed for option in layout.alternatives):
            values = [option.value for option in layout.alternatives if isinstance(option, Fixed)]
            return Coded(outputs[0].astype(np.int64), values)
        case Either():
            objects = np.empty(size, object)
            for tag, (option, own) in enumerate(layout.share(outputs), -1):
                if tag >= 0 and len(at := (outputs[0] == tag).nonzero()[0]):
                    chosen = read_column(option, [output[at] for output in own], len(at), memory)
                    objects[at] = np.fromiter(chosen.items(slice(0, len(at))), object)
            return Objects(objects)
    is_int, payload = outputs[0] != 0, outputs[1]
    return Objects(np.where(is_int, payload.astype(object), payload.view(float).astype(object)))


def _as(cls: type, values: np.ndarray) -> np.ndarray:
    dtype = Kind.of(cls).dtype
    return values.view(dtype) if dtype.kind == "f" else values.astype(dtype, copy=False)
