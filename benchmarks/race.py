"""Each kernel under each runner, on the same arrays. Results are checked before they are timed."""

import statistics

import numpy as np
from kernels import KERNELS
from measure import best_seconds, heading, once_seconds, row
from runners import RUNNERS

SIZES = (100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000)
LOOP_SAMPLE = 20_000  # elements of a large input that np.vectorize is timed on


def inputs(name, size=None, ordered=False):
    _, usual, make = KERNELS[name]
    args = make(np.random.default_rng(0), size or usual)
    order = np.argsort(args[0], kind="stable") if ordered else slice(None)
    return [arg[order] for arg in args]


def nanoseconds(runner, name, args):
    function = KERNELS[name][0]
    if runner == "np.vectorize":
        args = [arg[:: max(1, len(arg) // LOOP_SAMPLE)].copy() for arg in args]
    call = RUNNERS[runner](function, args)
    picks = np.linspace(0, len(args[0]) - 1, 100).astype(int)
    wanted = [function(*(arg[i].item() for arg in args)) for i in picks]
    np.testing.assert_allclose(call(*args)[picks], wanted, rtol=1e-9, atol=1e-12)
    return best_seconds(lambda: call(*args)) / len(args[0]) * 1e9


def race(runners, ordered=False):
    """Print nanoseconds for each element, then autograph's speed-up over each peer."""
    heading(f"{'Sorted' if ordered else 'Shuffled'} inputs, ns per element", "kernel", *runners)
    table = {runner: {} for runner in runners}
    for name in KERNELS:
        args = inputs(name, ordered=ordered)
        for runner in runners:
            table[runner][name] = nanoseconds(runner, name, args)
        row(name, *(table[runner][name] for runner in runners))
    peers = [runner for runner in runners if not runner.startswith("ag-")]
    heading("Speed-up: geometric mean (worst kernel)", "over", *peers)
    for ours in (runner for runner in runners if runner not in peers):
        ratios = [[table[peer][name] / table[ours][name] for name in KERNELS] for peer in peers]
        row(ours, *(f"{statistics.geometric_mean(r):.2f}x ({min(r):.2f}x)" for r in ratios))
    return table


def sizes(runners):
    ours = [runner for runner in runners if runner in ("ag-numpy", "ag-native")]
    heading("Speed-up over np.vectorize by size: geometric mean (worst kernel)", "elements", *ours)
    for size in SIZES:
        ratios = {runner: [] for runner in ours}
        for name in KERNELS:
            args = inputs(name, size)
            loop = nanoseconds("np.vectorize", name, args)
            for runner in ours:
                ratios[runner].append(loop / nanoseconds(runner, name, args))
        row(
            f"{size:,}",
            *(f"{statistics.geometric_mean(r):.1f}x ({min(r):.1f}x)" for r in ratios.values()),
        )


def first_calls(runners):
    compiled = [runner for runner in runners if runner in ("numba-1", "ag-numpy", "ag-native")]
    heading("First call, ms", "kernel", *compiled)

    def first_call(runner, name):
        args = inputs(name, 100)
        return once_seconds(lambda: RUNNERS[runner](KERNELS[name][0], args)(*args)) * 1e3

    for runner in compiled:  # imports are paid once, and not by a kernel
        RUNNERS[runner](lambda x: x + 1.0, [np.ones(2)])(np.ones(2))
    for name in KERNELS:
        row(name, *(first_call(runner, name) for runner in compiled))


def chart(table, path):
    from matplotlib.figure import Figure

    shown = [r for r in ("numpy-by-hand", "numba", "drjit", "ag-numpy", "ag-native") if r in table]
    colours = {
        "ag-numpy": "#1f77b4",
        "ag-native": "#d62728",
        "numba": "#999999",
        "drjit": "#555555",
    }
    figure = Figure(figsize=(10, 4), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(shown)
    for i, runner in enumerate(shown):
        speeds = [table["np.vectorize"][name] / table[runner][name] for name in KERNELS]
        positions = np.arange(len(KERNELS)) - 0.4 + (i + 0.5) * width
        axes.bar(positions, speeds, width, label=runner, color=colours.get(runner, "#cccccc"))
    axes.set_xticks(range(len(KERNELS)), [name.replace("_", "\n") for name in KERNELS])
    axes.set(yscale="log", ylabel="times as fast as np.vectorize", ylim=(1, None))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(ncols=len(shown), loc="outside upper center", frameon=False)
    figure.savefig(path, dpi=90)
