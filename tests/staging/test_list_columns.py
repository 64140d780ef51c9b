"""Lists of differing length, as arguments and as results."""

import bisect
import heapq

import numpy as np
import pytest
from autograph_runtime.execute.columns import objects

from autograph import FallbackError, autograph

N = np.arange(0, 30)


def assert_lists_match(function, *args, engine):
    columns = [arg.tolist() if isinstance(arg, np.ndarray) else arg.to_pylist() for arg in args]
    got = autograph(function, engine=engine, fallback="error", strict_math=True)(*args)
    got = got.tolist() if isinstance(got, np.ndarray) else got.to_pylist()
    assert repr(got) == repr([*map(function, *columns)])


RESULTS = {
    "ints": lambda n: [d for d in range(1, n + 1) if n % d == 0],
    "bounded": lambda n: [d for d in range(1, 20) if n % d == 0],
    "floats": lambda n: [i / 3 for i in range(n)],
    "bools": lambda n: [i % 3 == 0 for i in range(n)],
    "ints and floats": lambda n: [i / 2 if i % 2 else i for i in range(n)],
    "strings": lambda n: [str(i * n) for i in range(n)],
    "tuples": lambda n: [(i, n / (i + 1), "ab"[i % 2]) for i in range(n)],
    "dicts": lambda n: [{"i": i, "half": i / 2} for i in range(n)],
    "gaps": lambda n: [i if i % 3 else None for i in range(n)],
    "nested": lambda n: [list(range(i)) for i in range(n % 6)],
    "or None": lambda n: list(range(n)) if n % 4 else None,
    "or empty": lambda n: list(range(n)) if n % 4 else [],
    "starred": lambda n: [0, *range(n), n, -1, *[n] * (n % 3), *(1, 2)],
    "starred tuple": lambda n: (*range(n % 5), n),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results(name, engine):
    assert_lists_match(RESULTS[name], N, engine=engine)


def changed(items):
    items.append(0.5)
    items.sort()
    return items[len(items) // 2] + 0.0


ARGUMENTS = {
    "ints": (lambda xs: sum(xs) + len(xs), [[1, 2], [], [5, -3, 9]]),
    "changed": (changed, [[1, 2], [], [5, -3, 9]]),
    "floats": (lambda xs: sorted(xs)[1:], [[1.5, 0.25], [], [5.0, -3.0, 9.0]]),
    "bools": (lambda xs: xs.count(True), [[True], [], [False, True, True]]),
    "strings": (lambda xs: "-".join(x.upper() for x in xs), [["a", "bé"], [], [""]]),
    "gaps": (lambda xs: sum(x for x in xs if x is not None), [[1, None], [], [None]]),
    "nested": (lambda xs: sum(max(row, default=0) for row in xs), [[[1], [2, 3]], [], [[]]]),
}


@pytest.mark.parametrize("name", ARGUMENTS)
def test_arguments(name, engine):
    function, rows = ARGUMENTS[name]
    assert_lists_match(function, pytest.importorskip("pyarrow").array(rows * 9), engine=engine)


REAL_LISTS = {
    **{name: ARGUMENTS[name] for name in ("ints", "floats", "bools", "strings", "gaps")},
    "mixed": (lambda xs: [x for x in xs if x != 2], [[1, "é", 2.0], [], [None, True, 0.5]]),
    "or None": (lambda xs: len(xs or "") + (xs == [3]), [None, [1, 2], [], [3]]),
    "many": (lambda xs: sum(xs), [list(range(-20, 20))] * 4),
    "empty": (lambda xs: len([*xs, 1]), [[]]),
}


@pytest.mark.parametrize("name", REAL_LISTS)
def test_lists_in_an_object_array(name, engine):
    function, rows = REAL_LISTS[name]
    assert_lists_match(function, np.fromiter(rows * 9, object), engine=engine)


@pytest.mark.parametrize("odd", [2**64, "3", 1.5, [4]])
def test_a_list_with_an_item_that_was_not_foreseen(odd, monkeypatch):
    monkeypatch.setattr(objects, "_MOST_SEEN", 1)
    lists = np.fromiter([[1, 2], [3, odd], [5]], object)
    assert autograph(lambda xs: xs[-1] * 2)(lists).tolist() == [4, odd * 2, 10]


CHANGES = {
    "append": lambda items: items.append(0),
    "store": lambda items: items.__setitem__(0, len(items) * items[0]),
    "sort": lambda items: items.sort(),
    "heap": heapq.heapify,
    "insort": lambda items: bisect.insort(items, 2),
    "held": lambda items: [[1], *[items] * len(items)][-1].reverse(),
}


@pytest.mark.parametrize("name", CHANGES)
def test_later_elements_and_the_caller_see_changes_to_a_list(name):
    def function(items, n):
        if n % 12 == 5:
            change(items)
        return items[0] + 10 * items[-1] + 100 * len(items)

    change = CHANGES[name]
    ours, theirs = (np.fromiter([[3, 1, 2], [9, 8]] * 15, object) for _ in range(2))
    assert autograph(function)(ours, N).tolist() == [*map(function, theirs, N.tolist())]
    assert ours.tolist() == theirs.tolist()


def test_a_list_that_is_returned_twice_is_not_copied():
    def function(n):
        items = list(range(n))
        return items, items

    with pytest.raises(FallbackError, match="shared"):
        autograph(function, fallback="error")(N)
