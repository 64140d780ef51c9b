"""Collatz step counts for a million numbers, timed beside np.vectorize."""

import time

import numpy as np

from autograph import autograph


@autograph
def collatz(n):
    assert n > 0
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def timed(function, numbers):
    """The result, and the nanoseconds for each element."""
    start = time.perf_counter()
    result = function(numbers)
    return result, (time.perf_counter() - start) / len(numbers) * 1e9


def main(count=1_000_000):
    numbers = np.arange(1, count + 1)
    engine = collatz.explain(numbers[:10]).engine  # the first call traces and compiles
    steps, fast = timed(collatz, numbers)
    expected, slow = timed(np.vectorize(collatz.__wrapped__), numbers[::11])
    assert (steps[::11] == expected).all()

    print(f"Up to {count:,}, {numbers[steps.argmax()]:,} takes the most steps: {steps.max()}.")
    print(f"np.vectorize {slow:8,.0f} ns per element (on every 11th)")
    print(f"autograph    {fast:8,.0f} ns per element, {slow / fast:.0f}x as fast ({engine} engine)")


if __name__ == "__main__":
    main()
