"""One small case for each fault that the fuzzer has found."""

from math import nan
from textwrap import dedent

import numpy as np
from fuzz.cases import ENGINES, VARIANTS, Case, Plan
from fuzz.compare import check


def replays(source, *columns):
    """Compare with CPython in every way, and return the reasons for replay."""
    plans = [Plan(engine) for engine in ENGINES[1:]]
    plans += [Plan(variant=variant) for variant in VARIANTS]
    arguments = tuple(map(np.array, columns))
    return set().union(*(check(Case(dedent(source), arguments, plan)) for plan in plans))


def test_an_int_stays_an_int_when_a_replay_makes_the_result_an_object_array():
    source = """
        LOG = []
        def f(x):
            if x > 5:
                return LOG.append(x)
            return 4 if x > 1 else x
        """
    assert replays(source, [0.5, 2.0, 9.0]) == {"an outside list is changed"}


def test_a_bool_stays_a_bool_beside_an_int_that_float64_would_round():
    source = "def f(n): return n if n > 5 else True if n else 0.5"
    assert not replays(source, [0, 1, 2**53 + 1])


def test_a_repeated_calculation_makes_a_new_nan():
    replays("def f(x): return x + 1 in (x + 1,), x in (x,)", [1.0, nan])
    replays("def f(x): return x + 1 is x + 1", [1.0])


def test_a_view_of_one_of_several_dicts_is_iterated_over():
    source = """
        def f(x):
            d = {0: x} if x > 1 else {1: 2, 2: x}
            return sum(d.values())
        """
    assert not replays(source, [0.5, 2.0])


def test_a_dict_whose_size_varies_is_iterated_over():
    source = """
        def f(n):
            d = {0: 5}
            d[n] = 1
            return sum(key + value for key, value in d.items())
        """
    assert not replays(source, [0, 3])
