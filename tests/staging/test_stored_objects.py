"""Arrays and instances that live in memory, and `itertools` over lists that do."""

import dataclasses
import itertools
import math
import statistics

import numpy as np
from staging.compare import matches_python

from autograph import autograph

N = np.arange(0, 24)


def scattered(n):
    return [(i * i * 7919 + n) % 23 - 9 for i in range(n)]


def fingerprint(items):
    total = 0
    for item in items:
        total = (total * 31 + item) % 1_000_003
    return total


@matches_python(N)
def test_a_table_whose_shape_varies(n):
    paths = np.zeros((n + 1, n % 5 + 2), dtype=int)
    paths[0, :] = 1
    for i in range(1, len(paths)):
        row = paths[i]
        row[0] = 1
        for j in range(1, paths.shape[1]):
            row[j] = paths[i - 1, j] + paths[i][j - 1]
    return paths[-1, -1], paths[:, 1].sum(), paths.max(), paths[n, n % 3]


@matches_python(N)
def test_a_fixed_shape_and_varying_indexes(n):
    counts = np.full((30, 40), 0.5)
    for x in scattered(n):
        counts[x, x * x % 40] += x
    return counts.sum(), counts.argmin()


@matches_python(N)
def test_an_array_goes_back_to_variables_for_a_use_that_needs_them(n):
    table = np.zeros((2, 3))
    table[n % 2, n % 3] = n
    return table[::-1][0, 1], (table + table[0]).sum()


@matches_python(N)
def test_arithmetic_on_slices_that_overlap(n):
    heat = np.ones(n + 3)
    heat[n // 2] = 9
    for _ in range(n % 4):
        heat[1:-1] += 0.1 * (heat[2:] - heat[1:-1] * 2 + heat[:-2])
        heat[1:] = heat[:-1]
    return heat[::2].mean(), (heat.mean() < heat).sum()


@matches_python(np.array([1, 7, 8, 9, 127, 128, 129, 300, 1000, 9000]))
def test_reductions_round_as_numpys(n):
    items = [(i * 7919 % 101 - 50) / 7 * 1.1 ** (i % 90) for i in range(n)]
    return np.sum(items), np.std(items), np.array(items).mean()


@matches_python(N * 5 + 1)
def test_a_list_of_any_length_is_one_call_of_python(n):
    return (
        statistics.pstdev([x / 7 for x in scattered(n)]),
        np.median(scattered(n)),
        str(scattered(n)),
    )


@matches_python(N + 1)
def test_ints_among_floats(n):
    items = [0] * (n + 1)
    for i in range(n):
        items[i + 1] = items[i] + i / 3
    return np.mean(items), math.fsum(items), str([*items, True])


@matches_python(N * 3)
def test_islice_takes_as_many_as_cpythons(n):
    source = iter(scattered(12))
    taken = fingerprint(itertools.islice(source, n % 4, n % 7, n % 5 + 1))
    return taken, next(source), fingerprint(itertools.islice(scattered(n), 2, None))


@matches_python(N)
def test_ufuncs(n):
    steps = np.arange(n)
    return np.sum(np.sqrt(steps) * np.abs(steps - 5) ** 2)


@matches_python(N)
def test_zip_of_a_varying_number_of_rows(n):
    rows = [scattered(i % 3 + 2) for i in range(n)]
    return fingerprint(fingerprint(column) for column in zip(*rows))  # noqa: B905


@matches_python(N)
def test_a_list_grows_beside_a_zipped_generator(n):
    found = []
    for a, b in zip(map(abs, scattered(n)), range(9), strict=False):
        found.append(a * b)
    return fingerprint(found)


def test_a_zipped_generator_sees_its_list_change():
    def function(n):
        items = scattered(n + 1)
        for a, i in zip((x * 2 for x in items), range(9), strict=False):
            items[-1] = a + i
        return items[-1]

    assert autograph(function, fallback="allow")(N).tolist() == [*map(function, N.tolist())]


@dataclasses.dataclass
class Body:
    x: float
    speed: float = 0.0


@matches_python(N * 3)
def test_objects_in_a_list_change(n):
    bodies = [Body(float(x)) for x in scattered(n)] + [first := Body(1.0)]
    for _ in range(n % 5):
        for body in bodies:
            body.speed -= body.x / 8
            body.x += body.speed
    return sum(body.x for body in bodies), first.x, bodies[0] is first


class Node:
    def __init__(self, key, rest=None):
        self.key, self.rest = key, rest


@matches_python(N * 3)
def test_a_linked_list(n):
    head = None
    for x in scattered(n):
        head = Node(x, head)
    total = 0
    while head is not None:
        total, head = total * 3 % 1001 + head.key, head.rest
    return total


@matches_python(N)
def test_an_attribute_that_only_some_have(n):
    nodes = [Node(x) for x in scattered(n)]
    for node in nodes:
        if node.key > 0:
            node.mark = node.key
    return sum(getattr(node, "mark", 100) for node in nodes)


@matches_python(N % 9)
def test_combinations(n):
    items = scattered(n)
    return (
        fingerprint(a * 2 + b - c for a, b, c in itertools.combinations(items, 3)),
        fingerprint(a * 2 + b for a, b in itertools.permutations(items, 2)),
        fingerprint(a * 2 + b for a, b in itertools.product(items, range(n % 3))),
        fingerprint(itertools.starmap(max, itertools.zip_longest(items, (5, 6, 7), fillvalue=0))),
    )


@matches_python(N)
def test_running_totals_and_groups(n):
    items, runs = scattered(n), []
    for key, group in itertools.groupby(items, lambda x: x // 9):
        runs.append(key * sum(group))
    totals = itertools.accumulate(itertools.chain.from_iterable([items, runs]), max, initial=-3)
    return fingerprint(runs), fingerprint(itertools.takewhile(lambda x: x < 12, totals))


@matches_python(N)
def test_compress_ends_with_the_shorter(n):
    items = scattered(n)
    return (
        fingerprint(itertools.compress(items, scattered(11))),
        fingerprint(itertools.compress(items, (x > 0 for x in items))),
        fingerprint(itertools.compress(itertools.count(n), selectors=[x % 3 for x in items])),
        fingerprint(itertools.compress((n, 2, 3), (n % 2, "", "a", 1))),
    )


@matches_python(N)
def test_compress_takes_a_selector_for_each_item(n):
    counter = itertools.count(n % 2)
    total = fingerprint(itertools.compress((x * x for x in scattered(n)), counter))
    return total, next(counter), statistics.fmean(x / 2 for x in range(n + 1))


@matches_python(N)
def test_an_exact_sum_of_any_iterable(n):
    terms = (x * 10.0 ** (x % 20) for x in scattered(n * 9))
    return math.fsum(terms), math.fsum(range(n * 9)), math.fsum(map(abs, (n, 0.1, -0.2)))


def test_a_group_is_empty_once_the_next_is_given():
    def function(n):
        return sum(len(list(group)) for _, group in list(itertools.groupby(scattered(n % 3))))

    assert autograph(function, fallback="allow")(N).tolist() == [*map(function, N.tolist())]
