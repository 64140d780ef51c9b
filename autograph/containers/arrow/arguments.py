"""Arrow's arrays and tables as columns. Buffers are shared, not copied."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from autograph_runtime.execute.columns import MOST_CODES, Lists, Text
from autograph_runtime.execute.columns.ragged import offsets_of
from autograph_runtime.execute.columns.text import WORD
from autograph_runtime.execute.elements import Where

from autograph.containers.columns import (
    GLANCE,
    MOST_CATEGORIES,
    Data,
    Rows,
    coded,
    list_items,
    objects,
    with_gaps,
)
from autograph.containers.times import time_argument

Elements = Callable[[Any], list[Any]]  # of an array, as Python objects

_TEXT = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)


def _as_python(array: Any) -> list[Any]:
    return list(array.to_pylist())


def column(
    array: Any, gap: Any = None, elements: Elements = _as_python, codes: bool = True
) -> Data:
    """`gap` and `elements` are those of the library that holds the array."""
    if isinstance(array, pa.Table | pa.RecordBatch):
        return _rows(array, array.schema.names, array.column)
    array = _plain(array)
    missing = np.zeros(len(array), bool)
    if array.null_count:
        has_bitmap = array.buffers()[0] is not None
        missing = ~_bits(array, 0) if has_bitmap else _bits(array.is_null(), 1)
    return with_gaps(_values(array, missing, elements, codes), missing, gap)


def _plain(array: Any) -> Any:
    """One chunk, with no encoding but that of a dictionary of a few strings."""
    if array.type == pa.string_view():
        array = array.cast(pa.large_string())
    if isinstance(array, pa.ChunkedArray):
        if array.num_chunks > 1 and array.type == pa.string():  # whose offsets might overflow
            array = array.cast(pa.large_string())
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    if pa.types.is_run_end_encoded(array.type):
        return _plain(pc.run_end_decode(array))
    if pa.types.is_dictionary(array.type):
        names = array.dictionary
        if names.type not in _TEXT or names.null_count or len(names) > MOST_CATEGORIES:
            return _plain(_plain(names).take(array.indices))
    return array


def _values(array: Any, missing: np.ndarray, elements: Elements, codes: bool) -> Data:
    kind = array.type
    if kind in _TEXT:
        return _strings(array, missing, codes)
    if pa.types.is_dictionary(kind):
        return coded(_numbers(array.indices), array.dictionary.to_pylist())
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return _numbers(array)
    if pa.types.is_temporal(kind) and not pa.types.is_interval(kind):
        ticks = _numbers(array.view(pa.int64() if kind.bit_width == 64 else pa.int32()))
        unit = getattr(kind, "unit", "D" if kind == pa.date32() else "ms")
        is_instant = pa.types.is_timestamp(kind) or pa.types.is_date(kind)
        ticks = ticks.astype(np.int64, copy=False).view(f"{'M' if is_instant else 'm'}8[{unit}]")
        sample = elements(pa.array([0], kind))[0]
        return time_argument(ticks, missing, sample, lambda where: elements(_part(array, where)))
    if isinstance(kind, _LISTS):
        return Lists(_offsets(array), list_items(column(array.flatten(), codes=False)))
    if pa.types.is_struct(kind):
        return _rows(array, [field.name for field in kind], array.field)
    is_blank = pa.types.is_decimal(kind) or "binary" in str(kind)
    sample = elements(_zeros(kind))[0] if is_blank else 0.0
    return objects(np.fromiter(elements(array), object, len(array)), missing, sample)


def _offsets(lists: Any) -> np.ndarray:
    """Into what `flatten` gives, which leaves out any items under a gap."""
    if (
        lists.null_count
        or not len(lists)
        or type(lists.type) not in (pa.ListType, pa.LargeListType)
    ):
        return offsets_of(_numbers(pc.list_value_length(lists)))
    own = _numbers(lists.offsets)
    return np.subtract(own, own[0], dtype=np.int64)


def _zeros(kind: Any) -> Any:
    return pa.array([0 if pa.types.is_decimal(kind) else bytes(_width(kind))], kind)


def _width(kind: Any) -> int:
    return int(kind.byte_width) if pa.types.is_fixed_size_binary(kind) else 0


def _numbers(array: Any) -> np.ndarray:
    if array.null_count:
        array = array.fill_null(pa.scalar(False).cast(pa.int8()).cast(array.type))
    return np.asarray(array.to_numpy(zero_copy_only=False))


def _strings(array: Any, missing: np.ndarray, codes: bool) -> Data:
    if codes and len(array):
        try:
            if (found := _few_strings(array, missing)) is not None:
                return found
        except UnicodeError:  # it is for the element that holds it to raise
            pass
    return text(array) if len(array) else coded(np.zeros(0), ())


def text(array: Any) -> Text:
    """A view of an array of plain or large strings that is not empty."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32 if array.type == pa.string() else np.int64)
    return Text(bounds[array.offset :][: len(array) + 1], np.frombuffer(data or b"", np.uint8))


def _few_strings(array: Any, missing: np.ndarray) -> Data | None:
    """The strings as codes, if few are distinct."""
    names = sorted({*array[:GLANCE].to_pylist()} - {None})
    if len(names) > MOST_CODES:
        return None
    if names and max(map(len, spelt := [name.encode() for name in names])) <= WORD:
        codes = text(array).positions_in(spelt)
        if ((codes >= 0) | missing).all():
            return coded(np.maximum(codes, 0), names)
    encoded = array.dictionary_encode()
    if len(encoded.dictionary) > MOST_CODES:
        return None
    return coded(_numbers(encoded.indices), encoded.dictionary.to_pylist(), sort=True)


def _bits(array: Any, buffer: int) -> np.ndarray:
    """The flags in one of an array's buffers."""
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)[array.offset // 8 :]
    first = array.offset % 8
    return np.unpackbits(packed, count=first + len(array), bitorder="little")[first:].view(bool)


def _rows(table: Any, names: list[str], field: Callable[[int], Any]) -> Rows:
    return Rows(
        len(table),
        names,
        lambda name: column(field(names.index(name))),
        lambda where: _as_python(_part(table, where)),
    )


def _part(array: Any, where: Where) -> Any:
    if isinstance(where, slice):
        return array[where]
    try:
        return array.take(where)
    except pa.ArrowNotImplementedError:  # for string views, say
        join = pa.concat_tables if isinstance(array, pa.Table) else pa.chunked_array
        if isinstance(array, pa.RecordBatch):
            join = pa.Table.from_batches
        return join([array[at : at + 1] for at in where.tolist()])
