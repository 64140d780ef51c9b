"""A case is a program, its arguments, and the plan for running it."""

import random
from importlib.util import find_spec
from math import inf, nan
from typing import NamedTuple

import numpy as np
from fuzz.choices import Chooser
from fuzz.programs import Writer
from fuzz.sequences import STRINGS

ENGINES = ("numpy", "native") if find_spec("llvmlite") else ("numpy",)

# Each case runs on one engine, optimised, and then in one of these ways.
VARIANTS = ("converted", "unoptimised", "masked", "dumped", "checked", "scalar", "redumped")

ROWS = 12

_INTS = (0, 1, 2, 3, -1, 4, 5, 7, -2, -3, 6, 8, 10, -8, 13, 100, 127, -128, 255, 1000)
_FLOATS = (0.0, 1.0, 0.5, -1.0, 2.0, -0.0, 1.5, 2.5, -2.5, 3.0, 0.1, -0.3, 7.25, 100.0, 1e-9)
_FLOATS += (nan, inf, -inf, 2.675, 27.0)
# These make many programs outgrow int64, and so replay. Only some cases get them.
_HUGE_INTS = (2**53, 2**53 + 1, -(2**53) - 1, 2**63 - 1, -(2**63), 2**62, 1 - 2**63, 2**32, 2**31)
_HUGE_FLOATS = (2.0**53, 2.0**63, -(2.0**63), 1e308, -1e308, 5e-324, 1e16, 2.0**53 + 2, 1e-308)
_INT_TYPES = ["int64"] * 12 + ["int32", "int8", "uint8", "uint16", "uint64", "bool"]
_FLOAT_TYPES = ["float64"] * 6 + ["float32", "float16"]


class Plan(NamedTuple):
    engine: str = "numpy"
    variant: str | None = None
    copies: int = 1  # of the rows, for engines treat few lanes and many differently
    tile: int | None = None
    threads: int = 1
    width: int | None = None  # of the native engine's vectors
    strict_math: bool = True
    packing: bool = False  # make loops shed finished lanes, though there are too few for it to pay


class Case(NamedTuple):
    source: str
    arguments: tuple  # arrays of one length, and plain numbers
    plan: Plan = Plan()

    def script(self):
        """A program that runs this case again, with `tests` on the path."""
        return (
            "from numpy import array, inf, nan\n\n"
            "from fuzz.cases import Case, Plan\nfrom fuzz.compare import check\n\n"
            f'source = r"""\n{self.source}"""\n'
            f"arguments = [{', '.join(map(_literal, self.arguments))}]\n"
            f"check(Case(source, arguments, {self.plan}))\n"
        )


def _literal(argument):
    if isinstance(argument, np.ndarray):
        return f"array({argument.tolist()}, '{argument.dtype.char}')"
    return repr(argument)


def numbered_case(seed, number, engines=ENGINES, features=()):
    return draw_case(random.Random(f"{seed}/{number}").randrange, engines, features)


def draw_case(choose, engines=ENGINES, features=()):
    chooser = Chooser(choose)
    huge = chooser.chance(12)
    writer = Writer(chooser, huge, features)
    parameters = {"n": "int", "x": "num"}
    arguments = [_column(chooser, _INT_TYPES, huge), _column(chooser, _FLOAT_TYPES, huge)]
    if chooser.chance(50):
        is_float = chooser.chance(50)
        column = _column(chooser, _FLOAT_TYPES if is_float else _INT_TYPES, huge)
        parameters["y" if is_float else "m"] = "num" if is_float else "int"
        arguments.append(column[0].item() if chooser.chance(60) else column)
    if "text" in writer.features:
        parameters["line"] = "str"
        strings = [chooser.pick(STRINGS) for _ in range(ROWS)]
        arguments.append(np.array(strings, chooser.pick(["U", "T", "O"])))
    source = writer.module(parameters)
    return Case(source, tuple(arguments), _plan(chooser, engines, "libm" in writer.features))


def _column(chooser, dtypes, huge):
    dtype = np.dtype(chooser.pick(dtypes))
    usual, rare = (_FLOATS, _HUGE_FLOATS) if dtype.kind == "f" else (_INTS, _HUGE_INTS)
    values = usual + rare if huge else usual
    if dtype.kind == "u":
        values = [*map(abs, values)]
    widest = {"f": np.float64, "u": np.uint64}.get(dtype.kind, np.int64)
    with np.errstate(over="ignore"):
        return np.array([chooser.pick(values) for _ in range(ROWS)], widest).astype(dtype)


def _plan(chooser, engines, inexact):
    engine = chooser.pick(engines)
    copies, tile, threads = chooser.weighted(
        [
            (3, (1, None, 1)),
            (1, (1, 1, 1)),
            (2, (1, 5, 1)),
            (4, (9, None, 1)),
            (2, (12, 67, 1)),
            (1, (12, 50, 2)),
            (2, (40, None, 1)),
        ]
    )
    width = chooser.pick([2, 4, 8]) if engine == "native" else None
    strict_math = inexact or chooser.chance(20)
    variant, packing = chooser.pick(VARIANTS), chooser.chance(70)
    copies = 1 if variant == "scalar" else copies  # the oracle is slow, and takes lanes one by one
    return Plan(engine, variant, copies, tile, threads, width, strict_math, packing)
