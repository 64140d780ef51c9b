"""Dates, times and durations, as counts of ticks.

`forms.py` says how an operation is staged. pandas' classes are in `optional/pandas_tseries.py`.
"""

from autograph.staging.types.times import dates, datetimes, durations

TYPES = [*dates.TYPES, *datetimes.TYPES, *durations.TYPES]
OVERLOADS = dates.OVERLOADS | datetimes.OVERLOADS | durations.OVERLOADS
