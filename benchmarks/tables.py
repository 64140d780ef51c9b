"""Rules on rows and on text, beside `df.apply`, a plain loop, and Polars rewritten by hand."""

import math
import re

import numpy as np
import pandas as pd
import polars as pl
from measure import best_seconds, heading, once_seconds, row

from autograph import autograph

ROWS = 1_000_000
SLOW_ROWS = 50_000  # on which `apply` and the loop are timed
VAT = {"UK": 0.2, "DE": 0.19, "FR": 0.2}
SKU = re.compile(r"([A-C])-0*(\d+)")


def order_total(order):
    total = order["price"] * order["qty"]
    if order["tier"] == "gold":
        total *= 0.9
    elif order["tier"] == "silver" and order["qty"] > 10:
        total *= 0.95
    if pd.notna(order["discount"]):
        total *= 1 - order["discount"]
    return total * (1 + VAT.get(order["country"], 0))


def reminder(order):
    if pd.isna(order["paid"]):
        return "call" if order["price"] * order["qty"] > 5000 else "write"
    return "late" if (order["paid"] - order["ordered"]).days > 365 else "on time"


def carrier(order):
    return "freight" if order["sku"].startswith("A") and order["qty"] > 5 else "post"


def flip_name(name):
    last, first = name.split(",")
    return f"{first.strip().title()} {last.strip().title()}"


def luhn(card):
    total = 0
    for place, character in enumerate(reversed(card)):
        digit = int(character) * (1 + place % 2)
        total += digit - 9 if digit > 9 else digit
    return total % 10 == 0


def serial_number(sku):
    found = SKU.fullmatch(sku)
    return int(found.group(2)) if found else -1


def by_hand():
    """Each job, the column that it takes if not rows, and the same as an expression of Polars."""
    c, value = pl.col, pl.col("price") * pl.col("qty")
    rebate = (
        pl.when(c("tier") == "gold")
        .then(0.9)
        .when((c("tier") == "silver") & (c("qty") > 10))
        .then(0.95)
        .otherwise(1.0)
    )
    vat = c("country").replace_strict(VAT, default=0.0)
    yield order_total, None, value * rebate * (1 - c("discount").fill_null(0)) * (1 + vat)

    def either(test, yes, no):
        return pl.when(test).then(pl.lit(yes)).otherwise(pl.lit(no))

    unpaid = either(value > 5000, "call", "write")
    paid = either((c("paid") - c("ordered")).dt.total_days() > 365, "late", "on time")
    yield reminder, None, pl.when(c("paid").is_null()).then(unpaid).otherwise(paid)
    yield carrier, None, either(c("sku").str.starts_with("A") & (c("qty") > 5), "freight", "post")

    parts = c("name").str.split_exact(",", 1)
    last, first = (parts.struct[at].str.strip_chars().str.to_titlecase() for at in (0, 1))
    yield flip_name, "name", first + " " + last
    digits = [c("card").str.slice(15 - at, 1).cast(pl.Int8) * (1 + at % 2) for at in range(16)]
    yield luhn, "card", pl.sum_horizontal((d % 10 + d // 10).cast(int) for d in digits) % 10 == 0
    yield serial_number, "sku", c("sku").str.extract(f"^{SKU.pattern}$", 2).cast(int).fill_null(-1)


def orders(count):
    rng = np.random.default_rng(0)

    def days(start, span):
        return pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, span, count), "D")

    def words():
        letters = rng.choice(list("aaabcdeeeéfgiilmnnoöprrsttu"), (count, 9))
        letters[np.arange(9) >= rng.integers(3, 10, (count, 1))] = ""
        return pd.Series(letters.view("U9")[:, 0])

    return pd.DataFrame(
        {
            "price": rng.uniform(1, 500, count).round(2),
            "qty": rng.integers(1, 30, count),
            "tier": pd.Categorical(rng.choice(["gold", "silver", "basic"], count)),
            "country": rng.choice([*VAT, "US"], count),
            "discount": np.where(rng.random(count) < 0.3, np.nan, rng.uniform(0, 0.2, count)),
            "ordered": days("2023-01-01", 700),
            "paid": days("2025-01-01", 90).where(rng.random(count) < 0.8),
            "sku": [f"{'ABCD'[n % 4]}-{n:06}" for n in rng.integers(0, 10**6, count).tolist()],
            "name": words() + ", " + words(),
            "card": [f"{n:016}" for n in rng.integers(0, 10**16, count).tolist()],
        }
    )


def _agree(got, expected):
    pairs = zip(got, expected, strict=False)
    return all(a == b or (type(b) is float and math.isclose(a, b)) for a, b in pairs)


def _timed(function, data, frame, expression):
    """The nanoseconds for each row, every way, and the seconds of our first call."""
    some, axis = data[:SLOW_ROWS], {"axis": 1} if data.ndim > 1 else {}
    vectorized = autograph(function, fallback="error")
    first = once_seconds(lambda: vectorized(data))

    records = some.to_dict("records") if axis else None  # a loop is given its dicts for nothing

    def loop():
        return [function(one) for one in records or some.tolist()]

    expected = loop()
    assert _agree(vectorized(data), expected)
    assert _agree(frame.select(expression).to_series(), expected)
    seconds = (
        once_seconds(lambda: some.apply(function, **axis)) / len(some),
        best_seconds(loop) / len(some),
        best_seconds(lambda: frame.select(expression)) / len(data),
        best_seconds(lambda: vectorized(data)) / len(data),
    )
    return *(each * 1e9 for each in seconds), first


def compare(count=ROWS):
    title = f"Rows and text: nanoseconds for each of {count:,} rows"
    heading(title, "job", "`apply`", "loop", "Polars by hand", "autograph", "first call, s")
    table = orders(count)
    frame = pl.from_pandas(table)
    for function, name, expression in by_hand():
        data = table if name is None else table[name]
        row(f"`{function.__name__}`", *_timed(function, data, frame, expression))


if __name__ == "__main__":
    compare()
