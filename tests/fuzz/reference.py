"""What CPython does with a program, and whether an array holds that."""

import linecache
from typing import NamedTuple

import numpy as np

_WIDTHS = {bool: 0, int: 1, float: 2, complex: 3}
_DTYPES = {np.dtype(cls): cls for cls in _WIDTHS}


class Outcome(NamedTuple):
    value: object
    error: Exception | None
    effects: list

    def __str__(self):
        ending = f"raises {describe(self.error)}" if self.error else f"gives {self.value!r}"
        return ending + (f" and logs {self.effects}" if self.effects else "")


def describe(error):
    return f"{type(error).__name__}({str(error)!r})"


def load(source, filename="<fuzz>"):
    """The function `f` of a module, whose source can be found as a notebook cell's can."""
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    namespace = {"__name__": "fuzzed"}
    exec(compile(source, filename, "exec"), namespace)
    return namespace["f"]


def log_of(function):
    return function.__globals__.get("LOG", [])


def observe(function, arguments, log):
    log.clear()
    try:
        return Outcome(function(*arguments), None, log.copy())
    except Exception as error:
        return Outcome(None, error, log.copy())


def rows_of(arguments):
    size = len(arguments[0])
    columns = [a.tolist() if isinstance(a, np.ndarray) else [a] * size for a in arguments]
    return list(zip(*columns, strict=True))


def mismatch(result, values, kept=slice(None)):
    """How the `kept` elements of a call's result break the contract for `values`, or None."""
    if not isinstance(result, np.ndarray):
        if {_outline(value) for value in values} != {_outline(result)}:
            return f"structure: got {_outline(result)}, expected {values[0]!r}"
        keys = result if isinstance(result, dict) else range(len(result))
        found = (mismatch(result[key], [value[key] for value in values], kept) for key in keys)
        return next(filter(None, found), None)
    items, cls = np.asarray(result)[kept].tolist(), _DTYPES.get(result.dtype)
    if len(items) != len(values):
        return f"length: got {len(items)}, expected {len(values)}"
    if cls is None and result.dtype.kind not in "OT":
        return f"dtype: got {result.dtype}"
    if result.dtype.kind == "O" and _fit_one_dtype(values):
        return f"dtype: got object for {values[:12]}"
    wanted = [_widened(value, cls) for value in values] if cls else values
    if repr(items) != repr(wanted):  # which tells 0 from 0.0 and -0.0
        at = next(i for i in range(len(items)) if repr(items[i]) != repr(wanted[i]))
        return f"value: got {items[at]!r} at {at} of {result.dtype}, expected {values[at]!r}"
    return None


def _outline(value):
    if isinstance(value, dict):
        return dict, frozenset(value)
    if isinstance(value, tuple | list):
        return getattr(value, "_fields", tuple), len(value)
    return None


def _widened(value, cls):
    """`value` as a `cls`, if that loses nothing."""
    if type(value) is cls or _WIDTHS.get(type(value), 4) > _WIDTHS[cls]:
        return value
    fits = type(value) is float or (abs(value) < 2**1023 and cls(value) == value)
    return cls(value) if fits else value


def _fit_one_dtype(values):
    classes = set(map(type, values))
    if not classes <= _WIDTHS.keys():
        return classes == {str}
    ints = [value for value in values if type(value) is int]
    if not all(-(2**63) <= value < 2**63 for value in ints):
        return False
    return classes <= {bool, int} or all(float(value) == value for value in ints)
