"""A short, seeded run of the fuzzer. `run.py` makes long ones."""

import numpy as np
import pytest
from fuzz.cases import Case, draw_case, numbered_case
from fuzz.compare import check
from fuzz.minimise import minimise
from fuzz.reference import mismatch
from fuzz.run import LEAST_WITHOUT_REPLAY
from hypothesis import HealthCheck, given, note, settings
from hypothesis import strategies as st

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


@settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.randoms(use_true_random=False, note_method_calls=False))
def test_generated_programs_agree_with_cpython(random):
    case = draw_case(random.randrange)
    note(case.script())
    check(case)


def test_few_programs_pass_by_replaying():
    replaying = [bool(check(numbered_case(0, number))) for number in range(250)]
    assert 1 - np.mean(replaying) >= LEAST_WITHOUT_REPLAY


def test_a_printed_case_runs():
    exec(numbered_case(0, 0).script(), {})


def test_minimising_keeps_only_what_fails():
    source = "def f(n, x):\n    a = n + 1\n    if a > 2:\n        return abs(x - a)\n    return 3\n"
    small = minimise(Case(source, (np.arange(5), 0.5)), lambda case: "return abs(" in case.source)
    assert "if" not in small.source and "a =" not in small.source
    assert len(small.arguments[0]) == 1


@pytest.mark.parametrize(
    "result, values",
    [
        (np.array([0.0]), [-0.0]),
        (np.array([1]), [1.0]),
        (np.array([True]), [1]),
        (np.array([2.0**53, 0.5]), [2**53 + 1, 0.5]),
        (np.array([1, 2], object), [1, 2]),
        (np.array([1.0, None], object), [1, None]),
        (np.array([1.0], np.float32), [1.0]),
        ((np.array([1]), np.array([2])), [(1, 3)]),
        ((np.array([1]),), [1]),
    ],
)
def test_a_result_that_breaks_the_contract_is_noticed(result, values):
    assert mismatch(result, values)
