import pickle

import numpy as np
import pytest
from staging.compare import FLOATS, INTS, assert_matches_python

from autograph import FallbackError, autograph, elementwise


@elementwise
def softened(x, floor=0.0):
    """Neither traceable nor known to be pure."""
    with np.errstate(over="ignore"):
        x *= 2
        return np.maximum(x, floor)


def test_it_is_called_on_arrays_of_the_lanes_that_reach_it(engine):
    seen = []

    @elementwise
    def double(x):
        seen.extend(x.tolist() if np.ndim(x) else ())
        sizes.append(np.size(x))
        return 2 * x

    sizes, xs = [], np.arange(1000.0)
    f = autograph(lambda x: double(x) if x % 10 == 3 else x, engine=engine, fallback="error")
    assert f(xs).tolist() == [2 * x if x % 10 == 3 else x for x in xs.tolist()]
    assert set(seen) == set(xs[3::10]) and len(sizes) < 10


def test_arguments_of_each_kind(engine):
    table = np.array([1.0, 2.0, 4.0])
    pick = elementwise(lambda k, flag, values, name: np.take(values, k % 3) * flag + len(name))

    def f(x, k):
        y = x
        for _ in range(k):
            y = softened(y - 1, floor=k / 2)
        vector = softened(np.array([x, 1.0]))
        return y, pick(k, x > 0, table, "abc"), softened(k if k > 2 else x), vector, softened(1.5)

    assert_matches_python(f, FLOATS, INTS, engine=engine)


def test_results_keep_their_class(engine):
    parts = elementwise(lambda x: (x + 1, np.floor(x), np.asarray(x > 0), x * 1j))
    turn, shout = elementwise(lambda z: z * 1j), elementwise(lambda x: f"{x}!")

    def f(x):
        found = parts(x)
        return found, [type(part).__name__ for part in found], turn(found[3]), shout(x)

    assert_matches_python(f, FLOATS, engine=engine)


def test_only_the_lanes_for_which_it_raises_replay(engine):
    @elementwise
    def root(x):
        if np.any(x < 0):
            raise ValueError("negative")
        return np.sqrt(x)

    def f(x):
        try:
            return root(x)
        except ValueError:
            return -1.0

    xs = np.array([4.0, 9.0, -1.0, 16.0])
    assert autograph(f, engine=engine, fallback="allow")(xs).tolist() == [2, 3, -1, 4]
    with pytest.raises(FallbackError, match="(?s)root raised ValueError.*element 2"):
        autograph(f, engine=engine, fallback="error")(xs)


def test_a_result_of_the_wrong_shape_replays(engine):
    twice = elementwise(lambda x: np.hstack([x, x]) if np.ndim(x) else x)
    assert autograph(lambda x: twice(x), engine=engine, fallback="allow")(INTS).tolist() == [*INTS]


def test_what_it_reads_is_never_stale(engine):
    class Model:
        rate = 2.0

        @elementwise
        def grow(self, x):
            return x * self.rate

    model = Model()
    f = autograph(lambda x: model.grow(x) + model.grow(1.0), engine=engine, fallback="error")
    f(FLOATS)
    model.rate = 5.0
    assert f(FLOATS).tolist() == (FLOATS * 5 + 5).tolist()


def test_derivatives_by_each_argument(engine):
    product = elementwise(np.multiply, derivative=lambda x, y: (y, x))
    power = elementwise(lambda k, x: x**k, derivative=lambda k, x: k * x ** (k - 1))
    f = autograph(lambda x, y: product(x, y) + power(3, x), engine=engine)
    by_x, by_y = f.derivative(("x", "y"))(FLOATS, 2.0)
    assert np.array_equal(by_x, 2 + 3 * FLOATS**2) and np.array_equal(by_y, FLOATS)


def test_a_second_derivative_traces_the_rule():
    wave = elementwise(np.sin, derivative=np.cos)
    second = autograph(lambda x: wave(2 * x), engine="numpy").derivative("x").derivative("x")
    assert np.allclose(second(FLOATS), -4 * np.sin(2 * FLOATS))


@pytest.mark.parametrize("rule", [None, lambda x, y: y, [lambda x, y: y]])
def test_a_missing_derivative_is_an_error(rule):
    product = elementwise(np.multiply, derivative=rule)
    with pytest.raises(FallbackError, match="multiply"):
        autograph(lambda x, y: product(x, y), engine="numpy").derivative("y")(FLOATS, FLOATS)


def test_outside_a_trace_it_is_the_function():
    assert softened(3.0) == 6.0 and softened.__name__ == "softened" and softened.__doc__
    assert pickle.loads(pickle.dumps(softened)) is softened
    assert pickle.loads(pickle.dumps(elementwise(np.sin, derivative=np.cos))).derivative is np.cos


@pytest.mark.parametrize("options", [{}, {"derivative": 1.0}, {"derivative": [np.cos, 2]}])
def test_it_takes_only_callables(options):
    with pytest.raises(TypeError, match="callable"):
        elementwise(np.sin if options else 3, **options)
