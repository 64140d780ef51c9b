"""Lists whose length, indexes or items vary, which live in memory."""

import bisect
import dataclasses
import heapq
import math

import numpy as np
import pytest
from autograph_runtime.ir import opcodes
from staging.compare import assert_matches_python, matches_python

from autograph import autograph

N = np.arange(0, 40)


def scattered(n):
    return [(i * 7919 + n) % 23 - 9 for i in range(n)]


def fingerprint(items):
    total = len(items)
    for item in items:
        total = (total * 31 + item) % 1_000_003
    return total


def uses_memory(function, *args):
    return any(op.type is opcodes.Allocate for op in autograph(function).graph(*args).operations)


@matches_python(N)
def test_any_length_and_index(n):
    best = [0.0] * (n + 1)
    for weight, value in [(3, 4.0), (4, 5.5), (7, 10.0)]:
        for room in range(n, weight - 1, -1):
            best[room] = max(best[room], best[room - weight] + value)
    return best[-1]


@matches_python(np.array([0, 1, 300, 5000]))
def test_more_turns_and_items_than_variables_could_hold(n):
    items = []
    while len(items) < n:
        items.append(len(items) * 37 % 101)
    return fingerprint(sorted(items))


@matches_python(np.array([-(2**63), -41, -40, -1, 0, 39, 40, 2**63 - 1]))
def test_an_index_outside_raises(i):
    items = [0] * 40
    items[i] = 1
    return items[i] + items[39]


@matches_python(N)
def test_an_index_error_is_caught(n):
    items = scattered(n % 5)
    try:
        return items[n % 7 - 3] + items.pop() + items.pop(0)
    except IndexError:
        return 100 + len(items)


@matches_python(N)
def test_methods(n):
    items = scattered(n)
    items.insert(n // 3 - 4, 50)
    items.insert(99, 51)
    items.extend(range(n % 4))
    items += items
    items.remove(50)
    items.reverse()
    taken = items.pop(n % 3) + items.pop()
    del items[n % 2 - 1]
    return fingerprint(items), taken, items.count(2), items.index(51) if 51 in items else -1


@pytest.mark.parametrize("step", [None, 1, 2, -1, -3, "varying"])
def test_slices(step, engine):
    def function(n):
        items, by = scattered(n % 13), (n % 5 - 2 or 3) if step == "varying" else step
        start, stop = n % 7 - 3, n * 5 % 17 - 6
        taken = fingerprint(items[start:stop:by]) + fingerprint(items[::by])
        items[start:stop:by] = [-item for item in items[start:stop:by]]
        del items[stop::by]
        items[start:1] = (1, 2, 3)
        return taken, fingerprint(items)

    assert_matches_python(function, np.arange(120), engine=engine)


@matches_python(N)
def test_concatenation_repetition_and_comparison(n):
    items = [1, 2] * (n % 4 - 1) + scattered(n % 3) + [n]
    items *= n % 3
    other = (n % 2) * items
    return fingerprint(items), items == other, items < other, items >= [1, 2, 1], items != []


@matches_python(N)
def test_aliases_and_callees_see_changes(n):
    def grow(items, count):
        for i in range(count):
            items.append(i)

    first, second = [1], [2]
    alias = first if n % 2 else second
    grow(alias, n)
    alias[0] = 9
    return fingerprint(first), fingerprint(second)


@matches_python(N * 1237)
def test_recursion_appends_to_its_callers_list(n):
    found = []

    def collect(rest):
        if rest > 0:
            found.append(rest % 10)
            collect(rest // 10)

    collect(n)
    return fingerprint(found)


@matches_python(N)
def test_recursion_returns_lists(n):
    def quicksort(items):
        if len(items) < 2:
            return items
        pivot, *rest = items
        low, high = [x for x in rest if x < pivot], [x for x in rest if x >= pivot]
        return quicksort(low) + [pivot] + quicksort(high)

    return fingerprint(quicksort(scattered(n)))


@matches_python(N % 9)
def test_nested_lists(n):
    grid = [[0] * (n + 1) for _ in range(n + 1)]
    shared = [[0]] * (n + 1)
    for i in range(n + 1):
        shared[i][0] += i
        for j in range(n + 1):
            grid[i][j] = grid[i - 1][j] + grid[i][j - 1] if i and j else 1
    return grid[n][n], shared[0][0]


@matches_python(N % 12)
def test_rows_that_swap(n):
    row = [1]
    for _ in range(n):
        following = [1]
        for left, right in zip(row, row[1:], strict=False):
            following.append(left + right)
        row = following + [1]
    return fingerprint(row)


@matches_python(N, widened=True)
def test_items_of_several_forms(n):
    items = [0] * (n + 1)
    for i in range(n):
        items[i] = None if i % 5 == 0 else (i, i > 3) if i % 5 == 1 else i / 2 if i % 2 else i
    item = items[n // 2]
    return type(item) is int, item is None, item[0] + item[1] if type(item) is tuple else item or 0


@matches_python(N)
def test_strings_as_items(n):
    words = []
    for i in range(n):
        words.append("fizz" if i % 3 == 0 else "buzz" if i % 5 == 0 else "")
    return words.count("fizz"), len(words[-1]) if words else -1


@dataclasses.dataclass
class Point:
    x: int
    y: float


@matches_python(N)
def test_objects_as_items(n):
    points = [Point(i, i / 2) for i in range(n)]
    return sum(point.x * point.y for point in points) + 0.0


@matches_python(N % 6)
def test_an_object_that_changes_after_it_is_stored(n):
    points = [Point(i, 0.5) for i in range(n)]
    for point in points:
        point.x += n
    return sum(point.x for point in points)


@matches_python(N)
def test_sorting_is_stable(n):
    pairs = [(item % 4, i) for i, item in enumerate(scattered(n))]
    by_key = sorted(pairs, key=lambda pair: pair[0], reverse=n % 2 == 1)
    pairs.sort(reverse=True)
    return fingerprint([i for _, i in by_key]), fingerprint([i for _, i in pairs])


def test_sorting_a_nan_is_left_to_cpython():
    def function(n):
        return sorted([math.nan if i == 2 else float(-i) for i in range(n)])[0] + 1

    got = autograph(function, fallback="allow")(N[1:]).tolist()
    assert repr(got) == repr([function(n) for n in N[1:].tolist()])


@matches_python(N)
def test_bisect(n):
    items = []
    for item in scattered(n):
        bisect.insort(items, item)
    return fingerprint(items), bisect.bisect_left(items, 2), bisect.bisect(items, 2)


@matches_python(N)
def test_bisect_between_bounds(n):
    items = sorted(scattered(n % 9))
    return bisect.bisect_left(items, 0.5, n % 12), bisect.bisect(items, n - 20, 0, n % 7)


@matches_python(N)
def test_heaps_are_laid_out_as_cpythons(n):
    heap = scattered(n)
    heapq.heapify(heap)
    heapq.heappush(heap, n % 7)
    taken = heapq.heappushpop(heap, 3) + heapq.heapreplace(heap, 5) + heapq.heappop(heap)
    return fingerprint(heap), taken, fingerprint(heapq.nlargest(3, heap)), heapq.heappop(heap)


@matches_python(N)
def test_tuples_of_varying_length(n):
    items = tuple(x for x in scattered(n) if x % 2) + (1, 2)
    first, *middle, last = items
    return fingerprint(items[1:] * 2), first + last + len(middle), items > (3,)


@matches_python(N)
def test_a_list_that_changes_while_it_is_iterated_over(n):
    items = [n]
    for item in items:
        if item > 1:
            items.append(item // 2)
    return fingerprint(items)


def test_short_lists_with_static_indexes_stay_in_variables():
    def function(x):
        items = [x * i for i in range(12)]
        items[3] += sorted([x, 2, -x])[1]
        return sum(items)

    assert not uses_memory(function, N)


def test_a_long_list_goes_back_to_variables_for_a_use_that_needs_them(engine):
    def function(x):
        return math.hypot(*[(x * i + 1.5) * (x - i) / (i + 2.5) + x * x for i in range(500)])

    assert_matches_python(function, N[:4] * 1.0, engine=engine)


def test_an_element_that_builds_too_much_replays():
    function = autograph(lambda n: len([0.5] * n), fallback="allow")
    assert function(np.array([3, 5_000_000, -1])).tolist() == [3, 5_000_000, 0]
