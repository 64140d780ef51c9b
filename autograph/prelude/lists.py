"""What lists do in a loop.

Traced, each of the first few functions is a few operations on memory, with no check of its own.
Their bodies give the same meaning to real lists, and check what the operations take on trust.
"""

from collections.abc import Callable, Iterator
from typing import Any

List = list[Any]

_FEW = 16  # items that go from the start to the end, where the others then need not move


def at(items: List, index: int) -> Any:
    assert index >= 0
    return items[index]


def put(items: List, index: int, item: Any) -> None:
    assert index >= 0
    items[index] = item


def resize(items: List, length: int) -> None:
    """Any new items are yet to be put."""
    assert length >= 0
    items[length:] = [NotImplemented] * (length - len(items))


def truncate(items: List, length: int) -> None:
    assert 0 <= length <= len(items)
    del items[length:]


def drop(items: List, count: int) -> None:
    """Forget the first items, at constant cost."""
    assert 0 <= count <= len(items)
    del items[:count]


def move(target: List, to: int, source: List, start: int, count: int) -> None:
    assert min(to, start, count) >= 0 and to + count <= len(target) and start + count <= len(source)
    target[to : to + count] = source[start : start + count]


def same(a: Any, b: Any) -> bool:
    """How containers compare their items."""
    return a is b or bool(a == b)


def window(start: int | None, stop: int | None, step: int, size: int) -> tuple[int, int]:
    """The first index of a slice, and how many it has. `step` is not zero."""
    if step > 0:
        first = 0 if start is None else _clamp(start, size, 0)
        span = (size if stop is None else _clamp(stop, size, 0)) - first
    else:
        first = size - 1 if start is None else _clamp(start, size, -1)
        span = first - (-1 if stop is None else _clamp(stop, size, -1))
    return first, (max(span, 0) + abs(step) - 1) // abs(step)


def _clamp(index: int, size: int, lowest: int) -> int:
    return max(index + size, lowest) if index < 0 else min(index, size + lowest)


def find(items: List, item: Any, start: int, stop: int) -> int:
    """The first index of `item` from `start` and before `stop`, or -1."""
    for index in range(start, stop):
        if index >= len(items):
            break
        if same(at(items, index), item):
            return index
    return -1


def compare(left: List, right: List, decide: Callable[[Any, Any], Any], ordered: bool) -> Any:
    """`decide` on the first items that differ if `ordered`, and otherwise on the lengths."""
    index = 0
    while index < min(len(left), len(right)):
        a, b = at(left, index), at(right, index)
        if not same(a, b):
            return decide(a, b) if ordered else decide(0, 1)
        index += 1
    return decide(len(left), len(right))


def reverse(items: List) -> None:
    last = len(items) - 1
    for index in range(len(items) >> 1):
        early, late = at(items, index), at(items, last - index)
        put(items, index, late)
        put(items, last - index, early)


def repeat(items: List, total: int) -> None:
    """Grow to a multiple of the present length, by doubling what is there."""
    done = len(items)
    resize(items, total)
    while done < total:
        move(items, done, items, 0, min(done, total - done))
        done *= 2


def make_room(items: List, start: int, removed: int, added: int) -> None:
    """Replace some items by others, which are yet to be put."""
    size = len(items)
    resize(items, max(size, size - removed + added))
    move(items, start + added, items, start + removed, size - start - removed)
    truncate(items, size - removed + added)


def copy_strided(
    target: List, to: int, step: int, source: List, start: int, stride: int, count: int
) -> None:
    for index in range(count):
        put(target, to + index * step, at(source, start + index * stride))


def delete_strided(items: List, first: int, step: int, count: int) -> None:
    if count > 0:
        lowest, step, size = min(first, first + (count - 1) * step), abs(step), len(items)
        for index in range(count):
            gone = lowest + index * step
            kept = step - 1 if index + 1 < count else size - gone - 1
            move(items, gone - index, items, gone + 1, kept)
        truncate(items, size - count)


def transposed(rows: List) -> Iterator[tuple[Any, ...]]:
    """`zip(*rows)`, of sequences."""
    index = 0
    while rows and all(index < len(row) for row in rows):
        yield tuple([row[index] for row in rows])
        index += 1


def rotate(items: List, steps: int) -> None:
    """Move each item `steps` to the right, and those at the end to the start."""
    size = len(items)
    if size > 0:
        steps %= size
        if (rest := size - steps) <= min(steps, _FEW):
            resize(items, size + rest)
            move(items, size, items, 0, rest)
            drop(items, rest)
        else:
            make_room(items, 0, 0, steps)
            move(items, 0, items, size, steps)
            truncate(items, size)
