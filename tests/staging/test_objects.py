"""Decimals and columns of objects, for which Python makes single operations, with no replay."""

import dataclasses
import decimal
import re
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_HALF_UP, Decimal
from types import GenericAlias, ModuleType, SimpleNamespace

import numpy as np
import pytest
from staging.compare import INTS, assert_matches_python, matches_python

from autograph import autograph

PRICES = np.array([Decimal(k * 1234 - 7) / 1000 for k in range(-6, 14)])
RATE = Decimal("0.175")


@matches_python(PRICES, INTS)
def test_decimal_arithmetic(price, k):
    total = price * k if price > 0 else -price
    for _ in range(k):
        total += total * RATE
    rounded = total.quantize(Decimal("0.01"), rounding=ROUND_HALF_UP)
    return rounded, f"{rounded:,}", float(total), int(total), max(total, RATE), sum([price, 1])


@matches_python(np.array([f"{k / 4}" if k % 3 else f"x{k}" for k in range(40)], object))
def test_decimal_errors_can_be_caught(text):
    try:
        return 1 / (Decimal(text) - 1)
    except decimal.InvalidOperation:
        return None
    except ZeroDivisionError:
        return Decimal("Infinity")


def test_the_decimal_context_is_followed(engine):
    def share(k):
        return Decimal(k) / 7 + Decimal(1) / 3

    vectorized, ks = autograph(share, fallback="error", engine=engine, threads=2), np.arange(99)
    for precision in (28, 3):
        with decimal.localcontext(prec=precision):
            assert [*map(str, vectorized(ks))] == [str(share(k)) for k in ks.tolist()]


def test_tracing_raises_no_decimal_flag():
    with decimal.localcontext(flags=[]) as context:
        autograph(lambda k: Decimal(1) / 3 if k > 99 else Decimal(k), fallback="error")(INTS)
        assert not any(context.flags.values())


@dataclasses.dataclass(slots=True)
class Customer:
    name: str
    discount: float | None


class Order:
    shipping = 5

    def __init__(self, k):
        self.quantity, self.price = k, 2.5 * k if k % 4 else k
        self.customer = Customer(f"c{k}", k / 100 if k % 3 else None)
        if k > 10:
            self.shipping = 0

    @property
    def net(self):
        return self.quantity * self.price

    def total(self):
        return self.net * (1 - (self.customer.discount or 0.0)) + self.shipping


ORDERS = np.array([Order(k) for k in range(-6, 14)])


@matches_python(ORDERS)
def test_attributes_properties_and_methods(order):
    return order.total(), order.customer.name.upper(), getattr(order, "note", None)


def test_a_missing_attribute_raises(engine):
    rows = np.array([SimpleNamespace(x=k) if k != 3 else SimpleNamespace() for k in range(8)])
    assert_matches_python(lambda row: row.x + 1, rows, engine=engine)


@pytest.mark.parametrize("size", [20, 3000])
def test_a_replay_that_changes_an_object_is_seen_by_later_elements(size, engine):
    def spend(row):
        if row.amount % 7 == 3:
            row.account.balance -= row.amount
        return row.account.balance

    def rows():
        account = SimpleNamespace(balance=100)
        return np.array([SimpleNamespace(amount=k, account=account) for k in range(size)])

    assert autograph(spend, engine=engine, fallback="allow")(rows()).tolist() == [
        *map(spend, rows())
    ]


PAIRS = re.compile(r"(\w)(?=.*\1)(.)")


@matches_python(np.array([f"{k * 7919} {k} aab"[: k % 12] for k in range(40)], object))
def test_a_list_from_python(text):
    pairs = PAIRS.findall(text + "11")
    return len(pairs), "".join(b + a for a, b in pairs)


ABSENT = object()


@matches_python(INTS, np.array([f"word {k}" for k in range(20)]))
def test_nothing_that_varies_is_a_sentinel(k, word):
    return [value is ABSENT for value in (k, k / 2, word, (k, word), ABSENT if k > 3 else k)]


class Settings(threading.local):
    rate = 1


class Tariff:
    rate = 3

    def charge(self):
        pass

    charge.rate = 4


class Wrapper:
    def __getattribute__(self, name):
        return Tariff if name == "__class__" else 5


SETTINGS, TARIFF, LAZY = Settings(), Tariff(), type("Lazy", (ModuleType,), {})("lazy")
SETTINGS.rate, LAZY.__getattr__ = 2, len


@pytest.mark.parametrize(
    "holder",
    [SETTINGS, weakref.proxy(TARIFF), TARIFF.charge, GenericAlias(Tariff, int), Wrapper(), LAZY],
    ids=["local", "proxy", "method", "alias", "wrapper", "module"],
)
def test_attributes_that_are_found_elsewhere(holder):
    for read in (lambda k: k * getattr(holder, "rate", 0), lambda k: isinstance(holder, Tariff)):
        assert autograph(read)(INTS).tolist() == [*map(read, INTS.tolist())]


def test_each_thread_reads_its_own_locals(engine):
    local = threading.local()
    scaled = autograph(lambda k: k * getattr(local, "rate", 1), engine=engine, fallback="error")

    def call(*rates):
        for rate in rates:
            local.rate = rate
        return scaled(np.arange(3)).tolist()

    with ThreadPoolExecutor(1) as other:
        assert [call(), call(2), other.submit(call).result()] == [[0, 1, 2], [0, 2, 4], [0, 1, 2]]
        for rate in range(3, 9):
            assert [other.submit(call, rate).result()[1], call()[1]] == [rate, 2]


class Bunch(dict):
    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Aliased(dict):
    __getattr__ = __getitem__ = dict.get


class Lenient(dict):
    def __missing__(self, key):
        return len(key)

    def __len__(self):
        return 0


def test_a_subclass_of_dict_is_read_by_key(engine):
    bunch, aliased, lenient = Bunch(gain=2.5), Aliased(gain=3), Lenient(gain=4)

    def read(k):
        try:
            found = aliased.gain, aliased.other is None, aliased["other"] is None
        except (AttributeError, KeyError):
            found = -1, False, False
        plain = bunch.gain, bunch.get("other", 1), "gain" in bunch, lenient["gain"], lenient["no"]
        return [k * value for value in (*found, *plain, len(lenient))]

    assert_matches_python(read, INTS, engine=engine)
    vectorized = autograph(read, engine=engine, fallback="error")
    vectorized(INTS)
    bunch["gain"], lenient["no"] = 7.0, 9
    assert [part[-1] for part in vectorized(INTS)] == read(INTS[-1])


@matches_python(np.linspace(0.1, 9, 20))
def test_an_array_of_no_dimensions_is_an_exponent(x):
    return [np.abs(np.asarray(x)) ** np.asarray(p) for p in (0.42, 0.5, 2, -1.0)]
