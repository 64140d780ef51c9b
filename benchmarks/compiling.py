"""How the first call grows with the length of a function."""

import gc
import runpy
import tempfile
from pathlib import Path

import numpy as np
from measure import heading, once_seconds, row

from autograph import autograph


def ladder(arms):
    """The arms differ in form, so that no table can stand in for them."""
    forms = ["x * {0}.5 + y", "(x - {0}) / (y + 2)", "y * y - {0} * x", "abs(x - y) + {0}"]
    yield "def f(x, y):"
    for arm in range(arms):
        yield f"    {'elif' if arm else 'if'} x + y * {arm % 7} < {arm}:"
        yield f"        z = {forms[arm % len(forms)].format(arm)}"
    yield "    else:"
    yield "        z = x"
    yield "    return z"


def sequence(branches):
    yield "def f(x, y):"
    for branch in range(branches):
        yield f"    if x > {branch}:"
        yield f"        y = y * 0.5 + x / {branch + 1}"
    yield "    return y"


def first_call(lines, engine):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "generated.py")).write_text("\n".join(lines))
        plain = runpy.run_path(str(path))["f"]
        x, y = np.random.default_rng(0).uniform(0, [[1000], [3]], (2, 2000))
        vectorized = autograph(plain, engine=engine, fallback="error")
        gc.collect()  # or one full collection could double a short function's time
        seconds = once_seconds(lambda: vectorized(x, y))
        assert vectorized(x, y).tolist() == [*map(plain, x.tolist(), y.tolist())]
    return seconds


def growth(runners):
    title = "First call of a long function: converting, tracing, optimising and compiling"
    heading(title, "function", "engine", "seconds", "seconds at a tenth the length", "ratio")
    for engine in (runner.removeprefix("ag-") for runner in runners):
        first_call(ladder(4), engine)  # for the imports
        for name, lines, count in [("arms", ladder, 900), ("`if`s in sequence", sequence, 1000)]:
            short, long = (
                min(first_call(lines(n), engine) for _ in range(3)) for n in (count // 10, count)
            )
            row(f"{count:,} {name}", engine, f"{long:.2f}", f"{short:.2f}", long / short)
