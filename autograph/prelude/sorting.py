"""A stable sort. Where items have a total order there is one right result, so it is CPython's."""

from collections.abc import Callable
from typing import Any

from autograph.prelude.lists import List, at, move, put, resize

Before = Callable[[Any, Any], Any]

_RUN = 12


def sort(items: List, spare: List, before: Before) -> None:
    """Insertion makes short runs, which are then merged. `spare` is a list to work in."""
    size = len(items)
    for index in range(1, size):
        item, start = at(items, index), index - index % _RUN
        while index > start and before(item, earlier := at(items, index - 1)):
            put(items, index, earlier)
            index -= 1
        put(items, index, item)
    width = _RUN
    while width < size:
        resize(spare, size)
        for start in range(0, size - width, 2 * width):
            _merge(items, spare, start, width, min(start + 2 * width, size), before)
        width *= 2


def _merge(items: List, spare: List, start: int, width: int, stop: int, before: Before) -> None:
    move(spare, 0, items, start, width)
    left, right = 0, start + width
    while (left < width) & (right < stop):
        early, late = at(spare, left), at(items, right)
        overtakes = bool(before(late, early))
        put(items, left + right - width, late if overtakes else early)
        left, right = left + 1 - overtakes, right + overtakes
    move(items, left + right - width, spare, left, width - left)
