"""A new value type needs one class, and no change to the source."""

import numpy as np
from autograph_runtime.trace.value_types import Compound, Packed, ValueType
from autograph_runtime.trace.values import type_of
from staging.compare import INTS, assert_matches_python, matches_python

from autograph import do_not_convert
from autograph.staging import registry
from autograph.staging.protocol import StagedType


class Money:
    """As if it were written in C: an element that reached these methods would replay."""

    @do_not_convert
    def __init__(self, cents, currency):
        self.cents, self.currency = cents, currency

    @do_not_convert
    def __add__(self, other):
        assert self.currency == other.currency
        return Money(self.cents + other.cents, self.currency)

    @do_not_convert
    def __eq__(self, other):
        return (self.cents, self.currency) == (other.cents, other.currency)

    @do_not_convert
    def halved(self):
        return Money(self.cents // 2, self.currency)


def money(cents, currency):
    if type_of(cents) is not int or type(currency) is not str:
        return NotImplemented
    return Compound(Money, cents, label=currency)


def fields(value):
    return (*value.parts, value.label) if type(value) is Compound else (value.cents, value.currency)


def halved(value):
    cents, currency = fields(value)
    return money(cents // 2, currency)


class Moneys(StagedType, ValueType):
    parts = (int,)
    methods = {Money.halved: halved}

    def pack(self, value, memory):
        return Packed((value.cents,), value.currency)

    def unpack(self, cls, packed, memory):
        return Money(*packed.parts, packed.label)

    def attribute(self, value, name):
        return fields(value)[0] if name == "cents" else NotImplemented

    def binary(self, symbol, left, right):
        if symbol != "+" or type_of(left) is not type_of(right):
            return NotImplemented
        (a, currency), (b, other) = fields(left), fields(right)
        return money(a + b, currency) if currency == other else NotImplemented


registry.register(Moneys(Money), overloads={Money: money})

FEE, NOTHING = Money(30, "EUR"), Money(0, "EUR")


@matches_python(INTS)
def test_in_branches(k):
    price = Money(k, "USD") if k > 5 else Money(2 * k, "EUR") if k else FEE
    return price.halved().cents


@matches_python(INTS)
def test_in_loops(k):
    total = NOTHING
    while total.cents < 10 * k:
        total = total.halved() + total + FEE
    return total.cents


@matches_python(INTS)
def test_in_results(k):
    return Money(k, "EUR") + FEE, Money(k, "USD") if k % 2 else None


@matches_python(INTS)
def test_an_attribute_that_the_type_declines_is_read_from_a_real_instance(k):
    price = Money(k, "EUR")
    return price.currency, getattr(price, "currency", "none"), hasattr(price, "vat")


def test_in_arguments(engine):
    prices = np.array([Money(cents, "EUR") for cents in range(40)])
    assert_matches_python(lambda price: price.halved() + FEE, prices, engine=engine)
