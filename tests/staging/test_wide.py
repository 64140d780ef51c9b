"""Ints that outgrow a machine word."""

import itertools
import math
import operator
import random

import numpy as np
import pytest
from autograph_runtime.trace.wide import arithmetic
from autograph_runtime.transforms.optimize import optimize
from converter.harness import load
from staging.compare import assert_matches_python, matches_python

from autograph import FallbackError, Graph, autograph

MASK = 2**64 - 1
_random = random.Random(0)
_EDGES = [0, 1, -1, 5, 2**31, 2**32 - 1, 2**53 + 1, 2**62, 2**63 - 1, -(2**63), -(2**63) + 1]
WORDS = np.array(_EDGES + [_random.getrandbits(64) - 2**63 >> n for n in range(0, 58, 2)])
UNSIGNED = WORDS.view(np.uint64)
_LARGE = [sign * 2**n + d for n in (63, 64, 127) for d in (-1, 0, 1) for sign in (1, -1)]
LARGE = np.array(_LARGE + [_random.getrandbits(128) - 2**127 >> n for n in range(0, 110, 5)])
CRC_TABLE = [_random.getrandbits(64) for _ in range(256)]


def pairs(xs, ys):
    return np.repeat(xs, len(ys)), np.tile(ys, len(xs))


def operations(function, *args):
    """The types of the operations that are left once the function has been optimised."""
    vectorized = autograph(function, engine="numpy", fallback="error")
    vectorized(*args)
    return {op.type for op in optimize(vectorized.graph(*args), False).operations}


@pytest.mark.parametrize(("xs", "ys"), [(WORDS, WORDS), (UNSIGNED, LARGE)])
def test_operators(xs, ys, engine):
    def every_operator(a, b):
        bits = a & b, a | b, a ^ b, ~a, a << (b & 127), a >> (b & 255), a.bit_length()
        order = a < b, a <= b, a == b, a != b, bool(a), max(a, b)
        return a + b, a - b, a * b, -a, abs(a), bits, order, divmod(a, b), a // b, float(a)

    assert_matches_python(every_operator, *pairs(xs, ys), engine=engine)


@pytest.mark.parametrize("divisor", [7, -(2**62) - 1, 2**64, 2**100 + 277])
def test_constant_divisors(divisor, engine):
    def divided(a):
        return a // divisor, a % divisor, a / divisor

    assert_matches_python(divided, LARGE, engine=engine)


def test_constant_words_are_folded_as_they_are_computed():
    halves = [0, 1, 2, MASK - 1, MASK, 2**63]
    numbers = [sign * (hi << 64 | lo) for hi in halves for lo in halves for sign in (1, -1)]
    with Graph():
        assert [*map(arithmetic.absolute, numbers)] == [*map(abs, numbers)]
        for a, b in itertools.product(numbers, repeat=2):
            found = [f(a, b) for f in (arithmetic.add, arithmetic.subtract, arithmetic.multiply)]
            assert [*found, arithmetic.less(a, b)] == [a + b, a - b, a * b, a < b]


@pytest.mark.parametrize("constant", [1 - 2**128, -(2**64) - 1, 2**128 - 2])
def test_constant_dividends(constant, engine):
    def divided(a):
        return constant / a, constant // a, constant % a, constant - a, a - constant

    assert_matches_python(divided, WORDS, engine=engine)


@matches_python(*pairs(LARGE, UNSIGNED))
def test_true_division(a, b):
    return a / b


@matches_python(*pairs(LARGE, np.array([0.5, 2.0**63, -(2.0**64), 2.0**127, math.inf, math.nan])))
def test_beside_floats(a, x):
    return a < x, x <= a, a == x, a + x, x / (a | 1), x > 2**63 + 1, math.sqrt(abs(a))


@matches_python(np.array([0.5, -2.5, 2.0**63, -(2.0**63), -1e25, 1.7e38, math.nan, math.inf]))
def test_from_floats(x):
    return int(x), round(x), math.floor(x)


@matches_python(WORDS)
def test_splitmix(state):
    total = 0
    for _ in range(20):
        z = state = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
        z &= MASK
        total ^= z ^ z >> 31
    return total


@matches_python(UNSIGNED, WORDS % 5)
def test_xorshift_and_rotation(x, turns):
    for _ in range(turns):
        x ^= x << 13 & MASK
        x ^= x >> 7
        x = (x << (x >> 58) | x >> 64 - (x >> 58)) & MASK
    return x


@matches_python(LARGE)
def test_as_text(n):
    return str(n), hex(n), f"{n:_b}", f"{n:050,}"


@matches_python(WORDS)
def test_bytes(n):
    data = (n * 3 + 2**64).to_bytes(9, "little")
    return int.from_bytes(data), int.from_bytes(data[:3], "little"), n.to_bytes(8, signed=True)[0]


@matches_python(np.arange(250, 260))
def test_from_a_sequence_of_bytes(n):
    try:
        return int.from_bytes([n, 2]), int.from_bytes(map(abs, (-n, 3)), "little")
    except ValueError:
        return int.from_bytes((1, 2)), 0


@matches_python(np.arange(0, 120, 7))
def test_from_calls_of_python(n):
    return math.comb(n, n // 2), math.isqrt(2**n), math.gcd(2**n, 6**30)


@matches_python(WORDS)
def test_a_generator_of_128_bits(state):
    for _ in range(30):
        state = (state * 0x2360ED051FC65DA44385DF649FCCF645 + 1) % 2**128
    return state


@matches_python(WORDS)
def test_a_table_of_wide_constants(n):
    crc = MASK
    while n > 0:
        crc, n = CRC_TABLE[(crc ^ n) & 255] ^ crc >> 8, n >> 8
    return crc, crc.bit_count()


@matches_python(np.arange(34))
def test_growth_in_loops_and_calls(n):
    def factorial(k):
        return k * factorial(k - 1) if k else 1

    return math.prod(range(1, n + 1)), factorial(n), 2 ** (n * 3), 7**n, (n << 30) ** 3


@matches_python(WORDS, WORDS % 7)
def test_in_containers(seed, count):
    found = []
    for i in range(count):
        found.append(seed * (i - 2))
    found.sort()
    return sum(found), len(set(found)), 0 in found, found[-1] if found else -1


def test_as_keys_beside_machine_ints():
    def counted(seed, count):
        counts = {}
        for i in range(count):
            key = seed * (i % 3 - 1) if i % 2 else i % 3
            counts[key] = counts.get(key, 0) + 1
        return len(counts), counts.get(0, -1), seed * 2 // 2 in counts

    assert_matches_python(counted, WORDS, WORDS % 40, engine="numpy")


@matches_python(WORDS)
def test_as_an_index(n):
    small = n * 2**70 // 2**70 - n + 1
    return (
        (3, 4)[small],
        "abc"[small:],
        len([n] * small),
        sum(range(min(small, 5) + 2)),
        {1: 5, 2**64: 6}.get(small, 7),
    )


@pytest.mark.parametrize(("moduli", "engine"), [(WORDS[::3], "auto"), (UNSIGNED[::5], "numpy")])
def test_modular_arithmetic(moduli, engine):
    def modular(a, m):
        return a * a % m, pow(a, a & 2**40 - 1, m), pow(a, 5, 2**61 - 1), pow(3, a % 9, 1000)

    assert_matches_python(modular, *pairs(WORDS, moduli), engine=engine)


@matches_python(WORDS, WORDS % 5 - 2)
def test_modular_inverse(a, exponent):
    return pow(a, exponent, 2**64 - 59)


def test_results_that_fit_are_int64():
    assert autograph(lambda n: n * n >> 64)(WORDS).dtype == np.int64
    assert autograph(operator.mul)(WORDS, 3).tolist() == [n * 3 for n in WORDS.tolist()]


def test_a_masked_product_is_one_operation():
    found = operations(lambda n: (n * n * 0xFF51AFD7ED558CCD + 1) % 2**64 >> 1, WORDS)
    assert "WrapMul" in found and not found & {"HighProduct", "Bail", "Mul"}


def test_code_that_does_not_overflow_has_no_words():
    assert "WrapMul" not in operations(lambda n: n * n + 1, WORDS % 1000)


def test_wider_ints_replay(engine):
    def power(n):
        return 3**n

    sizes = np.array([5, 80, 81, 500])
    assert autograph(power, engine=engine)(sizes).tolist() == [3**n for n in sizes.tolist()]
    with pytest.raises(FallbackError, match="128 bits"):
        autograph(power, engine=engine, fallback="error")(sizes)


def test_a_float_too_large_for_a_wide_int_names_that_limit(engine):
    def weekday(x):
        return math.floor(x) % 7

    strict = autograph(weekday, engine=engine, fallback="error")
    assert strict(np.array([1e30, -(2.0**127)])).tolist() == [weekday(1e30), weekday(-(2.0**127))]
    for x in 2.0**128, -1e200:
        with pytest.raises(FallbackError, match="128 bits"):
            strict(np.array([x]))


def test_a_chain_of_overflows_does_not_take_a_trace_for_each_line(engine):
    steps = "".join(f"    h = (h * {3**36 + 2 * i} + {i}) % (2**61 - 1)\n" for i in range(40))
    f = load(f"def f(h):\n{steps}    return h, [7, 8, 9][h % 3 * 1]\n")["f"]
    assert autograph(f, engine=engine, fallback="error").explain(WORDS).traces <= 8
    assert_matches_python(f, WORDS, engine=engine)


def test_a_call_that_returns_too_wide_an_int_replays_that_element_alone(engine):
    def rounded_cube(n):
        return round(n * n * n, -2) % 1009

    sizes = np.arange(1, 200)
    sizes[[3, 90]] = 2**50
    report = autograph(rounded_cube, engine=engine, fallback="allow").explain(sizes)
    assert [c.reason for c in report.causes] == ["round returned an int of more than 128 bits"]
    assert report.replayed == 2
    found = autograph(rounded_cube, engine=engine, fallback="allow")(sizes)
    assert found.tolist() == [*map(rounded_cube, sizes.tolist())]
