"""Operations on whole tiles that are more than one ufunc."""

from typing import Any

import numpy as np

from autograph_runtime.engines.numpy.lanes import count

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
    """`np.where` for ints and floats. A random test defeats branch prediction, so it blends bits."""
    size = len(out)
    if size < _SMALL or not size >> 5 < (taken := count(test)) < size - (size >> 5):
        if size < _SMALL or taken <= size >> 5:
            out[...] = no
            np.putmask(out, test, yes) if size < _SMALL else np.copyto(out, yes, where=test)
        else:
            out[...] = yes
            np.copyto(out, no, where=~test)
        return out
    bits, yes, no = out.view(np.int64), _bits(yes), _bits(no)
    if yes.ndim or no.ndim:
        np.bitwise_xor(yes, no, bits)
        np.multiply(bits, test, bits)
    else:
        np.multiply(yes ^ no, test, bits)
    np.bitwise_xor(bits, no, bits)
    return out


def _bits(values: Any) -> np.ndarray:
    return np.asarray(values).view(np.int64)


def select_flags(test: np.ndarray, yes: Any, no: Any, out: np.ndarray) -> np.ndarray:
    np.greater(no, test, out)
    out |= test & yes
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


def magnitude(values: np.ndarray) -> Any:
    """The largest absolute value, as a Python number. NaN if there is one."""
    return max(values.item(values.argmax()), -values.item(values.argmin()))
