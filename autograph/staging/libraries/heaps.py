"""`heapq`, on lists in memory."""

import heapq
from collections.abc import Callable
from functools import partial
from typing import Any

from autograph_runtime.trace import exceptions
from autograph_runtime.trace.branches import bail_where
from autograph_runtime.trace.signals import Unstageable
from autograph_runtime.trace.stored import Stored
from autograph_runtime.trace.values import type_of

from autograph.prelude import heaps
from autograph.staging import calls, items, sequences, sites
from autograph.staging.protocol import Overloads, by_cases


def _on_heap(definition: Callable[..., Any], needs_item: bool, heap: Any, *given: Any) -> Any:
    if type_of(heap) is list:
        sites.move(heap)
    if type(heap) is not Stored or heap.type is not list or heap.label is not None:
        raise Unstageable("a heap is not a list that can be kept in memory")
    for item in given:
        heap.expect(item)
    if needs_item:
        exceptions.throw_where(heap.length() == 0, IndexError)
    with exceptions.barred():  # a comparison that raises leaves the heap in CPython's own disorder
        return calls.call(definition, heap, *given)


def _first(reverse: bool, count: Any, iterable: Any, key: Any = None) -> Any:
    """`nsmallest` and `nlargest`, which are the start of a stable sort."""
    count = sequences.machine_int(count, "a count")
    bail_where(count <= 0, "no items are asked for, so they may not be looked at")
    ordered = calls.call(sorted, iterable, key=key, reverse=reverse)
    return items.get_item(ordered, items.make_slice(None, count, None))


OVERLOADS: Overloads = {
    heapq.heappush: by_cases(lambda heap, item, /: _on_heap(heaps.push, False, heap, item), 1),
    heapq.heappop: by_cases(lambda heap, /: _on_heap(heaps.pop, True, heap)),
    heapq.heapreplace: by_cases(lambda heap, item, /: _on_heap(heaps.replace, True, heap, item), 1),
    heapq.heappushpop: by_cases(lambda heap, x, /: _on_heap(heaps.push_pop, False, heap, x), 1),
    heapq.heapify: by_cases(lambda heap, /: _on_heap(heaps.build, False, heap)),
    heapq.nsmallest: by_cases(partial(_first, False), 1),
    heapq.nlargest: by_cases(partial(_first, True), 1),
}
