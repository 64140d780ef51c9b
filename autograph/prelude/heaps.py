"""Binary heaps. The bottom-up variant of sinking is `heapq`'s too, so the lists come out alike."""

from typing import Any

from autograph.prelude.lists import List, at, put, truncate


def push(heap: List, item: Any) -> None:
    heap.append(item)
    _raise(heap, item, len(heap) - 1, 0)


def pop(heap: List) -> Any:
    """Of a heap that is not empty."""
    last = at(heap, len(heap) - 1)
    truncate(heap, len(heap) - 1)
    return replace(heap, last) if heap else last


def replace(heap: List, item: Any) -> Any:
    """Of a heap that is not empty."""
    least = at(heap, 0)
    _sink(heap, item, 0)
    return least


def push_pop(heap: List, item: Any) -> Any:
    return replace(heap, item) if heap and at(heap, 0) < item else item


def build(heap: List) -> None:
    for root in range((len(heap) >> 1) - 1, -1, -1):
        _sink(heap, at(heap, root), root)


def _sink(heap: List, item: Any, root: int) -> None:
    """Let a hole fall to a leaf along the lesser children, and `item` rise from there."""
    size, hole = len(heap), root
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size and not at(heap, child) < at(heap, child + 1):
            child += 1
        put(heap, hole, at(heap, child))
        hole = child
    _raise(heap, item, hole, root)


def _raise(heap: List, item: Any, hole: int, root: int) -> None:
    while hole > root and item < (parent := at(heap, (hole - 1) >> 1)):
        put(heap, hole, parent)
        hole = (hole - 1) >> 1
    put(heap, hole, item)
