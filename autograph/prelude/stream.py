"""A random generator whose numbers are a function of its seed, its index and how many it has drawn.

The bits are those of Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Its key is the seed, and
its counter is the number of the block and then the stream's index, each as two words, low first.
"""

import hashlib
import math
import operator
import os
import random
from typing import Any

_WORD = 2**32 - 1
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85

# Taylor series, highest term first: of atanh(s) / s and of sin(x) / x, in the argument's square.
_ATANH = tuple(1 / n for n in range(21, 0, -2))
_SINE = tuple((-1) ** (n // 2) / math.factorial(n) for n in range(17, 0, -2))
_LN2, _ROOT_HALF = 0.6931471805599453, math.sqrt(0.5)
_LOG_FACTORIALS = tuple(math.log(math.factorial(k)) for k in range(16))
_FEW_EVENTS = 10.0  # a mean below which counting up is quicker than rejection


def product(a: int, b: int) -> int:
    """Of two words. Traced, its bits past 64 are wrong, and nothing reads them."""
    return a * b


def shifted(word: int, count: int) -> int:
    """Traced with a constant `count`, it may pass 63 bits, as the prelude's other ints may not."""
    return word << count


def philox(c0: int, c1: int, c2: int, c3: int, k0: int, k1: int) -> tuple[int, int, int, int]:
    """Four words for a counter of four and a key of two."""
    for _ in range(2):  # two short loops, so that tracing unrolls them
        for _ in range(5):
            first, second = product(_MULTIPLIERS[0], c0), product(_MULTIPLIERS[1], c2)
            c0, c2 = (second >> 32 ^ c1 ^ k0) & _WORD, (first >> 32 ^ c3 ^ k1) & _WORD
            c1, c3 = second, first
            k0, k1 = k0 + _KEY_STEPS[0], k1 + _KEY_STEPS[1]
    return c0, c1 & _WORD, c2, c3 & _WORD


def key_of(seed: Any) -> tuple[int, int]:
    """An int from 0 to 2**64 - 1 is the key itself. Any other seed is hashed."""
    if seed is None:
        seed = int.from_bytes(os.urandom(8))
    elif not isinstance(seed, (float, str, bytes, bytearray)):
        seed = operator.index(seed)
    if not isinstance(seed, int) or seed < 0 or seed >> 32 > _WORD:
        data = seed if isinstance(seed, bytes | bytearray) else _spelt(seed).encode()
        seed = int.from_bytes(hashlib.sha256(data).digest()[:8])
    return seed & _WORD, seed >> 32


def _spelt(seed: int | float | str) -> str:
    return seed if isinstance(seed, str) else hex(seed) if isinstance(seed, int) else seed.hex()


# libm's functions may differ between engines in the last place. These use exact operations only.


def _series(terms: tuple[float, ...], x: float) -> float:
    """Of an odd number of terms, as two sums that a processor can work on at once."""
    even, odd, square = terms[0], terms[1], x * x
    for term in terms[2::2]:
        even = even * square + term
    for term in terms[3::2]:
        odd = odd * square + term
    return even + odd * x


def exponent_of(x: float) -> int:
    """Of a positive float that is normal."""
    return math.frexp(x)[1]


def scaled(x: float, exponent: int) -> float:
    """`ldexp`, for a float that is normal before and after."""
    return math.ldexp(x, exponent)


def _log(x: float) -> float:
    exponent = exponent_of(x * _ROOT_HALF)
    near_one = scaled(x, -exponent)
    ratio = (near_one - 1.0) / (near_one + 1.0)
    return exponent * _LN2 + 2.0 * ratio * _series(_ATANH, ratio * ratio)


def _log_factorial(k: int) -> float:
    if k < len(_LOG_FACTORIALS):
        return _LOG_FACTORIALS[k]
    x = k + 1.0
    tail = (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * x * x)) / (x * x)) / (x * x)) / x
    return (x - 0.5) * _log(x) - x + 0.9189385332046727 + tail


def _fraction(first: int, second: int) -> float:
    return ((first >> 5 << 26) | (second >> 6)) * 2.0**-53


class Stream(random.Random):
    """A `random.Random` that is number `index` among the independent streams of `seed`.

    >>> rng = Stream(42, index=7)
    >>> rng.randint(1, 6), rng.poisson(3.5), round(rng.random(), 6)
    (3, 2, 0.144241)
    """

    def __init__(self, seed: Any = None, index: int = 0) -> None:
        index = operator.index(index)
        if index < 0 or index >> 63:
            raise ValueError("a stream's index is from 0 to 2**63 - 1")
        self._index = index
        self.seed(seed)

    def seed(self, a: Any = None, version: int = 2) -> None:
        """Start again, as the stream of the same index under another seed."""
        self._key = key_of(a)
        self.rewind()

    def rewind(self) -> None:
        """Start again."""
        self._blocks = 0  # that have been made
        self._has_words, self._words = False, (0, 0)  # the half of a block that is not used yet
        self._has_normal, self._normal = False, 0.0  # and of a pair of normal deviates

    def getstate(self) -> tuple[Any, ...]:
        spare = self._has_words, self._words, self._has_normal, self._normal
        return self._key, self._index, self._blocks, spare

    def setstate(self, state: tuple[Any, ...]) -> None:
        self._key, self._index, self._blocks, spare = state
        self._has_words, self._words, self._has_normal, self._normal = spare

    def __repr__(self) -> str:
        return f"Stream({self._key[1] << 32 | self._key[0]}, index={self._index})"

    # Bits

    def _block(self) -> tuple[int, int, int, int]:
        blocks, index, (k0, k1) = self._blocks, self._index, self._key
        self._blocks = blocks + 1
        return philox(blocks & _WORD, blocks >> 32, index & _WORD, index >> 32 & _WORD, k0, k1)

    def _pair(self) -> tuple[int, int]:
        """The next two words."""
        words = self._words
        if not self._has_words:
            a, b, c, d = self._block()
            words, self._words = (a, b), (c, d)
        self._has_words = not self._has_words
        return words

    def random(self) -> float:
        """A float from 0 up to 1: the top 27 bits of one word, and then the top 26 of the next."""
        first, second = self._pair()
        return _fraction(first, second)

    def getrandbits(self, k: int, /) -> int:
        """An int of the first `k` bits of the next words, which are taken two at a time."""
        if (k := operator.index(k)) < 0:
            raise ValueError("number of bits must be non-negative")
        if k > 64:
            bits = 0
            for start in range(0, k, 64):
                bits = bits << min(k - start, 64) | self._bits(min(k - start, 64))
            return bits
        return self._bits(k) if k else 0

    def _bits(self, count: int) -> int:
        first, second = self._pair()
        if count <= 32:
            return first >> 32 - count
        return shifted(first & _WORD, count - 32) | (second & _WORD) >> 64 - count

    def _randbelow(self, n: int) -> int:
        """A small `n` scales 64 bits, which needs no loop and is fair to one part in 2**33."""
        if n >> 31:
            while (drawn := self.getrandbits(n.bit_length())) >= n:
                pass
            return drawn
        first, second = self._pair()
        return (first & _WORD) * n + ((second & _WORD) * n >> 32) >> 32

    # Distributions

    def gauss(self, mu: float = 0.0, sigma: float = 1.0) -> float:
        """A normal deviate. Box and Muller's method makes two from a block."""
        normal = self._normal
        if not self._has_normal:
            a, b, c, d = self._block()
            radius = math.sqrt(-2.0 * _log(1.0 - _fraction(a, b)))
            # An angle in the quarter circle around 0, and two spare bits to choose a quarter.
            angle = (_fraction(c, d) - 0.5) * (math.pi / 2)
            sine = angle * _series(_SINE, angle * angle)
            cosine = math.sqrt(1.0 - sine * sine)
            x, y = (sine, cosine) if d & 1 else (cosine, sine)
            radius = -radius if d & 2 else radius
            normal, self._normal = radius * x, radius * y
        self._has_normal = not self._has_normal
        return mu + normal * sigma

    normalvariate = gauss

    def expovariate(self, lambd: float = 1.0) -> float:
        return (0.0 - _log(1.0 - self.random())) / lambd

    def poisson(self, lam: float = 1.0) -> int:
        """The number of events, where `lam` are expected."""
        if not 0 <= lam < 2.0**53:
            raise ValueError("lam must be from 0 up to 2**53")
        if lam < _FEW_EVENTS:
            events, waited = 0, self.expovariate()
            while waited < lam:
                events, waited = events + 1, waited + self.expovariate()
            return events
        # Hörmann's transformed rejection with a squeeze, PTRS (1993).
        b = 0.931 + 2.53 * math.sqrt(lam)
        a = -0.059 + 0.02483 * b
        while True:
            u, v = self.random() - 0.5, 1.0 - self.random()
            gap = 0.5 - abs(u)
            if gap < 0.013 and v > gap:
                continue
            k = math.floor((2 * a / gap + b) * u + lam + 0.43)
            if gap >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2):
                return k
            height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (gap * gap) + b)
            if k >= 0 and _log(height) <= k * _log(lam + 0.0) - lam - _log_factorial(k):
                return k

    def binomial(self, n: int = 1, p: float = 0.5) -> int:
        """The number of successes in `n` trials, each of which succeeds with probability `p`."""
        if not 0 <= (n := operator.index(n)) < 2**53:
            raise ValueError("n must be from 0 up to 2**53")
        if not 0 <= p <= 1:
            raise ValueError("p must be from 0 to 1")
        rarer = self._successes(n, float(min(p, 1 - p)))
        return rarer if p <= 0.5 else n - rarer

    def binomialvariate(self, n: int = 1, p: float = 0.5) -> int:
        return self.binomial(n, p)

    def _successes(self, n: int, p: float) -> int:
        """For `p` of at most a half."""
        if n * p < _FEW_EVENTS:  # Devroye's second waiting time method
            ratio = p / (2.0 - p)
            limit = 2.0 * ratio * _series(_ATANH, ratio * ratio) if p < 0.25 else -_log(1.0 - p)
            k, waited = 0, 0.0
            while k < n and (waited := waited + self.expovariate(n - k)) < limit:
                k += 1
            return k
        # Hörmann's BTRS (1993).
        spread, mode = math.sqrt(n * p * (1.0 - p)), math.floor((n + 1) * p)
        b = 1.15 + 2.53 * spread
        a = -0.0873 + 0.0248 * b + 0.01 * p
        while True:
            u, v = self.random() - 0.5, 1.0 - self.random()
            if (gap := 0.5 - abs(u)) <= 0.0:
                continue
            place = (2 * a / gap + b) * u + n * p + 0.5
            if not 0 <= place < n + 1:
                continue
            k = math.floor(place)
            if gap >= 0.07 and v <= 0.92 - 4.2 / b:
                return k
            height = v * (2.83 + 5.1 / b) * spread / (a / (gap * gap) + b)
            peak = _log_factorial(mode) + _log_factorial(n - mode)
            here = _log_factorial(k) + _log_factorial(n - k)
            if _log(height) <= peak - here + (k - mode) * _log(p / (1.0 - p)):
                return k
