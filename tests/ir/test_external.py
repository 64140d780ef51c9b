"""Calling Python on arrays of lanes."""

import numpy as np
import pytest
from autograph_runtime.ir import Constant
from autograph_runtime.ir.causes import Stop
from autograph_runtime.ir.external import call_lane, call_lanes
from autograph_runtime.ir.primitives.checks import MAY_FAIL, NUMPY_WARNS
from engines.building import Builder


def external(function, *more, **attrs):
    b = Builder()
    inputs = [b.input(float), *more]
    return b.mapped(function, inputs, float, on_arrays=True, label="g", **attrs)[0].op


def run(op, *operands):
    out = np.zeros(len(operands[0]))
    failures = call_lanes(op, operands, [out], len(out))
    return out, {cause.reason: lanes.tolist() for cause, lanes in failures.items()}


def fussy(x):
    if (x == 5).any():
        raise ValueError
    return x * 2


def test_only_the_lanes_that_make_a_call_raise_bail():
    x = np.arange(1000.0)
    out, failures = run(external(fussy), x)
    assert failures == {"g raised ValueError": [5]}
    assert (out == x * 2)[x != 5].all()


def test_a_call_that_always_raises_is_soon_given_up():
    calls = []
    _, failures = run(external(lambda x: calls.append(x) or fussy(x)), np.full(10_000, 5.0))
    assert failures == {"g raised ValueError": list(range(10_000))} and len(calls) < 200


@pytest.mark.parametrize("function", [np.sum, np.signbit, lambda x: x[:-1], np.ma.masked_invalid])
def test_a_result_of_another_form_bails(function):
    [(reason, lanes)] = run(external(function), np.arange(3.0))[1].items()
    assert reason.startswith("g returned") and lanes == [0, 1, 2]


def test_operands_cannot_be_written():
    x = np.arange(3.0)
    assert run(external(lambda x: np.negative(x, out=x)), x)[1]
    assert x.tolist() == [0, 1, 2] and x.flags.writeable


def test_checks_see_the_result():
    op = external(np.log)
    op.checks = (MAY_FAIL, NUMPY_WARNS)
    assert run(op, np.array([1.0, 0.0, np.nan]))[1] == {NUMPY_WARNS.reason: [1]}
    with pytest.raises(Stop):
        call_lane(op, 0.0)


def test_a_table_is_passed_whole():
    table = np.arange(5.0)
    op = external(lambda x, table: x + table.sum(), Constant(table, float), tables=(1,))
    assert run(op, np.arange(2.0), table)[0].tolist() == [10, 11]
    assert call_lane(op, 1.0, table) == [11.0]
