"""Values other than plain numbers, each compared with CPython, with replay forbidden."""

import cmath
import dataclasses
import datetime
import enum
import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pytest
from staging.compare import FLOATS, INTS, assert_matches_python, matches_python

WORDS = np.array(["kg", " Lb", "", "12", "µg", "a,b"] * 3 + ["x", "7"])


@matches_python(INTS)
def test_none_or_number(k):
    found = None
    for i in range(k):
        if i * i > 10:
            found = i
            break
    return found, -1 if found is None else found + 0.5


@matches_python(FLOATS, INTS)
def test_int_or_float(x, k):
    value = k if x > 0 else x
    return value * 2, value // 2, -value, value / 3, type(value) is int, str(value), max(value, 0)


@matches_python(2**60 + INTS, FLOATS * 2.0**58)
def test_large_ints_compare_exactly_with_floats(k, x):
    return k == float(k), k < float(k), k > x, k >= 2.0**60


class Phase(enum.Enum):
    SOLID = 0
    LIQUID = 1
    GAS = 2

    def flows(self):
        return self is not Phase.SOLID


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 5


@matches_python(INTS)
def test_enums(k):
    phase = Phase(k % 4)
    return (
        phase,
        phase.name,
        phase.flows(),
        phase == Phase.GAS,
        k * Level.HIGH,
        [p.value for p in Phase][k % 3],
    )


@matches_python(FLOATS, INTS)
def test_complex(x, k):
    z = complex(x, k) * (1 - 2j) + complex(k, 0.5)
    return z, z.conjugate(), abs(z), z / (1 + 1j), cmath.sqrt(z), cmath.polar(z), 2 * z - x


@matches_python(FLOATS)
def test_power_is_complex_only_for_a_negative_base(x):
    return isinstance(x**0.5, complex), x**1.5


@matches_python(WORDS, INTS)
def test_strings(word, k):
    unit = word.strip().lower()
    if unit.isdigit():
        return f"{int(unit) * k:+05d}"
    if "," in unit or unit in ("kg", "lb"):
        return "%s=%.1f%%" % (unit[:1].upper(), k / 3)  # noqa: UP031
    return "-".join([unit, str(k)]) + "!" * (k % 3) + "{!r:>4}".format(len(unit))  # noqa: UP032


@matches_python(WORDS)
def test_iterating_over_a_string(word):
    return sum(ord(letter) for letter in word if letter != "g")


@matches_python(WORDS)
def test_a_failed_conversion_is_caught(word):
    try:
        return float(word)
    except ValueError:
        return -1.0


class Span(NamedTuple):
    low: float
    high: float = 9.0

    def width(self):
        return self.high - self.low


@matches_python(FLOATS)
def test_named_tuples(x):
    span = Span(x) if x > 0 else Span(high=x, low=-5.0)
    return span._replace(low=span.width()), span._asdict()


@dataclasses.dataclass(order=True)
class Account:
    balance: float
    fee: dataclasses.InitVar[float] = 1.0
    history: list = dataclasses.field(default_factory=list, compare=False)

    def __post_init__(self, fee):
        self.balance -= fee


@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float = 0.0


@matches_python(FLOATS, INTS)
def test_dataclasses(x, k):
    account = Account(x)
    for _ in range(k):
        account.balance *= 1.5
    if k % 2:
        account.history.append(x)
    point = dataclasses.replace(Point(x), y=account.balance)
    return point, len(account.history), account < Account(2.0, fee=x), point == Point(x, x - 1)


class Bag:
    pass


@matches_python(FLOATS)
def test_attribute_set_on_some_paths(x):
    bag = Bag()
    if x > 0:
        bag.value = x
    return hasattr(bag, "value"), getattr(bag, "value", -1.0), x > 1 and bag.value


@matches_python(FLOATS)
def test_objects_filled_inside_different_branches(x):
    if x > 0:
        table = {}
        table["a"] = x * 2
    elif x < -1:
        table = {"b": 1.0}
        table["a"] = -x
    else:
        table = dict(a=0.5)  # noqa: C408
    table["a"] += 1
    return table["a"], len(table)


@matches_python(INTS)
def test_dates(k):
    day = datetime.date(2024, 2, 20) + datetime.timedelta(days=k)
    return day.month, day.weekday(), day.isoformat(), day > datetime.date(2024, 3, 1)


@matches_python(INTS)
def test_fractions(k):
    return float(Fraction(k, 6) + Fraction(1, 4))


@matches_python(FLOATS, INTS)
def test_math(x, k):
    y = abs(x) + 0.5
    return (
        (math.log(y, 3), math.pow(y, k), math.degrees(x), math.radians(x), math.fabs(k)),
        (math.gamma(y), math.modf(x), math.frexp(x), math.ldexp(x, k), math.lcm(k, 6)),
        (math.isclose(x, k, rel_tol=0.3), math.fsum([x, k, 0.1]), math.prod((x, k)), math.cbrt(x)),
        (round(k * 25, -2), round(x / 7, 3), divmod(x, 0.75), pow(k, 3, 7), x.is_integer()),
    )


@matches_python(FLOATS, INTS)
def test_numpy_functions_see_one_element(x, k):
    y = np.exp(x) + np.sqrt(abs(k))
    return (
        (y, np.min(x), np.maximum(x, k), np.sign(k), np.floor(x), np.radians(x), np.isnan(y)),
        (np.clip(x, 0, 2), np.where(x > 0, k, x) + 1, np.interp(x, [0, 1, 4], [1.0, 3.0, 2.0])),
        (type(y) is np.float64, np.isscalar(x), np.polyval([1.0, 2.0, 3.0], x), np.round(y, 2)),
    )


@matches_python(FLOATS)
def test_numpy_bools_keep_their_rules(x):
    positive = np.float64(x) > 0
    return positive + positive, ~positive, positive * 2.5, positive is True


WEIGHTS, POWERS = np.linspace(0.5, 2.0, 12), np.arange(-3, 9)


@matches_python(FLOATS, INTS)
def test_short_vectors(x, k):
    terms = WEIGHTS * (abs(x) + 1) ** POWERS
    local = np.array([x, 2.0, k])
    local[k % 3] += 1
    return np.sum(terms), terms.max(), terms[k % 12], np.dot(local, WEIGHTS[:3]), (local * x).mean()


def test_scipy_ufuncs(engine):
    special = pytest.importorskip("scipy.special")

    def mixture(x):
        return special.erfcx(x) + special.jv(2, x) + special.lambertw(abs(x)).real

    assert_matches_python(mixture, FLOATS, engine=engine)
