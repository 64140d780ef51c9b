"""Timing, and the tables that the benchmarks print."""

import time


def best_seconds(work, budget=0.3):
    """The fastest of several runs."""
    times = []
    while len(times) < 2 or (sum(times) < budget and len(times) < 200):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def once_seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:,.1f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )
