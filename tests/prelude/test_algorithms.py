"""The prelude's lists, heaps, hash tables and sums, run as plain Python beside the real ones."""

import heapq
import math
import operator
import random
from collections import Counter, deque

import numpy as np
import pytest

from autograph.prelude import hashing, heaps, lists, reductions, sets, sorting


def samples(longest=12, count=300):
    draw = random.Random(longest)
    for _ in range(count):
        yield draw, [draw.randint(-9, 9) for _ in range(draw.randint(0, longest))]


def test_slices():
    for draw, items in samples(count=1500):
        start, stop = (draw.choice([None, draw.randint(-15, 15)]) for _ in range(2))
        bounds = slice(start, stop, step := draw.choice([-4, -2, -1, 1, 2, 3]))
        first, count = lists.window(start, stop, step, len(items))
        lists.copy_strided(taken := [0] * count, 0, 1, items, first, step, count)
        assert taken == items[bounds]
        lists.delete_strided(left := items.copy(), first, step, count)
        del items[bounds]
        assert left == items


def test_changes_to_a_list():
    for draw, items in samples(40):
        lists.rotate(rotated := items.copy(), steps := draw.randint(-50, 50))
        (wanted := deque(items)).rotate(steps)
        assert rotated == list(wanted)
        lists.reverse(backwards := items.copy())
        assert backwards == items[::-1]
        lists.repeat(repeated := items.copy(), len(items) * (times := draw.randint(0, 5)))
        assert repeated == items * times
        start = draw.randint(0, len(items))
        removed, added = draw.randint(0, len(items) - start), draw.randint(0, 4)
        lists.make_room(roomy := items.copy(), start, removed, added)
        roomy[start : start + added] = items[start : start + removed] = [99] * added
        assert roomy == items


@pytest.mark.parametrize("test", [operator.lt, operator.le, operator.eq, operator.ne])
def test_searching_and_comparing(test):
    for draw, items in samples():
        other = items[: draw.randint(0, 12)] + [0] * draw.randint(0, 1)
        assert lists.compare(items, other, test, test in (operator.lt, operator.le)) == test(
            items, other
        )
        assert lists.find(items, 1, 2, 99) == (items.index(1, 2) if 1 in items[2:] else -1)


def test_sorting_is_stable():
    for _, items in samples(150, 100):
        sorting.sort(pairs := [*enumerate(items)], [], lambda a, b: a[1] < b[1])
        assert pairs == sorted(enumerate(items), key=operator.itemgetter(1))


def test_heaps_are_laid_out_as_heapqs():
    steps = [(heaps.push, heapq.heappush), (heaps.push_pop, heapq.heappushpop)]
    for draw, real in samples(40):
        heaps.build(ours := real.copy())
        heapq.heapify(real)
        for definition, function in [*steps, (heaps.replace, heapq.heapreplace)]:
            assert definition(ours, item := draw.randint(-9, 9)) == function(real, item)
        assert (heaps.pop(ours), ours) == (heapq.heappop(real), real)


def test_a_hash_table_keeps_a_dicts_order():
    draw, real = random.Random(0), {}
    index, keys, values = hashing.new_index(), [], []
    for step in range(4000):
        key = draw.randrange(150)
        entry = hashing.find(index, keys, key, code := key % 40)  # so that codes collide
        assert (entry != hashing.NONE) == (key in real)
        if key not in real:
            hashing.add(index, code)
            keys.append(key)
            values.append(real.setdefault(key, step))
        elif step % 3:
            hashing.delete(index, entry)
            assert values[entry] == real.pop(key)
        if step % 97 == 0:
            hashing.compact(index, keys, values)
            assert [*zip(keys, values, strict=True)] == [*real.items()]
        if step % 1500 == 0:
            for clear in (keys.clear, values.clear, real.clear, lambda: hashing.clear(index)):
                clear()
        assert index[hashing.SIZE] == len(real)


def test_the_order_of_a_set():
    draw = random.Random(0)
    for size in [*range(120), 5000, 90_000]:
        spread, scale = draw.choice([4 * size + 1, 2**50]), draw.choice([1, 64])
        members = [*dict.fromkeys(draw.randint(-spread, spread) * scale for _ in range(size))]
        order = hashing.set_order([*map(hash, members)], len(members))[: len(members)]
        assert [members[i] for i in order] == list(set(members))


@pytest.mark.parametrize(
    "name",
    "union intersection difference symmetric_difference issubset issuperset isdisjoint".split(),
)
def test_set_operations_keep_the_same_of_equal_members(name):
    for draw, items in samples():
        first = {float(draw.randint(-9, 9)) for _ in range(draw.randint(0, 12))}
        for other in (items, set(items)):
            got, wanted = getattr(sets, name)(first, other), getattr(first, name)(other)
            assert got is wanted or {*map(repr, got)} == {*map(repr, wanted)}


def test_counting_and_comparing_dicts():
    for _, items in samples():
        sets.count_elements(counts := {}, items)
        assert [*counts.items()] == [*Counter(items).items()]
        other = Counter(items[1:])
        assert sets.has_items(counts, other) == (other.items() <= counts.items())


def test_sums_round_as_numpys():
    for draw, items in samples(400, 150):
        floats = [draw.random() * 10.0**item for item in [0, *items]]
        assert reductions.float_sum(floats) == np.sum(floats)
        assert reductions.variance(floats) == np.var(floats)


def test_the_exact_sum_is_fsums():
    for draw, items in samples(8, 4000):
        floats = [draw.choice([-1, 1, 3, 0.0, -0.0]) * 2.0 ** (item * 53 // 4) for item in items]
        assert repr(reductions.exact_sum(floats)) == repr(math.fsum(floats))
    assert not math.isfinite(reductions.exact_sum([1e308, 1e308, -1e308]))
