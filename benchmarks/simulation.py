"""Models that draw random numbers, beside Numba on all cores and a plain loop."""

import math
import random
from importlib.util import find_spec

import numpy as np
from measure import best_seconds, heading, row

from autograph import autograph, streams

PATHS = 1_000_000
SLOW_PATHS = 5_000  # on which the loop is timed


def barrier_option(spot, rng):
    strike, barrier, vol, steps = 100.0, 130.0, 0.2, 50
    dt = 1 / steps
    for _ in range(steps):
        spot *= math.exp(-0.5 * vol * vol * dt + vol * math.sqrt(dt) * rng.gauss(0, 1))
        if spot >= barrier:
            return 0.0
    return max(spot - strike, 0.0)


def queue_wait(load, rng):
    wait = total = 0.0
    for _ in range(50):
        wait = max(0.0, wait + rng.expovariate(1.0) - rng.expovariate(load))
        total += wait
    return total / 50


MODELS = {barrier_option: (90, 110), queue_wait: (0.5, 0.9)}


def with_numba(model):
    """Numba compiles `random`'s functions, and gives each thread a generator of its own."""
    import numba

    one = numba.njit(model)

    @numba.njit(parallel=True)
    def many(values):
        results = np.empty(len(values))
        for i in numba.prange(len(values)):
            results[i] = one(values[i], random)
        return results

    return many


def with_autograph(model, engine):
    vectorized = autograph(model, engine=engine, fallback="error")
    return lambda values: vectorized(values, streams(1, len(values)))


def compare(runners):
    """`runners` may name ag-numpy, ag-native and numba."""
    heading("Simulation, times the loop", "Model", *runners)
    for model, bounds in MODELS.items():
        values = np.random.default_rng(0).uniform(*bounds, PATHS)
        few, rng = values[:SLOW_PATHS].tolist(), random.Random(1)

        def loop(model=model, few=few, rng=rng):
            return [model(value, rng) for value in few]

        wanted, each, ratios = np.array(loop()), best_seconds(loop) / SLOW_PATHS, []
        for runner in runners:
            engine = runner.removeprefix("ag-")
            run = with_numba(model) if runner == "numba" else with_autograph(model, engine)
            gap = abs(run(values).mean() - wanted.mean())
            assert gap < 5 * wanted.std() / math.sqrt(SLOW_PATHS), f"{runner} disagrees"
            ratios.append(each * PATHS / best_seconds(lambda run=run, values=values: run(values)))
        row(model.__name__, *ratios)


if __name__ == "__main__":
    needs = {"ag-numpy": "numpy", "ag-native": "llvmlite", "numba": "numba"}
    compare([runner for runner, package in needs.items() if find_spec(package)])
