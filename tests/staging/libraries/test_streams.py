"""Draws from streams are vectorized, are a plain loop's, and follow their distributions."""

import random

import numpy as np
import pytest
from staging.compare import element, plain

from autograph import Stream, autograph, streams

DRAWS = {
    "random": lambda rng, k: (rng.random(), rng.random(), rng.random(), rng.uniform(-1, k)),
    "bits": lambda rng, k: (rng.getrandbits(k), rng.getrandbits(63), rng.getrandbits(5 * k)),
    "wide": lambda rng, k: (rng.getrandbits(64), rng.getrandbits(128), rng.randrange(10**20)),
    "ints": lambda rng, k: (rng.randint(1, 6), rng.randrange(k + 1), rng.randrange(3, 2**40, 7)),
    "rejected": lambda rng, k: rng.randrange(3 * 2**29),
    "choice": lambda rng, k: (rng.choice((0.5, 1.5, 4.0)), rng.choice("abc")),
    "choices": lambda rng, k: rng.choices((1, 2, 3), weights=(5, 1, k), k=2),
    "sample": lambda rng, k: rng.sample((1, 2, 3, 4), 2),
    "shuffle": lambda rng, k: (rng.shuffle(deck := [1, 2, 3, k]), deck)[1],
    "gauss": lambda rng, k: (rng.gauss(k, 2), rng.random(), rng.normalvariate(), rng.gauss()),
    "waiting": lambda rng, k: sum(rng.expovariate(2.0) for _ in range(k)) + 0.0,
    "poisson": lambda rng, k: (rng.poisson(k), rng.poisson(40.5)),
    "binomial": lambda rng, k: (rng.binomial(k, 0.3), rng.binomial(30 * k, 0.8)),
    "triangular": lambda rng, k: rng.triangular(0, 20, k),
    "state": lambda rng, k: (rng.seed(k), rng.setstate(rng.getstate()), rng.random())[2],
    "made": lambda rng, k: Stream(3, k).random() + Stream(k).gauss(),
}
# These call libm, so that they are the same everywhere only under strict_math.
STRICT_DRAWS = {
    "gamma": lambda rng, k: (rng.gammavariate(0.3 + k, 2), rng.betavariate(2, 3)),
    "tails": lambda rng, k: (rng.lognormvariate(0, 1), rng.paretovariate(3)),
    "others": lambda rng, k: (rng.weibullvariate(1, 2), rng.vonmisesvariate(0, 1 + k)),
}


@pytest.mark.parametrize("name", [*DRAWS, *STRICT_DRAWS])
def test_draws_are_the_plain_loops(name, engine="numpy"):
    draw, ks = (DRAWS | STRICT_DRAWS)[name], np.arange(120) % 13
    options = {"engine": engine, "fallback": "error", "strict_math": name in STRICT_DRAWS}
    found = (f := autograph(draw, **options))(streams(9, 120), ks)
    assert "in Python" not in str(f.explain(streams(9, 120), ks))
    wanted = [plain(draw(rng, k)) for rng, k in zip(streams(9, 120), ks.tolist(), strict=True)]
    assert [element(found, i) for i in range(120)] == wanted


@pytest.mark.parametrize("name", ["bits", "ints", "gauss"])
def test_draws_are_the_same_on_each_engine(name, engine):
    test_draws_are_the_plain_loops(name, engine)


def walk(rng):
    total = 0.0
    while total < 3:
        total += rng.gauss(1, 1) + rng.random()
    return total


def test_numbers_depend_on_neither_engine_nor_threads_nor_size(engine):
    whole = autograph(walk, engine="numpy", threads=1)(streams(1, 40_000))
    other = autograph(walk, engine=engine, threads=3)
    assert np.array_equal(other(streams(1, 40_000)), whole)
    assert np.array_equal(other(streams(1, 10**12)[35_000:35_100]), whole[35_000:35_100])


def test_a_replayed_element_starts_its_stream_again(engine):
    seen = []

    def f(rng):
        if (first := rng.random()) < 0.1:
            seen.append(first)
        return first + rng.random()

    found = autograph(f, engine=engine, fallback="allow")(streams(2, 200))
    assert seen and found.tolist() == [f(rng) for rng in streams(2, 200)]


def test_a_shared_stream_is_drawn_from_in_order():
    shared, twin = Stream(1), Stream(1)
    found = autograph(lambda k, rng: k + rng.random(), fallback="allow")(np.arange(5), shared)
    assert found.tolist() == [k + twin.random() for k in range(5)]


GENERATOR, TWISTER, STREAM = np.random.default_rng(0), random.Random(0), Stream(0)


@pytest.mark.parametrize(
    "draw",
    [
        lambda x: x + random.random(),
        lambda x: random.gauss(x, 1),
        lambda x: TWISTER.randint(0, x),
        lambda x: random.Random(x).random(),
        lambda x: STREAM.gauss(x),
        lambda x: GENERATOR.normal(x),
        lambda x: np.random.normal(x),
    ],
)
def test_explain_points_from_a_shared_generator_to_streams(draw):
    assert "autograph.streams" in str(autograph(draw).explain(np.arange(5)))


def test_a_returned_stream_goes_on_where_it_was():
    found = autograph(lambda rng: (rng.random(), rng)[1], fallback="allow")(streams(1, 3))
    assert [rng.random() for rng in found] == [(r.random(), r.random())[1] for r in streams(1, 3)]


def test_a_new_seed_needs_no_new_trace():
    f = autograph(walk, fallback="error")
    reports = [f.explain(streams(seed, 10)) for seed in (1, 2**64 - 1, 3)]
    assert [report.traces for report in reports][1:] in ([0, 0], [1, 1])


COUNT = 60_000
LAWS = {
    "uniform()": lambda rng: rng.random(),
    "norm(2, 3)": lambda rng: rng.gauss(2, 3),
    "norm()": lambda rng: (rng.gauss(), rng.gauss())[1],
    "expon(0, 0.25)": lambda rng: rng.expovariate(4),
    "gamma(2.5)": lambda rng: rng.gammavariate(2.5, 1),
    "randint(1, 7)": lambda rng: rng.randint(1, 6),
    "poisson(3.5)": lambda rng: rng.poisson(3.5),
    "poisson(10)": lambda rng: rng.poisson(10),
    "poisson(900)": lambda rng: rng.poisson(900),
    "binom(12, 0.4)": lambda rng: rng.binomial(12, 0.4),
    "binom(500, 0.01)": lambda rng: rng.binomial(500, 0.01),
    "binom(21, 0.5)": lambda rng: rng.binomial(21, 0.5),
    "binom(5000, 0.93)": lambda rng: rng.binomial(5000, 0.93),
}


@pytest.mark.parametrize("name", LAWS)
def test_distribution_is_scipys(name):
    stats = pytest.importorskip("scipy.stats")
    law = eval(name, vars(stats))
    drawn = autograph(LAWS[name], engine="numpy", fallback="error")(streams(11, COUNT))
    shares = [1e-4, 1e-3, *np.linspace(0.01, 0.99, 99), 1 - 1e-3, 1 - 1e-4]
    edges = np.unique(law.ppf(shares))
    edges = edges[law.sf(edges) > 0]
    counts = np.bincount(np.searchsorted(edges, drawn), minlength=len(edges) + 1)
    assert stats.chisquare(counts, np.diff([0, *law.cdf(edges), 1]) * COUNT).pvalue > 1e-3


def test_neighbours_seeds_and_successive_draws_are_independent():
    stats = pytest.importorskip("scipy.stats")
    draw = autograph(lambda rng: (rng.random(), rng.random(), rng.gauss(), rng.gauss()))
    first, second, x, y = draw(streams(5, COUNT))
    pairs = [
        (first[::2], first[1::2]),
        (first, draw(streams(6, COUNT))[0]),
        (first[1:], draw(streams(6, COUNT))[0][:-1]),
        (first, second),
        (stats.norm.cdf(x), stats.norm.cdf(y)),
    ]
    for a, b in pairs:
        counts = np.histogram2d(a, b, 16, [(0, 1)] * 2)[0]
        assert stats.chisquare(counts.ravel()).pvalue > 1e-3
