"""Where two features meet. Each must give CPython's value, and with no replay."""

import heapq
import math
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pytest
from staging.compare import INTS, matches_python

from autograph import autograph

CUBES = np.arange(1, 200.0) ** 3


@matches_python(CUBES)
def test_inexact_value_is_rounded_after_a_stay_in_a_heap(x):
    heap = []
    for i in range(int(x) % 4 + 1):
        heapq.heappush(heap, (x ** (1 / 3) + i, i))
    return math.ceil(heapq.heappop(heap)[0])


@matches_python(CUBES)
def test_inexact_value_is_a_key(x):
    return x ** (1 / 3) in {float(k) for k in range(int(x) % 7, 20)}


@matches_python(CUBES)
def test_inexact_value_is_formatted_or_moves_a_date(x):
    return f"{x ** (1 / 3)}", (date(2020, 1, 1) + timedelta(math.cbrt(x))).toordinal()


@matches_python(INTS)
def test_repeated_rows_are_one_list(k):
    grid = [[0] * (k % 3 + 1)] * (k % 2 + 2)
    grid[0][0] = k
    return grid[1][0]


@matches_python(INTS)
def test_a_list_shrinks_under_its_iterator(k):
    items = list(range(k % 7))
    for item in items:
        if item % 2 == 0:
            items.remove(item)
    return len(items), sum(items)


@matches_python(INTS)
def test_the_first_of_equal_keys_stays(k):
    counts = {}
    for key in (k % 2, float(k % 3), k > 3):
        counts[key] = counts.get(key, 0) + 1
    return str(list(counts))


@pytest.mark.parametrize(
    "values",
    [[1.5, 2.5, 3.0, 3, 0.0, -0.0, True], [Decimal("1.0"), Decimal("1.00"), range(0), range(2, 2)]],
    ids=["numbers", "objects"],
)
def test_an_item_that_changes_to_an_equal_one_is_seen(values, engine):
    settings = {"rates": [None]}

    def label(k):
        return f"{settings['rates'][0]} {k}"

    vectorized = autograph(label, engine=engine, fallback="error")
    for settings["rates"][0] in values:
        assert vectorized(np.arange(3)).tolist() == [*map(label, range(3))]
