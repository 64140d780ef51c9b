"""Functions that use all that a kernel can do, each with its arguments."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from autograph import autograph, streams

INTS = np.arange(-40, 260)
FLOATS = np.array([*np.linspace(-9, 30, 294), 0.0, -0.0, math.inf, -math.inf, math.nan, 1e15])
BANDS = (0, 10.5, 20, 20, 100)
RATES = {k: k / 7 for k in range(-5, 200, 3)}


class Pair(NamedTuple):
    low: float
    is_even: bool


def ladder(n, x):
    if x < 0:
        return -x * 1.1 + n
    return x * 0.3 + 0.7 if n % 3 else min(x, 2.0)


def collatz(n, x):
    steps = 0
    while n > 1:
        n, steps = n // 2 if n % 2 == 0 else 3 * n + 1, steps + 1
    return steps


def tables(n, x):
    return RATES.get(n, x) + BANDS[n % 5] + sum(x > edge for edge in BANDS)


def record(n, x):
    return Pair(min(x, n / 3), n % 2 == 0)


def raising(n, x):
    assert n != 77, "unlucky"
    return math.sqrt(n) + 1 / (n - 9)


def handled(n, x):
    try:
        return int(x) // n
    except (ArithmeticError, ValueError):
        return -1


def remainders(n, x):
    return (x % 0.7 if abs(x) < math.inf else 0.0), n * 2**50 % -7, math.gcd(n, 60), n**3 >> 2


def long_loop(n, x):
    total = 0
    for k in range(300_000 if n == 5 else 3):
        total ^= k * n
    return total


def signs(n, x):
    return min(0.0, x), max(-0.0, x), math.copysign(1.0, -x)


def divisions(n, x):
    wide = n * (2**31 + 7)
    return n // 7, 1000 % (n or 1), wide % 1009, (2**32 - 1) // (wide or -1), wide // (n * n + 1)


EXACT = [signs, divisions, ladder, collatz, tables, record, raising, handled, remainders, long_loop]


def inexact(x):
    return math.exp(-x) + math.log10(x) * math.atan(x) + x**1.7


def walk(start, rng):
    for step in range(40):
        start += rng.gauss(0, 1) + rng.randint(-1, 1)
        if start < 0:
            return step
    return start


def priced(row):
    rate = 0.2 if row["tier"] == "gold" else 0.0
    return row["price"] * row.qty * (1 - rate) + row["day"].weekday()


def newton(a):
    x = a
    while abs(x * x - a) > 1e-9:
        x = (x + a / x) / 2
    return x


def with_streams(engine):
    return autograph(walk, engine=engine, fallback="error"), abs(INTS), streams(7, len(INTS))


def with_rows(engine):
    pd = pytest.importorskip("pandas")
    tiers = pd.Categorical(np.where(INTS % 3, "gold", "basic"))
    days = pd.to_datetime(INTS * 17, unit="D")
    frame = pd.DataFrame({"price": INTS / 7, "qty": INTS % 5, "tier": tiers, "day": days})
    return autograph(priced, engine=engine, fallback="error"), frame


def with_a_derivative(engine):
    return autograph(newton, engine=engine).derivative("a"), abs(INTS) + 0.5


CALLS = [with_streams, with_rows, with_a_derivative]


def assert_runs_on(engine, make_call):
    (function, *args), (reference, *_) = make_call(engine), make_call("numpy")
    assert function(*args).tolist() == reference(*args).tolist()
    report = function.explain(*args)
    assert report.engine == engine, report
