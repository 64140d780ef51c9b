"""Read invoices from a Parquet file, decide how to chase each, and write them back.

    python invoices.py [SOURCE TARGET]

Needs pandas and pyarrow. With no files named, it makes some invoices up.
"""

import sys
import tempfile
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from autograph import autograph

TODAY = pd.Timestamp("2025-03-01")
DAILY_INTEREST = 0.08 / 365


class Decision(NamedTuple):
    action: str
    owed: float
    due: pd.Timestamp


@autograph
def chase(invoice):
    days = 30 if pd.isna(invoice.terms) else int(invoice.terms.lower().removeprefix("net"))
    due = invoice.issued + timedelta(days=days)
    while due.weekday() >= 5:
        due += timedelta(days=1)

    if pd.notna(invoice.paid):
        return Decision("paid late" if invoice.paid > due else "paid", 0.0, due)
    if due >= TODAY:
        return Decision("wait", invoice.amount, due)
    office = invoice.reference[:3].upper()
    interest = invoice.amount * DAILY_INTEREST * (TODAY - due).days
    return Decision(f"remind from {office}", round(invoice.amount + interest, 2), due)


def made_up(count):
    rng = np.random.default_rng(0)
    issued = pd.Series(TODAY - pd.to_timedelta(rng.integers(0, 200, count), "D"))
    paid = issued + pd.to_timedelta(rng.integers(1, 70, count), "D")
    offices = rng.choice(["lon", "PAR", "Osl"], count)
    return pd.DataFrame(
        {
            "reference": [f"{office}-{number:07}" for number, office in enumerate(offices)],
            "amount": rng.lognormal(6, 1, count).round(2),
            "terms": pd.Series(rng.choice(["net 14", "NET60", None], count), dtype="str"),
            "issued": issued,
            "paid": paid.where((paid < TODAY) & (rng.random(count) < 0.8)),
        }
    )


def main(source, target):
    invoices = pd.read_parquet(source)
    invoices = invoices.join(chase(invoices))
    invoices.to_parquet(target)
    print(invoices.groupby("action").owed.agg(["count", "sum"]).round())


if __name__ == "__main__":
    if len(sys.argv) == 3:
        main(*sys.argv[1:])
    elif len(sys.argv) == 1:
        with tempfile.TemporaryDirectory() as folder:
            made_up(1_000_000).to_parquet(path := Path(folder, "invoices.parquet"))
            main(path, path)
    else:
        sys.exit(__doc__)
