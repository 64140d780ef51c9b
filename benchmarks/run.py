"""Time autograph beside its peers, and print Markdown tables. Only ratios within one run count."""

import argparse
import ctypes.util
import importlib.util
import os

import compiling
import costs
import derivatives
import race
import simulation
import tables
from runners import RUNNERS

NEEDS = {"drjit": "drjit", "numba": "numba", "ag-native": "llvmlite"}
ENGINES = ("ag-numpy", "ag-native")
PARTS = (
    "first-calls",
    "compiling",
    "shuffled",
    "sorted",
    "sizes",
    "overheads",
    "containers",
    "tables",
    "scale",
    "derivatives",
    "simulation",
)


def installed(runner):
    package = NEEDS.get(runner.removesuffix("-1"))
    if package == "drjit":  # it needs a system LLVM, and version 15 aborts on these kernels
        libraries = (ctypes.util.find_library(f"LLVM-{version}") for version in range(21, 16, -1))
        library = os.environ.get("DRJIT_LIBLLVM_PATH") or next(filter(None, libraries), None)
        if library is None:
            print("Dr.Jit is left out: install LLVM 17 or later, or set DRJIT_LIBLLVM_PATH.")
            return False
        os.environ["DRJIT_LIBLLVM_PATH"] = library
    return package is None or importlib.util.find_spec(package) is not None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=list(RUNNERS))
    parser.add_argument("--chart", metavar="PNG", help="draw the race on shuffled inputs")
    options = parser.parse_args()
    runners = [runner for runner in options.runners if installed(runner)]

    def shuffled():
        table = race.race(runners)
        if options.chart:
            race.chart(table, options.chart)

    parts = {
        "first-calls": lambda: race.first_calls(runners),
        "compiling": lambda: compiling.growth([r for r in ENGINES if r in runners]),
        "shuffled": shuffled,
        "sorted": lambda: race.race(runners, ordered=True),
        "sizes": lambda: race.sizes(runners),
        "overheads": costs.overheads,
        "containers": costs.containers,
        "tables": tables.compare,
        "scale": costs.scale,
        "derivatives": lambda: derivatives.compare([r for r in ENGINES if r in runners]),
        "simulation": lambda: simulation.compare([r for r in (*ENGINES, "numba") if r in runners]),
    }
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
