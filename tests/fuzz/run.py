"""Run generated programs against CPython, and print each disagreement as a small program."""

import argparse
import gc
import multiprocessing
import signal
import sys
import warnings
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

if __name__ in ("__main__", "__mp_main__"):
    sys.path[0] = str(Path(__file__).parents[1])

from fuzz.cases import ENGINES, numbered_case
from fuzz.compare import Disagreement, check
from fuzz.minimise import minimise
from fuzz.programs import FEATURES
from fuzz.reference import load, observe, rows_of

LEAST_WITHOUT_REPLAY = 0.9
_PATIENCE = 20  # seconds of CPU for one case


class _Overdue(BaseException):
    pass


@contextmanager
def _deadline(seconds):
    def expire(*_):
        raise _Overdue

    signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _attempt(case, ran=None):
    """The reasons for replay, or a `Disagreement`."""
    try:
        with _deadline(_PATIENCE):
            return check(case, ran)
    except Disagreement as disagreement:
        return disagreement
    except _Overdue:
        return Disagreement("any", "the case does not end")
    except Exception as error:
        return Disagreement("any", f"{type(error).__name__}: {error}")


def _fails_like(kind, case):
    try:
        with _deadline(0.05):  # an edit may have broken the syntax, or a loop's counter
            function = load(case.source)
            for row in rows_of(case.arguments):
                observe(function, row, [])
    except (Exception, _Overdue):
        return False
    return getattr(_attempt(case), "kind", None) == kind


def _run_one(options, number):
    """The reasons for replay, the engines that ran, and the text of any disagreement."""
    engines = [options.engine] if options.engine else ENGINES
    case = numbered_case(options.seed, number, engines, options.features)
    if options.one_way:
        case = case._replace(plan=case.plan._replace(variant=None))
    found = _attempt(case, ran := set())
    if not isinstance(found, Disagreement):
        return found, ran, None
    if not options.whole and "does not end" not in str(found):
        case = minimise(case, partial(_fails_like, found.kind))
        found = _attempt(case)
    summary = str(found)[:400].replace("\n", " ")
    return set(), ran, f"# Program {number} of seed {options.seed}. {summary}\n{case.script()}"


def _parser():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes to use")
    parser.add_argument("--engine", choices=[*ENGINES, "cuda"], help="by default, a mix")
    parser.add_argument(
        "--features", nargs="+", choices=FEATURES, default=(), help="give every program these"
    )
    parser.add_argument("--stop-after", type=int, metavar="N", help="stop at N disagreements")
    parser.add_argument("--one-way", action="store_true", help="only on its engine, to save time")
    parser.add_argument("--whole", action="store_true", help="do not minimise")
    parser.add_argument("--reasons", action="store_true", help="list the reasons for replay")
    return parser


def _prepare_process():
    warnings.simplefilter("ignore", SyntaxWarning)
    gc.set_threshold(20_000)  # trees and graphs are cycles, and collecting them often is slow


def _results(options):
    numbers = range(options.first, options.first + options.programs)
    if options.jobs == 1:
        _prepare_process()
        yield from map(partial(_run_one, options), numbers)
        return
    with multiprocessing.get_context("spawn").Pool(options.jobs, _prepare_process) as pool:
        yield from pool.imap(partial(_run_one, options), numbers, chunksize=25)


def main():
    options = _parser().parse_args()
    programs = disagreements = vectorized = 0
    reasons, engines, examples = Counter(), Counter(), {}
    for replays, ran, disagreement in _results(options):
        engines.update(ran)
        reasons.update(replays)
        examples.update(dict.fromkeys(replays, options.first + programs))
        programs += 1
        vectorized += not replays and not disagreement
        if disagreement:
            print(disagreement, flush=True)
            if (disagreements := disagreements + 1) == options.stop_after:
                break
    for reason, count in reasons.most_common() if options.reasons else ():
        print(f"{count:7,}  {reason} (as in program {examples[reason]})")
    print("Compiled for", ", ".join(f"{name}: {n:,}" for name, n in sorted(engines.items())))
    share = vectorized / max(programs, 1)
    print(f"{programs:,} programs, {disagreements:,} disagreements, {share:.1%} without replay")
    return int(disagreements > 0 or share < LEAST_WITHOUT_REPLAY)


if __name__ == "__main__":
    sys.exit(main())
