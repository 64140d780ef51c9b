"""A hash table that keeps its entries in order of insertion, and probes an index linearly.

An entry is one position in `keys`, `values` and `codes`. A code is a hash that is not negative.
"""

from typing import Any, NamedTuple

from autograph.prelude.lists import List, at, fill, put, resize, same, truncate

NONE = -1  # the entry of a free slot, and the code of a deleted entry
FIRST_SLOTS = 8
SIZE, VERSION = range(2)


class Table(NamedTuple):
    keys: List
    values: List
    codes: List
    slots: List  # a power of two of them, of which at most half are taken
    counts: List  # the live entries, and the changes to which those are


def find(table: Table, key: Any, code: int) -> int:
    """The entry for `key`, or NONE."""
    mask = len(table.slots) - 1
    slot = code & mask
    while (entry := at(table.slots, slot)) != NONE:
        if at(table.codes, entry) == code and same(at(table.keys, entry), key):
            break
        slot = (slot + 1) & mask
    return entry


def add(table: Table, key: Any, code: int, value: Any) -> None:
    """For a key that is not there."""
    table.keys.append(key)
    table.values.append(value)
    table.codes.append(code)
    _count(table, 1)
    first = len(table.codes) - 1
    if 2 * first >= len(table.slots):
        _squeeze(table)
        _free_slots(table.slots, len(table.codes))
        first = 0
    _index(table, first)


def delete(table: Table, entry: int) -> None:
    """The entry keeps its slot, so that searches go on past it."""
    put(table.codes, entry, NONE)
    _count(table, -1)


def clear(table: Table) -> None:
    _count(table, -at(table.counts, SIZE))
    _cut(table, 0)
    _free_slots(table.slots, 0)


def compact(table: Table) -> None:
    """Drop deleted entries, so that `keys` and `values` are those that iteration gives."""
    if at(table.counts, SIZE) < len(table.codes):
        _squeeze(table)
        _free_slots(table.slots, len(table.codes))
        _index(table, 0)


def _count(table: Table, change: int) -> None:
    put(table.counts, SIZE, at(table.counts, SIZE) + change)
    put(table.counts, VERSION, at(table.counts, VERSION) + 1)


def _squeeze(table: Table) -> None:
    kept = 0
    for entry in range(len(table.codes)):
        if (code := at(table.codes, entry)) != NONE:
            put(table.keys, kept, at(table.keys, entry))
            put(table.values, kept, at(table.values, entry))
            put(table.codes, kept, code)
            kept += 1
    _cut(table, kept)


def _cut(table: Table, length: int) -> None:
    truncate(table.keys, length)
    truncate(table.values, length)
    truncate(table.codes, length)


def _free_slots(slots: List, entries: int) -> None:
    size = FIRST_SLOTS
    while size < 4 * entries:
        size *= 2
    resize(slots, size)
    fill(slots, NONE)


def _index(table: Table, first: int) -> None:
    mask = len(table.slots) - 1
    for entry in range(first, len(table.codes)):
        slot = at(table.codes, entry) & mask
        while at(table.slots, slot) != NONE:
            slot = (slot + 1) & mask
        put(table.slots, slot, entry)
