"""A made-up progressive income tax over a DataFrame of households. Needs pandas."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from autograph import autograph

BRACKETS = [(12_000, 0.10), (48_000, 0.12), (100_000, 0.22), (200_000, 0.32), (float("inf"), 0.37)]
DEDUCTION = {"single": 15_000, "head": 22_000, "joint": 30_000}
CHILD_CREDIT, CREDIT_ENDS = 2_000, 200_000


class Bill(NamedTuple):
    tax: float
    marginal_rate: float


@autograph
def tax_bill(income, status, children):
    assert income >= 0, "an income cannot be negative"
    earners = 2 if status == "joint" else 1
    taxable = (income - DEDUCTION[status]) / earners
    if taxable <= 0:
        return Bill(0.0, 0.0)

    tax, floor = 0.0, 0
    for ceiling, rate in BRACKETS:
        tax += (min(taxable, ceiling) - floor) * rate
        if taxable <= ceiling:
            break
        floor = ceiling

    credit = CHILD_CREDIT * children
    if income > CREDIT_ENDS * earners:
        credit = max(credit - 0.05 * (income - CREDIT_ENDS * earners), 0)
    return Bill(max(tax * earners - credit, 0.0), rate)


def households(count):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "income": rng.lognormal(11, 0.8, count).round(),
            "status": pd.Categorical.from_codes(rng.integers(0, 3, count), list(DEDUCTION)),
            "children": rng.poisson(0.9, count),
        }
    )


def main(count=1_000_000):
    table = households(count)
    table = table.join(tax_bill(table.income, table.status, table.children))
    print(
        table.groupby("status", observed=True)[["income", "tax", "marginal_rate"]].mean().round(2)
    )
    return table


if __name__ == "__main__":
    main()
