"""`f.derivative`: its surface, and control flow, against derivatives worked out by hand."""

import dataclasses
import heapq
import math
import pickle
import random
from collections import deque, namedtuple
from types import SimpleNamespace

import numpy as np
import pytest
from engines.running import ENGINES
from numpy.testing import assert_allclose, assert_array_equal

from autograph import FallbackError, Graph, autograph, placeholder, streams

X = np.linspace(-2, 2, 41)
POSITIVE = np.linspace(0.25, 9, 36)
Point = namedtuple("Point", "a b")


@dataclasses.dataclass(frozen=True)
class Line:
    slope: float
    intercept: float
    name: str = "line"

    @autograph
    def at(self, x):
        return self.slope * x * x + self.intercept


@autograph
def cubic(x, a=2.0):
    return a * x**3


@pytest.fixture(params=ENGINES)
def d(request):
    def derivative(function, wrt="x", with_value=False, **options):
        vectorized = autograph(function, engine=request.param, **options)
        return vectorized.derivative(wrt, with_value=with_value)

    return derivative


class TestControlFlow:
    def test_at_a_kink_it_follows_the_branch_that_is_taken(self, d):
        def f(x):
            if x < 0:
                return -3 * x
            elif x >= 1:
                return x * x
            return max(x, 0.5)

        assert_array_equal(d(f)(X), np.select([X < 0, X >= 1], [-3, 2 * X], X >= 0.5))

    def test_a_solver_with_break(self, d):
        def root(x):
            guess = 1.0
            for _ in range(60):
                step = (guess * guess - x) / (2 * guess)
                guess -= step
                if abs(step) < 1e-15:
                    break
            return guess

        assert_allclose(d(root)(POSITIVE), 0.5 / np.sqrt(POSITIVE), 1e-12)

    def test_recursion(self, d):
        def power(x, n):
            if n == 0:
                return 1
            half = power(x, n // 2)
            return half * half * x if n % 2 else half * half

        n = np.arange(36) % 9
        assert_allclose(d(power)(POSITIVE, n), n * POSITIVE ** (n - 1.0), 1e-13)

    def test_a_handler(self, d):
        def f(x):
            try:
                return math.log(x)
            except ValueError:
                return 5 * x

        assert_allclose(d(f)(X), [1 / x if x > 0 else 5 for x in X])

    def test_tables(self, d):
        rates = {0: 0.5, 1: 1.5, 2: 4.0}
        assert_array_equal(d(lambda x: x * rates[int(abs(x))])(X), [rates[int(abs(x))] for x in X])

    def test_an_int_on_one_path(self, d):
        def f(x):
            y = 2**60 + 1 if x < 0 else x * x
            return y if x < 1 else y * 3

        assert_allclose(d(f)(X), np.select([X < 0, X < 1], [0, 2 * X], 6 * X))

    def test_complex_numbers(self, d):
        def f(x):
            z = complex(x, 1) * complex(2, x)
            return z / (x + 1j), abs(z)

        quotient, size = d(f)(X)
        assert_allclose(quotient, 1j, atol=1e-15)
        assert_allclose(size, X * (2 * X**2 + 5) / np.sqrt((X**2 + 1) * (X**2 + 4)))

    def test_short_lists(self, d):
        def f(x):
            items = [x, 2 * x, 1.0]
            items[int(abs(x))] *= x
            return sum(sorted(items)[1:])

        assert_allclose(d(f)(np.array([0.75, 1.5, 2.5])), [2, 1 + 6, 1 + 2])

    def test_lists_in_memory(self, d):
        def f(x, y, n):
            rows = []
            for i in range(n):
                rows.append([x**i, y * i] * (i + 1))
            heap = [row[0] * row[-1] for row in rows[1:]]
            heapq.heapify(heap)
            total = 0.0
            while heap:
                total += heapq.heappop(heap)
            return total

        x, n = np.linspace(0.9, 1.01, 5), np.array([0, 1, 7, 40, 300])
        by_x, by_y = d(f, ("x", "y"))(x, 2.0, n)
        i = np.arange(300)[:, None]
        assert_allclose(by_x, (2 * i * i * x ** (i - 1.0) * (i < n)).sum(0))
        assert_allclose(by_y, (i * x**i * (i < n)).sum(0))
        again = d(f).derivative("x")(x, 2.0, n)
        assert_allclose(again, (2 * i * i * (i - 1) * x ** (i - 2.0) * (i < n)).sum(0))

    def test_a_list_of_any_length_as_the_result(self, d):
        slopes = d(lambda x: [x * x * i for i in range(int(x))])(np.array([0.5, 2.5, 30.5]))
        assert slopes.tolist() == [[], [0, 5], [61 * i for i in range(30)]]
        both = d(lambda x: [([x * x] * i, "s") for i in range(int(x))], with_value=True)
        value, slope = both(np.array([0.5, 20.5]))
        assert (value[1][19], slope[1][19]) == (([420.25] * 19, "s"), ([41] * 19, None))

    def test_a_column_of_lists(self, d):
        def f(items, x):
            scaled = [item * x for item in items[1:]]
            return sum(item * other for item, other in zip(items, scaled, strict=False)) * x

        lists = pytest.importorskip("pyarrow").array([[], [1.0, 2.0], [3.0] * 40])
        assert_array_equal(d(f)(lists, 2.0), [0, 8, 4 * 9 * 39])
        with pytest.raises(FallbackError, match="by a list whose length varies"):
            d(f, "items")(lists, 2.0)

    def test_an_exact_sum_of_any_length(self, d):
        both = d(lambda x, n: math.fsum([x * x * i for i in range(n)]), with_value=True)
        assert_array_equal(both(1.5, np.array([0, 2, 41])), [[0, 2.25, 1845], [0, 3, 2460]])

    def test_dicts_and_deques_in_memory(self, d):
        def f(x, n):
            totals, recent = {}, deque(maxlen=3)
            for i in range(n):
                key = x * (i % 20)
                totals[key] = totals.get(key, 0.0) + x * x
                recent.append(x * i)
            return sum(key + total for key, total in totals.items()) + sum(recent)

        assert_array_equal(d(f)(1.5, np.array([1, 40])), [3, 190 + 3 * 40 + 37 + 38 + 39])

    def test_draws_are_held_fixed(self, d):
        def payoff(x, rng):
            price = 1.0
            for _ in range(4):
                price *= math.exp(rng.gauss(0, x)) + rng.uniform(0, x) + rng.expovariate(9 / x)
            return max(price - 2, 0)

        draws = streams(5, 40)
        up, down = ([payoff(x, rng) for rng in draws] for x in (0.3 + 1e-6, 0.3 - 1e-6))
        assert 0 < np.count_nonzero(up) < 40
        assert_allclose(d(payoff)(0.3, draws), np.subtract(up, down) / 2e-6, 1e-7)


class TestUnrelatedPaths:
    def test_a_value_that_does_not_depend_on_the_parameter(self, d):
        def f(x, y):
            return x + math.sqrt(y) + 1 / (math.inf * (y + 1))

        assert_array_equal(d(f)(X, 0.0), 1)

    def test_a_value_that_depends_on_it_on_some_paths(self, d):
        def f(x):
            y = x if x > 0 else 0.0
            z = x if x > 1 else 1.0
            return math.sqrt(y) + max(x, 0.0) ** 0.5 + math.atan(z * (1.0 if x > 1 else math.inf))

        wanted = [(x**-0.5 if x > 0 else 0) + (x > 1) / (1 + x * x) for x in X[X != 0]]
        assert_allclose(d(f)(X[X != 0]), wanted)

    def test_a_zero_that_cuts_the_parameter_off(self, d):
        def f(t, x):
            return (t / x) ** 0.5 + math.sqrt(t * x)

        assert_array_equal(d(f)(np.array([0.0, 1.0]), 4.0), [0, 0.25 - 0.0625])

    def test_a_branch_that_is_not_taken(self, d):
        assert_array_equal(d(lambda x: 1 / x if x else 2 * x)(np.array([0.0, 1.0])), [2, -1])

    def test_a_call_without_a_rule_that_the_result_does_not_need(self, d):
        assert_array_equal(d(lambda x: 2 * x if x.hex() else x)(X), 2)

    def test_an_infinite_slope_stays(self, d):
        assert d(lambda x: math.sqrt(x))(np.zeros(1)) == math.inf


class TestParameters:
    def test_names_and_values(self):
        value, (by_x, by_a) = cubic.derivative(("x", "a"), with_value=True)(X)
        assert_array_equal(value, cubic(X))
        assert_allclose([by_x, by_a], [6 * X**2, X**3])
        assert_allclose(cubic.derivative("a")(a=X, x=3.0), 27)

    def test_without_arrays(self):
        assert cubic.derivative("x", with_value=True)(2.0) == (16.0, 24.0)
        assert type(cubic.derivative("x")(2.0)) is float

    def test_containers(self, d):
        by_tuple = d(lambda x, p: p[0] * x + p[1][0] ** 2, "p")(X, (2.0, Point(3.0, 7)))
        assert type(by_tuple[1]) is Point and by_tuple[1].b[0] is None
        assert_array_equal([by_tuple[0], by_tuple[1].a], [X, 0 * X + 6])
        by_list = d(lambda x, p: p[0] * x + p[1], "p")(X, [2.0, 3.0])
        by_vector = d(lambda x, p: p[0] * x + p[1], "p", excluded={"p"})(X, np.array([2.0, 3.0]))
        assert_array_equal([by_list, by_vector], [[X, X * 0 + 1]] * 2)
        by_dict = d(lambda x, p: p["k"] * x, "p")(X, {"k": 2.0, "unused": 1.0})
        assert_array_equal([by_dict["k"], by_dict["unused"]], [X, 0 * X])
        by_line = d(lambda x, p: p.slope * x + p.intercept, "p")(X, Line(2.0, 1.0))
        assert type(by_line) is Line
        assert_array_equal([by_line.slope, by_line.intercept], [X, 0 * X + 1])

    def test_stars(self, d):
        by_rest, by_named = d(lambda *a, **k: a[0] * a[1] * k["z"], ("a", "k"))(X, 2.0, z=3.0)
        assert_array_equal([*by_rest, by_named["z"]], [0 * X + 6, 3 * X, 2 * X])

    def test_an_object_of_another_class(self, d):
        with pytest.raises(FallbackError, match="p is a SimpleNamespace, not a float"):
            d(lambda x, p: p.k * x, "p")(X, SimpleNamespace(k=2.0))

    def test_results_of_any_form(self, d):
        found = d(lambda x: {"y": [x * x], "n": int(x), "s": "t", "some": x if x > 1 else None})(X)
        assert_array_equal([*found["y"], found["n"]], [2 * X, 0 * X])
        assert found["s"][0] is None and found["some"][[0, -1]].tolist() == [None, 1]

    def test_one_float_in_two_places(self, d):
        assert d(lambda x, y: x * x * y, ("x", "y"))(3.0, 3.0) == (18.0, 9.0)

    def test_changing_parameters_are_seen(self, d):
        gradient = d(lambda x, p: p[0] * p[1] * x, "p")
        for a in (1.0, 2.0, 3.0, 4.0):
            assert_array_equal(gradient(X, (a, 5.0)), [5 * X, a * X])

    def test_rows(self, d):
        rows = np.arange(12.0).reshape(4, 3)
        assert_allclose(d(lambda x: np.sum(x * x), signature="(n)->()")(rows), 2 * rows)
        scaled = d(lambda row, x: row * x, with_value=True, signature="(n),()->(n)")
        assert_allclose(scaled(rows, 2.0), [2 * rows, rows])

    def test_methods(self):
        line = Line(2.0, 1.0)
        assert_allclose(line.at.derivative("x")(X), 4 * X)
        assert_allclose(line.at.derivative("self")(X).slope, X * X)

    def test_a_name_that_is_no_parameter(self):
        with pytest.raises(ValueError, match="'y' is not a parameter of cubic, which has x, a"):
            cubic.derivative("y")
        with pytest.raises(TypeError, match="wrt is a parameter's name"):
            cubic.derivative(0)

    @pytest.mark.parametrize("a", [3, np.arange(41), np.arange(0), "s", (1, None), X.astype(str)])
    def test_an_argument_that_holds_no_float(self, a):
        with pytest.raises(TypeError, match="by 'a', which holds no float"):
            cubic.derivative("a")(X, a)


class TestAgain:
    def test_higher_and_mixed_derivatives(self, d):
        first = d(lambda x, y: math.sin(x * y))
        assert_allclose(first.derivative("x").derivative("x")(X, 2.0), -8 * np.cos(2 * X))
        assert_allclose(first.derivative("y")(X, 2.0), np.cos(2 * X) - 2 * X * np.sin(2 * X))

    def test_inside_another_function(self, d):
        both = cubic.derivative("x", with_value=True)

        def cube_root(x):
            guess = 1.0
            while abs(guess**3 - x) > 1e-13:
                value, slope = both(guess, x / x)
                guess -= (value - x) / slope
            return guess

        assert_allclose(autograph(cube_root, fallback="error")(POSITIVE), np.cbrt(POSITIVE))
        cubes = POSITIVE[POSITIVE != 1]
        assert_allclose(d(cube_root)(cubes), cubes ** (-2 / 3) / 3)

    def test_levels_are_not_confused(self, d):
        inner = autograph(lambda x, y: x + y).derivative("y")
        assert_array_equal(d(lambda x: x * inner(x, x))(X), 1)

    def test_in_a_graph_built_by_hand(self):
        with Graph() as graph:
            x = placeholder(float)
            slope = cubic.derivative("x")(x)
        assert_allclose(graph.run(slope, {x: X}), 6 * X**2)


class TestFailures:
    def test_an_element_raises_what_it_raises(self, d):
        with pytest.raises(ValueError, match="domain|expected a"):
            d(lambda x: math.sqrt(x))(X)
        masked = d(lambda x: math.log(x), errors="mask")(X)
        assert_array_equal(masked.mask, X <= 0)
        assert_allclose(masked.compressed(), 1 / X[X > 0])

    @pytest.mark.parametrize("fallback", ["allow", "warn", "error"])
    def test_an_element_that_would_replay(self, d, fallback):
        def f(x):
            if x > 1:
                return x * random.random()
            return x

        assert_array_equal(d(f, fallback=fallback)(X[X <= 1]), 1)
        line = f.__code__.co_firstlineno + 2
        with pytest.raises(FallbackError, match=f"(?s)no derivative.*test_derivative.py:{line}"):
            d(f, fallback=fallback)(X)

    @pytest.mark.parametrize(
        "f",
        [
            lambda x: float(repr(x)),
            lambda x: float.fromhex(x.hex()),
            lambda x: np.median([x * i for i in range(int(x) + 20)], axis=0, keepdims=False),
            lambda x: [float(repr(x * i)) for i in range(int(x) + 20)][-1],
            lambda x: x.as_integer_ratio()[0] / x.as_integer_ratio()[1],
        ],
    )
    def test_never_a_silent_zero(self, d, f):
        with pytest.raises(FallbackError):
            d(f)(POSITIVE)


class TestLikeAnyFunction:
    def test_pickling(self):
        for function in (cubic.derivative("x").derivative("a"), Line(1.5, 0.0).at.derivative("x")):
            assert_array_equal(pickle.loads(pickle.dumps(function))(X), function(X))

    def test_out(self):
        out = np.empty(len(X), np.float32)
        assert cubic.derivative("x")(X, out=out) is out
        assert_allclose(out, 6 * X**2, 1e-6)

    def test_containers(self):
        pd, da = pytest.importorskip("pandas"), pytest.importorskip("dask.array")
        rows = pd.DataFrame({"u": [1.0, 2.0], "kind": ["a", "b"]})
        cost = autograph(lambda row, k: row.u * k * k if row["kind"] == "b" else k)
        assert cost.derivative("k")(rows, 3.0).tolist() == [1, 12]
        series = cubic.derivative("x")(pd.Series([1.0, 2.0], index=["p", "q"]))
        assert series.to_dict() == {"p": 6.0, "q": 24.0}
        assert_allclose(cubic.derivative("x")(da.from_array(X, 10)).compute(), 6 * X**2)

    def test_it_is_traced_once(self):
        assert cubic.derivative("x") is cubic.derivative("x")
        assert cubic.derivative("x").explain(X).replayed == 0
