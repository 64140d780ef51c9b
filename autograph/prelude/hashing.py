"""The index of a hash table whose entries are kept in order of insertion. It probes linearly.

An entry is a position in the table's lists of keys and values. A code is a hash that is not
negative. The index holds only ints, so all tables share the graphs of most functions here.
"""

from typing import Any

from autograph.prelude.lists import List, at, move, same, truncate
from autograph.prelude.memory import Buffer, fill, get, put, reserve

NONE = -1  # the entry of a free slot, and the code of a deleted entry
# The words of an index. There are MASK + 1 slots, a power of two, and at most half are taken.
SIZE, ENTRIES, VERSION, IS_SHUFFLED, MASK, SLOTS, CODES = range(7)

_FIRST_SLOTS = 32
_LINEAR_PROBES = 9


def new_index() -> Buffer:
    index = reserve(CODES + 1)
    put(index, VERSION, 0)
    clear(index)
    return index


def clear(index: Buffer) -> None:
    put(index, SIZE, 0)
    put(index, ENTRIES, 0)
    put(index, VERSION, get(index, VERSION) + 1)
    put(index, IS_SHUFFLED, 0)
    put(index, MASK, 0)
    slots: Any = reserve(1)
    put(slots, 0, NONE)
    put(index, SLOTS, slots)
    put(index, CODES, slots)


def find(index: Buffer, keys: List, key: Any, code: int) -> int:
    """The entry for `key`, or NONE."""
    slots, codes, mask = buffer_at(index, SLOTS), buffer_at(index, CODES), get(index, MASK)
    slot = code & mask
    while (entry := get(slots, slot)) != NONE:
        if get(codes, entry) == code and same(at(keys, entry), key):
            break
        slot = (slot + 1) & mask
    return entry


def add(index: Buffer, code: int) -> None:
    """A new last entry, for a key that is not there."""
    entry = get(index, ENTRIES)
    if 2 * entry >= get(index, MASK):
        _grow(index)
    put(buffer_at(index, CODES), entry, code)
    put(index, ENTRIES, entry + 1)
    _count(index, 1)
    _enter(index, entry)


def delete(index: Buffer, entry: int) -> None:
    """The entry keeps its slot, so that searches go on past it."""
    put(buffer_at(index, CODES), entry, NONE)
    put(index, IS_SHUFFLED, 1)
    _count(index, -1)


def compact(index: Buffer, keys: List, values: List) -> None:
    """Drop deleted entries, so that `keys` and `values` are those that iteration gives."""
    if get(index, SIZE) < get(index, ENTRIES):
        codes, kept = buffer_at(index, CODES), 0
        for entry in range(get(index, ENTRIES)):
            if (code := get(codes, entry)) != NONE:
                move(keys, kept, keys, entry, 1)
                move(values, kept, values, entry, 1)
                put(codes, kept, code)
                kept += 1
        truncate(keys, kept)
        truncate(values, kept)
        put(index, ENTRIES, kept)
        _enter_all(index)


def buffer_at(index: Buffer, word: int) -> Any:
    """Traced, it is one load: of an address."""
    return index[word]


def _count(index: Buffer, change: int) -> None:
    put(index, SIZE, get(index, SIZE) + change)
    put(index, VERSION, get(index, VERSION) + 1)


def _grow(index: Buffer) -> None:
    size = max(4 * get(index, MASK) + 4, _FIRST_SLOTS)
    old = buffer_at(index, CODES)
    codes: Any = reserve(size >> 1)
    slots: Any = reserve(size)
    for entry in range(get(index, ENTRIES)):
        put(codes, entry, get(old, entry))
    put(index, MASK, size - 1)
    put(index, CODES, codes)
    put(index, SLOTS, slots)
    _enter_all(index)


def _enter_all(index: Buffer) -> None:
    fill(buffer_at(index, SLOTS), 0, get(index, MASK) + 1, NONE)
    for entry in range(get(index, ENTRIES)):
        if get(buffer_at(index, CODES), entry) != NONE:
            _enter(index, entry)


def _enter(index: Buffer, entry: int) -> None:
    slots, mask = buffer_at(index, SLOTS), get(index, MASK)
    slot = get(buffer_at(index, CODES), entry) & mask
    while get(slots, slot) != NONE:
        slot = (slot + 1) & mask
    put(slots, slot, entry)


def set_order(hashes: Buffer, count: int) -> Buffer:
    """The order in which a real set gives members of these hashes, added one by one."""
    table, size = reserve(8), 8
    fill(table, 0, size, NONE)
    for member in range(count):
        put(table, _free_slot(table, size - 1, get(hashes, member)), member)
        if 5 * (member + 1) >= 3 * (size - 1):
            old, old_size = table, size
            while size <= (member + 1) * (2 if member >= 50_000 else 4):
                size *= 2
            table = reserve(size)
            fill(table, 0, size, NONE)
            for slot in range(old_size):
                if (moved := get(old, slot)) != NONE:
                    put(table, _free_slot(table, size - 1, get(hashes, moved)), moved)
    done = 0
    for slot in range(size):
        if (found := get(table, slot)) != NONE:
            put(table, done, found)
            done += 1
    return table


def _free_slot(table: Buffer, mask: int, rest: int) -> int:
    """A few neighbours are tried, and then a jump that draws on higher bits of the hash."""
    slot = start = rest & mask
    while get(table, slot) != NONE:
        slot += 1
        if slot > start + _LINEAR_PROBES or start + _LINEAR_PROBES > mask:
            rest = (rest >> 5) & (2**59 - 1)
            slot = start = (5 * start + 1 + rest) & mask
    return slot
