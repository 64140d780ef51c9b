"""A DataFrame or Series from outside the function, read by label."""

import math

import numpy as np
import pytest
from staging.compare import assert_matches_python

from autograph import FallbackError, autograph

pd = pytest.importorskip("pandas")

CODES = [f"c{n}" for n in range(40)]
ASKED = np.array([f"c{n}" for n in range(0, 50, 2)], object)
NUMBERS = np.arange(-3, 130)


def table(index):
    gaps = pd.arrays.SparseArray([n / 2 if n % 3 else math.nan for n in range(40)])
    columns = {"rate": np.arange(40) / 7, "count": np.arange(40), "name": CODES, "gaps": gaps}
    return pd.DataFrame(columns, index=index)


@pytest.mark.parametrize(("index", "keys"), [(CODES, ASKED), (np.arange(120, 0, -3), NUMBERS)])
def test_cells(index, keys, engine):
    frame = table(index)
    rates = frame["rate"]

    def cells(key):
        if key not in frame.index:
            return -1.0, len(frame), "", rates.get(key, 0.5), "rate" in frame
        gap = frame.at[key, "gaps"]
        total = frame.at[key, "rate"] + rates[key] + (0 if math.isnan(gap) else gap)
        return total, frame["count"][key], frame.loc[key, "name"], rates.at[key], key in rates

    assert_matches_python(cells, keys, engine=engine)


def test_a_missing_label_raises():
    frame = table(CODES)

    def caught(key):
        try:
            return frame.at[key, "rate"]
        except KeyError:
            return -1.0

    assert_matches_python(caught, ASKED)
    assert_matches_python(lambda key: frame.loc[key, "count"], ASKED)


def test_changes_are_seen():
    frame = table(CODES)
    rate = autograph(lambda key: frame.at[key, "rate"], fallback="error", engine="numpy")
    assert rate(ASKED[:2]).tolist() == [0.0, 2 / 7]
    frame.loc["c0", "rate"] = 9.0
    assert rate(ASKED[:2]).tolist() == [9.0, 2 / 7]
    frame.index = CODES[::-1]
    assert rate(ASKED[:2]).tolist() == [39 / 7, 37 / 7]
    del frame["rate"]
    with pytest.raises(KeyError):
        rate(ASKED[:2])


def test_repeated_labels_replay():
    series = pd.Series([1.0, 2.0, 3.0], index=[1, 1, 2])
    assert autograph(lambda key: series[key], fallback="allow")(np.array([2])).tolist() == [3.0]
    with pytest.raises(FallbackError, match="repeats"):
        autograph(lambda key: series[key], fallback="error")(np.array([2]))
