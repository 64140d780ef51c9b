"""Sets, dicts, deques and bytearrays that grow as each element needs."""

import datetime
import math
from collections import Counter, defaultdict, deque

import numpy as np
import pytest
from staging.compare import assert_matches_python, matches_python

from autograph import FallbackError, autograph

N = np.arange(0, 60)


def scattered(n):
    return [(i * i * 7919 + n) % 101 - 30 for i in range(n)]


def fingerprint(items):
    total = 0
    for item in items:
        total = (total * 31 + item) % 1_000_003
    return total


@matches_python(N + 1)
def test_a_set_in_a_while_loop(n):
    seen = set()
    while n not in seen:
        seen.add(n)
        n = n // 2 if n % 2 == 0 else 3 * n + 1
    return len(seen), max(seen), sum(seen)


@matches_python(N)
def test_a_set_is_iterated_over_in_cpythons_order(n):
    return fingerprint(set(scattered(n))), fingerprint({n, 64, -1, n * 8})


@matches_python(N % 20)
def test_a_set_of_strings_is_too(n):
    return "".join({str(x) for x in scattered(n)})


def test_the_order_of_a_set_that_lost_a_member_is_left_to_cpython():
    def function(n):
        members = set(scattered(n))
        members.discard(n - 30)
        return fingerprint(members)

    assert autograph(function, fallback="allow")(N).tolist() == [*map(function, N.tolist())]


@matches_python(N)
def test_the_algebra_of_sets(n):
    a, b = set(scattered(n)), set(range(n % 40))
    both, rest = a & b, a - b
    b ^= {1, 2, 70}
    return fingerprint(sorted(both)), sum(rest), len(a | b), both <= a, a.isdisjoint(b), a == rest


KEY_OPERATIONS = {
    "keys & keys": lambda a, b: a.keys() & b.keys(),
    "keys & set": lambda a, b: a.keys() & set(b),
    "set - keys": lambda a, b: set(b) - a.keys(),
}


@pytest.mark.parametrize("name", KEY_OPERATIONS)
def test_the_algebra_of_keys(name):
    def function(n):
        members = operation(dict.fromkeys(range(n % 5)), {x / 1: 0 for x in range(1, n % 7)})
        return len(members), type(sum(sorted(members))) is int

    operation = KEY_OPERATIONS[name]
    assert_matches_python(function, N, engine="numpy")


@matches_python(N % 13)
def test_tuples_of_varying_length_as_keys(n):
    items, counts = [x % 3 for x in scattered(n)], {}
    for start in range(n):
        key = tuple(sorted(items[start : start + 2]))
        counts[key] = counts.get(key, 0) + 1
    return len(counts), counts.get((0, 1.0), 0), {(): 1, (1,): 2}.get(tuple(items), 0)


@matches_python(N)
def test_a_dict_keeps_its_order_through_deletions(n):
    counts = {}
    for x in scattered(n):
        counts[x % 13] = counts.get(x % 13, 0) + 1
        if x % 5 == 0:
            counts.pop(x % 7, None)
    last = counts.popitem() if counts else (0, 0)
    return fingerprint(k * v for k, v in counts.items()), last, counts[3]


@matches_python(N, widened=True)
def test_equal_keys_of_different_classes_are_one(n):
    table = {}
    for x in scattered(n):
        table[x % 4 if x % 3 else x % 4 * 1.0 if x % 2 else (x % 2, None)] = x
    return len(table), table.get(True, 0), (0.0, None) in table, "1" in table, -0.0 in table


@matches_python(np.arange(0, 72))
def test_whole_floats_and_ints_are_one_key_at_any_size(power):
    seen = set()
    for step in range(-1, 2 + power % 2):
        seen.add((1 << power) + step)
        seen.add(float(step - (1 << power)))
    found = 2.0**power in seen, 2.0**power + 0.5 in seen, -(1 << power) in seen
    constants = 2**63, -(2**63), np.True_, math.inf, 10**400
    return len(seen), found, [key in seen for key in constants]


@matches_python(N)
def test_a_memo_through_recursion(n):
    def ways(left, coin, memo):
        if left <= 0 or coin == 0:
            return int(left == 0)
        if (left, coin) not in memo:
            memo[left, coin] = ways(left - coin, coin, memo) + ways(left, coin - 1, memo)
        return memo[left, coin]

    return ways(n, 5, {})


@matches_python(N)
def test_counter(n):
    counts = Counter(str(x % 7) for x in scattered(n + 1))
    counts["9"] += 2
    del counts["3"], counts["x"]
    (first, most), *_ = counts.most_common(2)
    return first, most, counts["1"], counts.total(), max(counts, key=counts.get)


@matches_python(N)
def test_defaultdict(n):
    groups, totals = defaultdict(list), defaultdict(int)
    for x in scattered(n):
        groups[x % 5].append(x)
        totals[datetime.date(2000, 1, 1 + x % 3)] += x
    return fingerprint(map(fingerprint, groups.values())), fingerprint(totals.values())


@matches_python(N)
def test_dicts_from_dicts(n):
    first = dict.fromkeys(scattered(n % 9), 1)
    second = first.copy()
    second.update(dict.fromkeys(range(n % 3), 1))
    second |= [(n % 2, 1)]
    return fingerprint(second), first == second, first.keys() < second.keys()


@matches_python(N)
def test_dicts_as_items_may_change(n):
    rows = [{"id": i, "score": 0} for i in range(n)]
    for row in rows:
        row["score"] += row["id"] % 3
    return sum(row["score"] for row in rows)


@pytest.mark.parametrize("walk", [reversed, lambda items: zip(iter(items), range(9), strict=False)])
def test_any_change_to_a_deque_stops_its_iterators(walk):
    def function(n):
        items = deque(range(n))
        for _ in walk(items):
            items.rotate()
        return len(items)

    with pytest.raises(RuntimeError):
        autograph(function, fallback="allow")(N)


@pytest.mark.parametrize("make", [dict.fromkeys, set, deque])
def test_growing_what_is_iterated_over_raises(make):
    def function(n):
        items = make(range(n))
        for item in items:
            items.append(item) if make is deque else items.update({item + n: 0})
        return len(items)

    with pytest.raises(RuntimeError):
        autograph(function, fallback="allow")(N)


def test_a_nan_key_is_left_to_cpython():
    with pytest.raises(FallbackError, match="NaN"):
        autograph(lambda x, n: len({x for _ in range(n)}), fallback="error")(N * np.nan, N)


@matches_python(N + 1)
def test_breadth_first_search(n):
    queue, steps = deque([1]), {1: 0}
    while (here := queue.popleft()) != n:
        for there in (here * 2, here + 3, here - 1):
            if 0 < there < 99 and there not in steps:
                steps[there] = steps[here] + 1
                queue.append(there)
    return steps[n]


@matches_python(N)
def test_deque(n):
    window = deque(scattered(n % 4), maxlen=n % 7)
    for x in scattered(n):
        window.append(x) if x % 3 else window.appendleft(x)
    window.rotate(n - 20)
    window.extendleft([1, 2])
    window[0] += 5
    return fingerprint(window), window.pop(), window.count(1), 2 in window, window.maxlen


@matches_python(N * 5)
def test_a_sieve_in_a_bytearray(n):
    sieve = bytearray([1]) * (n + 2)
    sieve[:2] = b"\0\0"
    for p in range(2, n):
        if sieve[p]:
            sieve[p * p :: p] = bytearray(len(range(p * p, n + 2, p)))
    return sum(sieve), sieve.count(0)


@matches_python(N * 5)
def test_a_bytearray_checks_its_range(n):
    data = bytearray(n % 3)
    data.append(n)
    data[0] ^= 7
    data += b"a"
    return data[1:].hex(), bytes(data)[0], data == b"\x07a"
