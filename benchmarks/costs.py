"""What a call costs beyond its arithmetic: overhead, replay, stragglers, containers and memory."""

import runpy
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from kernels import income_tax
from measure import best_seconds, heading, once_seconds, row
from race import inputs

from autograph import autograph, do_not_convert

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def countdown(n):
    total = 0.0
    while n > 0:
        total = total * 0.5 + n
        n -= 1
    return total


def soil_water(rain, capacity):
    level, dry_days = capacity / 2, 0
    for today in rain:
        level = min(level + today, capacity)
        level -= 3.0 if level > capacity / 3 else 9.0 * level / capacity
        if level < capacity / 4:
            dry_days += 1
    return dry_days


def hinge(x, slope, floor, knee):
    return floor + slope * (x - knee) if x > knee else floor


def _ratio(ours, theirs):
    ours()
    return f"{best_seconds(ours) / best_seconds(theirs):.2f}x"


def overheads():
    heading("Overheads", "what", "figure")
    few, warm = np.linspace(0, 1, 8), autograph(hinge, fallback="error")
    row(
        "A warm call on 8 floats with three float parameters, over `np.add` on them",
        _ratio(
            lambda: [warm(few, 2.0, 1.0, 0.5) for _ in range(100)],
            lambda: [np.add(few, few) for _ in range(100)],
        ),
    )

    args, untraced = inputs("income_tax", 100_000), do_not_convert(income_tax)
    replayed, loop = autograph(untraced, fallback="allow"), np.vectorize(untraced, "d")
    row(
        "A function that replays wholly, over np.vectorize",
        _ratio(lambda: replayed(*args), lambda: loop(*args)),
    )

    turns, counted = (
        np.append(np.full(50_000, 3), 1_000_000),
        autograph(countdown, fallback="error"),
    )
    row(
        "One element of a million turns among 50,000 quick ones, over CPython on it alone",
        _ratio(lambda: counted(turns), lambda: countdown(1_000_000)),
    )

    script = "import numpy, time; t = time.time(); import autograph; print(time.time() - t)"
    seconds = min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))
    row("`import autograph` after `import numpy`", f"{seconds * 1e3:.0f} ms")


def containers():
    heading("Containers", "what", "speed-up")
    tax = runpy.run_path(str(EXAMPLES / "tax.py"))
    table, bill = tax["households"](1_000_000), tax["tax_bill"]
    plain = bill.__wrapped__
    applied = once_seconds(
        lambda: table.apply(lambda r: plain(r.income, r.status, r.children), axis=1)
    )
    ours = best_seconds(lambda: bill(table.income, table.status, table.children))
    row("`examples/tax.py` on a million rows, over `df.apply(axis=1)`", f"{applied / ours:.0f}x")

    rng = np.random.default_rng(0)
    rain, capacity = (
        rng.exponential(8, (20_000, 365)) * (rng.random((20_000, 365)) < 0.3),
        rng.uniform(50, 200, 20_000),
    )
    rows = autograph(soil_water, signature="(n),()->()", fallback="error")
    loop = np.vectorize(soil_water, signature="(n),()->()")
    assert (rows(rain, capacity)[:200] == loop(rain[:200], capacity[:200])).all()
    ratio = once_seconds(lambda: loop(rain, capacity)) / best_seconds(lambda: rows(rain, capacity))
    row(
        "Soil water over 365 days at 20,000 sites, over `np.vectorize(signature=...)`",
        f"{ratio:.0f}x",
    )


def between_files(size=100_000_000):
    heading("From one memmap of float32 into another", "elements", "seconds", "peak MB allocated")
    with tempfile.TemporaryDirectory() as folder:
        source, out = (np.memmap(Path(folder, n), np.float32, "w+", shape=size) for n in "ab")
        source.reshape(-1, 1000)[:] = np.linspace(0, 1, 1000)
        call = autograph(hinge, fallback="error")
        tracemalloc.start()
        call(source, 2.0, 1.0, 0.5, out=out)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (out[0], out[-1]) == (1.0, 2.0)
        seconds = best_seconds(lambda: call(source, 2.0, 1.0, 0.5, out=out))
    row(f"{size:,}", f"{seconds:.3f}", peak / 1e6)


def scale():
    heading("Scale, for `income_tax`", "elements", "seconds", "peak MB beyond inputs and output")
    call = autograph(income_tax, fallback="error")
    for size in (10_000_000, 20_000_000, 100_000_000):
        args = [np.resize(arg, size) for arg in inputs("income_tax", 1_000_000)]
        tracemalloc.start()
        output = autograph(income_tax, fallback="error")(*args).nbytes
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        seconds = best_seconds(lambda: call(*args), budget=2.0)  # noqa: B023
        row(f"{size:,}", f"{seconds:.3f}", (peak - output) / 1e6)
    between_files()
