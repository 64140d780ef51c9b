"""Floats that change are inputs, wherever they sit. What still changes is noticed."""

import dataclasses
import functools
import gc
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


@pytest.mark.parametrize(
    ("model", "make"),
    [
        (by_index, lambda a, b: (a, b)),
        (by_index, lambda a, b: np.array([a, b])),
        (lambda x, p: p["a"][0] * x + p["b"], lambda a, b: {"a": [a], "b": b}),
        (lambda x, p: p.a * x + p.b, Frozen),
    ],
)
def test_an_outside_variable_that_is_rebound_becomes_inputs(model, make, traces):
    p = None
    vectorized = autograph(lambda x: model(x, p))
    for step in range(10):
        p = make(step / 3, step / 7)
        assert vectorized(X).tolist() == [model(x, p) for x in X.tolist()]
    assert len(traces) == 3


def test_an_attribute_that_is_refilled_becomes_inputs(traces):
    line = SimpleNamespace(weights=np.zeros(3), order=(0, 1.0))

    def model(x):
        return sum(w * x for w in line.weights) + "abcd".count("a" * line.order[0]) * line.order[1]

    vectorized = autograph(model)
    for step in range(12):
        line.weights[:], line.order = step / 3, (step // 9, step / 7)
        assert vectorized(X).tolist() == [*map(model, X.tolist())]
    assert len(traces) <= 5
    line.weights = np.arange(5)
    assert vectorized(X).tolist() == [*map(model, X.tolist())]


def test_a_variable_stays_constant_if_inputs_would_replay():
    knots = np.arange(3.0)
    vectorized = autograph(lambda x: np.interp(x, knots, [1.0, 4.0, 2.0]))
    for _ in range(5):
        knots *= 1.5
        assert vectorized(X).tolist() == np.interp(X, knots, [1.0, 4.0, 2.0]).tolist()


def test_a_replay_that_refills_an_opened_variable_is_seen():
    weights = np.zeros(2)

    def model(x):
        if x == 1:
            weights[0] += 1
        return weights[0] * x + weights.sum()

    vectorized = autograph(model, fallback="allow")
    for _ in range(6):
        before, got = weights.copy(), vectorized(X).tolist()
        weights[:] = before
        assert got == [*map(model, X.tolist())]


def test_a_check_of_unusual_values_does_not_close_an_argument(traces):
    curve = autograph(lambda x, y: np.interp(x, [0, 1, 2], y), excluded={"y"}, fallback="allow")
    for step in range(12):
        heights = np.sin(np.arange(3.0) + step)
        assert curve(X, heights).tolist() == np.interp(X, [0, 1, 2], heights).tolist()
    assert len(traces) <= 4 and not curve.explain(X, heights + 1).replayed


@pytest.mark.parametrize(
    "make",
    [
        lambda a, b: lambda x: a * x if x > 0 else b,
        lambda a, b: functools.partial(by_index, p=np.array([a, b])),
        Line,
        lambda a, b: Line(a, b).at,
    ],
)
def test_functions_that_differ_in_their_floats_share_traces(make, traces):
    gc.collect()
    functions = [make(step / 3, step / 7) for step in range(12)]
    for vectorized in [*map(autograph, functions)] * 2:
        assert vectorized(X).tolist() == [*map(vectorized.__wrapped__, X.tolist())]
    assert len(traces) == 3


def test_a_function_that_shares_traces_replays_as_itself():
    def make(limit):
        def checked(x, *, scale):
            assert x < limit, limit
            return x * scale

        return autograph(checked)

    for limit in (9.0, 8.0, 7.0, 6.0):
        assert make(limit)(X, scale=2).tolist() == (2 * X).tolist()
    with pytest.raises(AssertionError, match="(?s)^2.0\n.*at element 6: x=2.0, scale=2\n"):
        make(2.0)(X, scale=2)


def test_relatives_may_also_differ_in_an_int_or_a_large_array(traces):
    def make(step, weights):
        return lambda x: weights[int(x) + step] * x

    gc.collect()
    for step in range(12):
        model = make(step, np.arange(3000) * (step / 7 + 1))
        assert autograph(model)(X).tolist() == [*map(model, X.tolist())]
    assert len(traces) == 4


@pytest.mark.parametrize(
    ("model", "make"),
    [
        (lambda x, p: abs(p * x + 1), lambda step: complex(step / 3, 2)),
        (lambda x, p: p[int(x), 1] * 3 + p[0, 0], lambda step: np.arange(8).reshape(4, 2) * step),
        (lambda x, p: x if p[int(x)] else -x, lambda step: np.arange(4) < step % 5),
    ],
)
def test_other_numbers_become_inputs_once_they_have_changed(model, make, traces):
    vectorized = autograph(model, excluded={"p"})
    for p in map(make, range(8)):
        assert vectorized(X, p).tolist() == [model(x, p) for x in X.tolist()]
    assert len(traces) == 2
