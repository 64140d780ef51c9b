"""Lists of differing length, as arguments and as results."""

import numpy as np
import pytest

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


def test_the_callers_own_lists_see_changes():
    lists = np.fromiter(([1] * n for n in range(20)), object)
    autograph(changed, fallback="allow")(lists)
    assert [len(items) for items in lists] == list(range(1, 21))


def test_a_list_that_is_returned_twice_is_not_copied():
    def function(n):
        items = list(range(n))
        return items, items

    with pytest.raises(FallbackError, match="shared"):
        autograph(function, fallback="error")(N)
