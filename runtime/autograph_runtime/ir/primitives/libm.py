"""Array forms that give `math`'s own bits."""

import functools
import math
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
from numpy.lib.introspect import opt_func_info

from autograph_runtime.ir.definition import Primitive
from autograph_runtime.ir.primitives.table import Pow


def exact_array(row: Primitive) -> Callable[..., Any]:
    """The quickest array form of `row` that equals `row.python` wherever that succeeds."""
    if row.name is Pow and row.inexact:  # `float_power` has no vector loop, and calls `pow`
        return _plain_power if row.numpy else np.float_power
    if row.array and (row.numpy or not row.inexact):
        return row.array
    return row.array if row.array and calls_libm(row) else _lane_by_lane(row)


@functools.cache
def numpy_row(row: Primitive) -> Primitive:
    """The row as its ufunc computes it, which for an inexact one may not be as `math` does."""
    ufunc: Any = _plain_power if row.name is Pow else row.array
    python = np.errstate(all="ignore")(lambda *operands: ufunc(*operands).item())
    return row._replace(python=python, numpy=True) if row.inexact else row


def _plain_power(a: Any, b: Any, out: Any = None) -> Any:
    """`np.power` without the shortcuts that it takes for an exponent that has no stride."""
    size = 1 if out is None else len(out)
    result = np.power(np.resize(a, size + 1), np.resize(b, size + 1))[:size]
    return result if out is None else np.copyto(out, result)


def calls_libm(row: Primitive) -> bool:
    """Whether an inexact row's ufunc is, on this machine, a loop over the function `math` calls.

    NumPy has float64 vector code of its own for `tanh`, and under AVX-512 for most of the others.
    Python has its own `hypot`. A sample confirms the rest, since builds differ.
    """
    ufunc = np.power if row.name is Pow else row.array
    if not isinstance(ufunc, np.ufunc) or ufunc in (np.tanh, np.hypot):
        return False
    return _agrees(ufunc, row.name.rows[row.operands].python)


@functools.lru_cache(256)
def _agrees(ufunc: np.ufunc, python: Callable[..., Any]) -> bool:
    if ufunc not in (np.sin, np.cos) and _uses_avx512(ufunc):
        return False
    steps = np.arange(1, 257) * 0.6180339887498949 % 1
    sample = np.concatenate([steps, 1 + 20 * steps])
    operands = [sample, sample[::-1].copy()][: ufunc.nin]
    with np.errstate(all="ignore"):
        results = ufunc(*operands).tolist()
    lanes = zip(results, *(a.tolist() for a in operands), strict=True)
    return all(python(*lane) == result for result, *lane in lanes if math.isfinite(result))


def _uses_avx512(ufunc: np.ufunc) -> bool:
    loops = opt_func_info(f"^{ufunc.__name__}$").get(ufunc.__name__, {})
    target = loops.get("d" * ufunc.nargs, {}).get("current", "")
    return "AVX512" in target or "X86_V4" in target


def _lane_by_lane(row: Primitive) -> Callable[..., None]:
    def array(*operands: Any, out: Any) -> None:
        columns = [a.tolist() if np.ndim(a) else repeat(np.asarray(a).item()) for a in operands]
        calls, results, failed = map(row.python, *columns), list[Any](), []
        while len(results) < len(out):
            try:
                results.extend(calls)
            except (ArithmeticError, ValueError):
                failed.append(len(results))
                results.append(0)
        out[:] = results
        if failed and row.array:  # checks expect the machine's infinity or NaN there
            machine = np.empty(len(failed), out.dtype)
            row.array(*(a[failed] if np.ndim(a) else a for a in operands), out=machine)
            out[failed] = machine

    return array
