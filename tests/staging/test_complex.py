"""Complex arithmetic, bit for bit, over zeros of both signs, extremes and ordinary numbers."""

import itertools
import math
import sys

import numpy as np
import pytest
from staging.compare import assert_matches_python

# Later versions recover infinities that the formulas lose, and such elements replay.
EXTREMES = (math.inf, math.nan, 1.5e308) if sys.version_info < (3, 14) else ()
PARTS = (0.0, -0.0, 1.0, -2.7, 3e-9, *EXTREMES)
NUMBERS = [complex(*pair) for pair in itertools.product(PARTS, repeat=2)]
Z, W = map(np.array, zip(*itertools.product(NUMBERS, NUMBERS[::3]), strict=True))


@pytest.mark.parametrize(
    "function",
    [
        lambda z, w: (z + w, z - w, z * w, -z, +z, z.conjugate(), z == w, z != w.real, not z),
        lambda z, w: (z + w.real, w.real - z, z - 2, True * z, z * w.real, z == 1),
        lambda z, w: (z / w, z / (3 - 4j)),
        lambda z, w: (z / w.real, 2 / w),
        lambda z, w: abs(z),
        lambda z, w: (z**1, z**2, z**7),
    ],
    ids=["exact", "mixed", "quotient", "real quotient", "abs", "power"],
)
def test_operators(function, engine):
    assert_matches_python(function, Z, W, engine=engine)


def test_real_powers(engine):
    def powers(z, x, exponent):
        return z**exponent, z**0.25, x**exponent + 0j, (-2.0) ** exponent + 0j, x.imag

    finite = [z for z in NUMBERS if abs(z.real) + abs(z.imag) < 9]
    z, exponent = map(np.array, zip(*itertools.product(finite, (0.5, -1.3, 2.0)), strict=True))
    assert_matches_python(powers, z, z.real, exponent, engine=engine)


def test_errors_can_be_caught(engine):
    def guarded(z, w):
        try:
            return abs(z / w)
        except ZeroDivisionError:
            return -1.0
        except OverflowError:
            return -2.0

    assert_matches_python(guarded, Z, W, engine=engine, strict_math=False)
