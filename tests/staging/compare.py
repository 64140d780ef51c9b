"""Hold a vectorized function against a plain loop."""

import dataclasses
from unittest import mock

import numpy as np
import pytest

from autograph import autograph
from autograph.calls.report import Report

NUMBERS = (bool, int, float, complex)
INTS = np.arange(-6, 14)
FLOATS = np.linspace(-3.0, 6.5, 20)


def element(result, i):
    """Element i of a call's result, in the form that `plain` gives."""
    if isinstance(result, np.ndarray):
        return plain(result[i])
    if isinstance(result, dict):
        return {key: element(part, i) for key, part in result.items()}
    if dataclasses.is_dataclass(result):
        return element(dataclasses.astuple(result), i)
    return [element(part, i) for part in result]


def plain(value):
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if dataclasses.is_dataclass(value):
        return plain(dataclasses.astuple(value))
    return [plain(part) for part in value] if isinstance(value, tuple | list) else value


def alike(got, wanted):
    if isinstance(wanted, dict):
        return list(got) == list(wanted) and alike([*got.values()], [*wanted.values()])
    if isinstance(wanted, list):
        return len(got) == len(wanted) and all(map(alike, got, wanted))
    if type(wanted) in NUMBERS:
        # A column's type is the narrowest that holds all of it, so a number may have been widened.
        is_widened = type(got) in NUMBERS[NUMBERS.index(type(wanted)) :]
        is_equal = got == wanted or wanted != wanted
        return is_widened and is_equal and repr(got) == repr(type(got)(wanted))
    return type(got) is type(wanted) and got == wanted


def classes(value):
    """The class of each scalar in a value, by its path."""
    if not isinstance(value, dict | list):
        return {((), type(value))}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {((key, *path), cls) for key, part in parts for path, cls in classes(part)}


def assert_matches_python(function, *args, widened=False, **options):
    """Bit for bit, with no replay. Elements that raise must do so alike, and are then left out.

    With `widened`, a result's type may cover a `return` that no element takes.
    """
    vectorized = autograph(function, **{"fallback": "error", "strict_math": True, **options})
    size = next(len(arg) for arg in args if isinstance(arg, np.ndarray))
    columns = [arg.tolist() if isinstance(arg, np.ndarray) else [arg] * size for arg in args]
    wanted, errors = {}, []
    for i, row in enumerate(zip(*columns, strict=True)):
        try:
            wanted[i] = plain(function(*row))
        except Exception as error:
            errors.append(error)
    assert wanted, f"every element raises {errors[0]!r}"
    with mock.patch.object(Report, "ran_on", autospec=True, side_effect=Report.ran_on) as ran_on:
        if errors:
            with pytest.raises(type(errors[0])) as raised:
                vectorized(*args)
            assert raised.value.args == errors[0].args
        result = vectorized(*(a[list(wanted)] if isinstance(a, np.ndarray) else a for a in args))
    plans = [call.args[1] for call in ran_on.call_args_list]
    engines = {plan.engine for plan in plans}
    if options.get("engine") == "cuda" and all(plan.remark for plan in plans):
        options["engine"] = "native"  # which is to take what the device has refused
    assert engines and options.get("engine", "auto") in ("auto", *engines), f"ran on {engines}"
    for i, value in enumerate(wanted.values()):
        assert alike(element(result, i), value), f"element {i}: {element(result, i)!r} != {value!r}"
    returned = set().union(*map(classes, wanted.values()))
    made = set().union(*(classes(element(result, i)) for i in range(len(wanted))))
    assert widened or made <= returned, f"no element returns {made - returned}"


def matches_python(*args, **options):
    """Turn a scalar function into a test of it on these arguments, under each engine."""

    def decorate(function):
        def test(engine):
            assert_matches_python(function, *args, engine=engine, **options)

        return test

    return decorate
