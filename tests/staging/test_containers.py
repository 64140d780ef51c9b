"""Tables and local containers. Each function is compared with CPython, with replay forbidden."""

import bisect
import dataclasses
import functools
import itertools
import math

import numpy as np
import pytest
from staging.compare import FLOATS, INTS, matches_python

from autograph import autograph

BANDS = [(0.0, 0.1), (1.5, 0.2), (4.0, 0.45)]
GRID = [[row * 10 + column for column in range(3)] for row in range(40)]
MATRIX = np.arange(12.0).reshape(4, 3)
RATES = {"low": 1, "high": 2.5, "none": None}
CODES = {k * k: f"code {k}" for k in range(50)}
CUTS = [-1.0, 0.0, 0.0, 2.5, 6]


@matches_python(INTS)
def test_tables_under_a_varying_index(k):
    limit, rate = BANDS[k % 3]
    return limit * rate, GRID[k * 3][k % 3], MATRIX[k % 4, -1], MATRIX[k % 4][k % 3], "abcdefg"[k]


@matches_python(INTS)
def test_dicts_under_a_varying_key(k):
    name = ("low", "high", "none", "other")[k % 4]
    return RATES.get(name, 0), name in RATES, CODES.get(k, "?"), k / 2 in CODES, CODES[k * k]


@matches_python(FLOATS, INTS)
def test_membership(x, k):
    return k in (1, 2, 3.0), k in {4, 5}, k in range(0, 9, 3), x in [k, 0.5], k not in CUTS


@matches_python(np.append(FLOATS, math.nan))
def test_bisect(x):
    by_key = bisect.bisect(BANDS, x, key=lambda band: band[0])
    return bisect.bisect_left(CUTS, x), bisect.bisect(CUTS, x), by_key, bisect.bisect(CUTS, x, 1, 4)


@matches_python(FLOATS, INTS)
def test_sorting(x, k):
    values = [x, k, 1, -x]
    values.sort(key=abs)
    return values, sorted([(k % 2, x), (1, 0.0)], reverse=True), sorted(RATES)[k % 3]


@matches_python(INTS)
def test_a_list_that_grows_and_shrinks(k):
    stack = [1]
    for i in range(k):
        if i % 3 == 2:
            stack.pop()
        else:
            stack.append(i)
    return len(stack), sum(stack), stack[-1], stack[len(stack) // 2], bool(stack[1:])


@matches_python(np.arange(0, 3000, 150))
def test_digits_collected_by_a_while_loop(k):
    digits = []
    while k:
        k, digit = divmod(k, 3)
        digits.insert(0, str(digit))
    return "".join(digits)


@matches_python(INTS)
def test_list_methods(k):
    values = [3, k, 5]
    alias = values
    values += [k + 1]
    values.extend(v * 2 for v in (1, k))
    values.remove(5)
    del values[k % 2]
    values[1:2] = [7, 8]
    values.reverse()
    return alias, values.index(7), values.count(k), values.pop(k % 3), values + [0], values == [k]


@matches_python(FLOATS, INTS)
def test_a_list_changed_in_a_varying_loop(x, k):
    totals = [0.0, 0.0, 0.0]
    for i in range(k):
        totals[i % 3] += x
    return totals


@matches_python(INTS)
def test_local_dicts_and_sets(k):
    counts, seen = {}, set()
    for value in (k % 2, k % 3, 1):
        counts[value] = counts.get(value, 0) + 1
        seen.add(value)
    record = {"k": k, **{name: rate for name, rate in RATES.items() if rate}}
    record.setdefault("extra", k * 2)
    record.update(low=-k)
    return counts[1], len(seen), 0 in seen, record.pop("k"), record


@matches_python(FLOATS, INTS)
def test_iterators(x, k):
    pairs = zip(BANDS, reversed(range(k)), strict=False)
    total = sum(i * rate * n for i, ((_, rate), n) in enumerate(pairs, 1))
    stream = iter(CUTS)
    first = next(stream)
    kept = list(map(abs, filter(lambda cut: cut < x, stream)))
    gaps = [b - a for a, b in itertools.pairwise(CUTS)]
    return total, first, len(kept), max(kept, default=None), gaps[k % 4]


@matches_python(FLOATS)
def test_searching_an_endless_count(x):
    return next(i for i in itertools.count(1) if i * i > x * 40)


COEFFICIENTS = [1 / (i + 1) for i in range(300)]


@matches_python(FLOATS / 7)
def test_long_static_loops(x):
    horner = functools.reduce(lambda total, c: total * x + c, COEFFICIENTS, 0.0)
    for i in range(5000):
        x = x * 0.5 + i % 3
    return horner, x, sum([x * c for c in COEFFICIENTS])


@matches_python(FLOATS, INTS)
def test_tuple_comparison_and_slicing(x, k):
    row = (1, x, k, 4)
    return row < (1, 2.0, 3), row[: k % 4] == (1,), sum(row[k:]), row * 2 + (k,)


@dataclasses.dataclass
class Pipe:
    diameter: float
    name: str


PIPES = [Pipe(i / 4, f"DN{i}") for i in range(50)]
RECORDS = [{"low": i, "high": i * 1.5} for i in range(50)]


@matches_python(INTS)
def test_tables_of_objects_and_dicts(k):
    return PIPES[k * 3].diameter, PIPES[k].name, RECORDS[k * 2]["high"]


@matches_python(FLOATS, INTS)
def test_local_arrays(x, k):
    values, words = np.arange(4.0), "a b".split()
    values[k % 4] = x
    values += 1
    words.append("c")
    return values.sum(), 2 in values, words[k % 3], sum(itertools.islice(CUTS, abs(k)))


@pytest.mark.parametrize("length", [3, 5000])
def test_reductions_over_rows_round_as_numpy_does(length, engine):
    rows = np.random.default_rng(0).normal(size=(40, length))
    rows[7, 1], weights = math.nan, np.linspace(0, 1, length)

    def summary(row):
        return np.sum(row), row.mean(), np.max(row), np.dot(row, weights), np.dot(row[1:], row[:-1])

    signature = "(n)->(),(),(),(),()"
    got = autograph(summary, signature=signature, fallback="error", engine=engine)(rows)
    np.testing.assert_array_equal(got, np.vectorize(summary, signature=signature)(rows))
