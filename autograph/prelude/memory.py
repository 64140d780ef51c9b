"""What the prelude stands on. Traced, each function is one operation, with no check of its own.

The bodies here give the same meaning to plain values, and check what the operations take on trust.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NoReturn, TypeVar

import numpy as np

T = TypeVar("T")

Buffer = list[Any]  # traced, an address


class Table:
    """Constant ints or bools, worked out on first use. The last stands for all that follow it."""

    is_constant = True  # so a definition that is given one may be shared

    def __init__(self, make: Callable[[], np.ndarray]) -> None:
        self._make = make

    @cached_property
    def values(self) -> np.ndarray:
        values = self._make()
        differing = np.flatnonzero(values != values[-1])
        values = values[: differing[-1] + 2 if len(differing) else 1]
        return values.astype(bool if values.dtype == bool else np.int64)


def lookup(table: Table, index: int) -> Any:
    assert index >= 0
    return table.values[min(index, len(table.values) - 1)].item()


def code(text: str, index: int) -> int:
    assert index >= 0
    return ord(text[index])


def view(text: str, start: int, stop: int) -> str:
    assert 0 <= start <= stop <= len(text)
    return text[start:stop]


def reserve(size: int) -> Buffer:
    assert size >= 0
    return [None] * size


def get(buffer: Buffer, index: int) -> int:
    assert index >= 0 and buffer[index] is not None
    return int(buffer[index])


def put(buffer: Buffer, index: int, word: int) -> None:
    assert index >= 0
    buffer[index] = word


def put_text(buffer: Buffer, index: int, text: str) -> None:
    assert 0 <= index <= len(buffer) - len(text)
    buffer[index : index + len(text)] = map(ord, text)


def fill(buffer: Buffer, index: int, count: int, word: int) -> None:
    assert count >= 0 and 0 <= index <= len(buffer) - count
    buffer[index : index + count] = [word] * count


def finish(buffer: Buffer, stop: int, start: int = 0) -> str:
    """These code points of a buffer as text. They are not written again."""
    assert 0 <= start <= stop <= len(buffer)
    return "".join(map(chr, buffer[start:stop]))


def in_cpython(result: type[T], function: Callable[..., T], *args: Any) -> T:
    """Leave a rare case to the real function, for the lanes that get here."""
    value = function(*args)
    assert type(value) is result
    return value


def fails(error: type[Exception], function: Callable[..., Any], *args: Any) -> NoReturn:
    """Raise what this call is known to raise. A handler can match it without making the call."""
    try:
        function(*args)
    except error:
        raise
    raise AssertionError(f"{function.__name__}{args} does not raise {error.__name__}")
