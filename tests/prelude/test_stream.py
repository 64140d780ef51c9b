"""`Stream` as plain Python: its bits, its distributions, and its manners as a `random.Random`."""

import copy
import math
import pickle
import random

import numpy as np
import pytest

from autograph.prelude import stream
from autograph.prelude.stream import Stream

ONES = 0xFFFFFFFF


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((0, 0, 0, 0, 0, 0), (0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8)),
        ((ONES,) * 6, (0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD)),
        (
            (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0),
            (0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ),
    ],
)
def test_philox_gives_the_known_answers_of_random123(given, words):
    assert stream.philox(*given) == words


def test_the_numbers_never_change():
    rng = Stream(0)
    assert [rng.getrandbits(64), rng.getrandbits(12)] == [0x6627E8D5E169C58D, 0xBC5]
    assert Stream(0).getrandbits(100) == 0x6627E8D5E169C58DBC57AC4C9
    assert Stream(0).random() == ((0x6627E8D5 >> 5) * 2**26 + (0xE169C58D >> 6)) / 2**53
    rng = Stream(5 << 32 | 7, index=2 << 32 | 3)
    words = [*stream.philox(0, 0, 3, 2, 7, 5), *stream.philox(1, 0, 3, 2, 7, 5)]
    assert rng.getrandbits(256).to_bytes(32) == b"".join(word.to_bytes(4) for word in words)


def test_its_own_logarithm_is_accurate():
    for x in [*np.exp(np.linspace(-700, 700, 999)), *np.linspace(0.5, 1.5, 999), 1 - 2**-53]:
        assert stream._log(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)
    for k in range(40):
        assert stream._log_factorial(k) == pytest.approx(math.lgamma(k + 1), rel=1e-14)


def test_it_has_every_method_of_random():
    rng, items = Stream(1), [1, 2, 3]
    arguments = {
        **dict.fromkeys(["choice", "choices", "shuffle"], (items,)),
        **dict.fromkeys(["random", "getstate", "triangular"], ()),
        **dict.fromkeys(["expovariate", "getrandbits", "paretovariate", "randbytes", "seed"], (2,)),
        "sample": (items, 2),
        "setstate": (rng.getstate(),),
        "binomialvariate": (5, 0.5),
    }
    for name in dir(random.Random):
        if name.islower() and not name.startswith("_"):
            before = rng.getstate()
            getattr(rng, name)(*arguments.get(name, (1, 3)))
            assert name == "getstate" or rng.getstate() != before, name


@pytest.mark.parametrize("clone", [copy.copy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_goes_on_from_the_same_place(clone):
    rng = Stream("a seed", 4)
    rng.random(), rng.gauss()
    other = clone(rng)
    assert (other.gauss(), other.random()) == (rng.gauss(), rng.random())


def test_any_seed_is_taken_and_each_is_its_own():
    seeds = [0, 1, -1, 2**64, 2**64 + 1, 0.5, "one", b"two", None, None]
    assert len({Stream(seed).random() for seed in seeds}) == len(seeds)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda: Stream(0, -1),
        lambda: Stream(0).getrandbits(-1),
        lambda: Stream(0).poisson(-1),
        lambda: Stream(0).poisson(math.nan),
        lambda: Stream(0).binomial(-1, 0.5),
        lambda: Stream(0).binomial(3, 1.5),
    ],
)
def test_bad_arguments_are_refused(misuse):
    with pytest.raises(ValueError):
        misuse()


def test_certain_outcomes():
    rng = Stream(0)
    assert [rng.poisson(0), rng.binomial(0, 0.3), rng.binomial(9, 0), rng.binomial(9, 1)] == [
        0,
        0,
        0,
        9,
    ]
