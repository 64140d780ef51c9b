"""Operations on whole tiles that are more than one ufunc."""

from typing import Any

import numpy as np

# The public function adds a Python frame that takes twice as long as the count of a small tile.
count: Any = getattr(np._core.multiarray, "count_nonzero", np.count_nonzero)  # type: ignore[attr-defined]

_SMALL = 1500  # below this many lanes, the number of calls matters more than what each does


def box(value: Any) -> np.ndarray:
    """An object as an array without dimensions, so that NumPy does not look inside it."""
    boxed = np.empty((), object)
    boxed[()] = value
    return boxed


def fill(out: np.ndarray, values: Any) -> np.ndarray:
    out[...] = values
    return out


def select(test: np.ndarray, yes: Any, no: Any, out: np.ndarray) -> np.ndarray:
    """`np.where` for ints and floats. A mixed test defeats branch prediction, so it blends bits."""
    if len(out) < _SMALL:
        out[...] = no
        np.putmask(out, test, yes)
        return out
    taken, few = count(test), len(out) >> 4
    if taken <= few or taken >= len(out) - few:
        usual, rare, mask = (no, yes, test) if taken <= few else (yes, no, ~test)
        out[...], positions = usual, mask.nonzero()[0]
        out[positions] = items(rare, positions)
        return out
    bits, yes, no = out.view(np.int64), _bits(yes), _bits(no)
    np.multiply(np.bitwise_xor(yes, no, bits) if yes.ndim or no.ndim else yes ^ no, test, bits)
    np.bitwise_xor(bits, no, bits)
    return out


def overlay(target: np.ndarray, mask: np.ndarray, taken: int, values: Any) -> None:
    """`target[mask] = values[mask]`, where `taken` items of the mask are set."""
    size, kind = len(target), target.dtype.kind
    if kind == "O":
        np.copyto(target, values, where=mask)
    elif size < _SMALL:
        np.putmask(target, mask, values)
    elif kind == "b":
        target[...] = select_flags(mask, values, target, np.empty_like(target))
    elif taken <= size >> 3:
        positions = mask.nonzero()[0]
        target[positions] = items(values, positions)
    elif taken >= size - (size >> 3):
        others = (~mask).nonzero()[0]
        kept = target[others]
        target[...] = values
        target[others] = kept
    else:
        bits = target.view(np.int64)
        change = bits ^ _bits(values)
        bits ^= np.multiply(change, mask, change)


def items(values: Any, positions: np.ndarray) -> Any:
    """Some items of an array, or else a uniform value as it is."""
    return values[positions] if isinstance(values, np.ndarray) and values.ndim else values


def _bits(values: Any) -> np.ndarray:
    return np.asarray(values).view(np.int64)


def select_flags(test: np.ndarray, yes: Any, no: Any, out: np.ndarray) -> np.ndarray:
    # NumPy has no vector loop for logic between an array and a single flag.
    if np.ndim(no):
        np.greater(no, test, out)
    else:
        out[...] = ~test if no else False
    if np.ndim(yes) or yes:
        out |= test & yes if np.ndim(yes) else test
    return out


def select_objects(test: np.ndarray, yes: Any, no: Any, out: np.ndarray) -> np.ndarray:
    out[...] = no
    np.copyto(out, yes, where=test)
    return out


def lookup(table: np.ndarray, index: np.ndarray, out: np.ndarray) -> np.ndarray:
    return table.take(index, None, out, "clip") if len(table) else out


def lookup_one(table: np.ndarray, index: int) -> Any:
    if 0 <= index < len(table):
        return table.item(index)
    return table.item(0 if index < 0 else -1) if len(table) else np.zeros(1, table.dtype).item()


def search(table: np.ndarray, key: np.ndarray, right: bool, out: np.ndarray) -> np.ndarray:
    """`np.searchsorted`, without a mispredicted branch at every step for every lane."""
    size = len(table)
    if len(key) < _SMALL or not size:
        out[...] = table.searchsorted(key, "right" if right else "left")
        return out
    passes = np.greater_equal if right else np.greater
    if size <= 32:
        total = np.zeros(len(key), np.uint8)
        for edge in table:
            total += passes(key, edge).view(np.uint8)
        out[...] = total
        return out
    out[...] = 0
    while size:
        half = size // 2 or 1
        out += passes(key, table[half - 1 :].take(out, mode="clip")) * half
        size -= half
    return out


def least(values: np.ndarray) -> Any:
    """The least value, or NaN if there is one. `argmin` starts far quicker than `min`."""
    return values.item(values.argmin())


def magnitude(values: np.ndarray) -> Any:
    """The largest absolute value, as a Python number. NaN if there is one."""
    return max(values.item(values.argmax()), -values.item(values.argmin()))
