"""Floats that change are inputs, wherever they sit. What still changes is noticed."""

import dataclasses
import functools
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from autograph import autograph

X = np.linspace(-1, 3, 9)


class Pair(NamedTuple):
    a: float
    b: float


@dataclasses.dataclass(frozen=True, slots=True)
class Frozen:
    a: float
    b: float


class Line:
    def __init__(self, a, b):
        self.a, self.b, self.name = a, b, "line"

    def __call__(self, x):
        return self.at(x)

    def at(self, x):
        return self.a * x + self.b


def by_index(x, p):
    return p[0] * x if x > 0 else p[1]


def by_name(x, p):
    return p.a * x if x > 0 else p.b


def by_call(x, p):
    return p(x)


def line(x, a, b):
    return a * x + b


def closure(a, b):
    return lambda x, b=b: a * x + b


CASES = {
    "tuple": (by_index, lambda a, b: (a, b)),
    "list": (by_index, lambda a, b: [a, b]),
    "dict": (by_index, lambda a, b: {0: a, 1: b, "unit": "m"}),
    "numpy scalars": (by_index, lambda a, b: tuple(np.array([a, b]))),
    "array": (by_index, lambda a, b: np.array([a, b])),
    "long array": (by_index, lambda a, b: np.tile([a, b], 5000)),
    "long list": (by_index, lambda a, b: [a, b] * 50),
    "ints": (by_index, lambda a, b: (int(100 * a), b)),
    "named tuple": (by_name, Pair),
    "slots": (by_name, Frozen),
    "namespace": (by_name, lambda a, b: SimpleNamespace(a=a, b=b)),
    "object": (by_call, Line),
    "method": (by_call, lambda a, b: Line(a, b).at),
    "closure": (by_call, closure),
    "partial": (by_call, lambda a, b: functools.partial(line, a=a, b=b)),
    "deep": (
        lambda x, p: p["f"][1](x) + p["g"].a[0],
        lambda a, b: {"f": (None, closure(a, b)), "g": Line(np.array([b]), "b")},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_new_containers_of_new_floats_share_a_trace(case, traces):
    function, make = CASES[case]
    vectorized = autograph(function, excluded={"p"})
    for step in range(12):
        p = make(1.5 + step, -0.25 * step)
        assert vectorized(X, p).tolist() == [function(x, p) for x in X.tolist()]
    assert len(traces) <= 2


@pytest.mark.parametrize("size", [2, 500])
def test_an_array_that_changes_in_place(size, traces):
    p, vectorized = np.zeros(size), autograph(by_index, excluded={"p"})
    for step in range(9):
        p[:2] = step, -step
        assert vectorized(X, p).tolist() == [by_index(x, p) for x in X.tolist()]
    assert len(traces) <= 2


def test_a_change_of_form_is_seen():
    describe = autograph(lambda x, p: x + len(p) + sum(isinstance(v, float) for v in p))
    for p in (1.0,), (2.0,), (2,), (2.0, 3.0), [2.0, 3.0], (True, 3.0), {"a": 1.0}, {2.0: 1.0}:
        assert describe(X, p).tolist() == [describe.__wrapped__(x, p) for x in X.tolist()]


def test_a_replay_that_changes_the_container_is_seen_by_later_elements(tiling):
    def count(n, state):
        if n % 4 == 1:
            state[0] += 1.0
        return state[0]

    state = [0.0]
    expected = [count(n, state) for n in range(12)]
    assert autograph(count, fallback="allow")(np.arange(12), [0.0]).tolist() == expected


def test_an_argument_whose_identity_matters_stays_vectorized():
    first, second = Line(1.0, 2.0), Line(3.0, 4.0)
    chosen = autograph(lambda x, p: p.a if p is first else -x)
    for p in first, second, first:
        assert chosen(X, p).tolist() == [chosen(x, p) for x in X.tolist()]
    assert autograph(lambda x, p: p)(X, first)[0] is first


def test_a_function_that_keeps_retracing_stops_and_names_the_argument(traces):
    tagged = autograph(lambda x, tag: x + len(tag), fallback="warn")
    for step in range(100):
        assert tagged(X, "a" * step).tolist() == (X + step).tolist()
    assert len(traces) < 15
    assert "the argument tag keeps changing" in str(tagged.explain(X, "b"))


def test_a_global_that_keeps_changing_is_named_until_it_settles():
    unit = ""
    measured = autograph(lambda x: x + len(unit), fallback="allow")
    for step in range(10):
        unit = "a" * step
        assert measured(X).tolist() == (X + step).tolist()
    unit = "settled"
    report = measured.explain(X)
    assert "unit" in str(report) and report.looped == len(X)
    assert [measured.explain(X).replayed for _ in range(20)][-1] == 0


def test_a_vector_that_fails_to_broadcast_suggests_excluded():
    with pytest.raises(ValueError, match=r"cannot be broadcast.*excluded=\{'p'\}"):
        autograph(by_index)(X, np.array([1.0, 2.0]))
