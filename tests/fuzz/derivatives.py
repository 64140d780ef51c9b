"""Hold the derivatives of generated programs against differences that mpmath takes in 200 bits."""

import argparse
import gc
import math
import multiprocessing
import random
import sys
from collections import Counter
from functools import partial
from pathlib import Path
from types import FunctionType, SimpleNamespace

import mpmath
import numpy as np

if __name__ in ("__main__", "__mp_main__"):
    sys.path[0] = str(Path(__file__).parents[1])

from fuzz.cases import ENGINES
from fuzz.choices import Chooser
from fuzz.reference import load
from fuzz.smooth import Writer

from autograph import FallbackError, autograph

TOLERANCE = 1e-7  # relative, and absolute below 1
MOST_EXCUSED = 0.02  # the share of elements that may be at a kink
MOST_REFUSED = 0.02  # the share of programs that may need replay
ROWS = 6

MP = mpmath.mp.clone()
MP.prec = 200
_STEP = MP.ldexp(1, -60)

# Each is a series of `wrt`, one for each time that `derivative` is applied.
_REQUESTS = [(5, ["x"]), (1, ["y"]), (2, [("x", "y")]), (1, ["x", "x"]), (1, ["x", "y"])]


def _real(function):
    def call(*args):
        if not isinstance(result := function(*args), MP.mpf) or not MP.isfinite(result):
            raise ValueError("math domain error")
        return result

    return call


_SAME = """sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log1p
    log10 sqrt cbrt erf erfc fabs gamma fsum""".split()
_PRECISE = {
    "complex": MP.mpc,
    "cmath": SimpleNamespace(exp=MP.exp, sqrt=MP.sqrt, phase=MP.arg),
    "math": SimpleNamespace(
        **{name: _real(getattr(MP, name)) for name in _SAME},
        lgamma=MP.loggamma,
        exp2=partial(MP.power, 2),
        log2=lambda x: MP.log(x, 2),
        hypot=lambda *sides: MP.norm(sides),
        floor=lambda x: int(MP.floor(x)),
        copysign=lambda x, sign: math.copysign(1, sign) * abs(MP.mpf(x)),
        fmod=lambda x, y: x - int(x / y) * MP.mpf(y),
    ),
}


def in_high_precision(function):
    """`function` and those beside it, with mpmath in the place of `math` and `cmath`."""
    names = function.__globals__ | _PRECISE
    for name, value in function.__globals__.items():
        if type(value) is FunctionType:
            names[name] = FunctionType(value.__code__, names)
    return names[function.__name__]


def difference(function, wrt):
    def derivative(x, y, n):
        if isinstance(wrt, tuple):
            return [difference(function, name)(x, y, n) for name in wrt]
        dx, dy = _STEP * (wrt == "x"), _STEP * (wrt == "y")
        return (function(x + dx, y + dy, n) - function(x - dx, y - dy, n)) / (2 * _STEP)

    return derivative


def agree(found, wanted, tolerance=TOLERANCE):
    return bool(np.all(abs(found - wanted) <= tolerance * np.maximum(abs(wanted), 1)))


def raises(function, row):
    try:
        function(*row)
    except (ArithmeticError, ValueError):
        return True
    return False


class Reference:
    def __init__(self, function, request):
        self.function = function
        self.value = self.slope = in_high_precision(function)
        for wrt in request:
            self.slope = difference(self.slope, wrt)

    def __call__(self, x, y, n, shift=0.0):
        try:
            return np.array(self.slope(MP.mpf(x) + shift, MP.mpf(y) - shift / 3, n), float)
        except (ArithmeticError, ValueError):
            return np.nan

    def is_unsteady(self, x, y, n):
        """Whether the last places of a float can decide the answer, as they do at a kink."""
        if not all(agree(self(x, y, n, s), self(x, y, n), TOLERANCE / 4) for s in (1e-13, -1e-13)):
            return True
        return not agree(self.function(x, y, n), float(self.value(MP.mpf(x), MP.mpf(y), n)), 1e-10)


def check(seed, number, engines=ENGINES):
    """Counts of what became of one program's elements, and the text of a disagreement or None."""
    chance = random.Random(f"{seed}/{number}")
    chooser = Chooser(chance.randrange)
    source, request = Writer(chooser).module(), chooser.weighted(_REQUESTS)
    engine = engines[-1] if chooser.chance(20) else engines[0]  # compiling native code takes longer
    rows = [(chance.uniform(-2, 2), chance.uniform(-2, 2), n) for n in range(ROWS)]
    if is_uniform := chooser.chance(25):
        rows = [(x, rows[0][1], n) for x, _, n in rows]
    x, y, n = map(np.array, zip(*rows * chooser.pick([1, 30]), strict=True))
    function = load(source)
    failing = [raises(function, row) for row in rows]
    derivative = autograph(function, engine=engine, errors="mask" if any(failing) else "raise")
    for wrt in request:
        derivative = derivative.derivative(wrt)

    def report(text):
        return f"# Program {number} of seed {seed}, by {request} on {engine}: {text}\n{source}"

    try:
        result = derivative(x, rows[0][1] if is_uniform else y, n)
    except FallbackError as error:
        return Counter(refused=1), report(f"refused\n{error}")
    except Exception as error:
        return Counter(wrong=1), report(repr(error))
    counts, reference = Counter(), Reference(function, request)
    for row, fails, found in zip(rows, failing, np.ma.array(result, float).T, strict=False):
        if np.ma.is_masked(found) != fails:
            return Counter(wrong=1), report(f"{found} at {row}, where raising is {fails}")
        if fails or agree(np.ma.getdata(found), wanted := reference(*row)):
            counts["raised" if fails else "agreed"] += 1
        elif reference.is_unsteady(*row):
            counts["excused"] += 1
        else:
            return Counter(wrong=1), report(f"{found} at {row}, not {wanted}")
    return counts, None


def passes(counts, programs):
    few_refused = counts["refused"] <= MOST_REFUSED * programs
    return (
        few_refused and not counts["wrong"] and counts["excused"] <= MOST_EXCUSED * counts.total()
    )


def _results(options):
    run = partial(check, options.seed, engines=[options.engine] if options.engine else ENGINES)
    numbers, prepare = range(options.first, options.first + options.programs), gc.set_threshold
    if options.jobs == 1:
        prepare(20_000)  # graphs are cycles, and collecting them often is slow
        yield from map(run, numbers)
        return
    with multiprocessing.get_context("spawn").Pool(options.jobs, prepare, [20_000]) as pool:
        yield from pool.imap(run, numbers, chunksize=25)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    parser.add_argument("--engine", choices=ENGINES, help="by default, a mix of all")
    options, counts = parser.parse_args(), Counter()
    for found, text in _results(options):
        counts += found
        if text:
            print(text, flush=True)
    print(
        f"{options.programs:,} programs: {counts['wrong']:,} disagree, {counts['refused']:,} need "
        f"replay. Elements: {counts['agreed']:,} agree, {counts['raised']:,} raise as in CPython, "
        f"{counts['excused']:,} are at a kink."
    )
    return int(not passes(counts, options.programs))


if __name__ == "__main__":
    sys.exit(main())
